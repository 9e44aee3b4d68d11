"""What a `whoami` reply means for one user's namespaces."""

import os

from loredb_agent import Json
from loredb_agent.config.settings import Settings


def personal_namespace_of(user: str) -> str:
    """Name the namespace for what a user wants in all of their projects."""
    return f"user/{user}"


def is_granted(whoami: Json, namespace: str, scope: str = "ro") -> bool:
    """Tell whether the token may read a namespace, or with the scope "rw", write to it.

    `access.Grant` has the same rule, but needs dataclasses, which the hook has no time to import.
    """
    if whoami["admin"]:
        return True
    return any(
        _covers(grant["namespace"], namespace) and grant["scope"] in (scope, "rw")
        for grant in whoami["grants"]
    )


def usual_personal_namespace(whoami: Json) -> str:
    """Give the personal namespace of the token's user, or nothing if it may not write there.

    While tokens are off, the user is whoever is logged in to this machine.
    """
    usual = personal_namespace_of(whoami["user"] or os.environ.get("USER") or "me")
    return usual if is_granted(whoami, usual, "rw") else ""


def personal_namespace(settings: Settings, whoami: Json) -> str:
    """Give the personal namespace that the settings name, or else the usual one."""
    return settings.personal_namespace or usual_personal_namespace(whoami)


def further_namespaces(settings: Settings, whoami: Json) -> list[str]:
    """List the namespaces that are read beside the project's."""
    names = (personal_namespace(settings, whoami), *settings.also)
    return [name for name in names if name]


def _covers(pattern: str, namespace: str) -> bool:
    if pattern.endswith("*"):
        return namespace.startswith(pattern[:-1])
    return namespace == pattern
