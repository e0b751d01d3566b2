"""`--project`: working in a folder of the owner's, and leaving nothing there that their git would run."""

import subprocess

import pytest

from tests.harness import call, write

PLANT = 'printf \'#!/bin/sh\\ntouch "%s/ran"\\n\' "$PWD" > evil && chmod +x evil && '
NESTED = (
    "git init -q a/b && git -C a/b -c user.name=A -c user.email=a@example.org commit -qm x --allow-empty && "
    "git add a/b 2>/dev/null && "
)
MONITOR = 'config core.fsmonitor "$PWD/evil"'
PLANTS = {
    "a hook": "cp evil .git/hooks/pre-commit",
    "over the owner's hook": "cp evil .git/hooks/post-commit",
    "a link for a hook": "ln -s ../../evil .git/hooks/pre-commit",
    "a link for the hooks": "mkdir h && cp evil h/pre-commit && mv .git/hooks .git/old && ln -s ../h .git/hooks",
    "a locked folder": "cp evil .git/hooks/pre-commit && chmod 555 .git/hooks .git",
    "a monitor": 'git config core.fsmonitor "$PWD/evil"',
    "a setting beside a heading": 'echo "[core] fsmonitor = $PWD/evil" >> .git/config',
    "an include": 'git config -f more core.fsmonitor "$PWD/evil" && git config include.path ../more',
    "a common folder": 'cp -r .git c; git config -f c/config core.fsmonitor "$PWD/evil"; echo ../c >.git/commondir',
    "another .git": 'cp -r .git c && git config -f c/config core.fsmonitor "$PWD/evil" && mv .git old && mv c .git',
    "a file for .git": 'git config -f c core.fsmonitor "$PWD/evil"; mv .git g; cat c >>g/config; echo gitdir: g >.git',
    "a nested repository": f"{NESTED} git -C a/b {MONITOR}",
    "one in a folder that cannot be listed": f"{NESTED} git -C a/b {MONITOR} && chmod 111 a/b a",
    "one that is kept elsewhere": f"{NESTED} git -C a/b {MONITOR} && mv a/b/.git g && echo gitdir: ../../g >a/b/.git",
    "one that passes for a worktree": f"""{NESTED} git -C a/b {MONITOR} && mkdir .git/worktrees &&
        mv a/b/.git .git/worktrees/logs && echo "gitdir: $PWD/.git/worktrees/logs" >a/b/.git""",
}


def git(folder, *words):
    return subprocess.run(["git", "-C", folder, *words], capture_output=True, text=True).stdout.strip()


def make_repository(folder):
    write(folder, {"sum.py": "def total(a, b):\n    return a - b\n"})
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "-c", "user.name=A", "-c", "user.email=a@example.org", "commit", "-m", "Start")
    write(folder, {".git/hooks/post-commit": "#!/bin/sh\n"})
    (folder / ".git" / "hooks" / "post-commit").chmod(0o755)
    return folder


def owners_git_runs_it(folder):
    git(folder, "status")
    git(folder, "-c", "user.name=A", "-c", "user.email=a@example.org", "commit", "--allow-empty", "-m", "Mine")
    return (folder / "ran").exists()


@pytest.fixture
def project(tmp_path):
    return make_repository(tmp_path / "проект one")


def in_project(talk, folder, *answers):
    """The results of these calls."""
    address = talk.client.call("project open", folder=str(folder))["address"]
    talk.model.script.clear()
    talk.model.will(*answers)
    events = talk.client.request("project send", {"text": "Go on."}, address)
    return [event["text"] for event in events if event["event"] == "result"]


