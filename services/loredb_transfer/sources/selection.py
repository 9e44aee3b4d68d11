"""Which of a folder's files are left out, and why. A file that is named itself never is."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePath

from pathspec import GitIgnoreSpec

from loredb.model.errors import StartupError, invalid
from loredb.settings.sources import read_toml
from loredb_agent.git.project import Project
from loredb_transfer.files import kinds

HEAD_BYTES = 500
GENERATED = "a generated file"
VENDORED = "a vendored file"
CACHE = "a cache"

# As in .gitignore. One in lower case holds for any case, and one in capitals only for those.
_LEFT_OUT = {
    VENDORED: """
        node_modules/ bower_components/ vendor/ vendored/ _vendor/ third[-_]party/ thirdparty/
        3rdparty/ deps/ /external/ /extern/ Pods/ .venv/ venv/ site-packages/""",
    CACHE: "cache/ caches/ .cache/ __pycache__/ .*_cache/ .tox/ .obsidian/ .trash/ __macosx/",
    GENERATED: """
        /build/ /out/ /target/ /site/ dist/ _build/ _site/ generated/ __generated__/ *.generated.*
        *.egg-info/ package-lock.json""",
    "a tool's settings": "requirements*.txt constraints*.txt cmakelists.txt robots.txt",
    "a test's fixture": """
        fixtures/ __fixtures__/ testdata/ test[-_]data/ __snapshots__/
        **/test/*/ **/tests/*/ **/__tests__/*/""",
    "a changelog": """
        changelog changelog.* changelog[-_][0-9v]* CHANGELOG* changelog/ changelogs/ changelog.d/
        .changeset/ .changes/ newsfragments/ release[-_]notes* releasenotes*
        /changes.* /history.* /news.* /releases.* CHANGES.* HISTORY.* NEWS.* RELEASES.*""",
    "a licence or a form": """
        licen[cs]e licen[cs]e.* LICEN[CS]E* licen[cs]es/ copying* /notice.* code[-_]of[-_]conduct*
        issue_template* pull_request_template* discussion_template/""",
    "a host's own record": "tool-results/ subagents/ sessions-index.json",
}
_SPECS = {cause: GitIgnoreSpec.from_lines(globs.split()) for cause, globs in _LEFT_OUT.items()}
_AGENTS_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_SAYS_GENERATED = re.compile(
    r"(?im)^[ \t]{0,4}(?:<!--|\.\.|\[//\]: #).{0,200}"
    r"(?:do not (?:edit|modify)|auto(?:matically )?-?generated|@generated|written by `loredb wiki`)"
)


class Selection:
    """The user's patterns for one folder, from flags and then from the project's settings."""

    def __init__(
        self, folder: Path, project: Project, include: Sequence[str], exclude: Sequence[str]
    ) -> None:
        self._folder = folder
        self._root = project.root
        self._flags = _Patterns(include, exclude, "")
        self._settings = _patterns_of(project)

    def verdict(self, path: Path) -> bool | None:
        """Tell whether the user's patterns take a file, leave it out, or do not speak of it."""
        from_root = [path.relative_to(self._root)] if path.is_relative_to(self._root) else []
        by_flags = self._flags.verdict([path.relative_to(self._folder), *from_root])
        return self._settings.verdict(from_root) if by_flags is None else by_flags

    def why_left_out(self, path: Path) -> str | None:
        """Give the cause for which a file with this path is usually of no use, if there is one."""
        name = path.relative_to(self._folder).as_posix()
        for cause, spec in _SPECS.items():
            if spec.match_file(name) or spec.match_file(name.lower()):
                is_a_guide = path.name in _AGENTS_INSTRUCTIONS and "fixtures" not in name
                return None if is_a_guide and "fixture" in cause else cause
        return None


def says_it_is_generated(path: Path) -> bool:
    """Tell whether a document begins with a comment that says so. Agents read theirs regardless."""
    if not kinds.is_markup(path) or path.name in (*_AGENTS_INSTRUCTIONS, "README.md"):
        return False
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES).decode("ascii", "ignore")
    before_any_heading = head.partition("\n#")[0] if not head.startswith("#") else ""
    return bool(_SAYS_GENERATED.search(before_any_heading)) and not kinds.is_rule(path)


class _Patterns:
    def __init__(self, include: Sequence[str], exclude: Sequence[str], place: str) -> None:
        try:
            self._include = GitIgnoreSpec.from_lines(each.removeprefix("./") for each in include)
            self._exclude = GitIgnoreSpec.from_lines(each.removeprefix("./") for each in exclude)
        except ValueError as error:
            raise invalid(place or "--include or --exclude", str(error)) from None

    def verdict(self, names: list[PurePath] | list[Path]) -> bool | None:
        if any(map(self._exclude.match_file, names)):
            return False
        return True if any(map(self._include.match_file, names)) else None


def _patterns_of(project: Project) -> _Patterns:
    """Read the [import] table of .loredb.toml."""
    path = project.settings_file
    place = f"{path} [import]"
    table = read_toml(path).get("import", {}) if path.is_file() else {}
    if not isinstance(table, dict):
        raise StartupError(f"{place} must be a table")
    for name, patterns in table.items():
        if name not in ("include", "exclude"):
            raise StartupError(f"{place} has no setting {name!r}")
        if not (isinstance(patterns, list) and all(isinstance(each, str) for each in patterns)):
            raise StartupError(f'{name} in {place} must be a list, such as ["docs/old/"]')
    return _Patterns(table.get("include", ()), table.get("exclude", ()), place)
