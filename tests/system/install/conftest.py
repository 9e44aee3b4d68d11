"""Real installs of both distributions, in environments outside the checkout."""

import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, git
from tests.team import TOKENS, team_server


@pytest.fixture(scope="package")
def repository(tmp_path_factory):
    """A repository that has the checkout's files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split(
        "\0"
    ):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "--message", "The checkout")
    return folder


@pytest.fixture(scope="package")
def wheels(repository, tmp_path_factory):
    """The wheel of each distribution, by its name."""
    folder = tmp_path_factory.mktemp("wheels")
    build = ["wheel", "--quiet", "--no-deps", "--wheel-dir", folder]
    subprocess.run(
        [sys.executable, "-m", "pip", *build, repository, repository / "client"], check=True
    )
    return {path.name.split("-")[0]: path for path in folder.iterdir()}


@pytest.fixture(scope="package")
def sources(repository, wheels):
    """What to give pip, by the kind of source and then the distribution."""
    url = f"git+{repository.as_uri()}"
    return {
        "wheel": {"full": wheels["loredb"], "light": wheels["loredb_client"]},
        "git": {"full": url, "light": f"{url}#subdirectory=client"},
    }


@pytest.fixture(scope="package")
def team(tmp_path_factory):
    """The server that a teammate joins."""
    with team_server(tmp_path_factory.mktemp("team"), TOKENS, embedder="none") as server:
        yield server
