"""A chat model behind OpenAI's API or Anthropic's, asked for one JSON object."""

from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from loredb_query.config import QueryConfig
from loredb_query.models.http import OLLAMA, OPENAI, Api, ApiError, Provider, Retry, bearer

PROVIDERS = {
    "openai": OPENAI,
    "anthropic": Provider("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "ollama": OLLAMA,
}
TIMEOUT_S = 50  # within a curator's lease
THINKING_TOKENS = 2000  # the room to give a model besides its answer's
# OpenAI's newer models refuse the older name, which is all that many of its imitators know.
_OLD_LIMIT = "max_tokens"
_NEW_LIMIT = "max_completion_tokens"
_THINKING_STARTS = "<think>"
_THINKING_ENDS = "</think>"


class LlmError(Exception):
    """The LLM gave no answer. This says nothing of the text or the key, so it can be logged."""


class Answer(NamedTuple):
    """The object that the model answered with, and what that cost."""

    content: dict[str, Any]
    unused_tokens: int  # of `max_tokens`; none unless the API has said how many it used


def ask(
    config: QueryConfig,
    instructions: str,
    question: str,
    max_tokens: int,
    timeout_s: float = TIMEOUT_S,
) -> Answer:
    """Give the object that the model answers with. `max_tokens` includes any thinking."""
    try:
        chat = _chat_for(config)
        reply = orjson.loads(chat.send(instructions, question, max_tokens, timeout_s))
        text, is_cut_short = chat.read(reply)
    except ApiError as error:
        raise LlmError(f"it {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError):
        raise LlmError("its reply is not in its API's form") from None
    answer = _object_in(text)
    if answer is not None:
        return Answer(answer, _unused_tokens(reply, max_tokens))
    if is_cut_short:
        raise LlmError(f"it used all of its {max_tokens} tokens before it had answered")
    raise LlmError("its answer held no JSON object")


class _Anthropic:
    def __init__(self, model: str, url: str, key: str) -> None:
        self._model = model
        self._api = Api(url, "messages", {"X-Api-Key": key, "Anthropic-Version": "2023-06-01"})

    def send(self, instructions: str, question: str, max_tokens: int, timeout_s: float) -> bytes:
        body = {
            "model": self._model,
            "system": instructions,
            "messages": [{"role": "user", "content": question}],
            "max_tokens": max_tokens,
        }
        return self._api.post(body, timeout_s, Retry.IF_NOT_BEGUN)

    def read(self, reply: Any) -> tuple[str, bool]:
        """Give a reply's text, and whether it was cut short."""
        return _text_of(reply["content"]), reply.get("stop_reason") == "max_tokens"


class _OpenAi:
    def __init__(self, model: str, url: str, key: str) -> None:
        self._model = model
        self._api = Api(url, "chat/completions", bearer(key))
        self._limit_name = _NEW_LIMIT if url == OPENAI.url else _OLD_LIMIT

    def send(self, instructions: str, question: str, max_tokens: int, timeout_s: float) -> bytes:
        """Send a chat. If it is refused, try the limit's other name, and remember what worked."""
        messages = [
            {"role": "system", "content": instructions},
            {"role": "user", "content": question},
        ]

        def post(limit_name: str) -> bytes:
            body = {"model": self._model, "messages": messages, limit_name: max_tokens}
            reply = self._api.post(body, timeout_s, Retry.IF_NOT_BEGUN)
            self._limit_name = limit_name
            return reply

        usual = self._limit_name
        try:
            return post(usual)
        except ApiError as error:
            if error.status not in (400, 422):
                raise
        return post(_NEW_LIMIT if usual == _OLD_LIMIT else _OLD_LIMIT)

    def read(self, reply: Any) -> tuple[str, bool]:
        """Give a reply's text, and whether it was cut short."""
        choice = reply["choices"][0]
        return _text_of(choice["message"].get("content")), choice.get("finish_reason") == "length"


@lru_cache(maxsize=4)
def _chat_for(config: QueryConfig) -> _Anthropic | _OpenAi:
    """Give the one client of a configuration, which keeps its connections and what it learns."""
    name, _, model = config.llm.partition(":")
    provider = PROVIDERS[name]
    url = config.llm_url or provider.url
    key = provider.key(config.llm_key, config.llm_url)
    client = _Anthropic if name == "anthropic" else _OpenAi
    return client(model, url, key)


def _unused_tokens(reply: Any, max_tokens: int) -> int:
    """Count the tokens of `max_tokens` that the reply says it did not use."""
    with suppress(TypeError, LookupError, ValueError):
        usage = reply["usage"]
        if "output_tokens" in usage:
            used = usage["output_tokens"]
        else:  # some leave thinking out of `completion_tokens`
            used = usage["total_tokens"] - usage["prompt_tokens"]
        if 0 < used < max_tokens:
            return max_tokens - int(used)
    return 0


def _text_of(content: Any) -> str:
    """Give a message's text, whether it is a string or blocks of which some are thinking."""
    if isinstance(content, str):
        return content
    return "".join(block["text"] for block in content or () if block.get("type", "text") == "text")


def _object_in(text: str) -> dict[str, Any] | None:
    """Find the JSON object that follows any thinking, which may hold drafts of it."""
    before, ends, after = text.partition(_THINKING_ENDS)
    if before.lstrip().startswith(_THINKING_STARTS):
        candidates = [after]
    elif ends:  # the template opened the thinking, or else the answer merely quotes the tag
        candidates = [after, text]
    else:
        candidates = [text]
    for each in candidates:
        with suppress(ValueError):
            found: dict[str, Any] = orjson.loads(each[each.index("{") : each.rindex("}") + 1])
            return found
    return None
