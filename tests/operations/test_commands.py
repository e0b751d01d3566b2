import os
import subprocess
import tempfile
from pathlib import Path

import pexpect
import pytest

from appliance import app
from appliance.base.errors import ConfigError
from appliance.base.paths import Home
from appliance.operations import configuration
from tests.harness import ROUND_TRIP, Fault, call, need

pytestmark = pytest.mark.slow


def test_init_by_flags_keeps_the_operators_lines_and_hides_the_key(bare, model):
    config = bare.config / "config.yaml"
    config.write_bytes(b"\xef\xbb\xbf# Mine.\r\nPROVIDER: Anthropic\r\nmaxOutputToken: 0100  # short\r\n")
    config.write_bytes(config.read_bytes() + b"web_hosts: [10.0.0.5]\r\n")
    bare.run("ctl", "init", "--url", model.url, "--model", "no", "--key-file", "-", "--web", input="sk-of-mine\n")
    assert config.read_text().startswith("# Mine.\nPROVIDER: OpenAIAPI\nmaxOutputToken: 0100  # short\n")
    assert bare.ask("hi") == "Done."
    assert (model.headers[0]["Authorization"], model.requests[0]["model"]) == ("Bearer sk-of-mine", "no")
    assert not any(b"sk-of-mine" in path.read_bytes() for path in bare.home.rglob("*") if path.is_file())
    assert bare.ctl("config", "show")["settings"]["web_hosts"]["value"] == ["10.0.0.5", "*"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "no terminal"),
        (("--provider", "Antropic"), "Did you mean Anthropic"),
        (("--url", "localhost:11434"), "must look like"),
        (("--model-file", __file__), "not a GGUF"),
        (("--agent", "../x", "--provider", "Test"), "small letters"),
    ],
)
def test_init_writes_nothing_on_a_wrong_choice(bare, flags, cause):
    refused = bare.run("ctl", "init", *flags, code=None)
    assert refused.returncode and cause in refused.stderr
    assert not list(bare.config.iterdir())


def test_guided_init(bare, model):
    with pexpect.spawn(bare.program, ["ctl", "init"], env=bare.env, timeout=60) as terminal:
        about_the_model = [("Choose", "9"), ("Choose", "2"), ("address", model.url), ("name", "m"), ("key", "")]
        for question, answer in [*about_the_model, ("web", ""), ("runbooks", "")]:
            terminal.expect(f"{question}.*: ")
            terminal.sendline(answer)
        terminal.expect("Wrote")
        terminal.expect(pexpect.EOF)
    assert bare.ask("hi") == "Done."
    assert bare.ctl("config", "show")["settings"]["web_hosts"]["source"] == "default"


def test_config_says_where_each_value_came_from(omega):
    omega.env["OMEGACLAW_MODEL"] = "from-the-environment"
    omega.start("model_retries=7")
    settings = omega.ctl("config", "show")["settings"]
    assert settings["model_retries"] == {"value": 7, "source": "command line"}
    assert settings["model"]["source"] == "environment"
    assert settings["provider"]["source"] == f"{omega.config}/config.yaml, line 2"
    assert settings["log_level"]["source"] == "default"
    omega.run("ctl", "secrets", "set", "bus_token", input="a-stored-token-that-is-long-enough-for-the-bus")
    omega.set(bus_port=1)
    assert omega.ctl("config", "check")["ok"]
    (key := omega.state / "secrets.key").rename(omega.home / "key")
    assert f"Put {key} back" in omega.run("ctl", "config", "check", code=2).stderr
    (omega.home / "key").rename(key)
    (omega.config / "tool_policy.yaml").write_text("\ntols: {}")
    assert "tool_policy.yaml, line 2" in omega.run("ctl", "config", "check", code=2).stderr


def test_a_check_names_the_files_that_only_root_can_read():
    need(os.geteuid() == 0, "only root checks a system service's files")
    with tempfile.TemporaryDirectory() as folder:  # Unlike pytest's, it can be opened to the service's user.
        config = Path(folder)
        config.chmod(0o755)
        for name, mode in {"config.yaml": 0o644, "credentials.yaml": 0o600, "routes.yaml": 0o640}.items():
            (config / name).touch()
            (config / name).chmod(mode)
        home = Home(config, config / "state", config / "workspace", service="daemon")
        with pytest.raises(ConfigError, match=f"cannot read {config}/routes.yaml. Run: ") as refusal:
            configuration.check(app, home)
        remedy = str(refusal.value).partition("Run: ")[2].replace("sudo ", "")
        subprocess.run(["sh", "-ec", remedy], check=True)
        assert configuration.check(app, home).home.config == config


def test_a_check_writes_nothing_to_a_root_of_skills(omega, tmp_path):
    root = tmp_path / "library" / "skills"
    (omega.config / "skills.yaml").write_text(f"roots: [{root}]")
    assert omega.ctl("config", "check")["ok"]
    assert not root.parent.exists()
    omega.ctl("skills", "list")
    (being_installed := root / ".omegaclaw-new-tides").mkdir()
    assert omega.ctl("config", "check")["ok"]
    assert being_installed.exists()
    (omega.config / "skills.yaml").write_text("roots: [/etc/passwd/skills]")
    assert "/etc/passwd is no writable folder" in omega.run("ctl", "config", "check", code=2).stderr


def test_doctor_probes_each_part_and_names_remedies(omega, model):
    model.will(*ROUND_TRIP)
    probes = {result["probe"]: result["ok"] for result in omega.ctl_lines("doctor")}
    assert {"files", "settings", "store", "prolog", "model"} <= set(probes)
    assert all(probes.values())

    omega.start()
    for answer, remedy in (("Just words.", "Choose a model"), (Fault(401), "Check the key")):
        model.will(answer)
        (failed,) = [result for result in omega.ctl_lines("doctor", code=1) if not result["ok"]]
        assert remedy in failed["found"]


def test_a_grant_reaches_the_running_service_and_can_be_taken_back(omega, tmp_path):
    (folder := tmp_path / "my notes").mkdir()
    (folder / "a").write_text("content")
    omega.start()

    def outcome():
        return omega.use(call("shell", command=f"cat '{folder}/a'; echo x > '{folder}/b' && echo wrote"))[0]

    assert "content" not in outcome()
    omega.ctl("grant", "read", folder)
    assert "content" in (result := outcome()) and "wrote" not in result
    omega.ctl("grant", "write", folder)
    assert "wrote" in outcome()
    assert str(folder) in omega.ctl("grant", "list")["write"]
    omega.ctl("grant", "remove", folder)
    assert "content" not in outcome()
    assert "# Only parts of /etc" in (omega.config / "policy.yaml").read_text()
    for access, path, cause in (("read", omega.state, "never"), ("read", "/root", "home"), ("write", "/usr", "system")):
        assert cause in omega.run("ctl", "grant", access, path, code=1).stderr
