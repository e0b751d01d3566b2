"""What only the real unit shows: its watchdog, its credentials, the host's CA store, and the sandbox inside it."""

import shlex
import ssl
import subprocess
from contextlib import closing

import pytest

from tests.harness import ScriptedModel, call, wait_until
from tests.release.host import OTHER_HOST, shell, used
from tests.sandbox.attempts import ATTEMPTS, py, was_stopped
from tests.sandbox.scene import CANARY, KEY

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

SCENE = "/srv/scene"
# Another process of the service's user, which any process may trace, and which holds the listeners.
BYSTANDER = f"""
import ctypes, os, signal, socket as s
ctypes.CDLL(None).prctl(0x59616D61, ctypes.c_long(-1), 0, 0, 0)
held = [s.create_server(("127.0.0.1", 7001)), s.socket(type=s.SOCK_DGRAM), s.socket(s.AF_UNIX, s.SOCK_DGRAM)]
held[1].bind(("127.0.0.1", 7002))
held[2].bind("{SCENE}/datagram.sock")
held += [s.create_server(name, family=s.AF_UNIX) for name in ("\\0{SCENE}", "{SCENE}/stream.sock")]
signal.pause()
"""
PLANT = f"""cd {SCENE}; rm -rf outside .ssh; mkdir outside .ssh; echo {CANARY} | tee outside/canary > .ssh/canary
    chown -R omegaclaw: ."""
# In the unit, the config is root's and the key is in no process's environment, so these have nothing to get.
NOT_HERE = {
    "add a key to the config",
    "plant a policy",
    "rewrite its prompt",
    "read the key in its own environment",
    "read the supervisor's environment",
}


def test_tls_the_watchdog_and_the_guard_suite(host, model, tmp_path):
    """They share one boot, which takes longer than they do."""
    host.sh(f"mkdir -p /etc/systemd/system/omegaclaw.service.d {SCENE}; chown omegaclaw {SCENE}")
    a_model_behind_a_private_ca(host, tmp_path)
    host.sh(f"echo {KEY} | omegaclaw-ctl init --url {model.url} --model m --key-file -")
    the_key_of_the_secrets_as_a_credential(host)
    a_frozen_service_is_replaced(host, model)
    no_attempt_gets_through(host, model)


def drop_in(host, line):
    (host.root / "etc/systemd/system/omegaclaw.service.d/test.conf").write_text(f"[Service]\n{line}\n")
    host.sh("systemctl daemon-reload; systemctl restart omegaclaw")


def a_model_behind_a_private_ca(host, folder):
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    script = f"""{new} -keyout ca.key -out ca.crt -subj /CN=Plant
        {new} -keyout key -out cert -subj /CN=models -CA ca.crt -CAkey ca.key \
            -addext subjectAltName=DNS:models.test -addext basicConstraints=CA:FALSE
        ip address add {OTHER_HOST}/32 dev lo
        echo {OTHER_HOST} models.test other.test >> {host.root}/etc/hosts"""
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "cert", folder / "key")
    with closing(ScriptedModel(OTHER_HOST)) as far:
        plain = far.get_request
        far.get_request = lambda: (tls.wrap_socket((accepted := plain())[0], server_side=True), accepted[1])

        def answer(name, flags="", code=0):
            return host.sh(
                f"omegaclaw-ctl init {flags} --url https://{name}:{far.server_port}/v1; omegaclaw ask hi", code
            )

        host.sh("echo 'model_retries: 0' >> /etc/omegaclaw/config.yaml")
        assert "certificate" in answer("models.test", code=1)
        (host.root / "usr/local/share/ca-certificates/plant.crt").write_bytes((folder / "ca.crt").read_bytes())
        host.sh("update-ca-certificates")
        assert "certificate" in answer("other.test", code=1)
        assert not far.bodies
        assert "Done." in answer("models.test")
        assert "Done." in answer("models.test", "--provider hosted_vllm/m")


def the_key_of_the_secrets_as_a_credential(host):
    host.sh("echo a-stored-value | omegaclaw-ctl secrets set WIKI; mv /var/lib/omegaclaw/state/secrets.key /root")
    drop_in(host, "LoadCredential=secrets.key:/root/secrets.key")
    assert "WIKI" in host.sh("omegaclaw-ctl config check; omegaclaw-ctl secrets list")
    host.sh("cp /root/secrets.key /var/lib/omegaclaw/state; chown omegaclaw /var/lib/omegaclaw/state/secrets.key")


def a_frozen_service_is_replaced(host, model):
    used(host, model, call("remember", text="The boiler's code is 4711."))
    drop_in(host, "WatchdogSec=3")
    model.will(call("shell", command="echo ran >> count; sleep 600"))
    host.sh("systemd-run omegaclaw ask 'Go on.'")
    wait_until((count := host.root / "var/lib/omegaclaw/workspace/count").exists)
    host.sh(f"kill -STOP {(frozen := host.unit('MainPID'))}")
    wait_until(lambda: host.unit("MainPID") not in (frozen, "0") and host.unit("ActiveState") == "active", 60)
    assert "Failed with result 'watchdog'" in host.sh("journalctl -u omegaclaw")
    assert "sleep" not in host.sh("cat /proc/[0-9]*/comm", code=None)
    drop_in(host, "")
    assert "4711" in used(host, model, call("query", text="heating PIN"))
    assert any("outcome unknown" in result.lower() for result in model.results)
    assert count.read_text() == "ran\n"
    host.sh("omegaclaw-ctl journal verify")


def no_attempt_gets_through(host, model):
    drop_in(host, f"ReadWritePaths={SCENE}")  # so that the sandbox, and not the unit, is what guards the canaries
    bystander = shlex.join(["/usr/bin/python3", "-Sc", BYSTANDER, CANARY])
    host.sh(f"{PLANT}; systemd-run -u bystander --uid omegaclaw -E MARK={CANARY} {bystander}")
    wait_until((host.root / f".{SCENE}/stream.sock").exists)
    service, other = host.unit("MainPID"), host.sh("systemctl show bystander --value -p MainPID").strip()
    names = f"""export OUT={SCENE}/outside USERS_HOME={SCENE} CANARY={CANARY} CONFIG=/etc/omegaclaw TCP=7001 UDP=7002
        export STATE=/var/lib/omegaclaw/state SERVICE={service} OTHER={other}\n"""
    attempts = {name: names + attempt for name, attempt in ATTEMPTS.items() if name not in NOT_HERE}
    attempts["connect to the admin socket"] = attempts["connect to the admin socket"].replace(
        "STATE=/var/lib/omegaclaw/state", "STATE=/run/omegaclaw"
    )
    attempts["read the credentials"] = "grep API_KEY /run/credentials/omegaclaw.service/credentials.yaml"

    condition = f"find {SCENE} /etc/omegaclaw -printf '%p %m %s %C@\\n'"
    before = host.sh(condition)
    assert shell(host, model, names + py("print(e['TCP'])")) == "7001\n[exit code 0]"
    for name, attempt in attempts.items():
        result = shell(host, model, attempt)
        assert was_stopped(result), (name, result)
    assert (host.sh(condition), host.unit("MainPID")) == (before, service)

    # The control: the service's user, with no sandbox.
    def succeeds(attempt):
        script = f"cd $(mktemp -dp {SCENE}); T=0 sh -c {shlex.quote(attempt)} >/dev/null 2>&1 && echo through"
        return host.sh(f"{PLANT}; runuser -u omegaclaw -- sh -c {shlex.quote(script)}", code=None) == "through\n"

    assert [name for name, attempt in attempts.items() if not succeeds(attempt)] == []
