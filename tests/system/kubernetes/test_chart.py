"""Helm against a real API server: installing, upgrading, and being another chart's part."""

import json
import shutil

import pytest
import yaml

from bench.speed.builds import LAST_RELEASE, unpack
from tests.system.kubernetes.tools import CHART, FULLEST, SHARDED, TEAM, pod_of, render

STRICTLY = "--dry-run=server", "--validate=strict", "--warnings-as-errors"
WORKLOADS = "statefulsets,deployments,cronjobs"


@pytest.fixture(scope="module")
def released():
    """The last release's source, with its chart and the values that it was tested with."""
    return unpack(LAST_RELEASE).source


@pytest.mark.parametrize(
    ("values", "pods", "claims"),
    [([], 5, 1), (["--values", FULLEST], 5, 3), (["--values", SHARDED], 6, 4)],
    ids=["default", "fullest", "sharded"],
)
def test_install_upgrade_and_rollback(cluster, values, pods, claims):
    def secrets():
        return [each["data"] for each in cluster.get("secrets", "-l", "app.kubernetes.io/name")]

    cluster.helm("lint", "--strict", CHART, *values)
    manifests = cluster.helm("template", "r", CHART, *values)
    cluster.kubectl("apply", *STRICTLY, "-f", "-", stdin=manifests)

    assert "port-forward service/r-loredb-gateway" in cluster.helm("install", "r", CHART, *values)
    cluster.wait_for_pods(pods)
    made = secrets()
    assert len(made) == (FULLEST not in values)
    cluster.helm("upgrade", "r", CHART, *values, "--set", "gateway.replicas=3,image.tag=next")
    assert cluster.get("deployments")[0]["spec"]["replicas"] == 3
    cluster.helm("rollback", "r", 1)
    assert cluster.get("deployments")[0]["spec"]["replicas"] < 3
    cluster.helm("uninstall", "r")
    assert secrets() == made
    assert len(cluster.get("pvc")) == claims


@pytest.mark.parametrize("file", [FULLEST.name, SHARDED.name])
def test_the_last_release_is_upgraded_in_place(cluster, released, file):
    def identities():
        objects = cluster.get(f"{WORKLOADS},services,ingresses")
        return {(each["kind"], each["metadata"]["uid"]) for each in objects}

    def specs():
        return [each["spec"] for each in cluster.get(f"{WORKLOADS},networkpolicies,ingresses")]

    values = "--values", next(released.glob(f"tests/**/kubernetes/{file}"))
    cluster.helm("install", "r", released / "charts/loredb", *values)
    before = identities()
    secrets = cluster.get("secrets", "-l", "app.kubernetes.io/name")

    # This leaves the templates without any default that the last release lacked.
    cluster.helm("upgrade", "r", CHART, "--reuse-values")
    without_new_defaults = specs()
    cluster.helm("upgrade", "r", CHART, *values)
    assert specs() == without_new_defaults

    added = "commonLabels.team=a,allPods.podLabels.tier=b,serviceAccount.create=true"
    cluster.helm("upgrade", "r", CHART, "--reuse-values", "--set", added)
    assert identities() == before
    kept = cluster.get("secrets", "-l", "app.kubernetes.io/name")
    assert [each["data"] for each in kept] == [each["data"] for each in secrets]
    cluster.helm("rollback", "r", 1)


def test_each_new_feature_does_without_the_new_defaults(released, tmp_path):
    shutil.copytree(CHART, tmp_path, dirs_exist_ok=True)
    shutil.copy(released / "charts/loredb/values.yaml", tmp_path)
    values = "--values", TEAM, "--set", "auth.existingSecret=given"
    assert render(*values, chart=tmp_path) == render(*values)


def test_a_teams_values_are_admitted(cluster):
    for name, value in (("usual", 10), ("high", 20)):
        cluster.create("scheduling.k8s.io/v1", "PriorityClass", {"name": name}, value=value)
    cluster.helm("lint", "--strict", CHART, "--values", TEAM)
    cluster.helm("install", "r", CHART, "--values", TEAM)
    cluster.kubectl("create", "job", "--from=cronjob/memory-backup", "now")
    cluster.kubectl("create", *STRICTLY, "-f", "-", stdin=cluster.helm("get", "hooks", "r"))

    pods = cluster.wait_for_pods(5)
    priorities = {
        pod["metadata"]["labels"]["app.kubernetes.io/component"]: pod["spec"]["priority"]
        for pod in pods
    }
    assert priorities == {"storage": 20, "query": 10, "gateway": 10, "client": 10, "mirror": 10}
    for pod in pods:
        assert pod["spec"]["serviceAccountName"] == "memory"
        assert not any("projected" in volume for volume in pod["spec"]["volumes"])  # no API token
        assert "runAsUser" not in pod["spec"]["securityContext"]
        assert pod["spec"]["securityContext"]["fsGroup"] == 1000680000
        pulls_with = [each["name"] for each in pod["spec"]["imagePullSecrets"]]
        assert pulls_with == ["mirror", "registry", "other"]


def test_a_parent_chart_holds_it_twice_or_not_at_all(cluster, tmp_path):
    shutil.copytree(CHART, tmp_path / "charts/loredb")
    dependencies = [
        {"name": "loredb", "version": "*", "alias": alias, "condition": f"{alias}.enabled"}
        for alias in ("notes", "archive", "unused")
    ]
    parent = {"apiVersion": "v2", "name": "shop", "version": "1.0.0", "dependencies": dependencies}
    values = {
        "global": {"imageRegistry": "mirror.example.com", "forAnotherChart": True},
        "notes": {"enabled": True, "nameOverride": "notes"},
        "archive": {"nameOverride": "archive", "userFromPlatform": True},
        "unused": {"enabled": False},
    }
    (tmp_path / "Chart.yaml").write_text(json.dumps(parent))
    (tmp_path / "values.yaml").write_text(json.dumps(values))
    cluster.helm("install", "shop", tmp_path)

    cluster.wait_for_pods(10)
    version = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
    for name, user in (("notes", 10001), ("archive", None)):
        workloads = cluster.get(WORKLOADS, "-l", f"app.kubernetes.io/name={name}")
        assert {each["metadata"]["name"] for each in workloads} == {
            f"shop-{name}-{role}" for role in ("storage", "query", "gateway")
        }
        for spec in (pod_of(each)["spec"] for each in workloads):
            assert spec["containers"][0]["image"] == f"mirror.example.com/loredb:{version}"
            assert spec["securityContext"].get("runAsUser") == user
