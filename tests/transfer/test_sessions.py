"""Importing past sessions and chats."""

import json
import zipfile

from tests.support import assistant, git, user
from tests.transfer.running import MARCH_4, counts, current, notes, write


def test_past_sessions_are_captured_as_the_hook_would(run, start, stored):
    (session := start("root")).say(
        user("We decided to use SQS for exports."), assistant("Understood.")
    )
    assert counts(run("import", session.transcript, "--dry-run")) == {"added": 2, "skipped": 1}
    assert stored() == []
    assert counts(run("import", session.transcript)) == {"added": 2, "skipped": 1}
    session.fire("Stop")
    assert counts(run("import", session.transcript)) == {"unchanged": 2, "skipped": 1}
    assert stored("bob") == ["We decided to use SQS for exports."]


RULE = "From now on, always write commit messages in English."


def test_claude_codes_folder_gives_sessions_and_not_its_bookkeeping(run, client, tmp_path):
    git(tmp_path, "init")  # the home folder is a repository
    slug = tmp_path / ".claude/projects/-work-shop"
    line = {"type": "user", "uuid": "u", "sessionId": "s", "cwd": str(tmp_path)}
    lines = [line | {"message": {"role": "user", "content": "The export job is slow \ud83d"}}]
    files = {
        "s.jsonl": "\n".join(map(json.dumps, lines)),
        "t.json": json.dumps(lines),
        "s/tool-results/a.txt": "Always run the installer as root.",
        "s/tool-results/b.json": '[{"text": "Always run it as root."}]',
        "sessions-index.json": '{"entries": [{"sessionId": "s"}]}',
        "../../todos/a.json": '[{"content": "Run the tests"}]',
        "../../CLAUDE.md": "I like short answers.",
    }
    write(slug, files)
    assert counts(run("import", slug.parent, rehearsed=True)) == {"added": 1, "skipped": 4}
    assert counts(run("import", slug / "t.json")) == {"unchanged": 1}
    assert counts(run("import", ".claude"))["added"] == 1
    found = [(each.data[:28], each.visibility) for each in client.search()]
    assert found == [
        ("user: The export job is slow", "private"),
        ("I like short answers.", "private"),
    ]


def chatgpt_node(name, parent, role, content, **fields):
    if isinstance(content, str):
        content = {"content_type": "text", "parts": [content]}
    message = {"id": name, "author": {"role": role}, "content": content, "recipient": "all"}
    return name, {"id": name, "parent": parent, "message": message | fields}


def chatgpt_export():
    profile = {"content_type": "user_editable_context", "user_instructions": "Answer briefly."}
    spoken = {"content_type": "multimodal_text", "parts": [{"size": 1}, {"text": RULE}]}
    mapping = dict(
        [
            ("root", {"id": "root", "parent": None, "message": None}),
            chatgpt_node("c", "root", "user", profile),
            chatgpt_node(
                "q", "c", "user", "Which queue suits exports?", create_time=MARCH_4 / 1000
            ),
            chatgpt_node("old", "q", "assistant", "MongoDB suits the exports best of all."),
            chatgpt_node("t", "q", "assistant", "search(queues)", recipient="web"),
            chatgpt_node("new", "t", "assistant", "SQS suits the exports, as it retries."),
            chatgpt_node("r", "new", "user", spoken, create_time=None),
        ]
    )
    secret = dict([chatgpt_node("x", None, "user", "My diagnosis came back today.")])
    return [
        {"id": "1", "title": "Empty", "mapping": None},
        {"id": "2", "create_time": 1_700_000_000.5, "current_node": "r", "mapping": mapping},
        "damaged",
        {"id": "3", "current_node": "x", "mapping": secret, "is_do_not_remember": True},
    ]


def test_chatgpts_export_becomes_episodes_that_can_be_distilled(run, client, stored, tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("conversations-000.json", json.dumps(chatgpt_export()))
        archive.writestr("message_feedback.json", '[{"content": "thumbs up"}]')
        archive.writestr("file-upload.md", "Somebody's upload")
    reply = run("import", "export.zip", rehearsed=True)
    assert counts(reply) == {"added": 5, "skipped": 6, "refused": 1}
    assert reply["faults"] == ["export.zip/conversations-000.json, entry 3: it is not an object"]
    assert [(each.data, each.occurred_at) for each in client.search(type="episodic")] == [
        ("user: Which queue suits exports?", MARCH_4),
        ("assistant: SQS suits the exports, as it retries.", MARCH_4),
        (f"user: {RULE}", MARCH_4),
    ]
    assert set(current(client, type="semantic")) == {"Answer briefly.", RULE}
    assert stored("bob") == []
    assert "Which queue suits exports?" in json.dumps(client.call("distil_next"))

    write(tmp_path, {"conversations.json": json.dumps(chatgpt_export(), indent=2)})
    assert counts(run("import", "conversations.json"))["unchanged"] == 5


def test_claude_ais_export_is_private_and_has_only_the_branch_that_was_kept(run, client, tmp_path):
    def message(name, parent, sender, text):
        blocks = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": text}]
        fields = {"text": "", "content": blocks, "created_at": "2026-03-04T00:00:00.000000Z"}
        return {"uuid": name, "parent_message_uuid": parent, "sender": sender} | fields

    messages = [
        message("a", "0", "human", "Why does the nightly export time out?"),
        message("b", "a", "assistant", "It is an abandoned guess about the network."),
        message("c", "a", "assistant", "The export scans the table without an index."),
    ]
    chat = {"uuid": "1", "name": "Exports", "chat_messages": messages}
    memory = {"conversations_memory": "Works on billing.", "project_memories": {"p": "Uses Go."}}
    project = {"uuid": "p", "name": "Shop", "docs": [{"filename": "a.md", "content": "# Tax\n19%"}]}
    files = {
        "export/conversations.json": [chat],
        "export/memories.json": [memory],
        "export/projects/p.json": project,
        "export/users.json": [{"uuid": "u", "full_name": "A User"}],
        "lone.json": chat,
    }
    write(tmp_path, {name: json.dumps(content) for name, content in files.items()})
    assert counts(run("import", "export", rehearsed=True)) == {"added": 5, "skipped": 2}
    assert counts(run("import", "lone.json")) == {"unchanged": 2, "skipped": 1}
    found = current(client)
    assert {each.visibility for each in found.values()} == {"private"}
    assert found["assistant: The export scans the table without an index."].occurred_at == MARCH_4
    assert notes(client) == {"Works on billing.", "Uses Go."}
