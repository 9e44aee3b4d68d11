"""A chat model behind OpenAI's API or Anthropic's, asked for one JSON object."""

import urllib.error
import urllib.request
from http.client import HTTPException
from typing import Any

import orjson

from loredb.limits import MIB
from loredb_query.config import QueryConfig
from loredb_query.models.http import OLLAMA, OPENAI, Provider, opener

PROVIDERS = {
    "openai": OPENAI,
    "anthropic": Provider("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "ollama": OLLAMA,
}
TIMEOUT_S = 25


class LlmError(Exception):
    """Says nothing of the text or the key, so it can be logged."""


def ask(
    config: QueryConfig,
    instructions: str,
    question: str,
    max_tokens: int,
    timeout_s: float = TIMEOUT_S,
) -> dict[str, Any]:
    name, _, model = config.llm.partition(":")
    provider, anthropic = PROVIDERS[name], name == "anthropic"
    key, messages = (
        provider.key(config.llm_key, config.llm_url),
        [{"role": "user", "content": question}],
    )
    body: dict[str, Any] = {"model": model, "messages": messages}
    headers = {"Content-Type": "application/json"}
    # OpenAI's newer models refuse the older name, which is all that many of its imitators know.
    body["max_completion_tokens" if name == "openai" and not config.llm_url else "max_tokens"] = (
        max_tokens
    )
    if anthropic:
        body["system"] = instructions
        headers |= {"x-api-key": key, "anthropic-version": "2023-06-01"}
    else:
        messages.insert(0, {"role": "system", "content": instructions})
        headers |= {"Authorization": f"Bearer {key}"} if key else {}
    route = "messages" if anthropic else "chat/completions"
    url = f"{(config.llm_url or provider.url).rstrip('/')}/{route}"
    try:
        request = urllib.request.Request(url, orjson.dumps(body), headers)
        with opener().open(request, timeout=timeout_s) as response:
            reply = orjson.loads(response.read(MIB))
        text = (
            reply["content"][0]["text"] if anthropic else reply["choices"][0]["message"]["content"]
        )
        answer: dict[str, Any] = orjson.loads(text[text.index("{") : text.rindex("}") + 1])
    except urllib.error.HTTPError as error:
        raise LlmError(f"it answered {error.code}") from None
    except (OSError, HTTPException) as error:
        raise LlmError(f"it did not answer: {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError):
        raise LlmError("its answer held no JSON object") from None
    return answer
