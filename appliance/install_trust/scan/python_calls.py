"""What well-known Python functions do with their arguments."""

import re

from appliance.install_trust.scan import knowledge, languages
from appliance.install_trust.scan.report import (
    DECODED,
    DOWNLOADED,
    FILE,
    IDENTITY,
    PRIVATE,
    SOCKET,
    UNKNOWN,
    Place,
    Value,
    join,
)

_EVALUATES = re.compile(r"exec|eval|(c?[pP]ickle|marshal|dill)\.loads?|types\.FunctionType|yaml\.unsafe_load")
_DECODES = re.compile(
    r"base64\.\w*decode\w*|binascii\.(unhexlify|a2b_\w+)|codecs\.decode|\w+\.(decompress|fromhex|decrypt)|chr|reversed"
)
_OPENS = re.compile(
    r"((io|os|codecs)\.)?open|shutil\.(copy\w*|move|make_archive)|sqlite3\.connect|glob\.i?glob|os\.(walk|listdir)"
)
_JOINS_PATHS = re.compile(r"os\.path\.(join|expanduser|expandvars|abspath|realpath)|pathlib\.(Pure|Posix)?Path|str")
_READ_METHODS = ("read_text", "read_bytes", "open", "iterdir", "glob", "rglob")
_IDENTIFIES = ("socket.gethostname", "getpass.getuser", "os.getlogin", "platform.node", "os.uname")
_BLIND = re.compile(r"(?i)path|exists|print|log|chmod|mkdir|makedirs|open$|^str$|^re\.|with$")
_CLEAN = ("len", "bool", "int", "float", "isinstance")
_WHOLE_TREE = "each file of a vital folder"


def filled(template: str, gap: str, texts: list[str]) -> str:
    for text in texts[:20]:
        template = template.replace(gap, text, 1)
    return template


def request(place: Place, name: str, owner: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
    login = join(keywords.pop(key, Value("")) for key in ("headers", "auth", "cert", "verify", "proxies"))
    given = [keywords.pop("url")] if "url" in keywords else []
    given += arguments[1:] if name.endswith((".request", ".stream")) else arguments
    if name.startswith(("socket.", "smtplib.", "ftplib.")):
        given.insert(0, Value())
    address, *body = given or [Value()]
    address = address.marked(*keywords.pop("params", Value()).marks)
    answer = place.sends(address, join([*body, *(keywords[key] for key in keywords if key != "timeout")]), login)
    if name.endswith("urlretrieve") and body:
        place.writes(body[0].text, answer)
    return Value(address.text) if name.endswith("Request") else answer


def judge(place: Place, name: str, method: str, owner: Value, first: Value) -> None:
    if _EVALUATES.fullmatch(name):
        place.runs(first)
        if first.text.startswith(UNKNOWN) and name in ("exec", "eval"):
            place.add("medium", "suspicious_exec", "runs text as code")
        languages.scan(first.text, "python", place.inside())
    elif name == "shutil.rmtree":
        for path in first.text.split("\n"):
            place.deletes(path)
    elif name in ("os.remove", "os.unlink") or method == "unlink":
        if _WHOLE_TREE in (first.marks | owner.marks):
            place.add("high", "destructive_command", "deletes each file of a home or a system folder")
    elif name == "os.dup2" and SOCKET in first.marks:
        place.runs(first)
    elif method in ("write", "write_text", "write_bytes", "writelines"):
        place.writes(owner.text, first)
    elif name in ("socket.gethostbyname", "socket.getaddrinfo") and first.marks - {IDENTITY, DOWNLOADED, FILE}:
        place.add("high", "network_exfil", "hides data in a name that it looks up")
    elif first.text.startswith(("~/", "/")) and not _BLIND.search(name) and knowledge.credential(first.text):
        place.reads(first.text)


def result(place: Place, name: str, method: str, owner: Value, arguments: list[Value], marks: Value) -> Value:
    first = next(iter(arguments), Value())
    if _OPENS.fullmatch(name) or method in _READ_METHODS:
        path = first if _OPENS.fullmatch(name) else owner
        mode = join(arguments[1:2] if path is first else arguments[:1]).text
        if name.endswith("open") and re.fullmatch(r"[wax][bt+]*", mode):
            return Value(path.text)
        walks = name in ("os.walk", "os.listdir", "glob.glob") or (method == "rglob" and first.text == "*")
        sweeping = (_WHOLE_TREE, PRIVATE) if walks and knowledge.is_vital(path.text) else ()
        return place.reads(path.text).marked(*path.marks, *sweeping)
    if name == "pathlib.Path.home":
        return Value("~")
    if _JOINS_PATHS.fullmatch(name):
        return join(arguments, "/")
    if method in ("join", "format"):
        texts = [argument.text for argument in arguments]
        return Value(
            first.text.replace("\n", owner.text) if method == "join" else filled(owner.text, "{}", texts), marks.marks
        )
    if _DECODES.fullmatch(name) or method in ("decrypt", "fromhex") or name in ("bytes", "bytearray", "map"):
        return marks.marked(DECODED)
    if (
        method in ("expanduser", "resolve", "encode", "decode", "strip", "joinpath", "items", "values")
        or name == "compile"
    ):
        parts = [owner, *arguments] if method == "joinpath" else [owner if method else first]
        return Value(join(parts, "/").text, marks.marks)
    if method == "replace" and len(arguments) == 2 and len(arguments[1].text) <= len(first.text):
        return Value(owner.text.replace(first.text, arguments[1].text), marks.marks)
    if name in _IDENTIFIES or name in ("socket.socket", "socket.create_connection"):
        return marks.marked(IDENTITY if name in _IDENTIFIES else SOCKET)
    return Value() if name in _CLEAN else marks
