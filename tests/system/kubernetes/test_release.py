"""The release workflow: linted, with the steps that need no GitHub and no registry run."""

import os
import shutil

import pytest
import yaml

from loredb import __version__
from tests.system.kubernetes.tools import CHART, ROOT, pod_of, render, run

WORKFLOW = ROOT / ".github/workflows/release.yml"
REGISTRY = "registry.example.com/team"


def run_step(name, folder, tag=f"v{__version__}"):
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["build"]["steps"]
    (script,) = [step["run"] for step in steps if step.get("name", "").startswith(name)]
    variables = {"GITHUB_REF_NAME": tag, "REGISTRY": REGISTRY}
    run("bash", "-eo", "pipefail", "-c", script, cwd=folder, env=os.environ | variables)


def test_actionlint_accepts_it():
    run("actionlint", WORKFLOW)


def test_only_the_tag_of_this_version_is_released():
    run_step("Check the tag", ROOT)
    with pytest.raises(AssertionError, match="lacks the line"):
        run_step("Check the tag", ROOT, tag="v99.0.0")


def test_the_packaged_chart_names_the_published_image(tmp_path):
    shutil.copytree(CHART, tmp_path / "charts/loredb")
    run_step("Package the chart", tmp_path)
    rendered = render(chart=tmp_path / f"dist/chart/loredb-{__version__}.tgz")
    (container,) = pod_of(rendered["Deployment", "loredb-query"])["spec"]["containers"]
    assert container["image"] == f"{REGISTRY}/loredb:{__version__}"
