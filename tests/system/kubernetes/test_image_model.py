"""The Dockerfile's steps that put a model's folder in the image. No image is built."""

import os
import re

from tests.support import Wire
from tests.system.kubernetes.tools import ROOT, copy_default_model, run


def test_a_build_takes_a_folder_and_asks_no_hub(launch, embedded, tmp_path):
    copy_default_model(tmp_path / "deploy/models/own")
    (prefix := tmp_path / "opt").mkdir()  # it has no Python, so a download would fail
    dockerfile = (ROOT / "Dockerfile").read_text().replace("/opt/loredb", str(prefix))
    build, final = dockerfile.split("\nFROM ")
    variables = os.environ | {"PREFIX": str(prefix), "MODEL": "own"}
    for step in re.findall(r"(?m)^RUN (.+)", build.partition("ARG MODEL")[2]):
        run("sh", "-c", step, cwd=tmp_path, env=variables)
    (setting,) = re.findall(r"(?m)^ENV LOREDB_EMBEDDER=(.+)", final)
    folder = run("sh", "-c", f'printf %s "{setting}"', env=variables)

    wire = Wire((server := launch(embedder=folder)).port)
    dog, _ = wire.put_many([{"data": "My dog is a beagle"}, {"data": "Deploy on Monday"}])
    embedded(server)
    assert wire.ids("recall", query="what pet do I have?")[0] == dog
