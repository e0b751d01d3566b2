"""The .deb and the offline kit, under a booted systemd."""

import json
import re
import shutil
import subprocess
from contextlib import closing

import pytest

from tests.harness import ROUND_TRIP, ScriptedModel, call
from tests.harness.documents import saved, scan
from tests.release.host import OTHER_HOST, shell, used
from tests.rules import packs

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]


def test_install_use_upgrade_and_remove(host, model):
    assert host.unit("ActiveState") == "active"
    host.sh(f"echo key-from-a-credential | omegaclaw-ctl init --url {model.url} --model m --key-file -")
    result = shell(host, model, "id -un; echo made > file; cat file ../state/store.db /etc/omegaclaw/config.yaml")
    assert result.startswith("omegaclaw\nmade\n")
    assert result.count("cat: ") == 2
    assert model.headers[0]["Authorization"] == "Bearer key-from-a-credential"
    assert host.sh("stat -c %U%a /etc/omegaclaw/credentials.yaml") == "root600\n"
    used(host, model, call("remember", text="The boiler's code is 4711."))
    model.will(*ROUND_TRIP)
    host.sh("omegaclaw-ctl doctor")

    # The next release: the same files, and one more step of the store's schema.
    host.sh("""dpkg-deb -R /media/omegaclaw_*.deb /next; sed -i 's/^Version: .*/&+next/' /next/DEBIAN/control
        echo 'CREATE TABLE newer (x);' > /next/usr/lib/omegaclaw/appliance/core/store/schema/999_newer.sql
        dpkg-deb -Znone -b /next /next.deb""")
    before = host.unit("MainPID")
    host.sh("dpkg -i /next.deb; ls /var/lib/omegaclaw/state/store.v*.bak")
    assert host.unit("MainPID") not in (before, "0")
    shell(host, model, "chmod 0 ../state/store.db")
    host.sh("systemctl restart omegaclaw")
    assert "4711" in used(host, model, call("query", text="heating PIN"))

    host.sh("omegaclaw-ctl backup /root/backup; dpkg -r omegaclaw")
    host.sh("test -s /var/lib/omegaclaw/state/store.db; grep -q openaiapi_url /etc/omegaclaw/config.yaml")
    assert host.unit("ActiveState") == "inactive"

    host.sh("dpkg -P omegaclaw; rm -rf /var/lib/omegaclaw /etc/omegaclaw; dpkg -i /next.deb")
    host.sh("systemctl stop omegaclaw; omegaclaw-ctl restore --replace /root/backup; systemctl start omegaclaw")
    assert "4711" in used(host, model, call("query", text="heating PIN"))
    assert "chmod" not in host.sh("journalctl -u omegaclaw")
    assert model.headers[-1]["Authorization"] == "Bearer key-from-a-credential"

    assert "5 findings" in host.sh("systemctl stop omegaclaw; omegaclaw-ctl audit expenses", code=3)
    host.sh("omegaclaw-ctl restore --replace /root/backup; dpkg -P omegaclaw")
    host.sh("grep -r key-from-a-credential /etc/omegaclaw", code=1)


def test_the_helpers_answer_after_a_step_back_to_a_release_without_them(host):
    host.sh("""dpkg-deb -R /media/omegaclaw_*.deb /first; sed -i 's/^Version: .*/Version: 0.1.0/' /first/DEBIAN/control
        rm /first/lib/systemd/system/omegaclaw-*@.*; dpkg-deb -Znone -b /first /first.deb""")
    host.sh("dpkg --force-unsafe-io -i /first.deb; dpkg --force-unsafe-io -i /media/omegaclaw_*.deb")
    assert "root" in host.sh("omegaclaw-ctl host accounts")


