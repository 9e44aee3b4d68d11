"""The sharded values' pods, running against an etcd that needs TLS."""

from loredb.model.ids import shard_of
from loredb_client import Client
from tests.system.kubernetes.pods import Pods
from tests.system.kubernetes.tools import SHARDED, render, self_signed


def test_the_pods_form_shards_and_change_leader(spawn, tmp_path):
    secret = self_signed(tmp_path, "etcd") | {"admin-token": "root", "cluster-secret": "c" * 32}
    flags = """--listen-client-urls=https://127.0.0.1:2379 --advertise-client-urls=https://etcd:2379
        --cert-file=crt --key-file=key --trusted-ca-file=crt --client-cert-auth"""
    spawn("etcd", ["etcd", *flags.split()], cwd=tmp_path)
    values = "auth.existingSecret=given,query.settings.embedder=none"
    pods = Pods(tmp_path, spawn, render("--values", SHARDED, "--set", values), secret)
    for owner in ("loredb-storage", "loredb-storage-s1"):
        pods.start("StatefulSet", owner, 0)
        pods.start("StatefulSet", owner, 1)
    pods.start("Deployment", "loredb-query")
    pods.start("Deployment", "loredb-gateway")

    client = Client("loredb-gateway", token="root")
    assert {shard_of(client.remember("x", namespace=name).id) for name in "ab"} == {0, 1}
    nodes = client.call("switchover", shard=1)["shard"]["nodes"]
    assert [node["name"] for node in nodes if node["leader"]] == ["loredb-storage-s1-1"]
    assert client.count() == 2
