"""What an adapter finds in its host's transcript, in terms that are the same for every host."""

from typing import NamedTuple


class Said(NamedTuple):
    """The person sent a prompt, which begins an exchange."""

    key: str  # unique to it, and the same in a fork's copy
    text: str  # only what they typed, which may be nothing
    line_id: str = ""  # what a rewind would call it


class Replied(NamedTuple):
    """The agent wrote to the person."""

    text: str


class Ran(NamedTuple):
    """The agent ran a command, and the host says how it ended."""

    key: str
    command: str
    failed: bool


class Edited(NamedTuple):
    """The agent changed a file."""

    key: str
    path: str


class Approved(NamedTuple):
    """The person approved the agent's plan."""

    key: str
    plan: str


class Answered(NamedTuple):
    """The person answered a question of the agent's."""

    key: str
    question: str
    answer: str


class Refused(NamedTuple):
    """The person refused an action, with or without a reason."""

    key: str
    action: str
    reason: str


class Rewound(NamedTuple):
    """The person took back a prompt and all after it, or else so many of the latest exchanges."""

    line_id: str = ""
    exchanges: int = 0


class Compacted(NamedTuple):
    """The host replaced the agent's context with a summary."""


Happening = Said | Replied | Ran | Edited | Approved | Answered | Refused | Rewound | Compacted