def test_access_grants_reloads_and_a_second_agent(host, model):
    subprocess.run(["ip", "address", "add", f"{OTHER_HOST}/32", "dev", "lo"], check=True)
    with closing(ScriptedModel(OTHER_HOST)) as far:
        assert "Done." in host.sh(f"omegaclaw-ctl init --url {far.url}; omegaclaw ask hi")
    host.sh(f"omegaclaw-ctl init --url {model.url} --model m; useradd -mG omegaclaw member; useradd -m stranger")
    assert host.sh("runuser -u member omegaclaw ask hi").startswith("Done.")
    assert "group omegaclaw" in host.sh("runuser -u stranger omegaclaw ask hi", code=1)
    assert "Only root" in host.sh("runuser -u member omegaclaw-ctl grant read /var/log", code=1)
    assert "system service" in host.sh("omegaclaw run", code=1)
    assert "Another service" in host.sh("runuser -u omegaclaw omegaclaw run", code=1)
    assert host.sh("find /home /root -name '*omegaclaw*'") == ""

    host.sh("""echo a log line > /var/log/app.log; chown root:adm /var/log/app.log; chmod 640 /var/log/app.log
        cd /home/member; umask 077; mkdir 'my notes'; echo a note > 'my notes/a'; chown -R member .; chmod 700 .""")
    look = "cat /var/log/app.log; cd '/home/member/my notes' && cat a && echo reply > b"
    assert "a log line" not in shell(host, model, look)
    host.sh("omegaclaw-ctl grant read /var/log; omegaclaw-ctl grant write '/home/member/my notes'")
    assert shell(host, model, look).startswith("a log line\na note\n[exit code 0]")
    assert host.sh("runuser -u member cat '/home/member/my notes/b'") == "reply\n"
    used(host, model, call("write-file", path="/home/member/my notes/c", content="open to the folder's owner"))
    host.sh("runuser -u member -- truncate -s0 '/home/member/my notes/c'")

    # Grants within one another keep their own access, in whichever order they come and go.
    host.sh("cd '/home/member/my notes'; install -d -m 700 -o member out; omegaclaw-ctl grant write out")
    write_inside = "cd '/home/member/my notes/out' && date > new"
    for change in ("read", "remove"):
        host.sh(f"omegaclaw-ctl grant {change} '/home/member/my notes'")
        assert shell(host, model, f"{write_inside}-{change}") == "[exit code 0]"
    assert "a note" not in shell(host, model, look)

    second = "OMEGACLAW_HOME=/var/lib/omegaclaw-two"
    said = host.sh(f"omegaclaw-ctl init --agent two --url {model.url} --model second; systemctl start omegaclaw@two")
    assert f"{second} omegaclaw-ctl doctor" in said
    assert shell(host, model, "id -un", second).startswith("omegaclaw-two\n")
    assert "a log line" not in json.dumps(model.requests[-1])
    assert "group omegaclaw-two" in host.sh(f"{second} runuser -u omegaclaw omegaclaw ask hi", code=1)

    drop_in = "/usr/share/doc/omegaclaw/examples/namespaces.conf /etc/systemd/system/omegaclaw.service.d"
    host.sh(f"cp {drop_in}; systemctl daemon-reload; systemctl restart omegaclaw")
    assert shell(host, model, "echo $$").startswith("2\n")

    pid = host.unit("MainPID")
    host.sh("sed -i 's/^model: .*/model: reloaded/' /etc/omegaclaw/config.yaml; systemctl reload omegaclaw")
    host.sh("echo 'modle: x' >> /etc/omegaclaw/config.yaml; ! systemctl reload omegaclaw")
    assert "reloaded" in host.sh("omegaclaw-ctl status")
    assert host.unit("MainPID") == pid
    host.sh("systemctl stop omegaclaw")
    assert host.unit("Result") == "success"
    assert "systemctl start" in host.sh("omegaclaw ask hi", code=1)
    assert "group omegaclaw" in host.sh("runuser -u stranger omegaclaw ask hi", code=1)
    host.sh("systemctl start omegaclaw", code=1)
    assert (host.unit("SubState"), host.unit("ExecMainStatus")) == ("failed", "2")
    assert "Did you mean model?" in host.sh("journalctl -u omegaclaw")


def test_rule_packs_and_the_models_test_work_under_the_unit(host, model):
    packs.travel(host.root / "srv")
    host.sh(f"omegaclaw-ctl init --url {model.url} --model m; omegaclaw-ctl packs install /srv/travel")
    report = json.loads(host.sh("omegaclaw-ctl audit travel --json --receipt /root/receipt.json", code=3))
    assert report["findings"] == packs.FINDINGS
    assert "holds" in host.sh("omegaclaw-ctl reason check /root/receipt.json")
    assert "Claim c1 breaks the rule on receipts" in used(host, model, call("audit", pack="travel"))

    model.will(call("shell", command="mv draft.txt final.txt"), "It is renamed.")
    assert "did 1 of 1 tasks" in host.sh("omegaclaw-ctl model test --only rename")


@pytest.mark.real_model
def test_from_the_offline_kit_to_a_first_answer(host, built):
    built("dist/*-offline/SHA256SUMS")
    shutil.copy(built("build/small.gguf"), host.root / "root")
    host.sh("cd /media/*-offline; sha256sum --check SHA256SUMS; dpkg -i omegaclaw-llama_*.deb omegaclaw-ocr_*.deb")
    (host.root / "srv/plate.png").write_bytes(saved(scan("The relief valve opens at 12 bar.")))
    host.sh("omegaclaw-ctl memory import /srv/plate.png")
    assert "opens at 12 bar" in host.sh("omegaclaw-ctl documents read plate.png")
    host.sh("omegaclaw-ctl memory forget --from /srv/plate.png")

    host.sh("omegaclaw-ctl model use /root/small.gguf; rm /root/small.gguf")
    # So tiny a model does not always use the result.
    assert re.search("small .*called (a|the) tool", host.sh("omegaclaw-ctl doctor || true"))
    answered = json.loads(host.sh("omegaclaw ask --json 'Say hello.' 2>/dev/null || true"))
    assert answered["calls"] or answered["outcome"] == "waiting"  # Which tool it picks is chance.
