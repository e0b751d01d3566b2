"""Field report 16: the index is never stale, and never another embedder's."""

import json
import shutil
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from appliance.paths import SHARE
from tests.harness import wait_until

PET = "My dog is called Biscuit."
FILLER = [f"Pump {number} is painted green." for number in range(250)]


@pytest.fixture
def serve():
    servers = []

    def start(handler):
        servers.append(server := ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def other_model(tmp_path):
    """Of the same dimension, but its vectors are others."""
    folder = tmp_path / "hub" / "maker" / "other" / "resolve" / "main"
    (folder / "onnx").mkdir(parents=True)
    shutil.copy(SHARE / "model" / "model.onnx", folder / "onnx")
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


def test_another_embedder_reindexes_and_survives_a_kill(own, other_model, serve, tmp_path):
    memory = own()
    omega = memory.omega
    memory.load([PET, *FILLER])
    memory.index()
    hub = serve(partial(SimpleHTTPRequestHandler, directory=tmp_path / "hub"))
    omega.env["HF_ENDPOINT"] = f"http://127.0.0.1:{hub.server_port}"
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


class Embeddings(BaseHTTPRequestHandler):
    """OpenAI's embeddings API. Its two dimensions are animals, and all else."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen = self.path, asked["model"], self.headers["Authorization"]
        animals = [float("dog" in text or "hound" in text) for text in asked["input"]]
        rows = [{"object": "embedding", "index": at, "embedding": [a, 1 - a]} for at, a in enumerate(animals)]
        error = {"error": {"message": "Rate limit reached", "type": "requests", "code": "rate_limit_exceeded"}}
        body = json.dumps(error if self.server.down else {"object": "list", "data": rows[::-1]}).encode()
        self.send_response(429 if self.server.down else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def test_openai_embeddings_and_keyword_search_while_they_fail(own, omega, serve):
    api = serve(Embeddings)
    api.down = True
    omega.env["OPENAI_API_KEY"] = "key-for-the-test"
    memory = own(embeddingprovider="OpenAI", embedding_url=f"http://127.0.0.1:{api.server_port}/v1")
    memory.add(PET, FILLER[0])
    meanwhile = memory("memory find", query="biscuit")
    assert [hit["text"] for hit in meanwhile["hits"]] == [PET]
    assert "429" in meanwhile["partial"]
    assert "partial" in memory.say("/recall biscuit")
    assert memory.say("Is Biscuit well?", "Yes.") == "Yes."
    api.down = False
    assert memory.found("hound") == [PET]
    assert api.seen == ("/v1/embeddings", "text-embedding-3-large", "Bearer key-for-the-test")
    assert omega.rows("SELECT DISTINCT model FROM vectors") == [("text-embedding-3-large at 127.0.0.1",)]
