"""compose.yaml as Compose reads it."""

from tests.system.kubernetes.tools import ROOT, compose_services, run, variables_of


def test_the_server_alone_needs_only_a_token_and_is_not_traced():
    (server,) = compose_services().values()
    assert variables_of(server) == {"LOREDB_AUTH_TOKEN": "root"}


def test_tracing_variables_and_the_threshold_are_passed_on():
    given = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://collector:4318", "LOREDB_SLOW_REQUEST_MS": "9"}
    assert variables_of(compose_services(**given)["loredb"]).items() > given.items()


def test_monitoring_has_its_files():
    mounts = [
        mount for each in compose_services("monitoring").values() for mount in each["volumes"]
    ]
    files = [mount["source"] for mount in mounts if mount["type"] == "bind"]
    assert len(files) == 6 and all((ROOT / path).is_file() for path in files)
    run("promtool", "check", "config", "--syntax-only", ROOT / "deploy/prometheus.yaml")
    run("promtool", "check", "rules", *(path for path in files if path.endswith("alerts.yaml")))
