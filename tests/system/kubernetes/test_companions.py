"""What the chart and Compose run beside the server, against a real object store and PostgreSQL.

With no kubelet and no Docker engine, their commands run as local processes.
"""

import json
import re
import shutil
from contextlib import suppress

import psutil
import psycopg
import pytest

from bench.harness.postgres import temporary_postgres
from loredb_client import Client
from tests.support import eventually
from tests.system.kubernetes.pods import Pods, answers
from tests.system.kubernetes.tools import compose_services, pod_of, render, variables_of
from tests.system.s3 import store

STORAGE = "StatefulSet", "loredb-storage"
BACKUP_NAME = re.compile(r"backup-\d{8}T\d{6}Z")
FACT = "Orders live in Postgres"


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    with store.object_store(tmp_path_factory.mktemp("store")) as address:
        yield address


@pytest.fixture(scope="module")
def postgres():
    with temporary_postgres(fsync="off") as running:
        with psycopg.connect(running.url, autocommit=True) as connection:
            connection.execute("CREATE ROLE loredb LOGIN PASSWORD 'given'")
            connection.execute("CREATE DATABASE loredb OWNER loredb")
        yield running


@pytest.fixture(scope="module")
def values(endpoint, tmp_path_factory):
    s3 = {"url": f"s3://{store.BUCKET}/chart", "endpoint": endpoint, "existingSecret": "given"}
    chosen = {
        "auth": {"existingSecret": "given"},
        "drainSeconds": 0,
        "query": {"settings": {"embedder": "none"}},
        "backup": {"enabled": True, "keep": 1, "s3": s3},
        "mirror": {"enabled": True, "existingSecret": "given", "settings": {"schema": "chart"}},
    }
    file = tmp_path_factory.mktemp("values") / "values.json"
    file.write_text(json.dumps(chosen))
    return "--values", file


@pytest.fixture(scope="module")
def pods(spawn, endpoint, postgres, values, tmp_path_factory):
    secret = store.variables(endpoint) | {"admin-token": "root", "cluster-secret": "c" * 32}
    del secret["AWS_ENDPOINT_URL"]  # which the chart must give
    secret |= {"url": f"{postgres.url}/loredb", "token": "root"}
    pods = Pods(tmp_path_factory.mktemp("pods"), spawn, render(*values), secret)
    pods.start(*STORAGE)
    pods.start("Deployment", "loredb-query")
    pods.start("Deployment", "loredb-gateway")
    pods.publish(pods.addresses["loredb-gateway-0"], "loredb")  # its name under Compose
    with Client("loredb", token="root") as pods.client:
        pods.stored = pods.client.remember(FACT).id
        yield pods


def backups_under(endpoint, prefix):
    listed = store.client_of(endpoint).list_objects_v2(Bucket=store.BUCKET, Prefix=prefix)
    return {BACKUP_NAME.search(each["Key"])[0] for each in listed.get("Contents", ())}


def last_backup_time(pods):
    metrics = answers(f"http://{pods.addresses['loredb-storage-0']}:9490/metrics").decode()
    return float(
        re.search(r"(?m)^loredb_backup_last_success_timestamp_seconds\S* (.+)", metrics)[1]
    )


def test_the_job_keeps_the_latest_in_a_bucket_and_storage_starts_from_it(pods, endpoint, values):
    job = pod_of(pods.rendered["CronJob", "loredb-backup"])["spec"]
    assert last_backup_time(pods) == 0
    pods.finish("backup", job)
    (first,) = backups_under(endpoint, "chart/")
    assert last_backup_time(pods) > 0
    pods.finish("backup", job)
    (second,) = backups_under(endpoint, "chart/")
    assert second > first

    pods.client.remember("Written after the backup")
    pods.stop(*pods.processes)
    shutil.rmtree(pods.volume("loredb-storage-0", job, "data"))
    pods.rendered = render(*values, "--set", f"storage.restoreFrom={second}")
    pods.start(*STORAGE)
    pods.start("Deployment", "loredb-query")
    pods.start("Deployment", "loredb-gateway")
    assert pods.client.get(pods.stored).data == FACT and pods.client.count() == 1


def test_composes_service_backs_up_again_and_again(pods, endpoint):
    keys = store.variables(endpoint)
    chosen = {"BACKUP_TO": f"s3://{store.BUCKET}/compose", "BACKUP_KEEP": "2", "BACKUP_HOURS": "0"}
    service = compose_services("backup", **keys, **chosen)["backup"]
    assert {"AWS_ENDPOINT_URL", "AWS_SECRET_ACCESS_KEY"} < variables_of(service).keys()
    command = [word.replace("$$", "$") for word in service["entrypoint"] + service["command"]]
    shell = psutil.Process(pods.run_command("compose", command, keys | variables_of(service)).pid)
    try:
        first = min(eventually(lambda: backups_under(endpoint, "compose/")))
        eventually(lambda: first not in backups_under(endpoint, "compose/"), 60)
    finally:
        shell.suspend()
        for process in (*shell.children(), shell):
            process.kill()
    assert len(backups_under(endpoint, "compose/")) >= 2


def mirrored(postgres, schema):
    with psycopg.connect(f"{postgres.url}/loredb") as db, suppress(psycopg.errors.UndefinedTable):
        return db.execute(f"SELECT data FROM {schema}.memories").fetchall()


def test_the_charts_mirror_fills_postgresql_and_has_the_alerts_metric(pods, postgres):
    # It listens on every address, and here the other pods share its network.
    mirror = "Deployment", "loredb-mirror"
    pods.rendered[mirror] = json.loads(json.dumps(pods.rendered[mirror]).replace("9490", "9499"))
    pods.start(*mirror)
    eventually(lambda: mirrored(postgres, "chart") == [(FACT,)])
    metrics = answers(f"http://{pods.addresses['loredb-mirror-0']}:9499/metrics")
    assert b"\nloredb_mirror_in_step_timestamp_seconds " in metrics
    pods.stop("loredb-mirror-0")


def test_composes_mirror_fills_postgresql(pods, postgres):
    services = compose_services("mirror", POSTGRES_PASSWORD="given")
    assert variables_of(services["postgres"]) == {
        "POSTGRES_USER": "loredb",
        "POSTGRES_PASSWORD": "given",
    }
    pods.publish("127.0.0.1", "postgres")
    variables = variables_of(services["mirror"]) | {"PGPORT": str(postgres.port)}
    pods.run_command("compose-mirror", ["loredb", *services["mirror"]["command"]], variables)
    eventually(lambda: mirrored(postgres, "loredb") == [(FACT,)])
