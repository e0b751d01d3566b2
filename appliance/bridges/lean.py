"""Loading an SDK without the work that a stdio server never needs."""

import gc
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast


@contextmanager
def importing(without: tuple[str, ...], deferred: tuple[str, ...] = ()) -> Iterator[None]:
    """`without` names packages that the SDK's libraries take up if they are there, and do not need."""
    gc.disable()  # All that an import makes is kept.
    sys.modules.update(dict.fromkeys(without, cast(Any, None)))
    _defer_models()
    for package in deferred:
        _defer_package(package)
    yield
    gc.freeze()
    gc.enable()


def _defer_models() -> None:
    """Each SDK declares hundreds of pydantic models, of which we meet a dozen. Those are built on first use."""
    import pydantic

    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # or it reads the metadata of every installed package
    pydantic.BaseModel.model_config["defer_build"] = True


def _defer_package(name: str) -> None:
    """Its modules can be imported. Its `__init__`, which imports them all, runs only if we use a name of its own."""
    spec = importlib.util.find_spec(name)
    assert spec
    package = sys.modules[name] = importlib.util.module_from_spec(spec)

    def load(attribute: str) -> Any:
        assert spec.loader
        del vars(package)["__getattr__"]
        spec.loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = load
    if parent := name.rpartition(".")[0]:
        setattr(sys.modules[parent], name.rpartition(".")[2], package)
