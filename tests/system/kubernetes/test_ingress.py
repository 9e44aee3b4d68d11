"""A real Traefik, reading the installed chart from the API server, in front of its running pods."""

import json
import ssl
from contextlib import suppress
from pathlib import Path

import grpc
import httpx
import pytest

from loredb.rpc.methods import PUBLIC
from tests.support import eventually, rpc
from tests.system.kubernetes.api_server import Namespace
from tests.system.kubernetes.pods import Pods
from tests.system.kubernetes.tools import CHART, render, run, self_signed

SUBNET = "10.244.0"  # Kubernetes refuses a loopback address as an endpoint
VALUES = {
    "auth": {"existingSecret": "given"},
    "drainSeconds": 0,
    "query": {"replicas": 1, "settings": {"embedder": "none"}},
    "gateway": {"replicas": 1},
    "ingress": {
        "enabled": True,
        "host": "page.example",
        "tlsSecret": "edge",
        "grpc": {"enabled": True, "host": "grpc.example", "tlsSecret": "edge"},
    },
}
TLS_BEHIND = "tls.existingSecret=given,tls.privateAuthority=true"
CASES = ("plain", "tls", "nginx-plain", "nginx-tls", "wrong-name")
ADMIN = {"authorization": "Bearer root"}


class Site:
    """Releases that differ in their ingress, with one Traefik before them."""

    def __init__(self, folder, spawn, control_plane):
        self._control_plane = control_plane
        self._values = folder / "values.json"
        self._values.write_text(json.dumps(VALUES))
        hosts = [f"{kind}.{case}.example" for case in CASES for kind in ("page", "grpc")]
        (folder / "edge").mkdir()
        self.edge = self_signed(folder / "edge", *hosts)
        self._inner = self_signed(folder, "loredb-gateway")

        run("ip", "address", "add", f"{SUBNET}.0/24", "dev", "lo")
        secret = self._inner | {"admin-token": "root", "cluster-secret": "c" * 32}
        self._pods = Pods(folder, spawn, render("--values", self._values), secret, SUBNET)
        self._pods.start("StatefulSet", "loredb-storage")
        self._pods.start("Deployment", "loredb-query")
        self._pods.start("Deployment", "loredb-gateway", "plain")
        self._pods.rendered = render("--values", self._values, "--set", TLS_BEHIND)
        self._pods.start("Deployment", "loredb-gateway", "tls")
        with Path("/etc/hosts").open("a") as file:
            print("127.0.0.1", *hosts, file=file)

        cluster = Namespace(control_plane, "ingress")
        cluster.create("v1", "Node", {"name": "node"})
        controllers = {"traefik": "traefik.io/ingress-controller", "nginx": "k8s.io/ingress-nginx"}
        for name, controller in controllers.items():
            spec = {"controller": controller}
            cluster.create("networking.k8s.io/v1", "IngressClass", {"name": name}, spec=spec)
        flags = """--entrypoints.websecure.address=127.0.0.1:443 --entrypoints.websecure.http.tls
            --providers.kubernetesingress --providers.kubernetescrd
            --entrypoints.web.address=127.0.0.1:80 --providers.kubernetesingressnginx
            --providers.kubernetesingressnginx.httpentrypoint=web
            --providers.kubernetesingressnginx.httpsentrypoint=websecure
            --providers.providersthrottleduration=100ms
            --global.checknewversion=false --log.level=info"""
        spawn("traefik", ["traefik", *flags.split()], env=control_plane)

    def install(self, case, controller, gateway, *settings):
        """Install a release whose gateway pod is, to Kubernetes, one of those that run here."""
        cluster = Namespace(self._control_plane, case)
        for name, keys in (("edge", self.edge), ("given", self._inner)):
            cluster.create("v1", "Secret", {"name": name}, stringData=keys)
        own = f"ingress.host=page.{case}.example,ingress.grpc.host=grpc.{case}.example"
        chosen = ",".join([own, f"ingress.className={controller}", *settings])
        cluster.helm("install", "loredb", CHART, "--values", self._values, "--set", chosen)

        selector = "app.kubernetes.io/component=gateway"
        (pod,) = eventually(lambda: cluster.get("pods", "-l", selector))
        name = pod["metadata"]["name"]
        cluster.create("v1", "Binding", {"name": name}, target={"name": "node"})
        address = self._pods.addresses[f"loredb-gateway-{gateway}"]
        status = {
            "phase": "Running",
            "podIP": address,
            "podIPs": [{"ip": address}],
            "conditions": [{"type": "Ready", "status": "True"}],
        }
        patch = json.dumps({"status": status})
        cluster.kubectl("patch", "pod", name, "--subresource=status", "--patch", patch)

    def browser(self, case):
        trust = ssl.create_default_context(cadata=self.edge["ca.crt"])
        return httpx.Client(base_url=f"https://page.{case}.example", verify=trust, timeout=30)


@pytest.fixture(scope="module")
def site(spawn, control_plane, tmp_path_factory):
    return Site(tmp_path_factory.mktemp("site"), spawn, control_plane)


def status_of(browser, path):
    with suppress(httpx.TransportError):
        return browser.get(path).status_code


# Traefik also reads ingress-nginx's annotations, for an Ingress of that controller's class.
@pytest.mark.parametrize("controller", ["traefik", "nginx"])
@pytest.mark.parametrize("gateway", ["plain", "tls"])
def test_the_page_the_api_and_grpc_are_reached(site, controller, gateway):
    case = gateway if controller == "traefik" else f"nginx-{gateway}"
    site.install(case, controller, gateway, *([TLS_BEHIND] if gateway == "tls" else []))
    with site.browser(case) as browser:
        eventually(lambda: status_of(browser, "/") == 200)
        assert "LoreDB" in browser.get("/").text
        assert status_of(browser, "/static/views/all.js") == 200
        assert status_of(browser, "/openapi.json") == 200
        assert status_of(browser, "/metrics") == 404
        assert browser.post("/v1/count").status_code == 401
        tools = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        accepted = ADMIN | {"accept": "application/json, text/event-stream"}
        assert "recall" in browser.post("/mcp", json=tools, headers=accepted).text

        with browser.stream("GET", "/v1/watch", headers=ADMIN) as events:
            written = browser.post(
                "/v1/insert", json={"type": "semantic", "data": f"By {case}"}, headers=ADMIN
            )
            memory_id = written.json()["record"]["id"]
            replies = (line for line in events.iter_lines() if line.startswith("data:"))
            next(replies)  # which says that the watch has begun
            assert f'"id":{memory_id}' in next(replies)

    request = PUBLIC["get"].request(id=memory_id)
    trust = grpc.ssl_channel_credentials(site.edge["ca.crt"].encode())
    with grpc.secure_channel(f"grpc.{case}.example:443", trust) as channel:
        eventually(lambda: f"By {case}" in str(rpc(channel, "get", request, "root")))
        assert rpc(channel, "get", request).code() == grpc.StatusCode.UNAUTHENTICATED


def test_traefik_checks_the_gateways_certificate(site):
    site.install("wrong-name", "traefik", "tls", TLS_BEHIND, "tls.hostname=another")
    with site.browser("wrong-name") as browser:
        eventually(lambda: status_of(browser, "/") == 500)
