"""ChatGPT's conversations.json."""

from loredb_agent.state import digest
from loredb_agent.transcripts.lines import as_object
from loredb_client.results import Json
from loredb_transfer.destination.items import Item
from loredb_transfer.files.json_file import JsonFile
from loredb_transfer.files.json_values import lines_of, text_of, time_of
from loredb_transfer.readers import chats
from loredb_transfer.readers.chats import Message
from loredb_transfer.readers.context import Context

_SAID = ("text", "multimodal_text", "code")  # the other types are reasoning and tools' results


def recognises(file: JsonFile) -> bool:
    """Tell whether a file is a list of ChatGPT's conversations, or a lone one."""
    return any(
        file.has_fields("mapping", name) for name in ("current_node", "create_time", "title")
    )


def read(file: JsonFile, context: Context) -> None:
    """Capture each conversation as its user last saw it."""
    instructions: set[str] = set()
    for place, conversation in context.objects(file.entries()):
        nodes = {
            name: as_object(node) for name, node in as_object(conversation.get("mapping")).items()
        }
        count = sum(bool(node.get("message")) for node in nodes.values())
        if not count:
            context.account.skip(place, "a conversation without messages")
        elif conversation.get("is_do_not_remember"):
            context.account.skip(place, "a message of a chat marked not to be remembered", count)
        else:
            branch = _current_branch(conversation, nodes)
            began = time_of(conversation.get("create_time"), conversation.get("update_time"))
            messages = _messages_in(place, branch, began, instructions, context)
            chats.capture(place, _chat_id(conversation, nodes, began), began, messages, context)
            context.account.skip(place, chats.ABANDONED, count - len(branch))


def _current_branch(conversation: Json, nodes: dict[str, Json]) -> list[Json]:
    """Give the messages that lead to `current_node`, or without that, to the latest message."""
    leaf = text_of(conversation.get("current_node"))
    if leaf not in nodes:
        times = {
            name: as_object(node.get("message")).get("create_time") for name, node in nodes.items()
        }
        leaf = max(reversed(nodes), key=lambda name: time_of(times[name]) or 0)
    branch = chats.branch_to(leaf, nodes, "parent")
    return [as_object(node["message"]) for node in branch if node.get("message")]


def _messages_in(
    place: str, branch: list[Json], began: int | None, instructions: set[str], context: Context
) -> list[Message]:
    """List what was said, and import any custom instructions that have not been seen yet."""
    messages = []
    for entry in branch:
        content = as_object(entry.get("content"))
        custom = lines_of(
            *(text_of(content.get(name)) for name in ("user_profile", "user_instructions"))
        )
        if custom and custom not in instructions:  # every conversation repeats them
            instructions.add(custom)
            context.importer.add(_instructions(place, custom, began))
        elif message := _message(entry):
            messages.append(message)
        else:
            context.account.skip(place, chats.NOT_SAID)
    return messages


def _chat_id(conversation: Json, nodes: dict[str, Json], began: int | None) -> str:
    """Know a conversation by its id, or without one, by its last node and its time."""
    name = text_of(conversation.get("id")) or text_of(conversation.get("conversation_id"))
    if name:
        return f"chatgpt-{digest(name, '')}"
    return f"chatgpt-{digest(next(reversed(nodes)), began)}"


def _message(entry: Json) -> Message | None:
    """Give what the person saw of a message, if anything."""
    role = as_object(entry.get("author")).get("role")
    content = as_object(entry.get("content"))
    is_hidden = as_object(entry.get("metadata")).get("is_visually_hidden_from_conversation")
    is_for_a_tool = entry.get("recipient") not in (None, "all")
    is_said = content.get("content_type") in (None, *_SAID)
    if role not in ("user", "assistant") or is_hidden or is_for_a_tool or not is_said:
        return None
    parts = content.get("parts")
    if not isinstance(parts, list):
        parts = [content.get("text")]
    # An object among the parts is a picture, or speech with its text.
    text = lines_of(*(text_of(part) or text_of(as_object(part).get("text")) for part in parts))
    return Message(text_of(entry.get("id")), role, text, time_of(entry.get("create_time")))


def _instructions(place: str, text: str, time: int | None) -> Item:
    content = {
        "type": "semantic",
        "data": text,
        "source": "ChatGPT's custom instructions",
        "visibility": "private",
    }
    origin = f"chatgpt instructions {digest(text)}"
    return Item(place, origin, content, circumstances={"occurred_at": time})
