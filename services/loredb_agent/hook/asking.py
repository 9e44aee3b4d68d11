"""What the hook asks the server for."""

from loredb_agent.hook.wire import Json

BRIEFING: Json = {"budget_tokens": 1150}  # the frame costs about 100 more
PROMPT_TOKENS = 320
PROMPT_NOTES = 4
QUERY_CHARS = 4000
REDACTED_CHARS = 10 * QUERY_CHARS  # how much of a prompt is read at all


def recall_for(prompt: str) -> Json:
    """Give it a redacted prompt. A long one says what it wants at its start or its end."""
    if len(prompt) > QUERY_CHARS:
        prompt = f"{prompt[: QUERY_CHARS // 2]} {prompt[-QUERY_CHARS // 2 :]}"
    return {
        "query": prompt,
        "unprompted": True,
        "notes": True,
        "top_k": PROMPT_NOTES,
        "budget_tokens": PROMPT_TOKENS,
    }
