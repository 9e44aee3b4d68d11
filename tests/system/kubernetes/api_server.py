"""A real API server and controller manager. No kubelet runs, so no pod starts."""

import json
import os
import subprocess

from tests.support import eventually
from tests.system.kubernetes.tools import run

SERVER = "https://127.0.0.1:6443"
# Traefik starts only when it can list all of its kinds.
CUSTOM_KINDS = {
    "monitoring.coreos.com/v1": "ServiceMonitor PrometheusRule",
    "traefik.io/v1alpha1": """IngressRoute IngressRouteTCP IngressRouteUDP Middleware MiddlewareTCP
        ServersTransport ServersTransportTCP TLSOption TLSStore TraefikService""",
}


def definition(api_version, kind):
    """A stand-in for an operator's definition of a kind: it accepts any `spec`."""
    group, version = api_version.split("/")
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


def start_control_plane(folder, spawn):
    """Give the environment in which kubectl, Helm and Traefik reach it."""
    key = folder / "key"
    run("openssl", "genrsa", "-out", key, 2048)
    (folder / "tokens").write_text("test,admin,1,system:masters\n")
    # The usual ports are left to the etcd of the sharded pods.
    etcd = "http://127.0.0.1:3379"
    flags = f"""--data-dir={folder}/data --listen-client-urls={etcd} --advertise-client-urls={etcd}
        --listen-peer-urls=http://127.0.0.1:3380"""
    spawn("etcd", ["etcd", *flags.split()])
    flags = f"""--etcd-servers={etcd} --bind-address=127.0.0.1 --cert-dir={folder}
        --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --authorization-mode=RBAC
        --token-auth-file={folder}/tokens --service-cluster-ip-range=10.96.0.0/24
        --service-account-issuer={SERVER} --service-account-key-file={key}
        --service-account-signing-key-file={key}"""
    spawn("apiserver", ["kube-apiserver", *flags.split()])

    config = folder / "config"
    settings = {
        "clusters": [
            {"name": "c", "cluster": {"server": SERVER, "insecure-skip-tls-verify": True}}
        ],
        "users": [{"name": "u", "user": {"token": "test"}}],
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "current-context": "c",
    }
    config.write_text(json.dumps(settings))
    environment = os.environ | {"KUBECONFIG": str(config), "HOME": str(folder)}
    ready = ["kubectl", "get", "--raw", "/readyz"]
    eventually(
        lambda: not subprocess.run(ready, capture_output=True, env=environment).returncode, 90
    )

    # With no kubelet to report, the controller of nodes would mark every pod as not ready.
    flags = f"""--kubeconfig={config} --secure-port=0 --leader-elect=false --kube-api-qps=500
        --controllers=*,-node-lifecycle-controller --horizontal-pod-autoscaler-sync-period=1s"""
    spawn("controllers", ["kube-controller-manager", *flags.split()])
    definitions = [
        json.dumps(definition(api_version, kind))
        for api_version, kinds in CUSTOM_KINDS.items()
        for kind in kinds.split()
    ]
    run("kubectl", "create", "-f", "-", stdin="".join(definitions), env=environment)
    run("kubectl", "wait", "crd", "--all", "--for=condition=established", env=environment)
    return environment


class Namespace:
    """A new namespace, which admits only pods that meet the restricted standard."""

    def __init__(self, environment, name):
        self.environment = environment
        self.name = name
        labels = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.create("v1", "Namespace", {"name": name, "labels": labels})
        eventually(lambda: self.get("serviceaccount"))

    def kubectl(self, *arguments, **options):
        return run("kubectl", "-n", self.name, *arguments, env=self.environment, **options)

    def helm(self, *arguments):
        return run("helm", "-n", self.name, *arguments, env=self.environment)

    def create(self, api_version, kind, metadata, **fields):
        manifest = {"apiVersion": api_version, "kind": kind, "metadata": metadata} | fields
        self.kubectl("create", "-f", "-", stdin=json.dumps(manifest))

    def get(self, kinds, *options):
        return json.loads(self.kubectl("get", kinds, *options, "-o", "json"))["items"]

    def wait_for_pods(self, count):
        """Give the pods once the controllers have made them, and so they have been admitted."""
        eventually(lambda: len(self.get("pods")) == count, 60)
        return self.get("pods")
