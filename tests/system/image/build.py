"""Builds the images that the tests run. This needs the network, which the tests do not have.

Layers are kept in .tools/image, so only a change to the dependencies installs them again.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.support import ROOT
from tests.system.kubernetes.tools import copy_default_model, run

STORE = (ROOT / ".tools/image").resolve()
BASE = "localhost/loredb-base"
IMAGE = "localhost/loredb"
IMAGE_WITH_OWN_MODEL = "localhost/loredb-own-model"
ENVIRONMENT = os.environ | {
    "CONTAINERS_STORAGE_CONF": str(STORE / "storage.conf"),
    "BUILDAH_ISOLATION": "chroot",  # which needs no container runtime
}


def buildah(*arguments):
    return run("buildah", *arguments, env=ENVIRONMENT).strip()


def prepare_store():
    STORE.mkdir(parents=True, exist_ok=True)
    (STORE / "storage.conf").write_text(
        f'[storage]\ndriver = "overlay"\ngraphroot = "{STORE}/layers"\nrunroot = "{STORE}/run"\n'
    )
    if BASE not in buildah("images", "--format", "{{.Name}}").split():
        print("Making a stand-in for the base image.", flush=True)
        subprocess.run([ROOT / "scripts/base-image.sh", BASE], env=ENVIRONMENT, check=True)


def build(tag, context, *flags):
    print(f"Building {tag}.", flush=True)
    usual = ["--layers", "--pull-never", "--format=docker", f"--build-arg=BASE={BASE}"]
    buildah("build", *usual, "--tag", tag, *flags, context)


def build_with_own_model():
    """From a copy of the checkout, so that the model's folder is not left in it."""
    with tempfile.TemporaryDirectory() as folder:
        context = Path(folder)
        listed = run(
            "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT
        )
        for name in listed.split("\0"):
            if (ROOT / name).is_file():
                (context / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, context / name)
        copy_default_model(context / "deploy/models/own")
        build(IMAGE_WITH_OWN_MODEL, context, "--build-arg=MODEL=own")


if __name__ == "__main__":
    prepare_store()
    # A tag keeps this stage's layers from being pruned.
    build("localhost/loredb-compiler", ROOT, "--target=compiler")
    build(IMAGE, ROOT)
    build_with_own_model()
    buildah("rmi", "--prune")
