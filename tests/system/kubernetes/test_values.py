"""What values come to, as Helm renders them."""

import json

import pytest
import yaml

from tests.system.kubernetes.tools import CHART, SHARDED, TEAM, pod_of, render, run

EGRESS = "networkPolicy.egress.enabled=true"


@pytest.fixture(scope="module")
def team():
    return render("--values", TEAM)


@pytest.fixture(scope="module")
def pods(team):
    kinds = ("StatefulSet", "Deployment", "CronJob", "Pod")
    return {
        name.removeprefix("memory-"): pod_of(each)
        for (kind, name), each in team.items()
        if kind in kinds
    }


def variables(container):
    return {each["name"]: each.get("value") for each in container["env"]}


def component(peer):
    return peer["podSelector"]["matchLabels"]["app.kubernetes.io/component"]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("storage.primary=1", "less than storage.replicas"),
        ("storage.shards=2", "etcd.endpoints"),
        ("ingress.enabled=true", "ingress.host"),
        ("ingress.grpc.enabled=true", "ingress.grpc.host"),
        ("ingress.grpc.enabled=true,ingress.grpc.host=a,ingress.host=a", "must differ"),
        ("storage.restoreFrom=x", "backup.enabled"),
        ("query.settings.embedder=/models/e5", "modelVolume"),
        ("gateway.replica=2", "replica"),
        ("allPods.extraVolume[0].name=a", "extraVolume"),
        ("backup.initContainers[0].image=a", "name"),
        ("commonLabels.number=1", "string"),
        ("fullnameOverride=My_Memory", "fullnameOverride"),
        ("image.pullSecrets[0].secret=a", "name"),
        ("backup.s3.url=bucket", "url"),
        ("backup.s3.region=north", "needs its url"),
        ("backup.s3.url=s3://a,backup.existingClaim=b", "one place"),
        ("mirror.enabled=true", "mirror.existingSecret"),
        ("tracing.variables.ENDPOINT=a", "OTEL_"),
        ("service.loadBalancerSourceRanges={10.0.0.0/8}", "LoadBalancer"),
        (f"{EGRESS},networkPolicy.enabled=false", "needs networkPolicy.enabled"),
        (f"{EGRESS},etcd.endpoints={{http://etcd:2379}}", "egress.etcd"),
        (f"{EGRESS},backup.s3.url=s3://a", "egress.objectStore"),
        (f"{EGRESS},mirror.enabled=true,mirror.existingSecret=a", "egress.postgres"),
        (f"{EGRESS},tracing.existingSecret=a", "egress.collector"),
    ],
)
def test_impossible_values_are_refused(setting, cause):
    with pytest.raises(AssertionError, match=cause):
        render("--set", setting)


def test_every_object_has_the_names_and_the_labels(team):
    for (_, name), each in team.items():
        labels = each["metadata"]["labels"]
        assert name.startswith("memory")
        assert labels["app.kubernetes.io/name"] == "recall"
        assert labels["app.kubernetes.io/component"] != "ignored"
        assert labels["cost-centre"] == "42"
    account = team["ServiceAccount", "memory"]
    assert account["metadata"]["annotations"] == {"example.com/role": "backups"}


def test_every_pod_has_what_is_for_all_pods(pods):
    given = yaml.safe_load(TEAM.read_text())
    shared = given["allPods"]
    assert set(pods) == {"storage", "query", "gateway", "backup", "mirror", "client"}
    for pod in pods.values():
        labels = pod["metadata"]["labels"]
        assert (labels["team"], labels["cost-centre"]) == ("platform", "42")
        assert labels["app.kubernetes.io/name"] == "recall"
        assert pod["metadata"]["annotations"]["example.com/inject"] == "false"

        spec = pod["spec"]
        assert spec["nodeSelector"] == shared["nodeSelector"]
        assert spec["tolerations"] == shared["tolerations"]
        assert spec["affinity"]["nodeAffinity"] == shared["affinity"]["nodeAffinity"]
        assert spec["initContainers"][0] == shared["initContainers"][0]
        assert shared["extraVolumes"][0] in spec["volumes"]
        assert spec["securityContext"]["runAsNonRoot"]
        (spread,) = spec["topologySpreadConstraints"]
        assert spread["topologyKey"] == "topology.kubernetes.io/zone"
        counted = spread["labelSelector"]["matchLabels"]
        assert "app.kubernetes.io/component" in counted and counted.items() <= labels.items()

        container = spec["containers"][0]
        image = f"mirror.example.com/approved/tools/loredb:7@{given['image']['digest']}"
        assert container["image"] == image
        assert shared["envFrom"][0] in container["envFrom"]
        assert shared["extraVolumeMounts"][0] in container["volumeMounts"]
        assert container["securityContext"]["runAsGroup"] == 2000
        assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}


