"""Says whether the pinned dependencies have wheels for this Python, and if not, what to do.

    wheels.py                  exits with 1 and explains, if any has none
    wheels.py --record < LOCK  writes the table that this goes by, from a pylock.toml

It runs before anything is installed, so it uses only the standard library and no network.
"""

import platform
import re
import sys
import sysconfig
import tomllib
from pathlib import Path
from typing import NamedTuple

TABLE = Path(__file__).parents[1] / "requirements/wheels.txt"
PYTHONS = range(11, 30)  # the minor versions that are looked through for one that would do

# By a package's name, the tags of its wheels. One that needs no such wheel is left out.
Table = dict[str, list[str]]
Version = tuple[int, ...]

_PLATFORM = re.compile(r"(manylinux|musllinux|macosx)_(\d{1,3})_(\d{1,3})_(\w+)")
_OLD_NAMES = {
    "manylinux1_": "manylinux_2_5_",
    "manylinux2010_": "manylinux_2_12_",
    "manylinux2014_": "manylinux_2_17_",
}


class Machine(NamedTuple):
    """What decides which wheels can be installed."""

    python: int  # the minor version
    system: str  # as wheels name it: manylinux, musllinux or macosx
    version: Version  # of glibc, musl or macOS
    processor: str
    is_free_threaded: bool = False

    def __str__(self) -> str:
        python = f"Python 3.{self.python}"
        if self.is_free_threaded:
            python = f"free-threaded {python}"
        return f"{python} on {_system_name(self.system, self.version)} ({self.processor})"

    def takes(self, tag: str) -> bool:
        """Say whether it can install a wheel with this tag."""
        python, abi, platform_tag = tag.split("-")
        system, major, minor, processor = _PLATFORM.findall(platform_tag)[0]
        fits_system = system == self.system and (int(major), int(minor)) <= self.version
        fits_processor = processor in (self.processor, "universal2")
        return fits_system and fits_processor and self._takes_abi(python, abi)

    def _takes_abi(self, python: str, abi: str) -> bool:
        suffix = "t" if self.is_free_threaded else ""
        if abi == f"abi3{suffix}":  # the stable ABI, from that version on
            return int(python.removeprefix("cp3")) <= self.python
        return abi in ("none", f"cp3{self.python}{suffix}")


def this_machine() -> Machine:
    """Describe the Python that runs this script."""
    library, version = platform.libc_ver()
    if sys.platform == "darwin":
        system = "macosx"
        version = platform.mac_ver()[0]
    elif library == "glibc":
        system = "manylinux"
    else:
        system = "musllinux" if sys.platform == "linux" else sys.platform
        version = "1.2"  # musl does not tell, and has been at this since 2020
    return Machine(
        sys.version_info.minor,
        system,
        tuple(int(part) for part in [*version.split("."), "0"][:2]),
        platform.machine(),
        bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
    )


def lacking(machine: Machine, table: Table) -> list[str]:
    """List the packages that have no wheel for a machine."""
    return [name for name, tags in table.items() if not any(map(machine.takes, tags))]


def explanation(machine: Machine, table: Table) -> str:
    """Say which packages have no wheel for a machine, and what to do. It is empty if all have."""
    names = lacking(machine, table)
    if not names:
        return ""
    verb = "has" if len(names) == 1 else "have"
    remedies = [
        *_changes_that_help(machine, table),
        "Run the server in a container, with `docker compose up`, or on another machine. Then\n"
        "    `make install-client` installs all that you need to use it from here.",
        "If you have built those packages yourself, add CHECK_WHEELS=no to the make command.",
    ]
    heading = (
        f"LoreDB's server cannot be installed for {machine}:\n"
        f"{', '.join(names)} {verb} no ready-built package (wheel) for it. What you can do:"
    )
    return "\n  - ".join([heading, *remedies])


def _changes_that_help(machine: Machine, table: Table) -> list[str]:
    """Find a Python or a version of the system for which every package has a wheel."""
    versions = sorted({machine.version, *_newer_versions(machine, table)})
    for version in versions:
        usual = machine._replace(version=version, is_free_threaded=False)
        pythons = [minor for minor in PYTHONS if not lacking(usual._replace(python=minor), table)]
        if not pythons:
            continue
        changes = []
        if version != machine.version:
            changes.append(f"Upgrade to {_system_name(machine.system, version)} or later.")
        if machine.is_free_threaded or machine.python not in pythons:
            newest = f"3.{pythons[-1]}"
            changes.append(f"Install Python {newest}, and add PYTHON=python{newest} to make.")
        return [" ".join(changes)]
    if machine.system == "macosx" and machine.processor == "x86_64":
        return ["If this Mac has Apple silicon, use a Python that was built for arm64."]
    return []


def _newer_versions(machine: Machine, table: Table) -> set[Version]:
    platforms = (found for tags in table.values() for found in _PLATFORM.findall(" ".join(tags)))
    versions = {
        (int(major), int(minor))
        for system, major, minor, _ in platforms
        if system == machine.system
    }
    return {version for version in versions if version > machine.version}


def _system_name(system: str, version: Version) -> str:
    if system == "macosx":
        return f"macOS {version[0]}"
    if system == "manylinux":
        return f"Linux with glibc {version[0]}.{version[1]}"
    return "Linux with musl" if system == "musllinux" else system


def read_table(path: Path = TABLE) -> Table:
    """Read the table. A package with a pin for each of several Pythons has all of their tags."""
    table: Table = {}
    for line in path.read_text().splitlines():
        pin, *tags = line.split()
        if tags and pin != "#":
            table.setdefault(pin.partition("==")[0], []).extend(tags)
    return table


def record(lock: str) -> str:
    """Make the table's text from a lock file.

    A pin has no tags if it is pure Python, is always built from source, or is only for Windows.
    """
    lines = ["# The tags of the wheels that each pin in run.txt has. `make pins` writes this."]
    for package in tomllib.loads(lock)["packages"]:
        wheels = package.get("wheels", ())
        names = [wheel.get("name") or wheel.get("url") or wheel["path"] for wheel in wheels]
        is_pure = any(name.endswith("-any.whl") for name in names)
        tags = set() if is_pure else {tag for name in names for tag in _tags_of(name)}
        lines.append(" ".join([f"{package['name']}=={package['version']}", *sorted(tags)]))
    return "\n".join([*lines, ""])


def _tags_of(wheel: str) -> list[str]:
    """Give the tags in a wheel's name that are for CPython on Linux or macOS."""
    for old, new in _OLD_NAMES.items():
        wheel = wheel.replace(old, new)
    pythons, abis, platforms = wheel.removesuffix(".whl").split("-")[-3:]
    return [
        f"{python}-{abi}-{platform_tag}"
        for python in pythons.split(".")
        for abi in abis.split(".")
        for platform_tag in platforms.split(".")
        if python.startswith(("cp3", "py3")) and _PLATFORM.fullmatch(platform_tag)
    ]


if __name__ == "__main__":
    if sys.argv[1:] == ["--record"]:
        TABLE.write_text(record(sys.stdin.read()))
    else:
        sys.exit(explanation(this_machine(), read_table()) or 0)
