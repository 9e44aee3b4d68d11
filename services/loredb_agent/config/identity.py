"""What a `whoami` reply means for one user's namespaces."""

import os
from typing import Any

from loredb_agent.config.settings import Settings


def personal_namespace_of(user: str) -> str:
    return f"user/{user}"


def is_granted(whoami: dict[str, Any], namespace: str, scope: str = "ro") -> bool:
    # As `access.Grant` does. That needs dataclasses, which the hook has no time to import.
    def covers(pattern: str) -> bool:
        return namespace.startswith(pattern[:-1]) if pattern.endswith("*") else namespace == pattern

    return whoami["admin"] or any(
        covers(grant["namespace"]) and grant["scope"] in (scope, "rw") for grant in whoami["grants"]
    )


def usual_personal_namespace(whoami: dict[str, Any]) -> str:
    """Empty if this token has none."""
    usual = personal_namespace_of(whoami["user"] or os.environ.get("USER") or "me")
    return usual if is_granted(whoami, usual, "rw") else ""


def personal_namespace(settings: Settings, whoami: dict[str, Any]) -> str:
    return settings.personal_namespace or usual_personal_namespace(whoami)


def further_namespaces(settings: Settings, whoami: dict[str, Any]) -> list[str]:
    """Those that are read beside the project's."""
    return list(filter(None, (personal_namespace(settings, whoami), *settings.also)))
