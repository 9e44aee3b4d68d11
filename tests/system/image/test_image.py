"""The built image, running with no network but loopback."""

import httpx

from bench.harness.waiting import wait_until_embedded
from loredb_client import Client
from tests.system.image.build import IMAGE, IMAGE_WITH_OWN_MODEL

TOKEN = "the-admin's-token"
FACT = "Orders live in Postgres, as refunds need transactions"


def remember_the_fact():
    with Client(token=TOKEN) as client:
        client.remember(FACT)
        client.remember("Deploy on Monday")
        wait_until_embedded(client, 60)


def recalls_the_fact_by_meaning():
    with Client(token=TOKEN) as client:
        wait_until_embedded(client, 60)
        found = client.recall("which database holds purchases?")
    return not found.degraded and found.records[0].data == FACT


def succeeds(image, line):
    done = image.run("sh", "-c", line, LOREDB_TOKEN=TOKEN)
    assert done.returncode == 0, done.stdout + done.stderr


def test_it_serves_as_its_own_user_with_a_read_only_root(container):
    image = container(IMAGE)
    health_check = image.config["Healthcheck"]["Test"][1:]
    # Anyone may write to /var/tmp, so only the mount can refuse.
    assert "Read-only file system" in image.run("touch", "/var/tmp/file").stderr
    assert image.run(*health_check).returncode == 1

    server = image.serve(LOREDB_AUTH_TOKEN=TOKEN)
    assert set(server.uids()) == {10001}
    listening = {each.laddr for each in server.net_connections() if each.status == "LISTEN"}
    assert {f"{each.port}/tcp" for each in listening} == set(image.config["ExposedPorts"])
    assert image.run(*health_check).returncode == 0
    for path in ("/", "/static/views/all.js"):
        httpx.get(f"http://127.0.0.1:9472{path}").raise_for_status()
    remember_the_fact()

    # The chart's jobs and `docker exec` run commands in it, and its user has no home.
    succeeds(image, "loredb doctor --server-only")
    succeeds(image, "loredb sql 'SELECT data FROM memories' | grep Monday")
    succeeds(image, "python -c 'import boto3, psycopg'")  # which only those jobs load
    succeeds(image, "loredb backup /backups --keep=1")

    server.terminate()
    assert image.runner.wait(60) == 0
    succeeds(image, "find /var/lib/loredb -mindepth 1 -delete")
    succeeds(image, "loredb restore /backups/backup-* --data-dir /var/lib/loredb")
    image.serve(LOREDB_AUTH_TOKEN=TOKEN)
    assert recalls_the_fact_by_meaning()


def test_it_refuses_to_serve_without_a_token(container):
    image = container(IMAGE)
    done = image.run("timeout", "30", *image.config["Entrypoint"], *image.config["Cmd"])
    assert done.returncode == 1 and "token" in done.stderr


def test_a_model_folder_is_built_in_in_place_of_the_default(container):
    image = container(IMAGE_WITH_OWN_MODEL)
    assert [each.name for each in (image.root / "opt/loredb/models").iterdir()] == ["own"]
    image.serve(LOREDB_AUTH_TOKEN=TOKEN)
    remember_the_fact()
    assert recalls_the_fact_by_meaning()