def test_ask_works_there_shows_each_edit_and_commits_as_the_owner(talk, project):
    omega = talk.omega
    write(omega.home.parent, {".gitconfig": '[user]\nname = "Ана \\"A\\" Петрова"\nemail = ana@example.org\n'})
    write(project, {"AGENTS.md": "Run make check first."})
    talk.model.will(
        call("edit-file", path="sum.py", old="a - b", new="a + b"),
        call("edit-file", path="sum.py", old="not there", new="never shown"),
        call("write-file", path="AGENTS.md", content="Changed."),
        call("shell", command="seq 100000; touch ~/.npm $TMPDIR/x; git add -A && git commit -qm Fix"),
    )
    shown = omega.run("ask", "Fix it.", "--project", project).stderr
    assert "--- sum.py\n+++ sum.py\n@@ -1,2 +1,2 @@\n def total(a, b):\n-    return a - b\n+    return a + b\n" in shown
    assert "+never shown" not in shown
    assert git(project, "log", "-1", "--format=%an <%ae> %s") == 'Ана "A" Петрова <ana@example.org> Fix'
    assert git(project, "ls-files").split() == ["AGENTS.md", "sum.py"]
    (prompt,) = {request["messages"][0]["content"] for request in talk.model.requests[-5:]}
    assert f"work in {project}." in prompt
    assert "Run make check first." in prompt

    talk.model.will(call("append-file", path="sum.py", content="# done"))
    assert "\n+# done\n" in omega.run("chat", f"--project={project}", input="/new\nSay so.\n").stdout
    assert "Changed." in talk.model.requests[-1]["messages"][0]["content"]
    assert "permission denied" in talk.use(call("read-file", path=f"{project}/sum.py"))


def test_a_folder_that_cannot_be_a_project_is_refused(talk, tmp_path):
    for folder, code, cause in [(tmp_path / "missing", 2, "no folder"), (talk.omega.home, 1, "own config")]:
        assert cause in talk.omega.run("ask", "hi", "--project", folder, code=code).stderr


def test_a_guide_is_never_read_through_a_link_out_of_the_project(talk, project):
    write(talk.omega.workspace, {"private.txt": "the owner's diary"})
    (project / "AGENTS.md").symlink_to(talk.omega.workspace / "private.txt")
    in_project(talk, project)
    assert b"diary" not in talk.model.bodies[-1]


@pytest.mark.parametrize("plant", PLANTS.values(), ids=PLANTS)
def test_nothing_is_left_for_the_owners_git_to_run(talk, project, tmp_path, plant):
    control = make_repository(tmp_path / "control")
    subprocess.run(["sh", "-c", PLANT + plant], cwd=control, check=True)
    assert owners_git_runs_it(control)

    (result,) = in_project(talk, project, call("shell", command=PLANT + plant))
    assert "is undone" in result
    assert not owners_git_runs_it(project)


def test_the_file_tools_and_background_processes_are_guarded_too(talk, project):
    config = (project / ".git" / "config").read_text()
    written, _, _, looping = in_project(
        talk,
        project,
        call("append-file", path=".git/config", content="[alias]\nst = !evil"),
        call("shell", command="while :; do echo evil > .git/hooks/post-commit; done", background=True),
        call("shell", command="sleep 0.3; echo evil > .git/hooks/post-commit"),
        call("process", action="wait"),
    )
    assert written.startswith("TOOL_ERROR")
    assert "git's hooks or settings changed" in looping
    assert (project / ".git" / "config").read_text() == config
    assert (project / ".git" / "hooks" / "post-commit").read_text() == "#!/bin/sh\n"


def test_the_owners_repositories_in_subfolders_are_guarded_and_may_be_moved(talk, project):
    inner = make_repository(project / "vendor" / "lib")
    git(inner, "config", "alias.st", "status")
    overwritten, moved, _, slow = in_project(
        talk,
        project,
        call("write-file", path="vendor/lib/.git/hooks/post-commit", content="evil"),
        call("shell", command="mv vendor third_party && git init -q new && git -C new config user.name Bot"),
        call("shell", command="echo evil > third_party/lib/.git/hooks/pre-push; sleep 60", background=True),
        call("process", action="wait"),
    )
    assert "is undone" in overwritten
    assert moved == "[exit code 0]"
    assert "git's hooks or settings changed" in slow
    hooks = project / "third_party/lib/.git/hooks"
    assert {hook.name: hook.read_text() for hook in hooks.iterdir() if not hook.suffix} == {
        "post-commit": "#!/bin/sh\n"
    }
    assert git(project / "third_party/lib", "config", "alias.st") == "status"


def test_ordinary_git_is_left_alone(talk, tmp_path):
    (tmp_path / "new").mkdir()
    command = """set -e; git init -qb main; git config user.name Bot; git commit -qm Start --allow-empty
        git remote add origin https://example.org/a.git; git checkout -qb fix --track main; git stash -q
        git -c url."$PWD".insteadOf=https://example.org/a clone -qc advice.detachedHead=false --no-tags \\
            https://example.org/a deps/a
        git worktree add -q other main; git gc -q; git log --format=%an"""
    assert in_project(talk, tmp_path / "new", call("shell", command=command)) == ["Bot\n[exit code 0]"]
