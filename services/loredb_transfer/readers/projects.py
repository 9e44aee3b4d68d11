"""Sorting the memories of a program that keeps all projects in one store, each by its name."""

from pathlib import PurePath

from loredb_transfer.destination.items import Item
from loredb_transfer.readers.context import Context


class ByProject:
    """Adds items to their projects' namespaces. No project's go into another's unasked."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._home = context.importer.namespace
        self._takes_all = context.options.is_namespace_forced
        project = context.settings.project
        self._names_here = {project.root.name, PurePath(context.settings.namespace).name}
        if project.git:  # a linked worktree's folder has another name
            self._names_here.add(project.git.parent.name)

    def add(self, project: str, item: Item) -> None:
        """Send an item of a project, which may be given by its path."""
        name = PurePath(project.replace("\\", "/")).name
        renames = self._context.options.renames
        if name:
            item.content["metadata"] = item.content.get("metadata", {}) | {"project": name}
        if project in renames or name in renames:
            namespace: str | None = renames.get(project) or renames[name]
        elif self._takes_all or not name:
            namespace = self._home
        elif self._home is None:  # the command is run in no project
            namespace = name
        elif name in self._names_here:
            namespace = self._home
        else:
            cause = f"of the project {name}: import from there, or pass --rename {name}=NAMESPACE"
            self._context.account.skip(item.place, cause)
            self._context.retirement.spare_project(name)
            return
        self._context.importer.move_to(namespace)
        self._context.importer.add(item)
