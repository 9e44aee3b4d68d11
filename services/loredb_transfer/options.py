"""The choices that a user makes for an import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from loredb_agent.config.settings import load_settings
from loredb_client.results import Json


class DateOrder(StrEnum):
    """Which of the numbers in 03/04/2026 is the day."""

    dmy = "dmy"
    mdy = "mdy"


@dataclass(frozen=True)
class Options:
    """What the user has asked for on the command line."""

    flags: Json  # those of every command, named like the settings
    renames: Mapping[str, str] = field(default_factory=dict)
    date_order: DateOrder | None = None
    encoding: str | None = None
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()

    @cached_property
    def is_namespace_forced(self) -> bool:
        """Tell whether a namespace is named for every project, and not just for this one."""
        return bool(load_settings(Path("/"), self.flags).named_namespace)
