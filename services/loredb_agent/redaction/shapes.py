"""Finding secrets by their shape: a provider's token, a password in a URL or in a command.

The providers' shapes are tested against detect-secrets, which takes too long to import in a hook.
"""

import re
from collections.abc import Callable, Iterator

from loredb_agent.redaction import values
from loredb_agent.redaction.spans import Span

# Its cues, one of which a text must have in some case; a pattern, whose group `it` is the secret;
# and what that has to be like. It is a plain tuple, as a class would take longer to define.
Shape = tuple[tuple[str, ...], str, Callable[[str], bool]]

_START = r"(?<![A-Za-z0-9])"
_ARGUMENT = r"""["']?(?P<it>(?<=")[^"\n]{1,200}|(?<=')[^'\n]{1,200}|[^\s"'`]{1,200})"""
_MIN_TOKEN_CHARS = 25  # of those that have no cue
_MIN_RANDOM_CHARS = 32
_LONG_WORD = r"(?<![A-Za-z0-9_+/-])(?P<it>[A-Za-z0-9_+/-]{32,}={0,2})"
# Ids of messages and tool calls, and the hashes of lock files and SSH keys.
_PUBLIC_PREFIXES = (
    "toolu_",
    "call_",
    "msg_",
    "req_",
    "ses_",
    "prt_",
    "chatcmpl-",
    "sha256-",
    "sha384-",
    "sha512-",
)
# What comes before the id of a document in its link.
_DOCUMENT_FOLDERS = ("d", "e", "folders", "file", "design")


def _is_no_name(token: str) -> bool:
    """Tell a token from a name that starts as one does, such as sk-learn-compatible."""
    parts = token.replace("_", "-").split("-")
    is_words = all(len(part) < 16 and sum(map(str.isdigit, part)) <= 2 for part in parts)
    return not (token.islower() and is_words)


def _is_credential(value: str) -> bool:
    """Tell what follows "Bearer" or "Basic" in a header from what follows it in a sentence."""
    is_name = value.replace("_", "").isalpha() and value.isupper()
    is_words = value.replace("-", "").replace("/", "").isalpha() and value[1:].islower()
    is_long = len(value) >= 20 and value.isalpha()
    return values.could_be_bare_password(value) and (is_long or not (is_name or is_words))


def _prefixed(*prefixes: str) -> Shape:
    """Describe the tokens that are known by how they start."""
    starts = "|".join(prefixes).replace(".", r"\.")
    pattern = rf"{_START}(?P<it>(?:{starts})[\w-]{{12,}}(?:\.[\w-]{{16,}})*={{0,2}})"
    return tuple(map(str.lower, prefixes)), pattern, _is_no_name


