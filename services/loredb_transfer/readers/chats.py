"""Conversations with a chat assistant, captured as a coding agent's sessions are."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from loredb.model.errors import Code, LoreError
from loredb_agent.config.identity import personal_namespace
from loredb_agent.state import digest
from loredb_agent.transcripts.batches import batches
from loredb_agent.transcripts.echoes import Echoes
from loredb_agent.transcripts.passages import Passage
from loredb_agent.transcripts.turns import Step, Turns
from loredb_client.results import Json
from loredb_transfer.destination.items import mended
from loredb_transfer.files.json_values import text_of
from loredb_transfer.readers.context import Context

ABANDONED = "a message on a branch that was edited or regenerated"
NOT_SAID = "a message of a tool or the system, or one without text"


class Message(NamedTuple):
    """Something that the person or the assistant said."""

    id: str
    speaker: Literal["user", "assistant"]
    text: str
    time: int | None
    pasted: str = ""  # the text of what was attached


def branch_to(leaf: str, nodes: Mapping[str, Json], parent_field: str) -> list[Json]:
    """Give the nodes from the root down to a leaf, which are the conversation as last seen."""
    branch: dict[str, Json] = {}
    while leaf in nodes and leaf not in branch:
        branch[leaf] = nodes[leaf]
        leaf = text_of(nodes[leaf].get(parent_field))
    return list(reversed(branch.values()))


def capture(
    place: str, chat_id: str, began: int | None, messages: list[Message], context: Context
) -> None:
    """Store a conversation. It belongs to no project, so even the rules laid down are private."""
    importer = context.importer
    cursor: Json = {}
    request = {
        "namespace": importer.namespace,
        "session_id": chat_id,
        "visibility": "private",
        "personal_namespace": personal_namespace(context.settings, importer.whoami),
    }
    try:
        for batch in batches(_steps(place, chat_id, began, messages, cursor, context), cursor):
            importer.capture(place, request | batch)
    except ValueError as error:
        context.account.refuse(place, error)
    except LoreError as error:
        if error.code not in (Code.INVALID_REQUEST, Code.PAYLOAD_TOO_LARGE):
            raise
        context.account.refuse(place, error.message)


def _steps(
    place: str,
    chat_id: str,
    time: int | None,
    messages: list[Message],
    cursor: Json,
    context: Context,
) -> Iterator[Step]:
    turns = Turns(cursor, context.settings.project, Echoes(None))
    for number, message in enumerate(messages):
        text = mended(message.text)
        if message.speaker == "user":
            turn_id = digest(chat_id, message.id or number)
            turns.move_anchor(turn_id)
            passages = [Passage(text)]
            if message.pasted:
                passages.append(Passage(f"\n{mended(message.pasted)}", is_pasted=True))
            made = turns.said(turn_id, passages)
        else:
            made = turns.reply(text, text)
        if not made:
            context.account.skip(place, NOT_SAID)
        time = message.time or time  # one without a time came after the one before it
        yield Step([turn | {"time": time} for turn in made], [])
