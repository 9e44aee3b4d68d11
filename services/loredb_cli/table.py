"""Which module holds each command, so that running one imports no other's code."""

# The modules of `loredb_cli.commands`, in the order of the help. Each has a Typer, `app`, that
# holds exactly the commands and groups named here.
MODULES = {
    "init": ("init",),
    "profiles": ("login", "logout"),
    "service": ("service",),
    "diagnostics": ("doctor", "status"),
    "capture": ("capture",),
    "mcp": ("mcp",),
    "project": ("project",),
    "distil": ("distil",),
    "memories": ("remember", "recall", "get", "share", "delete"),
    "history": ("history",),
    "diff": ("diff",),
    "watch": ("watch",),
    "review": ("review",),
    "curation": ("curate", "conflicts", "resolve", "undo", "pin", "archive", "wiki"),
    "vocabulary": ("vocabulary",),
    "report": ("report",),
    "imports": ("import",),
    "exports": ("export",),
    "sync": ("sync",),
    "sql": ("sql", "mirror"),
    "stats": ("stats",),
    "loadtest": ("loadtest",),
    "tokens": ("adopt", "token"),
    "namespaces": ("namespace",),
    "cluster": ("cluster",),
    "backups": ("backup", "restore", "verify"),
    "erasure": ("erase", "purge", "audit"),
}
# These read their own arguments, without Typer.
ROLES = ("serve", "storage", "query", "gateway")
AEGIS_TOOLS = ("client", "gen-token", "gen-key")


def module_of(command: str) -> str | None:
    """Give the name of the module that holds a command, or None if none does."""
    return next((module for module, names in MODULES.items() if command in names), None)
