"""The files of the embedder. A model is a folder with `model.onnx`, `tokenizer.json` and a manifest.

The bundled model has no manifest, and its weights are in a further file.
"""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeAlias, TypedDict

from appliance.base.errors import UsageError
from appliance.base.paths import SHARE, Home

MANIFEST = "embedder.json"
BUNDLED = "bundled"
NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1"}  # onnxruntime's Linux wheel otherwise reports usage to its maker.

Part: TypeAlias = Literal["model.onnx", "tokenizer.json"]
TextRole: TypeAlias = Literal["query", "passage"]


@dataclass(frozen=True)
class Recipe:
    """The manifest: how to use a model. The defaults describe the bundled one."""

    version: int = 1
    identity: str = "all-MiniLM-L6-v2-int8"  # recorded with each vector
    pooling: Literal["mean", "cls"] = "mean"
    max_tokens: int = 256
    prefixes: dict[TextRole, str] = field(default_factory=dict)
    centres: dict[TextRole, list[float]] = field(default_factory=dict)  # taken off each vector


class SavedFile(TypedDict):
    """What it takes to load the vector index from its file."""

    dimensions: int
    checksum: int
    gone: list[int]  # hnswlib's file lists deleted elements too


def read_recipe(model: Path) -> Recipe:
    """Return the recipe of the model in a folder."""
    manifest = model / MANIFEST
    if not manifest.exists():
        return Recipe()
    return Recipe(**json.loads(manifest.read_bytes()))


def models_folder(home: Home) -> Path:
    """Return the folder that holds the models which the operator has installed."""
    return home.state / "embedders"


def folder_of(home: Home, name: str) -> Path:
    """Return the folder of the model with this name, whether or not it is installed."""
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise UsageError(f"{name!r} cannot name a model. Use letters, digits, dots and dashes.")
    if name == BUNDLED:
        return SHARE / "model"
    return models_folder(home) / name


def index_file(home: Home) -> Path:
    """Return the file in which the vector index is saved."""
    return home.state / "cache" / "memory" / "index.hnsw"
