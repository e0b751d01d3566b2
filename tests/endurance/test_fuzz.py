import subprocess
import sys

import pytest

SEEDS = {
    "atoms": ['(|- ((--> $x "a b") (stv 1 0.9)) ((and p (not q)) (stv 0 1))) ; note'],
    "beliefs": [
        "!(add-atom &self ((==> (and (--> (* $x b) r) (not q) (or a b)) (Member $x c)) (stv 0.5 1))) ; note",
        '(<-> a b) ;; from {"origin":"tool","source":"s","formal":true,"audience":"owner","tainted":false,"time":1.0,'
        '"quote":"\\ud83d\\ude00","place":"","sha256":"","probe":""}',
    ],
    "times": ["last Tuesday 3pm", "2.5 hours ago", "on 4th March 2026", "2026-03-04T09:15+01:00", "13/4/26 noon UTC"],
    "imports": [
        "# A\ntext\n\nTitle\n===\n```\n## b\n```\n## Contents\n- [a](#a)",
        '{"id":"a","document":"b","metadata":{"time":[1]}}',
        '{"ts":"2026-03-04 09:15:02","phase":"llm_call","latency_ms":1,"prompt_body":"(HUMAN-MSG: a)"}\n'
        '{"ts":"2026-03-04","phase":"action_parse","tools":["a"]}\n{"ts":"2026-03-04","phase":"error","code":"x"}',
        '("2026-03-04 09:15:02"\n "HUMAN_MESSAGE: " a\n ((send "b") (write-file "c" "d"))\n ERROR_FEEDBACK: (e))',
    ],
    "actions": [
        '<think>a</think>Hi\n```json\n{"actions":[{"tool":"read-file","args":{"path":"a","start":"2"}}]}\n```',
        '<tool_call>{"name":"call","arguments":"{\\"tool\\":\\"send\\",\\"args\\":{}}"}</tool_call><|im_end|>',
        '(write-file "a b" _quote_c)\n- pinned\nsend one\ntwo',
    ],
    "irc": ["@account=a\\sb;x :nick!user@host PRIVMSG #room :\x0304,05hi\r\n"],
}


@pytest.mark.slow
@pytest.mark.parametrize("target", SEEDS)
def test_fuzzing_finds_nothing(target, tmp_path):
    for number, seed in enumerate(SEEDS[target]):
        (tmp_path / str(number)).write_text(seed)
    limits = ["-seed=1", "-max_total_time=5", "-timeout=20", f"-artifact_prefix={tmp_path}/"]
    done = subprocess.run(
        [sys.executable, "-m", "tests.endurance.fuzz", target, *limits, tmp_path], capture_output=True
    )
    assert done.returncode == 0, (done.stdout + done.stderr)[-3000:].decode(errors="replace")
