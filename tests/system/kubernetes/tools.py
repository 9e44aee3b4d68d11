import json
import os
import shutil
import subprocess
from pathlib import Path

import yaml

from loredb_query.config import DEFAULT_EMBEDDER
from loredb_query.models.files import TOKENIZER, ModelFiles
from tests.support import ROOT

CHART = ROOT / "charts/loredb"
FULLEST = Path(__file__).with_name("fullest.yaml")
SHARDED = Path(__file__).with_name("sharded.yaml")
TEAM = Path(__file__).with_name("team.yaml")


def run(*command, stdin=None, **options):
    done = subprocess.run(
        list(map(str, command)), input=stdin, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def render(*options, chart=CHART):
    """By kind and name."""
    documents = filter(None, yaml.safe_load_all(run("helm", "template", "loredb", chart, *options)))
    return {(each["kind"], each["metadata"]["name"]): each for each in documents}


def compose_services(*profiles, **variables):
    flags = [f"--profile={profile}" for profile in profiles]
    environment = {"PATH": os.environ["PATH"], "LOREDB_TOKEN": "root"} | variables
    config = run("docker-compose", *flags, "config", "--format=json", cwd=ROOT, env=environment)
    return json.loads(config)["services"]


def variables_of(service):
    return {name: value for name, value in service["environment"].items() if value is not None}


def pod_of(workload):
    if workload["kind"] == "Pod":
        return workload
    return workload["spec"].get("jobTemplate", workload)["spec"]["template"]


def self_signed(folder, *names):
    """The keys of a Secret, for a certificate that is its own authority. It is left in `crt`."""
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out crt"
    alternatives = ",".join(f"DNS:{name}" for name in names)
    run(*request.split(), "-addext", f"subjectAltName={alternatives}", cwd=folder)
    certificate = (folder / "crt").read_text()
    return {"ca.crt": certificate, "tls.crt": certificate, "tls.key": (folder / "key").read_text()}


def copy_default_model(folder):
    folder.mkdir(parents=True)
    files = ModelFiles(DEFAULT_EMBEDDER, lambda: None)
    for path in (files.find(TOKENIZER), *files.weights()):
        shutil.copy(path, folder / path.name)
