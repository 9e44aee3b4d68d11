"""Embedders other than the default, and the reranker. Only the paid APIs are mocked."""

import json
import shutil
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zlib import crc32

import pytest
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, save
from tokenizers import Tokenizer

from loredb_query.config import DEFAULT_EMBEDDER
from loredb_query.models.files import PINNED_SHA256, ModelFiles
from tests.support import Wire, eventually

SYNONYMS = {"pet": "dog"}


class Api(BaseHTTPRequestHandler):
    """A bag of words in 997 dimensions, served in the shape that OpenAI and Voyage share."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"], body))
        time.sleep(self.server.delay_s)
        refused = any("poison" in text or not text for text in body["input"])
        status = self.server.failures.pop() if self.server.failures else 400 if refused else 200
        data = [{"index": n, "embedding": self.embed(text)} for n, text in enumerate(body["input"])]
        self.send_response(status)
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(json.dumps({"data": data[::-1]}).encode())

    @staticmethod
    def embed(text):
        slots = [crc32(SYNONYMS.get(word, word).encode()) % 997 for word in text.split()]
        return [slots.count(slot) for slot in range(997)]

    def log_message(self, *_):
        pass


@pytest.fixture
def api():
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        server.seen, server.failures, server.delay_s = [], [], 0
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("provider", ["openai", "ollama", "voyage"])
def test_an_api_is_batched_retried_and_never_blocked_by_one_text(launch, api, embedded, provider):
    server = launch(embedder=f"{provider}:some:model", embedder_url=api.url, embedder_key="k")
    wire = Wire(server.port)
    embedded(server)
    api.seen.clear()
    api.failures += [429, 503]
    texts = ["my dog", "poison", " ", "long " * 9000, *(f"filler {n}" for n in range(60))]
    dog, poison, *_ = wire.put_many([{"data": text} for text in texts])
    embedded(server)
    assert wire.ids("recall", query="pet")[0] == dog
    assert wire.ids("recall", query="poison")[0] == poison

    assert {(path, key, body["model"]) for path, key, body in api.seen} == {
        ("/v1/embeddings", "Bearer k", "some:model")
    }
    most = 128 if provider == "voyage" else 24
    assert 1 < max(len(body["input"]) for *_, body in api.seen) <= most
    assert max(sum(map(len, body["input"])) for *_, body in api.seen) <= 36_000
    roles = {body.get("input_type") for *_, body in api.seen}
    assert roles == ({"query", "document"} if provider == "voyage" else {None})


def test_a_failing_or_slow_api_leaves_recall_working_by_words(launch, api, embedded, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for the vendor only")
    server = launch(embedder="openai:model", embedder_url=api.url)
    wire = Wire(server.port)
    dog = wire.put("my dog")
    embedded(server)
    assert {key for _, key, _ in api.seen} == {None}
    for failures, api.delay_s, cause in (([500], 0, "answered 500"), ([], 3, "deadline")):
        api.failures += failures
        reply = wire.ok("recall", query="dog", deadline_ms=1500)
        assert (reply["records"][0]["id"], cause in reply["degraded_reasons"][0]) == (dog, True)


def test_changing_the_model_embeds_everything_again(launch, api, embedded, tmp_path):
    server = launch(embedder="openai:model", embedder_url=api.url)
    beagle = Wire(server.port).put("Her beagle is three years old")
    Wire(server.port).put("The build is slow")
    embedded(server)
    server.stop()

    embedded(launch(embedder=DEFAULT_EMBEDDER))
    (folder := tmp_path / "model").mkdir()
    for name, saved_as in (("onnx/model_quantized.onnx", "model.onnx"), ("tokenizer.json",) * 2):
        shutil.copy(
            hf_hub_download(DEFAULT_EMBEDDER, name, local_files_only=True), folder / saved_as
        )
    server.start(flags=["--embedder", str(folder)])
    wire = Wire(server.port)
    assert wire.ids("recall", query="beagle")[0] == beagle
    embedded(server)
    (best, _) = wire.ok("recall", query="what pet does she have?", explain=True)["records"]
    assert (best["id"], best["explain"]["similarity"] > 0.3) == (beagle, True)


def test_a_file_that_fails_its_checksum_is_not_used(launch, embedded, monkeypatch):
    embedded(launch(embedder=DEFAULT_EMBEDDER))
    monkeypatch.setitem(PINNED_SHA256[DEFAULT_EMBEDDER], "tokenizer.json", "0" * 64)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(FileNotFoundError, match=r"tokenizer\.json"):
        ModelFiles(DEFAULT_EMBEDDER, lambda: None).find("tokenizer.json")


def test_a_cross_encoder_reorders_the_best(launch, embedded, tmp_path):
    embedded(launch(embedder=DEFAULT_EMBEDDER))
    tokenizer = hf_hub_download(DEFAULT_EMBEDDER, "tokenizer.json", local_files_only=True)
    shutil.copy(tokenizer, tmp_path / "tokenizer.json")
    # A real ONNX graph, which scores a pair by how often its second text says "zebra".
    zebra = Tokenizer.from_file(tokenizer).compile().token_to_id("zebra")
    nodes = [
        helper.make_node("Mul", ["input_ids", "token_type_ids"], ["second"]),
        helper.make_node("Equal", ["second", "zebra"], ["hits"]),
        helper.make_node("Cast", ["hits"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("ReduceSum", ["floats"], ["logits"]),
    ]
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, None])
        for name in ("input_ids", "token_type_ids")
    ]
    output = helper.make_tensor_value_info("logits", TensorProto.FLOAT, [1, 1])
    constant = helper.make_tensor("zebra", TensorProto.INT64, [], [zebra])
    graph = helper.make_graph(nodes, "zebras", inputs, [output], [constant])
    opsets = [helper.make_opsetid("", 13)]
    save(helper.make_model(graph, opset_imports=opsets, ir_version=8), tmp_path / "model.onnx")

    wire = Wire(launch(reranker=tmp_path).port)
    plain, striped = wire.put("stripes"), wire.put("stripes on a zebra")
    assert wire.ids("recall", query="stripes", without=["rerank"]) == [plain, striped]
    eventually(lambda: wire.ids("recall", query="stripes") == [striped, plain])
