"""The embedding model that ships with the program, pinned by hash: `python -m ... FOLDER` fetches it."""

import hashlib
import os
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from appliance.base.errors import OmegaError
from appliance.memory.model_files import NO_TELEMETRY

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
DEFAULT_HUB = "https://huggingface.co"
WEIGHTS = "weights.bin"
TIMEOUT = 300
BLOCK = 1 << 18  # bytes read at a time
SMALL = 1 << 16  # bytes below which a file gets no progress bar


class PinnedFile(NamedTuple):
    """A file of the bundled model."""

    on_hub: str
    sha256: str


TOKENIZER = PinnedFile("tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0")
MODEL = PinnedFile("onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1")


def download(repository: str, name: str) -> bytes | None:
    """Return a file of a model on the hub (`HF_ENDPOINT`), or None if it has no such file."""
    # These are large, and the service, which imports this module with its commands, never downloads.
    import urllib.error
    import urllib.request

    from rich.console import Console
    from rich.progress import wrap_file

    hub = os.environ.get("HF_ENDPOINT", DEFAULT_HUB).rstrip("/")
    url = f"{hub}/{repository}/resolve/main/{name}"
    blocks = []
    try:
        with urllib.request.urlopen(url, timeout=TIMEOUT) as reply:
            size = int(reply.headers.get("Content-Length", 0))
            no_bar = size < SMALL or not sys.stderr.isatty()
            with wrap_file(reply, size, description=name, console=Console(stderr=True), disable=no_bar) as file:
                while block := file.read(BLOCK):
                    blocks.append(block)
    except OSError as error:
        if isinstance(error, urllib.error.HTTPError) and error.code == 404:
            return None
        raise OmegaError(f"Could not fetch {url}: {error}") from error
    return b"".join(blocks)


def fetch(folder: Path) -> None:
    """Download the bundled model into a folder. A file with another hash is refused."""
    tokenizer = _download_pinned(TOKENIZER)
    model = _download_pinned(MODEL)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as staging:
            Path(staging, "tokenizer.json").write_bytes(tokenizer)
            _save_with_weights_apart(model, Path(staging, "model.onnx"))
            # A running embedder keeps the weights that it has mapped. The last file marks the model as whole.
            for name in ("tokenizer.json", WEIGHTS, "model.onnx"):
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise OmegaError(f"Cannot write to {folder}: {error.strerror}.") from error


def _download_pinned(pinned: PinnedFile) -> bytes:
    data = download(REPOSITORY, pinned.on_hub) or b""
    if hashlib.sha256(data).hexdigest() != pinned.sha256:
        raise OmegaError(f"{pinned.on_hub} of {REPOSITORY} does not have the pinned hash, and was not installed.")
    return data


def _save_with_weights_apart(model: bytes, target: Path) -> None:
    """Save a model ready to run, with its weights in a file of their own.

    onnxruntime maps such a file, so the vectors of the words that nobody has used take no memory.
    """
    os.environ.update(NO_TELEMETRY)
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # The level above this one would fit the model to this processor alone.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", WEIGHTS)
    onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


if __name__ == "__main__":
    try:
        fetch(Path(sys.argv[1]))
    except OmegaError as error:
        sys.exit(str(error))
