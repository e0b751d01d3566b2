"""Bundles for tests, on the disk and in archives."""

import io
import json
import subprocess
import tarfile

from tests.harness import write


def skill_md(name, body="Do the work.", head="", description=None):
    return f"---\nname: {name}\ndescription: {description or f'Helps with {name}.'}\n{head}\n---\n{body}\n"


def skill(parent, name, body="Do the work.", files=None, **more):
    return write(parent / name, {"SKILL.md": skill_md(name, body, **more), **(files or {})})


def plugin(parent, name, code, **manifest):
    described = json.dumps({"id": name, "entrypoint": "main.py", **manifest})
    return write(parent / name, {"plugin.json": described, "main.py": code})


def tarred(*members):
    """Each member is a path, its content, and perhaps fields of its header."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1) as archive:
        for path, content, *fields in members:
            member = tarfile.TarInfo(path)
            member.size = len(content)
            for name, value in (fields[0] if fields else {}).items():
                setattr(member, name, value)
            archive.addfile(member, io.BytesIO(content.encode() if isinstance(content, str) else content))
    return packed.getvalue()


def git(folder, *arguments):
    who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", "-C", folder, *who, *arguments], text=True).strip()


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Change")
    return git(folder, "rev-parse", "HEAD")


def snapshot(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def statuses(result):
    return {one["name"]: one["status"] for one in result["installed"]}


def blocked(omega):
    return {one["name"]: [why["kind"] for why in one["reasons"]] for one in omega.ctl("skills", "doctor")["blocked"]}
