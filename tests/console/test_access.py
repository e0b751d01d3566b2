"""Who gets in."""

import json
import re
from urllib.request import Request, urlopen

import psutil
from prometheus_client.parser import text_string_to_metric_families

from appliance.cli.groups import all_commands
from appliance.console.allowed import COMMANDS
from appliance.console.server import ASSETS
from tests.console.support import command, request, sign_in


def test_it_is_off_until_asked_for(omega):
    service = psutil.Process(omega.start().pid)
    assert "console_port" in omega.ctl("console", code=1)["error"]
    assert not service.net_connections("inet")


def test_a_link_works_once_and_all_else_needs_it(served):
    listening = [found.laddr.ip for found in psutil.Process(served.service.pid).net_connections("inet")]
    assert listening == ["127.0.0.1"]
    for path in ("/", "/app.js", "/nothing", "/sign-in?code=guess", "/metrics"):
        assert request(served.url + path).status == 401
    link = served.ctl("console")["url"]
    headers = sign_in(link)
    assert request(link).status == 401
    page = request(f"{served.url}/", Cookie=headers["Cookie"])
    assert page.status == 200
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert request(f"{served.url}/../server.py", **headers).status == 404
    assert json.loads(command(served.url, headers, "status").text)["open_turns"] == 0
    assert link.partition("code=")[2] not in served.log.read_text()
    follow = json.dumps({"command": "chat follow", "args": {}}).encode()
    with urlopen(Request(f"{served.url}/command", follow, headers), timeout=30) as stream:
        assert json.loads(stream.readline())["page"]["entries"] == []
        request(f"{served.url}/sign-out", "POST", **headers)
        command(served.url, sign_in(served.ctl("console")["url"]), "chat send", text="/jobs")
        assert b"/jobs" not in stream.read()
    assert command(served.url, headers, "status").status == 401


def test_a_command_needs_our_host_our_origin_the_cookie_and_the_key(served):
    good = sign_in(served.ctl("console")["url"])
    for change, status in (
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": ""}, 403),
        ({"Cookie": ""}, 401),
        ({"Authorization": "Bearer "}, 401),
        ({"Host": "localhost:9999", "Origin": "http://localhost:9999"}, 200),  # through a tunnel
    ):
        assert command(served.url, good | change, "status").status == status, change
    assert command(served.url, good, "secrets list").status == 403
    assert request(f"{served.url}/command", "POST", "[", **good).status == 400


def test_health_is_open_and_metrics_need_their_token(served):
    served.ask("hi")
    assert request(f"{served.url}/healthz").text == "ok\n"
    text = request(f"{served.url}/metrics", Authorization="Bearer metrics-token-1").text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    assert [(s.labels["direction"], s.value) for s in samples if s.name == "omegaclaw_tokens_total"] == [
        ("in", 100),
        ("out", 10),
    ]
    assert [s.value for s in samples if s.name == "omegaclaw_open_turns"] == [0]


def test_beyond_loopback_it_must_be_told_its_address(omega):
    assert "console_url" in omega.run("run", "console_port=8470", "console_host=0.0.0.0", code=2).stderr


def test_the_pages_call_only_commands_that_exist_and_are_allowed():
    scripts = "".join(path.read_text() for path in ASSETS.rglob("*.js"))
    called = set(re.findall(r'\bcall\("([a-z ]+)"', scripts))
    in_service = {declared.name for declared in all_commands() if not declared.in_client}
    assert called <= COMMANDS <= in_service


def test_a_long_result_comes_whole_and_the_journals_list_has_a_limit(served):
    headers = sign_in(served.ctl("console")["url"])
    texts = [f"Насос {number}: {'шум ' * 200}".strip() for number in range(100)]
    with served.client() as client:
        client.call("memory store", batch="pumps", data={"rows": [{"document": text} for text in texts]})
    listed = json.loads(command(served.url, headers, "memory list", limit=100).text)
    assert sorted(note["text"] for note in listed["notes"]) == sorted(texts)
    assert "at most 10,000" in command(served.url, headers, "journal list", limit=10_001).text
