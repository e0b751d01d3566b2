"""The console as a script sees it."""

import http.client
import json
from urllib.parse import urlsplit

from tests.harness import free_port, wait_until

HOSTILE = '<img src="/x" onerror="window.hit=1"><script>window.hit=1</script> ![a](/y) [b](/z)'
POLICY = "default: allow\ntools:\n  write-file: {requires_approval: true}\n"


def serve(omega):
    """Start a service with its console on, and return it with the console's `url`."""
    omega.set(console_port=free_port(), metrics_token="metrics-token-1")
    omega.set(wakeupInterval=1, web_hosts=["*"], web_resolve=["a.test=127.0.0.1"])
    (omega.config / "tool_policy.yaml").write_text(POLICY)
    omega.start()
    with omega.client() as client:
        wait_until(lambda: client.call("status")["console"].startswith("http"))
        omega.url = client.call("status")["console"]
    return omega


def request(url, method="GET", body=None, **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request(method, f"{parts.path}?{parts.query}", body, headers)
    response = connection.getresponse()
    response.text = response.read().decode()
    connection.close()
    return response


def sign_in(link):
    """The headers of a signed-in page."""
    response = request(link)
    return {
        "Cookie": response.headers["Set-Cookie"].partition(";")[0],
        "Authorization": f"Bearer {response.headers['Location'].partition('key=')[2]}",
        "Origin": link.partition("/sign-in")[0],
    }


def command(url, headers, name, /, **arguments):
    return request(f"{url}/command", "POST", json.dumps({"command": name, "args": arguments}), **headers)


def fill_session(service, name, texts):
    """Store a past session with a turn for each text."""
    turns = [
        {"session": name, "key": number, "items": [{"role": "user", "text": text, "time": 1}]}
        for number, text in enumerate(texts)
    ]
    service.call("sessions store", data={"turns": turns})
