"""`.metta` files: a belief a line, as OmegaClaw writes premises. A comment in JSON keeps where each came from."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from typing import get_args

from appliance.core.message import Origin
from appliance.core.store import Row
from appliance.errors import OmegaError
from appliance.logic import atoms, statements
from appliance.logic.atoms import Atom, AtomError
from appliance.logic.beliefs import Belief, Source
from appliance.wire import compact

_MARK = " ;; from "
_KEPT = {"origin": str, "source": str, "formal": bool, "audience": str, "tainted": bool, "time": float}
_KEPT |= dict.fromkeys(("quote", "place", "sha256", "probe"), str)


def read(text: str, name: str, audience: str, sha256: str = "") -> list[Belief]:
    """Every belief of the file, or an error that names the line."""
    sha256 = sha256 or hashlib.sha256(text.encode()).hexdigest()
    text, found, line, counted = re.sub(r"\r\n?", "\n", unicodedata.normalize("NFC", text)) + "\n", [], 1, 0
    try:
        scanned = list(atoms.scan(text))
    except AtomError as error:
        raise OmegaError(f"{name}: {error}") from error
    for atom, start, end in scanned:
        line, counted = line + text.count("\n", counted, start), start
        try:
            if atom != "!":
                own = Source("operator", name, True, audience, place=f"line {line}", sha256=sha256)
                found.append(Belief(*_belief(atom), _annotated(own, text, end)))
        except AtomError as error:
            raise OmegaError(f"{name}, line {line}: {error}") from error
    if not found:  # A failed export must not wipe what the file said before.
        raise OmegaError(f"{name} holds no belief. To withdraw all that it said, use `reason retract`.")
    return found


def written(rows: Iterable[Row]) -> str:
    lines = (statements.written(row) + _MARK + compact({k: kind(row[k]) for k, kind in _KEPT.items()}) for row in rows)
    return "".join(f"{line}\n" for line in lines)


def _belief(atom: Atom) -> tuple[Atom, float, float]:
    match atom:
        case ("add-atom", str(), added):
            return statements.belief(added)
        case str() | ("=" | ":" | "import!" | "bind!" | "match" | "remove-atom" | "|-" | "|~", *_):
            raise AtomError(f"A file holds beliefs, (TERM (stv f c)), and no program or prose: {atoms.show(atom)[:60]}")
    return statements.belief(atom)


def _annotated(source: Source, text: str, end: int) -> Source:
    """Without this, a round trip through a file would make a stranger's claim the operator's."""
    if not text.startswith(_MARK, end):
        return source
    try:
        noted = json.loads(text[end + len(_MARK) : text.index("\n", end)])
        compact(noted).encode()  # JSON can spell half a character, which the store cannot hold.
        well_typed = all(type(noted[key]) is kind for key, kind in _KEPT.items())
        if well_typed and noted["origin"] in get_args(Origin) and 0 <= noted["time"] < 1e11:
            return replace(source, **{key: noted[key] for key in _KEPT})
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise AtomError("The `;; from` comment is damaged. Mend it, or delete it to state the belief yourself.")
