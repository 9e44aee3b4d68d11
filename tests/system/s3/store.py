"""A real object store on loopback: seaweedfs, which `make test-s3` puts on PATH."""

import json
import os
import subprocess
from contextlib import contextmanager

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from bench.harness.deployment import free_port
from tests.support import eventually

BUCKET = "backups"
# By access key, which is also the secret key.
RIGHTS = {"owner": ["Admin", "Read", "Write", "List"], "reader": ["Read", "List"]}
PORTS = [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]


def variables(endpoint):
    """Give boto3 all that it needs, so that it reads no file and asks no metadata service."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "owner",
        "AWS_SECRET_ACCESS_KEY": "owner",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "BOTO_CONFIG": os.devnull,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }


@contextmanager
def object_store(folder):
    """Run a store that has BUCKET, and give its endpoint."""
    identities = [
        {"name": key, "credentials": [{"accessKey": key, "secretKey": key}], "actions": actions}
        for key, actions in RIGHTS.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    port = free_port()
    command = [
        *("weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}"),
        *("-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=256"),
        *("-volume.max=32", "-volume.minFreeSpace=0"),
        *("-s3", "-s3.config=s3.json", f"-s3.port={port}", "-s3.port.iceberg=0"),
        *(f"-{flag}={free_port()}" for flag in (*PORTS, "s3.port.grpc")),
    ]
    endpoint = f"http://127.0.0.1:{port}"
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            _make_bucket(endpoint)
            yield endpoint
        finally:
            process.kill()


def client_of(endpoint):
    return boto3.client(
        "s3",
        endpoint_url=endpoint,
        aws_access_key_id="owner",
        aws_secret_access_key="owner",
        region_name="us-east-1",
        config=Config(retries={"total_max_attempts": 1}, proxies={}),
    )


def _make_bucket(endpoint):
    client = client_of(endpoint)

    def takes_writes():
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket=BUCKET)
            return client.put_object(Bucket=BUCKET, Key="ready", Body=b"yes")
        except (BotoCoreError, ClientError):
            return False

    eventually(takes_writes, timeout_s=90)