def test_a_sections_own_values_add_to_those_or_replace_them(pods):
    assert pods["storage"]["metadata"]["labels"]["tier"] == "data"
    assert pods["query"]["metadata"]["labels"]["tier"] == "usual"
    assert "podAntiAffinity" in pods["storage"]["spec"]["affinity"]
    storage, sidecar = pods["storage"]["spec"]["containers"]
    (query,) = pods["query"]["spec"]["containers"]
    assert sidecar["image"] == "tools"
    assert [each["value"] for each in storage["env"] if each["name"] == "TZ"] == ["Europe/Oslo"]
    assert variables(query)["TZ"] == "UTC"
    assert storage["envFrom"] == [*query["envFrom"], {"secretRef": {"name": "own"}}]
    assert storage["securityContext"]["readOnlyRootFilesystem"] is False
    assert query["securityContext"]["readOnlyRootFilesystem"] is True
    assert pods["backup"]["spec"]["containers"][0]["resources"] == {"limits": {"memory": "1Gi"}}


def test_an_account_of_the_teams_is_used_and_not_made():
    rendered = render("--set", "serviceAccount.name=ours,serviceAccount.automountToken=true")
    spec = pod_of(rendered["Deployment", "loredb-query"])["spec"]
    assert spec["serviceAccountName"] == "ours" and spec["automountServiceAccountToken"]
    assert "ServiceAccount" not in {kind for kind, _ in rendered}


def test_two_copies_in_one_release_have_their_own_keys_in_etcd():
    def prefix(*options):
        rendered = render("--values", SHARDED, "--set", "fullnameOverride=a", *options)
        arguments = pod_of(rendered["Deployment", "a-query"])["spec"]["containers"][0]["args"]
        return next(each for each in arguments if each.startswith("--etcd-prefix="))

    assert prefix() == "--etcd-prefix=/loredb/default/loredb"
    assert prefix("--set", "nameOverride=b") == "--etcd-prefix=/loredb/default/loredb/b"


def test_the_roles_get_the_tracing_variables_and_the_threshold(pods):
    for role in ("storage", "query", "gateway"):
        container = pods[role]["spec"]["containers"][0]
        assert variables(container)["OTEL_EXPORTER_OTLP_ENDPOINT"] == "http://collector:4318"
        assert variables(container)["OTEL_TRACES_SAMPLER_ARG"] == "0.25"
        assert variables(container)["LOREDB_SLOW_REQUEST_MS"] == "250"
        assert {"secretRef": {"name": "collector"}} in container["envFrom"]
    assert "OTEL_" not in json.dumps(list(render().values()))


def test_only_the_backup_job_and_a_restore_get_the_stores_keys(team, pods):
    keys = {"secretRef": {"name": "store"}}
    holders = {
        (name, container["name"])
        for name, pod in pods.items()
        for container in pod["spec"]["initContainers"] + pod["spec"]["containers"]
        if keys in container.get("envFrom", ())
    }
    assert holders == {("backup", "loredb"), ("storage", "restore")}
    restore = pods["storage"]["spec"]["initContainers"][1]
    assert restore["args"][1] == "s3://backups/memory/backup-20260304T031700Z"
    assert variables(restore)["AWS_CA_BUNDLE"] == "/etc/loredb/s3-ca/ca.crt"
    assert "PersistentVolumeClaim" not in {kind for kind, _ in team}


