"""ONNX models in the shapes that they are published in. The graphs are real; the hub is a mock."""

import json
import subprocess
import sys
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save

from bench.harness.deployment import clean_environment
from loredb_query.config import QueryConfig
from loredb_query.models.files import ModelFiles
from loredb_query.models.onnx import OnnxEmbedder

WORDS = ["[UNK]", "a", "b", "c"]
TABLE = np.array([[9, 9], [1, 8], [4, 2], [7, 5]], np.float32)  # a token's vector is its row
COMMIT = "c" * 40


def make_model(folder, pooling=None, inputs=("input_ids", "position_ids"), table=TABLE):
    """A graph that keeps its one tensor in a second file, and a tokenizer that adds nothing."""
    (folder / "onnx").mkdir(parents=True)
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["last_hidden_state"])],
        "rows",
        [helper.make_tensor_value_info(name, TensorProto.INT64, [1, None]) for name in inputs],
        [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, [1, None, 2])],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    apart = {"save_as_external_data": True, "location": "model.onnx_data", "size_threshold": 0}
    save(model, folder / "onnx/model.onnx", **apart)
    if pooling is not None:
        (folder / "1_Pooling").mkdir()
        (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    return folder


def load(folder, **settings):
    return OnnxEmbedder(ModelFiles(str(folder), lambda: None), QueryConfig(**settings))


@pytest.mark.parametrize(
    ("pooling", "vector"),
    [
        (None, [4, 5]),
        ({"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False}, [4, 5]),
        ({"pooling_mode_cls_token": True}, [1, 8]),
        ({"pooling_mode": "cls"}, [1, 8]),
        ({"pooling_mode_lasttoken": True}, [7, 5]),
        ({"pooling_mode_max_tokens": True}, [7, 8]),
        ({"pooling_mode_weightedmean_tokens": True}, [5, 4.5]),
        ({"pooling_mode": ["lasttoken", "mean"]}, [7, 5, 4, 5]),
    ],
)
def test_the_pooling_is_obeyed(tmp_path, pooling, vector):
    model = load(make_model(tmp_path, pooling))
    assert model.embed_questions(["a b c"])[0].tolist() == vector
    assert model.embed_texts([""])[0].shape == (1, len(vector))


@pytest.mark.parametrize(
    ("made", "cause"),
    [
        ({"pooling": {"pooling_mode": "latent"}}, "config.json: the pooling latent"),
        ({"pooling": {"pooling_mode_median": True}}, "pooling_mode_median"),
        ({"pooling": {"include_prompt": False}}, "include_prompt"),
        ({"pooling": []}, "JSON object"),
        ({"inputs": ["input_ids", "past_key_values.0.key"]}, "past_key_values"),
    ],
)
def test_what_cannot_be_obeyed_is_refused_by_name(tmp_path, made, cause):
    with pytest.raises(ValueError, match=cause):
        load(make_model(tmp_path, **made), embedder_question_prefix="b ")


def test_a_folder_that_is_missing_is_not_looked_for_on_the_hub(tmp_path):
    with pytest.raises(FileNotFoundError, match="is not a folder"):
        load(tmp_path / "absent")


def test_other_tensors_or_another_pooling_make_another_model(tmp_path):
    folders = [
        make_model(tmp_path / "first"),
        make_model(tmp_path / "retrained", table=2 * TABLE),
        make_model(tmp_path / "last", {"pooling_mode": "lasttoken"}),
    ]
    assert len({load(folder).fingerprint for folder in folders}) == 3


@pytest.fixture
def hub(tmp_path):
    """Serves its `folder` as any repository, but fails for the files in `failing`."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            name = self.path.partition("/resolve/")[2].partition("/")[2]
            server.asked.append(name)
            path = server.folder / name
            content = path.read_bytes() if path.is_file() else b""
            if name in server.failing:
                self.send_response(403)
            else:
                self.send_response(200 if content else 404)
                self.send_header("X-Repo-Commit", COMMIT)
                self.send_header("ETag", f'"{sha256(content).hexdigest()}"')
                if not content:
                    self.send_header("X-Error-Code", "EntryNotFound")
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return content

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    def embed():
        program = (
            "from loredb_query.models import files, onnx;"
            "found = files.ModelFiles('maker/model', lambda: None);"
            "model = onnx.OnnxEmbedder(found, onnx.QueryConfig());"
            "print(model.embed_questions(['a b c'])[0].tolist())"
        )
        environment = {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HUB_CACHE": str(tmp_path / "cache"),
            "HF_HOME": str(tmp_path / "home"),
            "HF_HUB_OFFLINE": "0",
            "no_proxy": "127.0.0.1",
        }
        command = [sys.executable, "-c", program]
        return subprocess.run(
            command, env=clean_environment(environment), capture_output=True, text=True
        )

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.folder = tmp_path / "repository"
        server.asked = []
        server.failing = []
        server.embed = embed
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_repository_is_fetched_whole_and_only_once(hub):
    make_model(hub.folder)
    assert (done := hub.embed()).stdout == "[4.0, 5.0]\n", done.stderr
    hub.asked.clear()
    assert (hub.embed().stdout, hub.asked) == ("[4.0, 5.0]\n", [])


def test_pooling_that_could_not_be_fetched_is_not_guessed(hub):
    make_model(hub.folder, {"pooling_mode": "cls"})
    hub.failing.append("1_Pooling/config.json")
    assert "cannot get 1_Pooling/config.json" in hub.embed().stderr
    hub.failing.clear()
    assert hub.embed().stdout == "[1.0, 8.0]\n"
