"""What each release said and stored still holds. Never edit a release's folder to pass these."""

import tarfile

import httpx
import pytest

from bench.harness.deployment import Deployment
from loredb_client import Client
from loredb_client.langgraph import LoreSaver, LoreStore
from tests.frozen.recording import KEY, RELEASES, SETTINGS, differences, read_lines, replay
from tests.frozen.surface import surface
from tests.support import Wire, loredb, wait_for_model


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.mark.parametrize("wiring", ["serve", "apart"])
def test_its_requests_get_the_same_replies(release, launch, wiring, tmp_path):
    (secret := tmp_path / "secret").write_text(KEY)
    server = launch(wiring=wiring, cluster_secret_file=secret, **SETTINGS)
    assert replay(Wire(server.port), read_lines(release / "exchanges.jsonl"), False) == []


def test_its_names_are_all_still_there(release, launch):
    metrics = httpx.get(f"http://127.0.0.1:{launch(wiring='serve').http_port}/metrics").text
    assert set((release / "surface.txt").read_text().splitlines()) - set(surface(metrics)) == set()


@pytest.mark.parametrize("source", ["data", "snapshot"])
@pytest.mark.parametrize("kind", ["plain", "encrypted"])
def test_its_data_opens_whole(release, tmp_path, kind, source):
    with tarfile.open(release / f"{kind}.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    (key := tmp_path / "key").write_text(KEY)
    flags = [f"--encryption-key-file={key}"] * (kind == "encrypted")
    server = Deployment(tmp_path / ("" if source == "data" else "restored"), "serve", **SETTINGS)
    if source == "snapshot":
        restored = loredb("restore", tmp_path / source, "--data-dir", server.data_dir, *flags)
        assert restored.returncode == 0, restored.stderr

    with server.running(*flags), Client(port=server.port, token="web", namespace="shop") as client:
        wait_for_model(server, "root")
        assert replay(Wire(server.port), read_lines(release / f"{kind}.jsonl"), True) == []
        assert client.recall("which database holds purchases?").records[0].id == 1
        assert client.get_document("services", "billing").value == {"team": "pay"}
        assert len(client.last_messages("deploys")) == 1
        assert LoreStore(client).get(("drafts",), "plan").value == {"text": "ship it"}
        saved = LoreSaver(client).get({"configurable": {"thread_id": "7"}})
        assert saved["channel_values"] == {"trail": ["drafted"]}
        assert client.remember("Written today").id > 17
        server.stop()
    assert loredb("verify", server.data_dir, *flags).returncode == 0


def test_its_export_is_imported(release, launch):
    port = launch().port
    assert loredb("import", release / "export.jsonl", "-n", "new", LOREDB_PORT=port).returncode == 0
    wire = Wire(port, agent_id="new")
    (found,) = wire.ids(tags=["db"])
    assert wire.ok("history", id=found)["versions"][0]["data"] == "Orders live in Postgres"
    assert wire.ok("get", key="employer")["record"]["data"] == "The lead works at B"


@pytest.mark.parametrize(
    "today",
    [
        {"id": 2, "tags": ["a"]},
        {"id": "1", "tags": ["a"]},
        {"id": 1, "tags": []},
        {"id": 1},
    ],
)
def test_a_changed_reply_is_noticed(today):
    assert RELEASES
    assert len(list(differences({"id": 1, "tags": ["a"]}, today, True))) == 1
