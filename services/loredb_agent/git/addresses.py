"""Where a repository lives, in one form for every way of writing its URL."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from loredb_agent.git.directory import birthmark
from loredb_agent.git.names import fitted, folder_name, local_name
from loredb_agent.git.ssh_aliases import real_host

AZURE = "dev.azure.com"
_BITBUCKET_SSH_PORT = "7999"
_URL = re.compile(
    r"(?P<scheme>[\w+]+)://(?:[^/]*@)?(?P<host>\[[^/]+\]|[^/:]+)(?::(?P<port>\d*))?/(?P<path>[^?#]+)"
)
_SCP_LIKE = re.compile(r"(?:[^/@]+@)?(?P<host>\[[^/]+\]|[^/:]+):(?!//)(?P<path>[^?#]+)")
# Hosts have these names for a second way in, such as SSH on port 443.
_ENTRANCE = re.compile(r"^(?:ssh|altssh|vs-ssh|www)\.(?=.+\.)")


class Address(NamedTuple):
    """Where a repository lives, and the names that it may have on the server."""

    host: str  # for a repository that no host has, the birthmark of its git directory
    name: str  # the namespace that it has unless another repository was there first
    title: str  # the NAME of OWNER/NAME, which forks and transfers keep
    # What release 0.1.0 called it, by the other forms of its URL.
    former_names: tuple[str, ...] = ()

    def is_same(self, other: "Address") -> bool:
        """Tell whether two addresses are of one repository, however each was written."""
        return (self.host, self.name) == (other.host, other.name)

    @property
    def long_name(self) -> str:
        """The namespace that it has if `name` is taken. A grant of OWNER/* covers both."""
        return fitted(f"{self.name}@{self.host}")


class Url(NamedTuple):
    """The parts of a remote's URL, in lower case."""

    is_ssh: bool
    host: str
    port: str
    path: str


def parse_url(text: str) -> Url | None:
    """Take a remote's URL apart, leaving out any credentials. A local path gives None."""
    if match := _URL.match(text):
        if match["scheme"] == "file":
            return None
        is_ssh = "ssh" in match["scheme"]
        port = match["port"] or ""
    elif match := _SCP_LIKE.match(text):
        is_ssh = True
        port = ""
    else:
        return None
    path = match["path"].strip("/").removesuffix(".git").rstrip("/").lower()
    return Url(is_ssh, match["host"].lower(), port, path)


def hosted_address(url: Url) -> Address:
    """Give the address of the repository at a URL."""
    host = real_host(url.host) if url.is_ssh else url.host
    host = _ENTRANCE.sub("", host)
    path = unquote(url.path).removeprefix("~/")
    former_names = []
    if azure_path := _azure_path(host, path):
        host = AZURE
        path = azure_path
        former_names = _former_azure_names(path)
    elif bitbucket_path := _bitbucket_server_path(url, host, path):
        path = bitbucket_path
        former_names = [f"scm/{path}"]
    name = path if "/" in path else f"{host}/{path}"
    title = path.rpartition("/")[2]
    return Address(host, fitted(name), title, tuple(map(fitted, former_names)))


def local_address(git: Path) -> Address:
    """Give the address of a repository that is only a directory."""
    return Address(birthmark(git), local_name(git), folder_name(git).lower())


def _azure_path(host: str, path: str) -> str:
    """Give ORGANISATION/PROJECT/NAME for Azure DevOps, and nothing for other hosts."""
    if host in (AZURE, "visualstudio.com"):
        path = path.removeprefix("v3/")
    elif host.endswith(".visualstudio.com"):
        path = f"{host.partition('.')[0]}/{path.removeprefix('defaultcollection/')}"
    else:
        return ""
    parts = [part for part in path.split("/") if part != "_git"]
    if len(parts) == 2:  # the URL leaves out a project that has the repository's name
        parts.append(parts[1])
    return "/".join(parts) if len(parts) == 3 else ""


def _former_azure_names(path: str) -> list[str]:
    """List the names that release 0.1.0 took from each form of an Azure DevOps URL."""
    organisation, project, name = path.replace(" ", "%20").split("/")
    names = [
        f"{organisation}/{project}/_git/{name}",
        f"v3/{organisation}/{project}/{name}",
        f"{project}/_git/{name}",
    ]
    if project == name:
        names.append(f"{organisation}/_git/{name}")
    return names


def _bitbucket_server_path(url: Url, host: str, path: str) -> str:
    """Give PROJECT/NAME for what looks like Bitbucket Server, and nothing for other hosts."""
    if url.is_ssh:
        return path if url.port == _BITBUCKET_SSH_PORT else ""
    match = re.fullmatch(r"(?:.+/)?scm/([^/]+/[^/]+)", path)
    return match[1] if match and "gitlab" not in host else ""  # there, scm would be a group
