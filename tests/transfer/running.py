"""What the tests of importing look at."""

from tests.support import git

MARCH_4 = 1_772_582_400_000  # of 2026
OUTCOMES = ("added", "changed", "unchanged", "skipped", "refused")


def counts(reply):
    """Gives the counts that are not zero, having checked that they add up."""
    assert reply["read"] == sum(reply[name] for name in OUTCOMES)
    return {name: reply[name] for name in (*OUTCOMES, "retired", "redacted") if reply[name]}


def reasons(reply, kind):
    """Gives the count of each cause of one kind."""
    return {each["cause"]: each["count"] for each in reply["reasons"] if each["kind"] == kind}


def current(client, **filters):
    """Gives the memories that have not ended, by their text."""
    return {each.data: each for each in client.search(top_k=1000, **filters) if not each.ended_at}


def notes(client):
    return {record["data"] for record in client.call("search", notes=True)["records"]}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(repo, files=None):
    write(repo, files or {})
    git(repo, "add", "--all")
    git(repo, "commit", "-m", "wip")
