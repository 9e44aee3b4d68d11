"""How the clients of model APIs send, retry and read. The APIs are mocks."""

import json
import socket
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from loredb_query.config import QueryConfig
from loredb_query.models import http
from loredb_query.models.llm import LlmError, ask
from loredb_query.models.remote import EmbeddingError, RemoteEmbedder
from loredb_query.models.space import Prober

VERDICT = {"verdict": "same"}
ANSWER = json.dumps(VERDICT)


def chat(content, **more):
    return {"choices": [{"message": {"content": content}} | more]}


def embeddings(body):
    rows = [[len(text), sum(text.encode()) % 97] for text in body["input"]]
    return {"data": [{"index": n, "embedding": row} for n, row in enumerate(rows)]}


def usual(body):
    return 200, embeddings(body) if "input" in body else chat(ANSWER)


@pytest.fixture
def mock():
    """Starts a server whose `answer` turns a request's body into a status, a body and headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            self.server.seen.append(body)
            self.server.paths.append(self.path)
            status, reply, *headers = self.server.answer(body)
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    with ExitStack() as servers:

        def start(answer=usual):
            server = servers.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            servers.callback(server.shutdown)
            server.answer = answer
            server.seen = []
            server.paths = []
            server.url = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            return server

        yield start


@pytest.fixture
def waits(monkeypatch):
    """The pauses between attempts, which are noted and not slept."""
    monkeypatch.setattr(http.time, "sleep", (noted := []).append)
    return noted


def ask_at(url, vendor="openai", key=""):
    config = QueryConfig(llm=f"{vendor}:m", llm_url=url, llm_key=key)
    return ask(config, "judge", "this", 50).content


def embed_at(url):
    return RemoteEmbedder(QueryConfig(embedder="ollama:m", embedder_url=url)).embed_texts(["this"])


both_clients = pytest.mark.parametrize("use", [ask_at, embed_at])


@both_clients
def test_nothing_for_this_machine_goes_through_a_proxy(mock, monkeypatch, use):
    api, proxy = mock(), mock()
    for name in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(name, proxy.url)
    monkeypatch.setenv("no_proxy", "")
    for host in ("127.0.0.1", "localhost", "127.1"):
        use(f"http://{host}:{api.server_port}")
    assert (len(api.seen), proxy.seen) == (3, [])
    use("http://models.invalid")
    assert proxy.paths[0].startswith("http://models.invalid/")


def test_this_machine_has_other_names_too():
    names = ["0.0.0.0", "::1", "LOCALHOST.", "ollama.localhost", socket.gethostname()]
    assert all(map(http.is_this_machine, names))
    assert not any(map(http.is_this_machine, ["localhost.invalid", "", "a" * 300]))


@both_clients
def test_a_request_that_is_turned_away_is_sent_again_when_the_api_says(mock, waits, use):
    past = "Wed, 21 Oct 2015 07:28:00 GMT"
    replies = [(429, {}, ("Retry-After", "7")), (529, {}, ("Retry-After", past)), (503, {})]
    api = mock(lambda body: replies.pop(0) if replies else usual(body))
    use(api.url)
    assert waits[:2] == [7, 0] and 1.5 <= waits[2] <= 2


@both_clients
@pytest.mark.parametrize(
    ("reply", "requests"),
    [
        ((503, {}), http.ATTEMPTS),
        ((429, {}, ("Retry-After", "3600")), 1),
        ((401, {"error": "the secret text"}), 1),
        ((307, {}, ("Location", "/elsewhere")), 1),
    ],
)
def test_retries_end_and_the_error_quotes_nothing(mock, waits, use, reply, requests):
    api = mock(lambda _: reply)
    with pytest.raises((LlmError, EmbeddingError), match=f"answered {reply[0]}$"):
        use(api.url)
    assert len(api.seen) == requests


@pytest.mark.parametrize(("use", "requests"), [(ask_at, 1), (embed_at, http.ATTEMPTS)])
def test_a_capped_request_that_may_have_been_done_is_not_repeated(mock, waits, use, requests):
    api = mock(lambda _: (500, {}))
    with pytest.raises((LlmError, EmbeddingError)):
        use(api.url)
    assert len(api.seen) == requests


def test_a_reply_has_a_limit_and_a_bad_key_is_not_shown(mock, monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 10)
    with pytest.raises(LlmError, match="more than 10 bytes"):
        ask_at(mock().url)
    with pytest.raises(LlmError, match=r"its key is not one line of ASCII$"):
        ask_at(mock().url, key="two\nlines")


def test_an_address_keeps_its_query(mock):
    ask_at(f"{(api := mock()).url}/v1/?api-version=1")
    assert api.paths == ["/v1/chat/completions?api-version=1"]


THINKING = {"type": "thinking", "thinking": '{"verdict": "no"}'}


@pytest.mark.parametrize(
    ("vendor", "reply"),
    [
        ("anthropic", {"content": [THINKING, {"type": "text", "text": ANSWER}]}),
        ("openai", chat([THINKING, {"type": "text", "text": ANSWER}])),
        ("ollama", chat(f'<think>Is it {{"verdict": "no"}}?</think>\n```json\n{ANSWER}\n```')),
        ("ollama", chat(f'Is it {{"verdict": "no"}}?</think>{ANSWER}')),
    ],
)
def test_thinking_is_skipped(mock, vendor, reply):
    assert ask_at(mock(lambda _: (200, reply)).url, vendor) == VERDICT


def test_an_answer_may_quote_the_tag_and_a_draft_is_no_answer(mock):
    note = {"text": "Strip </think> from replies"}
    assert ask_at(mock(lambda _: (200, chat(json.dumps(note)))).url) == note
    for content in (f"<think>Perhaps {ANSWER}, but", None):
        cut_short = chat(content, finish_reason="length")
        with pytest.raises(LlmError, match="all of its 50 tokens"):
            ask_at(mock(lambda _, reply=cut_short: (200, reply)).url)


def test_the_limits_other_name_is_tried_and_remembered(mock):
    api = mock(lambda body: (400, {}) if "max_tokens" in body else usual(body))
    assert ask_at(api.url) == ask_at(api.url) == VERDICT
    assert [body.get("max_completion_tokens") for body in api.seen] == [None, 50, 50]


def rationed(mock):
    """An API that answers only as many requests as its `allowance`."""

    def answer(body):
        if not api.allowance:
            return 429, {}
        api.allowance -= 1
        api.embedded += body["input"]
        return usual(body)

    api = mock(answer)
    api.embedded = []
    return api


def rounds_needed(api, allowance, work):
    for rounds in range(1, 10):
        api.allowance = allowance
        try:
            work()
        except EmbeddingError:
            continue
        assert len(api.embedded) == len(set(api.embedded))
        return rounds
    return None


@pytest.mark.parametrize(("vendor", "allowance", "rounds"), [("voyage", 3, 1), ("openai", 1, 4)])
def test_the_probes_are_batched_and_resume(mock, waits, vendor, allowance, rounds):
    api = rationed(mock)
    prober = Prober(QueryConfig(embedder=f"{vendor}:m", embedder_url=api.url))
    assert rounds_needed(api, allowance, lambda: prober.attempt(lambda: None)) == rounds


def test_a_backlog_larger_than_a_rate_limit_resumes(mock, waits):
    api = rationed(mock)
    embedder = RemoteEmbedder(QueryConfig(embedder="voyage:m", embedder_url=api.url))
    texts = [f"{n:04}" * 375 for n in range(100)]
    assert rounds_needed(api, 3, lambda: embedder.embed_texts(texts)) == 2