_TOKENS: tuple[Shape, ...] = (
    _prefixed("sk-"),  # OpenAI and Anthropic
    _prefixed("sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"),  # Stripe
    _prefixed("ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_"),
    _prefixed(
        *("glpat-", "gldt-", "glft-", "glsoat-", "glrt-", "glcbt-", "glimt-", "glptt-"),
        *("glagent-", "gloas-", "GR1348941"),
    ),
    _prefixed("xoxa-", "xoxb-", "xoxe-", "xoxo-", "xoxp-", "xoxr-", "xoxs-", "xapp-"),  # Slack
    _prefixed("AIza", "GOCSPX-", "ya29."),  # Google
    _prefixed("pypi-Ag", "dckr_pat_", "dop_v1_", "shpat_", "lin_api_", "hvs.", "gsk_"),
    _prefixed("sq0csp-", "sq0atp-", "AGE-SECRET-KEY-"),
    (("hf_", "npm_"), rf"{_START}(?P<it>(?:hf|npm)_[A-Za-z0-9]{{24,}})", bool),
    (
        ("akia", "asia", "abia", "acca", "a3t"),  # AWS
        rf"{_START}(?P<it>(?:A[KSB]IA|ACCA|A3T[A-Z0-9])[A-Z0-9]{{16}})(?![A-Za-z0-9])",
        bool,
    ),
    (
        ("eyj", "sg."),  # a JSON Web Token, and SendGrid
        r"(?<![\w-])(?P<it>(?:eyJ|SG\.)[\w=-]{7,4000}\.[\w=-]{8,}(?:\.[\w=-]+)*)",
        bool,
    ),
    (("/services/t", "/webhooks/"), r"/(?:services/T\w+|webhooks/\d+)/(?P<it>[\w/-]{16,})", bool),
    (("akc",), rf"{_START}(?P<it>AKC[A-Za-z0-9]{{10,}})", _is_no_name),  # Artifactory
)
_CREDENTIALS: tuple[Shape, ...] = (
    (
        ("@",),
        r"://[^\s/:]{0,200}:(?!\d+/)(?P<it>[^\s\"]{1,200})@(?=[\w\[])",
        values.could_be_password,
    ),
    (("@",), r"://(?P<it>[\w-]{20,200})@", bool),
    (
        ("bearer ", "basic ", ": token "),
        r"(?i)(?:\bbearer|authorization[\"']?: ?[\"']?(?:basic|token)) {1,8}"
        r"(?P<it>[\w.~+/=-]{7,}[\w=+/-])",
        _is_credential,
    ),
    (("identified by",), r"(?i)identified by '(?P<it>[^'\n]{1,200})'", values.could_be_password),
    (
        ("curl ",),
        r"\s(?:-u|--user)[ =]?['\"]?[^\s:]{1,100}:(?P<it>[^\s'\"`]{1,200})",
        values.could_be_password,
    ),
    (("mysql",), rf"\bmysql[^\n|;]{{0,200}}? -p{_ARGUMENT}", values.could_be_password),
    (
        ("sshpass", "login ", "mongo"),
        rf"\b(?:sshpass|login|mongo)(?:[^\n|;&]{{0,100}}?) -p ?{_ARGUMENT}",
        lambda value: values.could_be_password(value) and ":" not in value,  # not two ports
    ),
    (("redis-cli",), rf"\bredis-cli[^\n|;]{{0,100}}? -a {_ARGUMENT}", values.could_be_password),
)
# These have no cue but their length.
_LONG_TOKENS = (
    rf"{_START}(?P<it>(?:AC|SK)[a-z0-9]{{32}}"  # Twilio
    r"|[0-9a-z]{32}-us\d{1,2}"  # Mailchimp
    r"|[MNO][\w-]{23,25}\.[\w-]{6}\.[\w-]{27,}"  # Discord
    r"|(?:bot)?\d{8,10}:[\w-]{35}"  # Telegram
    r"|AP[\dA-F][A-Za-z0-9]{22,})(?![A-Za-z0-9])"  # Artifactory
)


def find(text: str) -> Iterator[Span]:
    """Find the providers' tokens, and the credentials in URLs, headers and commands."""
    lowered = text.lower()
    for cues, pattern, is_secret in (*_TOKENS, *_CREDENTIALS):
        if any(cue in lowered for cue in cues):
            for found in re.finditer(pattern, text):
                if is_secret(found["it"]):
                    yield found.span("it")


def find_random(text: str) -> Iterator[Span]:
    """Find the long words that look random, which most other tokens do."""
    long_words = [word for word in text.split() if len(word) >= _MIN_TOKEN_CHARS]
    if any(map(_has_digit, long_words)):
        for token in re.finditer(_LONG_TOKENS, text):
            if _has_digit(token["it"]):
                yield token.span("it")
    if not any(len(word) >= _MIN_RANDOM_CHARS and not word.islower() for word in long_words):
        return
    for word in re.finditer(_LONG_WORD, text):
        if text.endswith("SHA256:", 0, word.start()):  # the fingerprint of a public key
            continue
        if _is_path(word):
            yield from _random_segments(word)
        elif _is_secret(word["it"]):
            yield word.span()


def _has_digit(word: str) -> bool:
    return any(map(str.isdigit, word))


def _is_path(word: re.Match[str]) -> bool:
    """Tell whether a word's slashes are those of a link or a file's path, and not base64's."""
    if "/" not in word[0] or "+" in word[0] or word[0].endswith("="):
        return False
    before = word.string[max(word.start() - 1, 0) : word.start()]
    return before in (".", "~") or "-" in word[0] or "_" in word[0] or word[0].startswith("//")


def _random_segments(path: re.Match[str]) -> Iterator[Span]:
    start = path.start()
    folder = ""
    for segment in path[0].split("/"):
        if folder not in _DOCUMENT_FOLDERS and _is_secret(segment):
            yield start, start + len(segment)
        start += len(segment) + 1
        folder = segment


def _is_secret(word: str) -> bool:
    return (
        len(word) >= _MIN_RANDOM_CHARS
        and not word.startswith(_PUBLIC_PREFIXES)
        and values.is_random(word)
    )
