"""Putting results on the screen and into the docs."""

import os
import platform
import re
import sysconfig
from collections.abc import Sequence
from pathlib import Path

import psutil
from rich.console import Console
from rich.markdown import Markdown

DOCS = Path(__file__).parents[2] / "docs"

Row = Sequence[object]


def table(headings: Row, rows: Sequence[Row]) -> str:
    lines = (f"| {' | '.join(map(str, row))} |" for row in (headings, *rows))
    return "\n".join((next(lines), "|---" * len(headings) + "|", *lines))


def show(markdown: str) -> None:
    Console(width=None if os.isatty(1) else 160).print(Markdown(markdown))


def publish(page: str | None, name: str, headings: Row, rows: Sequence[Row]) -> None:
    show(markdown := table(headings, rows))
    if page:
        rewrite_section(page, name, markdown)


def rewrite_section(page: str, name: str, markdown: str) -> None:
    """Replace what stands between `<!-- name -->` and `<!-- end -->`.

    A section marked `<!-- name, timed -->` also names this machine.
    """
    path, caption = DOCS / page, f"\n<sub>{machine()}</sub>\n"
    section = re.compile(rf"(<!-- {name}(, timed)? -->\n).*?(<!-- end -->)", re.DOTALL)
    text, found = section.subn(
        lambda m: f"{m[1]}{markdown}\n{caption if m[2] else ''}{m[3]}", path.read_text()
    )
    if not found:
        raise SystemExit(f"{path} has no section {name}")
    path.write_text(text)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    optimised = "--enable-optimizations" in (sysconfig.get_config_var("CONFIG_ARGS") or "")
    return (
        f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}{'' if optimised else ' built without PGO'}"
    )
