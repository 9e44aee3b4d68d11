"""`make test-image` builds the images, and gives these tests a network and mounts of their own."""

import json
import os
import subprocess
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from tests.support import eventually
from tests.system.image.build import ENVIRONMENT, buildah
from tests.system.kubernetes.pods import answers
from tests.system.kubernetes.tools import run

# buildah mounts its own files over these, and cannot make them once the root is read-only.
MOUNT_POINTS = ("etc/hosts", "etc/hostname", "etc/resolv.conf")


class Container:
    """An image as compose.yaml and the chart run it: with a read-only root and no capabilities."""

    def __init__(self, image, folder, cleanup):
        self._cleanup = cleanup
        self._log = folder / "log"
        self._name = buildah("from", "--pull-never", image)
        cleanup.callback(buildah, "rm", self._name)
        self.config = json.loads(buildah("inspect", self._name))["Docker"]["config"]
        self.root = Path(buildah("mount", self._name))

        # An engine gives a new volume the owner and the mode of the image's folder. buildah
        # does so itself for the image's VOLUME, and given another there, would use either.
        self._flags = ["--cap-drop=all"]
        for target in ("/tmp", "/backups"):
            volume = folder / Path(target).name
            run("cp", "--archive", f"{self.root}{target}", volume)
            self._flags.append(f"--volume={volume}:{target}")

        for name in MOUNT_POINTS:
            (self.root / name).touch()
        # buildah makes and removes a file in /run. Only root may write to this one.
        run("mount", "-t", "tmpfs", "-o", "mode=755", "tmpfs", self.root / "run")
        cleanup.callback(run, "umount", self.root / "run")
        run("mount", "-o", "remount,bind,ro", self.root)

    def _command(self, words, variables):
        settings = [f"--env={name}={value}" for name, value in variables.items()]
        return ["buildah", "run", *self._flags, *settings, self._name, "--", *words]

    def run(self, *words, **variables):
        command = self._command(words, variables)
        return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)

    def serve(self, **variables):
        """Start the image's own command, and give its process once it is ready."""
        command = self._command(self.config["Entrypoint"] + self.config["Cmd"], variables)
        with self._log.open("ab") as log:
            self.runner = psutil.Popen(command, env=ENVIRONMENT, stdout=log, stderr=log)
        self._cleanup.callback(end, self.runner)

        def is_ready():
            assert self.runner.poll() is None, self._log.read_text()
            return answers("http://127.0.0.1:9472/readyz")

        eventually(is_ready, 60)
        return next(
            each for each in self.runner.children(recursive=True) if each.name() == "loredb"
        )


def end(runner):
    if runner.poll() is None:
        for process in runner.children(recursive=True):
            if process.name() == "loredb":
                process.terminate()
        runner.wait(60)


@pytest.fixture
def container(tmp_path):
    if "HOSTS" not in os.environ:
        pytest.exit("run these with `make test-image`: they mount, and listen on fixed ports")
    with ExitStack() as cleanup:
        yield lambda image: Container(image, tmp_path, cleanup)
