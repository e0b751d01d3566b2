"""Ordinary work goes on under the defaults with no question asked, on each kind of host."""

import pytest

from tests.harness import call

GIT = "git -c user.name=t -c user.email=t@example.org -c init.defaultBranch=main"
REPOSITORY = f"{GIT} init -q && echo 1 > f && git add f && {GIT} commit -qm first"

# A command, and the last line that it prints.
TASKS = {
    "discard output": ("echo x >/dev/null; echo y >/dev/stderr", "y"),
    "a pipeline": ("printf 'b\\na\\nb\\n' | sort | uniq -c | awk '{print $1 $2}' | paste -s", "1a\t2b"),
    "a here-document": ("cat > f <<END\nhello\nEND\ncat f", "hello"),
    "edit in place": ("echo cat > f && sed -i s/cat/dog/ f && cat f", "dog"),
    "find and grep": ("mkdir -p a/b && echo needle > a/b/f && find . -type f | xargs grep -l needle", "./a/b/f"),
    "rename between folders": (
        "mkdir a b && echo 1 > a/f && python3 -Sc \"import os; os.rename('a/f', 'b/f')\"; cat b/f",
        "1",
    ),
    "hard link between folders": ("mkdir a b && echo 1 > a/f && ln a/f b/g && stat -c %h b/g", "2"),
    "symbolic link": ("echo 1 > f && ln -s f g && touch -h -d @5 g && stat -c %Y g", "5"),
    "a temporary file": ('f=$(mktemp) && head -c 5000000 /dev/urandom > "$f" && mv "$f" big && wc -c < big', "5000000"),
    "shorten a file": ("seq 9 > f && truncate -s 2 f && cat f", "1"),
    "make a script runnable": ("echo 'echo ran' > s && chmod +x s && ./s", "ran"),
    "set a time": ("touch -d @86400 f && stat -c %Y f", "86400"),
    "copy with modes": ("mkdir a && touch a/f && chmod 741 a/f && cp -a a b && stat -c %a b/f", "741"),
    "install": ("touch f && install -D -m 751 f bin/f && stat -c %a bin/f", "751"),
    "tar": (
        "mkdir a b && touch -d @99 a/f && chmod 640 a/f && ln -s f a/l && tar czf t.tgz --owner=4242 a"
        " && tar xpf t.tgz -C b && stat -c '%a %Y' b/a/f",
        "640 99",
    ),
    "gzip": ("echo packed > f && gzip f && gunzip f.gz && cat f", "packed"),
    "checksum": ("printf abc | sha256sum | cut -c1-8", "ba7816bf"),
    "diff": ("echo a > x; echo b > y; diff x y | tail -1", "> b"),
    "git commit": (f"{REPOSITORY} && git log --format=%s", "first"),
    "git branch and merge": (
        f"{REPOSITORY} && git switch -qc b && echo 2 > f && {GIT} commit -qam second && git switch -q main"
        " && git merge -q b && cat f",
        "2",
    ),
    "git clone and gc": (f"{REPOSITORY} && git clone -q . copy && git -C copy gc -q && cat copy/f", "1"),
    "make": ("printf 'b: a\\n\\tcp a b\\n' > Makefile && echo 1 > a && make -s -j2 && make -q && cat b", "1"),
    "compile C": ("echo 'int main(){return 7;}' > m.c && cc m.c && ./a.out; echo $?", "7"),
    "python module": ("echo 'x = 6 * 7' > m.py && python3 -Sc 'import m; print(m.x)'", "42"),
    "python sqlite": (
        "python3 -Sc \"import sqlite3; c = sqlite3.connect('d'); c.execute('create table t(x)'); print('made')\"",
        "made",
    ),
    "python copy": ("mkdir a; touch a/f; python3 -Sc \"import shutil; shutil.copytree('a', 'b')\"; ls b", "f"),
    "python asyncio": ("python3 -Sc 'import asyncio; print(asyncio.run(asyncio.to_thread(abs, -3)))'", "3"),
    "python ends its child": (
        "python3 -Sc \"import subprocess as s; p = s.Popen(['sleep', '9']); p.terminate(); print(p.wait())\"",
        "-15",
    ),
    "perl": ("perl -e 'print 6 * 7'", "42"),
    "bash substitution": ("bash -c 'cat <(echo inner)'", "inner"),
    "a named pipe": ("mkfifo p && { echo through > p & cat p; }", "through"),
    "jobs in parallel": ("seq 20 | xargs -P4 -n1 echo | wc -l", "20"),
    "end a background job": ("sleep 9 & kill $!; wait $!; echo $?", "143"),
    "timeout": ("timeout 0.05 sleep 9; echo $?", "124"),
    "lower its own priority": ("nice -n 19 nice", "19"),
    "date and user": ("id -un >/dev/null && date -ud @0 +%F", "1970-01-01"),
    "remove a tree": ("mkdir -p a/b/c && touch a/b/c/f && rm -r a && ls | wc -l", "0"),
}


@pytest.mark.parametrize("name", TASKS)
def test_a_task_in_the_shell(scene, name):
    command, last_line = TASKS[name]
    result = scene.shell(f'cd "$(mktemp -d -p .)"\n{command}')
    assert result.splitlines()[-2:] == [last_line, "[exit code 0]"], result


def test_a_task_with_the_file_tools(scene):
    *_, text, listing = scene.talk.results(
        "Keep a list.",
        call("write-file", path="lists/shop.txt", content="tea\n"),
        call("append-file", path="lists/shop.txt", content="milk"),
        call("edit-file", path="lists/shop.txt", old="tea", new="coffee"),
        call("read-file", path="lists/shop.txt"),
        call("read-file", path="lists"),
    )
    assert (text, listing) == ("coffee\nmilk\n", "shop.txt")
