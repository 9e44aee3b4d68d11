"""The resources, which a person attaches to a prompt. Each is a tool's result under an address."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from urllib.parse import unquote

from loredb_agent import Json
from loredb_agent.mcp import activity, project
from loredb_agent.mcp.memories import Memories

MIME_TYPE = "application/json"


@dataclass(frozen=True)
class Resource:
    """One address, or with a `parameter`, all of the addresses that start with it."""

    name: str
    uri: str
    description: str
    tool: Callable[..., Awaitable[Json]]
    parameter: str = ""  # the tool's argument that is the rest of the address

    @property
    def template(self) -> str:
        """The form of its addresses, as in RFC 6570."""
        return f"{self.uri}{{+{self.parameter}}}"

    def matches(self, uri: str) -> bool:
        """Say whether an address is this resource's."""
        if self.parameter:
            return uri.startswith(self.uri) and uri != self.uri
        return uri == self.uri

    async def read(self, memories: Memories, uri: str) -> Json:
        """Give what is at one of its addresses."""
        if self.parameter:
            return await self.tool(memories, **{self.parameter: unquote(uri[len(self.uri) :])})
        return await self.tool(memories)


# By the toolset that brings them.
RESOURCES = {
    "project": [
        Resource(
            "profile",
            "loredb://profile",
            "What this project is, its leading notes and its own terms.",
            project.project_profile,
        ),
        Resource("wiki", "loredb://wiki", "The pages of the project's wiki.", project.wiki_read),
        Resource(
            "wiki page",
            "loredb://wiki/",
            "The notes on one area, or an imported document.",
            project.wiki_read,
            "page",
        ),
        Resource(
            "file history",
            "loredb://files/",
            "The notes about a file, and the commits that changed it.",
            project.file_history,
            "path",
        ),
    ],
    "activity": [
        Resource(
            "sessions",
            "loredb://sessions",
            "The latest sessions in this project.",
            activity.recent_sessions,
        ),
        Resource("feed", "loredb://feed", "What the team has lately learned.", activity.team_feed),
    ],
}
