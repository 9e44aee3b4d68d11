"""Claude.ai's export: conversations.json, memories.json and the projects. All of it is private."""

from collections import Counter

from loredb_agent.redaction import without_passages
from loredb_agent.state import digest
from loredb_agent.transcripts.lines import as_object, as_objects
from loredb_client.results import Json
from loredb_transfer.destination.importer import REDACTION
from loredb_transfer.destination.items import Home, Item
from loredb_transfer.documents.sections import read_document
from loredb_transfer.files.json_file import JsonFile
from loredb_transfer.files.json_values import lines_of, text_of, time_of
from loredb_transfer.readers import chats
from loredb_transfer.readers.chats import Message
from loredb_transfer.readers.context import Context
from loredb_transfer.readers.documents import IMPORTANCE, as_reference

_PARENT = "parent_message_uuid"


def has_chats(file: JsonFile) -> bool:
    """Tell whether a file is a list of Claude.ai's conversations, or a lone one."""
    return file.has_fields("chat_messages")


def has_memories(file: JsonFile) -> bool:
    """Tell whether a file is Claude.ai's memories.json."""
    return file.has_fields("conversations_memory") or file.has_fields("project_memories")


def has_projects(file: JsonFile) -> bool:
    """Tell whether a file is a list of Claude.ai's projects, or a lone one."""
    return file.has_fields("uuid", "prompt_template") or file.has_fields("uuid", "name", "docs")


def read_chats(file: JsonFile, context: Context) -> None:
    """Capture each conversation as its user last saw it."""
    for place, conversation in context.objects(file.entries()):
        entries = as_objects(conversation.get("chat_messages"))
        if not entries:
            context.account.skip(place, "a conversation without messages")
            continue
        branch = _current_branch(conversation, entries)
        messages = list(filter(None, map(_message, branch)))
        context.account.skip(place, chats.ABANDONED, len(entries) - len(branch))
        context.account.skip(place, chats.NOT_SAID, len(branch) - len(messages))
        name = text_of(conversation.get("uuid")) or str(entries[0])
        began = time_of(conversation.get("created_at"), conversation.get("updated_at"))
        chats.capture(place, f"claude-ai-{digest(name)}", began, messages, context)


def _current_branch(conversation: Json, entries: list[Json]) -> list[Json]:
    nodes = {text_of(entry.get("uuid")): entry for entry in entries}
    if not any(entry.get(_PARENT) for entry in entries):
        return entries  # older exports have no branches
    leaf = text_of(conversation.get("current_leaf_message_uuid"))
    if not leaf or leaf not in nodes:
        leaf = text_of(entries[-1].get("uuid"))
    return chats.branch_to(leaf, nodes, _PARENT)


def _message(entry: Json) -> Message | None:
    sender = entry.get("sender")
    if sender not in ("human", "assistant"):
        return None
    blocks = as_objects(entry.get("content"))
    # Where there are blocks, `text` may have the reasoning and stand-ins for the tools too.
    texts = [block.get("text") for block in blocks if block.get("type") == "text"]
    if not any(block.get("type") != "text" or block.get("text") for block in blocks):
        texts = [entry.get("text")]
    attached = (each.get("extracted_content") for each in as_objects(entry.get("attachments")))
    return Message(
        id=text_of(entry.get("uuid")),
        speaker="user" if sender == "human" else "assistant",
        text=lines_of(*map(text_of, texts)),
        time=time_of(entry.get("created_at")),
        pasted=lines_of(*map(text_of, attached)),
    )


def read_memories(file: JsonFile, context: Context) -> None:
    """Import what Claude.ai has written down about its user, a note for each section."""
    with context.following(file.file) as home:
        for place, entry in context.objects(file.entries()):
            texts = {"conversations": entry.get("conversations_memory")}
            texts |= as_object(entry.get("project_memories"))
            for name, text in texts.items():
                fields = {"source": "Claude.ai's memory"}
                _add_sections(f"{place}, {name}", f"memory {name}", text, fields, home, context)


def read_projects(file: JsonFile, context: Context) -> None:
    """Import each project's instructions and documents, a memory for each section."""
    with context.following(file.file) as home:
        for place, project in context.objects(file.entries()):
            title = text_of(project.get("name"))[:200]
            texts = {"instructions": project.get("prompt_template")}
            for number, document in enumerate(as_objects(project.get("docs")), 1):
                name = text_of(document.get("filename"))[:200] or "document"
                texts[f"{name} {number}" if name in texts else name] = document.get("content")
            for name, text in texts.items():
                fields = {
                    "source": f"Claude.ai project {title}: {name}",
                    "occurred_at": time_of(project.get("updated_at"), project.get("created_at")),
                    "importance": IMPORTANCE,
                }
                identity = f"project {project.get('uuid')} {name}"
                _add_sections(
                    f"{place}, {name}", identity, text, fields, home, context, is_reference=True
                )


def _add_sections(
    place: str,
    identity: str,
    written: object,
    fields: Json,
    home: Home,
    context: Context,
    is_reference: bool = False,
) -> None:
    text = without_passages(text_of(written))
    if text != text_of(written):
        context.account.remark("redacted", place, REDACTION)
    _, sections = read_document(text)
    numbers = Counter[str]()
    for section in sections:
        numbers[section.title] += 1
        origin = f"claude-ai {digest(identity, section.title, numbers[section.title])}"
        data = lines_of(section.title, section.body)
        content = fields | {"type": "semantic", "data": data, "visibility": "private"}
        circumstances = as_reference(digest(identity)) if is_reference else {}
        if section.title:
            circumstances.setdefault("metadata", {})["imported"] = {"title": "yes"}
        context.importer.add(Item(place, origin, content, home, circumstances))
