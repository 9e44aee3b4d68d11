"""What the light distribution holds, and what is said where something cannot be installed."""

import re
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from loredb import __version__
from loredb.runtime.distributions import full_source
from scripts import wheels
from scripts.wheels import Machine
from tests.support import ROOT

FULL = tomllib.loads((ROOT / "pyproject.toml").read_text())
LIGHT = tomllib.loads((ROOT / "client/pyproject.toml").read_text())
[FORBIDDEN] = [
    set(contract["forbidden_modules"])
    for contract in FULL["tool"]["importlinter"]["contracts"]
    if contract["name"].startswith("The light distribution")
]
LOCK = """
[[packages]]
name = "engine"
version = "1"
wheels = [
  { url = "https://x.example/engine-1-cp311-cp311-macosx_14_0_arm64.whl" },
  { url = "https://x.example/engine-1-cp313-cp313-macosx_14_0_arm64.whl" },
  { url = "https://x.example/engine-1-cp313-cp313-manylinux2014_x86_64.whl" },
]
[[packages]]
name = "stable"
version = "2"
wheels = [
  { url = "https://x.example/stable-2-cp39-abi3-macosx_10_9_universal2.whl" },
  { url = "https://x.example/stable-2-cp39-abi3-manylinux_2_28_x86_64.whl" },
]
[[packages]]
name = "pure"
version = "3"
wheels = [{ url = "https://x.example/pure-3-py3-none-any.whl" }]
[[packages]]
name = "built-here"
version = "4"
"""


@pytest.mark.parametrize(
    ("machine", "lacking", "remedy"),
    [
        (Machine(13, "macosx", (26, 0), "arm64"), [], ""),
        (Machine(13, "manylinux", (2, 36), "x86_64"), [], ""),
        (Machine(15, "macosx", (15, 0), "arm64"), ["engine"], "PYTHON=python3.13"),
        (Machine(13, "macosx", (13, 6), "arm64"), ["engine"], "Upgrade to macOS 14"),
        (Machine(13, "macosx", (15, 0), "x86_64"), ["engine"], "docker compose up"),
        (Machine(13, "manylinux", (2, 17), "x86_64"), ["stable"], "glibc 2.28"),
        (Machine(13, "musllinux", (1, 2), "x86_64"), ["engine", "stable"], "make install-client"),
        (Machine(13, "macosx", (15, 0), "arm64", True), ["engine", "stable"], "PYTHON=python3.13"),
    ],
)
def test_the_message_names_what_is_lacking_and_what_would_help(machine, lacking, remedy, tmp_path):
    (tmp_path / "table").write_text(wheels.record(LOCK))
    table = wheels.read_table(tmp_path / "table")
    explanation = wheels.explanation(machine, table)
    assert wheels.lacking(machine, table) == lacking
    assert bool(explanation) == bool(lacking)
    assert remedy in explanation


def test_the_table_is_of_the_present_pins():
    def pins(name):
        return set(re.findall(r"(?m)^[\w.-]+==\S+", (ROOT / "requirements" / name).read_text()))

    assert pins("wheels.txt") == pins("run.txt"), "run `make pins`"


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ({"url": "file:///src/loredb/client", "dir_info": {}}, "file:///src/loredb"),
        ({"url": "https://x.example/a.zip", "subdirectory": "client"}, "https://x.example/a.zip"),
        (
            {"url": "https://x.example/v/loredb_client-1-py3-none-any.whl"},
            f"https://x.example/v/loredb-{__version__}-py3-none-any.whl",
        ),
        ({}, "/path/to/a/checkout/of/loredb"),
    ],
)
def test_the_full_distribution_is_sought_where_the_light_one_came_from(origin, source):
    assert full_source(origin) == source


def test_each_of_our_modules_is_in_the_light_distribution_or_forbidden_to_it():
    shipped = LIGHT["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"].values()
    decided = FORBIDDEN | {path.removesuffix(".py").replace("/", ".") for path in shipped}
    undecided = []
    for package in FULL["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        folder = ROOT / package
        if folder.name not in decided:
            parts = [*folder.glob("*.py"), *(path.parent for path in folder.glob("*/__init__.py"))]
            undecided += {f"{folder.name}.{part.stem}" for part in parts} - decided
    assert undecided == []


def test_each_library_is_in_the_light_distribution_or_forbidden_to_it():
    full = {canonicalize_name(Requirement(each).name) for each in FULL["project"]["dependencies"]}
    only_full = full - set(with_their_own(LIGHT["project"]["dependencies"]))
    for module, distributions in metadata.packages_distributions().items():
        if module in FORBIDDEN:
            only_full -= set(map(canonicalize_name, distributions))
    assert only_full == set()


def with_their_own(requirements, extras=()):
    """The names of some requirements, and of all that those require."""
    for requirement in map(Requirement, requirements):
        marker = requirement.marker
        if not marker or any(marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            yield canonicalize_name(requirement.name)
            yield from with_their_own(metadata.requires(requirement.name) or (), requirement.extras)
