"""Does a kubelet's job for the rendered chart, with local processes.

Each pod gets a loopback address in place of 0.0.0.0, names in the hosts file, and a folder in
place of each mount. Its command, arguments, environment and probes are otherwise the chart's.
"""

import os
import re
import socket
import sys
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

from bench.harness.deployment import clean_environment
from tests.support import eventually

PROBES = ("startupProbe", "livenessProbe", "readinessProbe")


class Pods:
    def __init__(self, folder, spawn, rendered, secret, subnet="127.0.1"):
        self.rendered = rendered
        self.processes = {}
        self.addresses = {}
        self._folder = folder
        self._spawn = spawn
        self._secret = secret
        self._subnet = subnet
        # The names of an earlier test's pods would be found too.
        Path("/etc/hosts").write_text(f"127.0.0.1 localhost etcd {os.uname().nodename}\n")

    def start(self, kind, owner, ordinal=0):
        name = f"{owner}-{ordinal}"
        spec = self.rendered[kind, owner]["spec"]["template"]["spec"]
        address = self.addresses.setdefault(name, f"{self._subnet}.{len(self.addresses) + 1}")
        for container in spec.get("initContainers", ()):
            self.finish(name, spec, container)
        if service := self.rendered[kind, owner]["spec"].get("serviceName"):
            self.publish(address, f"{name}.{service}")  # ready or not
        container = spec["containers"][0]
        process = self.processes[name] = self._run(name, spec, container)
        ports = {each["name"]: each["containerPort"] for each in container["ports"]}
        for probe in (container[kind] for kind in PROBES if kind in container):
            eventually(
                lambda probe=probe: process.poll() is not None or passes(probe, address, ports), 60
            )
            assert process.poll() is None, process.log.read_text()
        if not service:
            self.publish(address, owner)

    def publish(self, address, name):
        with Path("/etc/hosts").open("a") as hosts:
            print(address, name, file=hosts)

    def finish(self, name, spec, container=None):
        process = self._run(name, spec, container or spec["containers"][0])
        assert process.wait(60) == 0, process.log.read_text()
        return process.log.read_text()

    def stop(self, *names):
        for name in names:
            self.processes[name].terminate()
        assert [self.processes.pop(name).wait(60) for name in names] == [0] * len(names)

    def volume(self, pod, spec, name):
        source = next((each for each in spec["volumes"] if each["name"] == name), {})
        folder = self._folder / source.get("persistentVolumeClaim", {}).get(
            "claimName", f"{name}-{pod}"
        )
        folder.mkdir(exist_ok=True)
        if secret := source.get("secret"):
            assert secret["secretName"] == "given"
            for key in [item["key"] for item in secret.get("items", ())] or self._secret:
                (folder / key).write_text(self._secret[key])
        return folder

    def _run(self, name, spec, container):
        def value_of(variable):
            source = variable.get("valueFrom", {})
            if "secretKeyRef" in source:
                return self._secret[source["secretKeyRef"]["key"]]
            if "fieldRef" in source:
                return name
            return variable["value"].replace("0.0.0.0", self.addresses.get(name, ""))

        mounts = {
            m["mountPath"]: self.volume(name, spec, m["name"]) for m in container["volumeMounts"]
        }
        variables = {each["name"]: value_of(each) for each in container.get("env", ())}
        if {"secretRef": {"name": "given"}} in container.get("envFrom", ()):
            variables = {
                key: text for key, text in self._secret.items() if key.isupper()
            } | variables

        def local(text):
            text = re.sub(r"\$\((\w+)\)", lambda match: variables[match[1]], text)
            return re.sub(
                rf"(?:^|(?<==))({'|'.join(mounts)})(?=/|$)",
                lambda match: str(mounts[match[1]]),
                text,
            )

        command = [local(word) for word in (*container["command"], *container["args"])]
        return self.run_command(
            name, command, {key: local(text) for key, text in variables.items()}
        )

    def run_command(self, name, command, variables):
        """Start a command as the image would."""
        image = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "HF_HUB_OFFLINE": "1",
        }
        environment = clean_environment(image | variables)
        return self._spawn(name, command, env=environment, cwd=self._folder)


def passes(probe, address, ports):
    if request := probe.get("httpGet"):
        return answers(f"http://{address}:{ports[request['port']]}{request['path']}")
    with socket.socket() as connection:
        return connection.connect_ex((address, ports[probe["tcpSocket"]["port"]])) == 0


def answers(url):
    with suppress(OSError), urlopen(url, timeout=5) as response:
        return response.read()
