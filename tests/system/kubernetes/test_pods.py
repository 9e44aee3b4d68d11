"""The fullest values' pods, running: used, scraped by a real Prometheus, backed up and restored."""

import json
import shutil
from urllib.parse import urlencode

import pytest

from loredb_client import Client
from tests.support import eventually
from tests.system.kubernetes.pods import Pods, answers
from tests.system.kubernetes.tools import (
    CHART,
    FULLEST,
    ROOT,
    copy_default_model,
    pod_of,
    render,
    run,
    self_signed,
)

STORAGE, QUERY, GATEWAY = (
    ("StatefulSet", "loredb-storage"),
    ("Deployment", "loredb-query"),
    ("Deployment", "loredb-gateway"),
)


@pytest.fixture(scope="module")
def pods(spawn, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pods")
    storage = [f"{pod}.loredb-storage" for pod in ("*", "loredb-storage-0", "loredb-storage-1")]
    secret = self_signed(folder, "loredb-gateway", "loredb-query", *storage)
    secret |= {"admin-token": "root", "cluster-secret": "c" * 32, "key": "ab" * 32}
    copy_default_model(folder / "models/own")
    pods = Pods(folder, spawn, render("--values", FULLEST), secret)
    for pod in (STORAGE, (*STORAGE, 1), QUERY, GATEWAY):
        pods.start(*pod)
    pods.client = Client("loredb-gateway", token="root", tls=folder / "crt", namespace="shop")
    pods.stored = pods.client.remember("Orders live in Postgres, as refunds need transactions").id
    return pods


def recalls(pods):
    found = pods.client.recall("which database holds purchases?")
    return not found.degraded and [record.id for record in found.records] == [pods.stored]


def served(pods, name, operation):
    return f'operation="{operation}"'.encode() in answers(
        f"http://{pods.addresses[name]}:9490/metrics"
    )


def test_they_remember_and_recall_through_a_replica_and_find_a_new_query_node(pods):
    eventually(lambda: recalls(pods) and served(pods, "loredb-storage-1", "candidates"))
    pods.start(*QUERY, 1)
    eventually(lambda: recalls(pods) and served(pods, "loredb-query-1", "recall"))
    assert "round trip" in pods.finish("test", pods.rendered["Pod", "loredb-client"]["spec"])


def test_prometheus_scrapes_every_role_and_every_panel_has_data(pods, spawn, tmp_path):
    targets = [f"{address}:9490" for address in pods.addresses.values()]
    scraping = {"job_name": "loredb", "static_configs": [{"targets": targets}]}
    config = {
        "global": {"scrape_interval": "1s"},
        "scrape_configs": [scraping],
        "rule_files": [str(CHART / "files/alerts.yaml")],
    }
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    spawn(
        "prometheus",
        ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=db"],
        cwd=tmp_path,
    )

    def values(query):
        pods.client.delete(pods.client.remember("traffic").id)
        recalls(pods)
        reply = answers(f"http://127.0.0.1:9090/api/v1/query?{urlencode({'query': query})}")
        return (
            [
                each["value"][1]
                for each in json.loads(reply)["data"]["result"]
                if each["value"][1] != "NaN"
            ]
            if reply
            else []
        )

    eventually(lambda: values("up") == ["1"] * len(targets), 60)
    for panel in json.loads((CHART / "files/dashboard.json").read_text())["panels"]:
        for target in panel["targets"]:
            query = target["expr"].replace("$job", "loredb").replace("$__rate_interval", "1m")
            eventually(lambda query=query: values(query))
    for target in targets:
        run("promtool", "check", "metrics", stdin=answers(f"http://{target}/metrics").decode())
    run("promtool", "test", "rules", ROOT / "tests/system/kubernetes/alerts_test.yaml")


def test_a_replica_is_promoted_and_a_backup_restored_as_the_docs_say(pods):
    job = pod_of(pods.rendered["CronJob", "loredb-backup"])["spec"]
    pods.finish("backup", job)
    (backup,) = pods.volume("backup", job, "backups").iterdir()

    def upgrade(values, *storage):
        pods.stop(*pods.processes)
        pods.rendered = render("--values", FULLEST, "--set", values)
        yield
        for pod in (*storage, QUERY, GATEWAY):
            pods.start(*pod)

    list(upgrade("storage.primary=1", (*STORAGE, 1), STORAGE))
    later = pods.client.remember("Written after the promotion").id
    assert pods.client.get(later) and pods.client.count() == 2

    for _ in upgrade(f"storage.replicas=1,storage.restoreFrom={backup.name}", STORAGE):
        shutil.rmtree(pods.volume("loredb-storage-0", job, "data"))
    eventually(lambda: recalls(pods))
