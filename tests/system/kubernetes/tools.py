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


def run(*command, stdin=None, **options):
    done = subprocess.run(
        list(map(str, command)), input=stdin, capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def render(*options):
    """By kind and name."""
    documents = filter(None, yaml.safe_load_all(run("helm", "template", "loredb", CHART, *options)))
    return {(each["kind"], each["metadata"]["name"]): each for each in documents}


def copy_default_model(folder):
    folder.mkdir(parents=True)
    files = ModelFiles(DEFAULT_EMBEDDER, lambda: None)
    for path in (files.find(TOKENIZER), *files.weights()):
        shutil.copy(path, folder / path.name)
