"""Helm against a real API server. No kubelet runs, so no pod starts."""

import json
import subprocess

import pytest

from tests.support import eventually
from tests.system.kubernetes.tools import CHART, FULLEST, SHARDED, render, run


def operator_resource(kind):
    """A stand-in for the Prometheus Operator's definition: it accepts any `spec`."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    plural, version = (
        f"{kind.lower()}s",
        {"name": "v1", "served": True, "storage": True, "schema": schema},
    )
    spec = {"group": "monitoring.coreos.com", "scope": "Namespaced", "versions": [version]}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.monitoring.coreos.com"},
        "spec": spec | {"names": {"kind": kind, "plural": plural}},
    }


@pytest.fixture(scope="module")
def cluster(spawn, tmp_path_factory):
    folder, server = tmp_path_factory.mktemp("cluster"), "https://127.0.0.1:6443"
    (folder / "tokens").write_text("test,admin,1,system:masters\n")
    run("openssl", "genrsa", "-out", key := folder / "key", 2048)
    spawn("etcd", ["etcd", "--data-dir", folder / "etcd"])
    flags = f"""--etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1 --cert-dir={folder}
        --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --authorization-mode=RBAC
        --token-auth-file={folder}/tokens --service-cluster-ip-range=10.96.0.0/24
        --service-account-issuer={server} --service-account-key-file={key}
        --service-account-signing-key-file={key}"""
    spawn("apiserver", ["kube-apiserver", *flags.split()])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBECONFIG", str(config := folder / "config"))
        patch.setenv("HOME", str(folder))
        run(
            "kubectl",
            "config",
            "set-cluster",
            "c",
            f"--server={server}",
            "--insecure-skip-tls-verify",
        )
        run("kubectl", "config", "set-credentials", "u", "--token=test")
        run("kubectl", "config", "set-context", "c", "--cluster=c", "--user=u")
        run("kubectl", "config", "use-context", "c")
        ready = ["kubectl", "get", "--raw", "/readyz"]
        eventually(lambda: not subprocess.run(ready, capture_output=True).returncode, 90)
        spawn(
            "controllers",
            [
                "kube-controller-manager",
                f"--kubeconfig={config}",
                "--secure-port=0",
                "--leader-elect=false",
            ],
        )
        for kind in ("ServiceMonitor", "PrometheusRule"):
            run("kubectl", "apply", "-f", "-", stdin=json.dumps(operator_resource(kind)))
        run("kubectl", "wait", "crd", "--all", "--for=condition=established")
        yield


@pytest.mark.parametrize(
    ("values", "pods", "claims"),
    [([], 5, 1), (["--values", FULLEST], 5, 3), (["--values", SHARDED], 6, 4)],
    ids=["default", "fullest", "sharded"],
)
def test_install_upgrade_and_rollback(cluster, values, pods, claims, namespace):
    def kubectl(*arguments, **options):
        return run("kubectl", "-n", namespace, *arguments, **options)

    def helm(*arguments):
        return run("helm", "-n", namespace, *arguments)

    def get(kind):
        return json.loads(
            kubectl("get", kind, "-l", "app.kubernetes.io/name=loredb", "-o", "json")
        )["items"]

    run("kubectl", "create", "namespace", namespace)
    run("kubectl", "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
    eventually(lambda: kubectl("get", "serviceaccount", "-o", "name"))
    helm("lint", "--strict", CHART, *values)
    strict = "--dry-run=server", "--validate=strict", "--warnings-as-errors"
    kubectl("apply", *strict, "-f", "-", stdin=helm("template", "r", CHART, *values))

    assert "port-forward service/r-loredb-gateway" in helm("install", "r", CHART, *values)
    eventually(lambda: len(get("pods")) == pods, 60)  # so each was admitted as "restricted"
    secrets = [each["data"] for each in get("secrets")]
    assert len(secrets) == (FULLEST not in values)
    helm("upgrade", "r", CHART, *values, "--set", "gateway.replicas=3,image.tag=next")
    assert get("deployments")[0]["spec"]["replicas"] == 3
    helm("rollback", "r", 1)
    assert get("deployments")[0]["spec"]["replicas"] < 3
    helm("uninstall", "r")
    assert [each["data"] for each in get("secrets")] == secrets
    assert len(get("pvc")) == claims


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("storage.primary=1", "less than storage.replicas"),
        ("storage.shards=2", "etcd.endpoints"),
        ("ingress.enabled=true", "ingress.host"),
        ("storage.restoreFrom=x", "backup.enabled"),
        ("query.settings.embedder=/models/e5", "modelVolume"),
        ("gateway.replica=2", "replica"),
    ],
)
def test_impossible_values_are_refused(setting, cause):
    with pytest.raises(AssertionError, match=cause):
        render("--set", setting)


def test_only_the_gateway_is_open_to_others():
    def callers(role):
        rule = render()["NetworkPolicy", f"loredb-{role}"]["spec"]["ingress"][0]
        return [
            each["podSelector"]["matchLabels"]["app.kubernetes.io/component"]
            for each in rule.get("from", ())
        ]

    assert list(map(callers, ("storage", "query", "gateway"))) == [
        ["query", "storage"],
        ["gateway"],
        [],
    ]
