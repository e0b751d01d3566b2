"""The rules for imports. Those under `TYPE_CHECKING`, and those inside functions, count too."""

import graphlib
import subprocess
import sys

import grimp
import pytest

from appliance import app
from appliance.base.paths import Home
from appliance.core.service import setting_files

FEATURES = {feature.__module__.split(".")[1] for feature in app.FEATURES} - {"core", "secrets"}


def imports_of(package):
    """Each module of a package, with the modules that it imports."""
    graph = grimp.build_graph(package, cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def cycle_in(imports):
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return []


def trespasses(imports):
    """Imports of a feature from beneath the features, or of more than another feature's `api` and `feature`."""
    found = []
    for importer, modules in imports.items():
        own = [*importer.split("."), ""][1]
        for module in modules:
            _, other, inside = [*module.split(".", 2), "", ""][:3]
            if other not in FEATURES or other == own or own in ("app", "cli"):
                continue
            is_public = inside == "api" or (inside == "feature" and importer.endswith(".feature"))
            if own not in (*FEATURES, "secrets") or not is_public:
                found.append(f"{importer} imports {module}")
    return found


@pytest.fixture(scope="module")
def imports():
    return imports_of("appliance")


def test_no_files_import_each_other_in_a_circle(imports):
    assert cycle_in(imports) == []


def test_a_feature_sees_only_the_api_of_another_and_the_core_sees_none(imports):
    assert trespasses(imports) == []


def test_the_checks_can_fail(tmp_path, monkeypatch):
    (tmp_path / "sample").mkdir()
    (tmp_path / "sample/__init__.py").touch()
    (tmp_path / "sample/a.py").write_text("def late():\n    import sample.b\n")
    (tmp_path / "sample/b.py").write_text("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import sample.a\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert set(cycle_in(imports_of("sample"))) == {"sample.a", "sample.b"}
    assert trespasses({"appliance.logic.tools": {"appliance.memory.notes"}})
    assert trespasses({"appliance.core.gate.gate": {"appliance.memory.api"}})
    assert not trespasses({"appliance.logic.tools": {"appliance.memory.api"}})


def test_a_client_finds_by_file_the_settings_that_the_features_declare(tmp_path):
    home = Home(tmp_path, tmp_path, tmp_path)
    found = setting_files.load_config(home, (), {}).settings
    declared = app.load_config(home, (), {}).settings
    assert sorted(setting.name for setting in found) == sorted(setting.name for setting in declared)


def test_a_client_finds_the_reason_commands_without_loading_the_store():
    script = "import sys; from appliance.cli import groups; groups.commands_in('reason'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "appliance.logic.commands.reason_beliefs" in loaded
    assert {"apsw", "asyncio"}.isdisjoint(loaded)
