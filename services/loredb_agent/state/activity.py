"""What the hook has lately done for one namespace, which `loredb status` and `doctor` show."""

import time
from contextlib import suppress

from loredb_agent import Json, state
from loredb_agent.state.places import state_folder


class Activity:
    """The latest record of each kind, such as "captured" or "problem", for a server's namespace."""

    def __init__(self, address: str, namespace: str) -> None:
        self.address = address
        self.namespace = namespace
        self.folder = state_folder() / "projects" / state.digest(address, namespace)

    def note(self, kind: str, **details: object) -> None:
        """Replace the record of this kind, and give it the `time` in milliseconds."""
        record = {"time": round(time.time() * 1000), **details}
        with suppress(OSError):
            state.write(self.folder / f"{kind}.json", record)

    def latest(self, kind: str) -> Json:
        """Give the record of this kind, which is empty if there is none."""
        return state.read(self.folder / f"{kind}.json")

    def age_ms(self, kind: str) -> float:
        """Give the time since the record of this kind was made. With none, it is decades."""
        noted_ms: int = self.latest(kind).get("time", 0)
        return 1000 * time.time() - noted_ms

    def clear(self, kind: str) -> None:
        (self.folder / f"{kind}.json").unlink(missing_ok=True)
