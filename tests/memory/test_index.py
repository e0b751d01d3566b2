"""The index is never stale, and never another embedder's."""

import json
import os
import shutil
from unittest import mock

import pytest

from appliance.base.paths import SHARE
from appliance.memory.model_files import NO_TELEMETRY
from tests.harness import wait_until

pytestmark = pytest.mark.slow

PET = "My dog is called Biscuit."
FILLER = [f"Pump {number} is painted green." for number in range(250)]


def save_as_one_file(model, target):
    with mock.patch.dict(os.environ, NO_TELEMETRY):
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.optimized_model_filepath = str(target)
        options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "unused")
        options.add_session_config_entry(
            "session.optimized_model_external_initializers_min_size_in_bytes", str(1 << 30)
        )
        onnxruntime.InferenceSession(model, options)


@pytest.fixture
def other_model(tmp_path):
    """Of the same dimension, but its vectors are others."""
    folder = tmp_path / "other"
    (folder / "onnx").mkdir(parents=True)
    save_as_one_file(SHARE / "model" / "model.onnx", folder / "onnx" / "model.onnx")
    shutil.copy(SHARE / "model" / "tokenizer.json", folder)
    prompts = {"prompts": {"query": "question: ", "document": "note: "}}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    return folder


def test_newer_rows_are_replayed_and_a_damaged_index_is_rebuilt(own):
    memory = own()
    memory.load(FILLER)
    memory.index()
    index = memory.omega.state / "cache" / "memory" / "index.hnsw"
    saved = index.read_bytes()
    memory.add(PET)
    memory.omega.kill()
    memory.start()
    assert memory.found("name of the pet")[0] == PET
    assert index.read_bytes() == saved
    index.write_bytes(saved[:200] + b"\xff" * 4096 + saved[4296:])
    memory.restart()
    memory.index()
    assert memory.found("name of the pet")[0] == PET


def test_one_fact_is_found_by_meaning_among_thousands_of_alike_notes(own):
    memory, fact = own(), "Dana is allergic to peanuts."
    memory.load([*(f"Bin {number}." for number in range(2000)), fact])
    memory.index()
    assert memory.found("which food makes my colleague ill?")[0] == fact
    memory.restart()  # and from the saved index
    assert memory.found("which food makes my colleague ill?")[0] == fact


def test_another_embedder_reindexes_and_survives_a_kill(own, other_model, site):
    memory = own(max_landlock_abi=1)
    omega = memory.omega
    memory.load([PET, *FILLER])
    memory.index()
    files = (path for path in other_model.rglob("*") if path.is_file())
    site.pages = {f"/maker/other/resolve/main/{path.relative_to(other_model)}": path.read_bytes() for path in files}
    site.default, omega.env["HF_ENDPOINT"] = (404, {}, "Entry not found"), site.base
    assert omega.ctl("model", "embedder", "install", "maker/other") == {"name": "other", "indexing": True}
    omega.kill()
    memory.start()
    assert memory.found("Biscuit")[0] == PET
    wait_until(lambda: omega.rows("SELECT count(*) FROM vectors WHERE model LIKE 'other-%'") == [(251,)])
    assert omega.rows("SELECT count(*) FROM vectors") == [(251,)]
    assert memory.found("name of the pet")[0] == PET
    (other_model / "onnx" / "model.onnx").write_bytes(b"not a model")
    assert "does not run" in omega.ctl("model", "embedder", "install", other_model, code=1)["error"]
    assert memory("model embedder list")["installed"] == ["bundled", "other"]


def embeddings(request):
    """OpenAI's embeddings API. Its two dimensions are animals, and all else."""
    animals = [float("dog" in text or "hound" in text) for text in json.loads(request.body)["input"]]
    rows = [{"object": "embedding", "index": at, "embedding": [a, 1 - a]} for at, a in enumerate(animals)]
    return {"object": "list", "data": rows[::-1]}


def test_openai_embeddings_and_keyword_search_while_they_fail(own, omega, site):
    error = {"message": "Rate limit reached", "type": "requests", "code": "rate_limit_exceeded"}
    site.default = 429, {}, {"error": error}
    omega.env["OPENAI_API_KEY"] = "key-for-the-test"
    memory = own(embeddingprovider="OpenAI", embedding_url=f"{site.base}/v1")
    memory.add(PET, FILLER[0])
    meanwhile = memory("memory find", query="biscuit")
    assert [hit["text"] for hit in meanwhile["hits"]] == [PET]
    assert "429" in meanwhile["partial"]
    assert "partial" in memory.say("/recall biscuit")
    assert memory.say("Is Biscuit well?", "Yes.") == "Yes."
    site.pages["/v1/embeddings"] = embeddings
    assert memory.found("hound") == [PET]
    assert json.loads(site.seen[-1].body)["model"] == "text-embedding-3-large"
    assert site.seen[-1].headers["Authorization"] == "Bearer key-for-the-test"
    assert omega.rows("SELECT DISTINCT model FROM vectors") == [("text-embedding-3-large at 127.0.0.1",)]
