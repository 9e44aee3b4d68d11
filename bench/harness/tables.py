"""Tables of results, on the screen and in the docs."""

import os
import platform
import re
import sysconfig
from collections.abc import Iterable, Sequence
from pathlib import Path

import psutil
from rich.console import Console
from rich.markdown import Markdown

from bench import ROOT

PIPED_WIDTH = 160

Row = Sequence[object]


def table(headings: Row, rows: Iterable[Row]) -> str:
    """Make a Markdown table."""
    rule = "|---" * len(headings) + "|"
    return "\n".join([_line(headings), rule, *map(_line, rows)])


def show(markdown: str) -> None:
    """Print Markdown, laid out for a terminal."""
    Console(width=None if os.isatty(1) else PIPED_WIDTH).print(Markdown(markdown))


def publish(page: str | None, section: str, headings: Row, rows: Iterable[Row]) -> None:
    """Print a table and, if a page of the docs is named, put it in that page's section."""
    markdown = table(headings, rows)
    show(markdown)
    if page:
        rewrite_section(page, section, markdown)


def rewrite_section(page: str, section: str, markdown: str) -> None:
    """Replace what stands between `<!-- section -->` and `<!-- end -->` in a page of the docs.

    A section marked `<!-- section, timed -->` also names this machine.
    """

    def rewritten(found: re.Match[str]) -> str:
        caption = f"\n<sub>{machine()}</sub>\n" if found["timed"] else ""
        return f"{found['start']}{markdown}\n{caption}<!-- end -->"

    path = ROOT / "docs" / page
    pattern = rf"(?s)(?P<start><!-- {section}(?P<timed>, timed)? -->\n).*?<!-- end -->"
    text, count = re.subn(pattern, rewritten, path.read_text())
    if not count:
        raise SystemExit(f"{path} has no section {section}")
    path.write_text(text)


def machine() -> str:
    """Describe the hardware and the Python on which a figure is measured."""
    memory_gib = psutil.virtual_memory().total / 2**30
    python = f"Python {platform.python_version()}"
    if "--enable-optimizations" not in (sysconfig.get_config_var("CONFIG_ARGS") or ""):
        python += " built without PGO"
    cores = f"{os.cpu_count()} cores of {_processor()}"
    return f"{cores}, {memory_gib:.0f} GiB, {platform.system()}, {python}"


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.exists() and (model := re.search(r"model name\s*: (.*)", cpuinfo.read_text())):
        return model[1]
    return platform.machine()


def _line(row: Row) -> str:
    return f"| {' | '.join(map(str, row))} |"