def test_only_the_gateway_is_open_to_others():
    rendered = render()

    def callers(role):
        policy = rendered["NetworkPolicy", f"loredb-{role}"]["spec"]
        assert policy["policyTypes"] == ["Ingress"]
        return [component(peer) for peer in policy["ingress"][0].get("from", ())]

    assert callers("storage") == ["query", "storage"]
    assert callers("query") == ["gateway"]
    assert callers("gateway") == []


@pytest.mark.parametrize(
    ("caller", "callee", "outside"),
    [
        ("storage", "storage", {4318, 443}),  # the store, as it restores
        ("query", "storage", {4318}),
        ("gateway", "query", {4318}),
        ("client", "gateway", {443}),
        ("mirror", "gateway", {5432}),
    ],
)
def test_a_pod_may_reach_only_what_it_needs_and_is_let_in_there(team, caller, callee, outside):
    policy = team["NetworkPolicy", f"memory-{caller}"]["spec"]
    assert policy["policyTypes"] == ["Ingress", "Egress"]
    dns, inside, *others = policy["egress"]
    assert {each["port"] for each in dns["ports"]} == {53}
    assert {each["ports"][0]["port"] for each in others} == outside | {8200}

    target = team["NetworkPolicy", f"memory-{callee}"]["spec"]
    assert inside["to"] == [{"podSelector": target["podSelector"]}]
    assert inside["ports"] == target["ingress"][0]["ports"]
    assert {"podSelector": policy["podSelector"]} in target["ingress"][0]["from"]


def test_the_backup_alerts_fire_for_this_release_alone_and_at_its_age(team, tmp_path):
    (relabeling,) = team["ServiceMonitor", "memory"]["spec"]["endpoints"][0]["relabelings"]
    job = relabeling["replacement"]
    assert "loredb" in job  # which the other alerts and the dashboard look for

    def series(values, shard, pod="a", job=job):
        labels = f'namespace="default", job="{job}", shard="{shard}", pod="{pod}"'
        name = f"loredb_backup_last_success_timestamp_seconds{{{labels}}}"
        return {"series": name, "values": values}

    def firing(at, *alerts):
        samples = [
            {"labels": f'{{alertname="{name}", shard="{shard}"}}', "value": 1}
            for name, shard in alerts
        ]
        query = 'count by (alertname, shard) (ALERTS{alertstate="firing"})'
        return {"expr": query, "eval_time": at, "exp_samples": samples}

    test = {
        "interval": "1m",
        "input_series": [
            series("1+60x200", "fresh"),
            series("0x200", "fresh", pod="replica"),
            series("1x200", "old"),
            series("0x200", "never"),
            series("1+60x100 stale", "failed-over"),
            series("0x200", "failed-over", pod="new-leader"),
            series("1x200", "theirs", job="another-loredb-metrics"),
        ],
        "promql_expr_test": [
            firing("110m"),
            firing("190m", ("LoreDBBackupOld", "old"), ("LoreDBBackupMissing", "never")),
        ],
    }
    (tmp_path / "rules.yaml").write_text(json.dumps(team["PrometheusRule", "memory"]["spec"]))
    (tmp_path / "test.yaml").write_text(json.dumps({"rule_files": ["rules.yaml"], "tests": [test]}))
    run("promtool", "test", "rules", tmp_path / "test.yaml")
    assert "Backup" not in json.dumps(
        list(render("--set", "monitoring.prometheusRule=true").values())
    )


def test_every_value_that_the_docs_set_is_taken(tmp_path):
    page = (CHART.parents[1] / "docs/kubernetes.md").read_text()
    blocks = [each.partition("```")[0] for each in page.split("```yaml\n")[1:]]
    values = [block for block in blocks if "dependencies:" not in block]
    assert values
    for block in values:
        (tmp_path / "values.yaml").write_text(block)
        render("--values", tmp_path / "values.yaml")
