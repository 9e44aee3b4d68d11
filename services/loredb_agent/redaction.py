"""Taking secrets and private passages out of text, and leaving the rest of the sentence.

Each pattern is compiled only when the text has one of its cues, which keeps hooks quick to start.
All of them take time in proportion to the text.
"""

import re
from collections.abc import Callable

REDACTED = "[redacted]"

_END = r"(?:[.!?](?=\s|\Z)|[。！？\n]|\Z)"
_KEEP = ("store", "save", "remember", "record", "capture")
_DO_NOT_KEEP = rf"(?<!we )(?<!they )\b(?:do not|don['’]?t) (?:{'|'.join(_KEEP)}) "
_PASSWORD = r"passw(?:or)?d|passphrase|passwort|contraseña|mot de passe|密码|パスワード"
_PASSWORD_CUES = ("passw", "passphrase", "contraseña", "mot de passe", "密码", "パスワード")
_NAME = (
    rf"{_PASSWORD}|(?<![a-z])(?:pwd|pass|pw)(?![a-z])|secret|token|credential|auth(?![a-z])"
    r"|(?<!primary)(?<!foreign)(?<!partition)(?<!sort)(?<!cache)[a-z_ -]key"
)
_OF_WHAT = r"(?: (?:for|of|to|on|für|de|para)(?: [\w.@-]{1,40}){1,4}?)?"
_GAP = r"[ \t]{0,8}"
_NAME_CUES = (*_PASSWORD_CUES, "pass", "pw", "secret", "token", "credential", "key", "auth")
_VALUE = (
    r"""(?P<it>\\?"[^"\n]{1,500}"|'[^'\n]{1,500}'|`[^`\n]{1,500}`"""
    r"""|[^\s"'`，。]{0,500}[^\s"'`，。.,;)}\]])"""
)
_KEY_PREFIXES = (
    *("sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "ghp_", "gho_", "ghs_", "ghu_", "ghr_"),
    *("github_pat_", "glpat-", "xoxb-", "xoxp-", "xoxa-", "xapp-", "AIza", "pypi-Ag"),
)
_NOT_A_PASSWORD = frozenset(
    """a an the in on at to of for from by not no now also still only never always too set kept
    sent read reset wrong right correct incorrect valid invalid empty blank optional same long short
    weak strong secret private there here what that this it my our your just bad fine ok shown known
    str string bytes text none null nil true false undefined""".split()  # noqa: SIM905
)


def _is_reference(value: str) -> bool:
    """Says where a secret is, or stands in for one."""
    variable = r"\$[{(]\w+[})]$|\$(?:[A-Z_]+|[a-z_]+)\d?$|\$?\{\{|[a-z_][A-Za-z_.]*[(\[]"
    pattern = rf"{variable}|[<*…]|\.\.\.|\[redacted|(?:os|process|env|self|settings|config|var)\."
    return bool(re.match(pattern, value))


def _could_be_password(value: str) -> bool:
    return not (_is_reference(value) or value.lower() in _NOT_A_PASSWORD)


def _is_no_word(value: str) -> bool:
    adjective = value.isalpha() and value.endswith(("ed", "ing", "ly", "ble"))
    return _could_be_password(value) and not adjective


def _could_be_key(value: str) -> bool:
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return (
        (mixed and len(value) >= 7)
        and not _is_reference(value)
        and not re.fullmatch(r"(?:[a-zA-Z]+-?\d{1,3}|[\w.-]*/[\w./-]*\.\w{2,4})", value)
    )


def _is_chosen(value: str) -> bool:
    return (
        len(value) >= 6
        and bool(re.search(r"\d|[!@#%^&]", value))
        and _could_be_password(value)
        and not value.isdigit()
    )


def _is_random(value: str) -> bool:
    """Words, paths and hashes change between capitals, small letters and digits less often."""
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", value)
    mixed = value not in (value.lower(), value.upper()) and any(map(str.isdigit, value))
    return mixed and len(runs) >= 0.38 * len(value)


# The cues, a pattern whose group `it` goes, and what that must be like.
Rule = tuple[tuple[str, ...], str, Callable[[str], bool]]
_PASSAGES: tuple[Rule, ...] = (
    (
        ("<private",),  # to the last closing tag before another opens, or else to the end
        r"(?is)(?P<it><private\b[^>]{0,80}>(?P<inner>.*?)"
        r"(?:</private\s*>(?!(?:(?!<private).)*?</private)|\Z))",
        bool,
    ),
    (
        ("-----begin",),
        r"(?s)(?P<it>-----BEGIN [A-Z0-9 ]{3,40}-----.*?(?:-----END [A-Z0-9 ]{3,40}-----|\Z))",
        bool,
    ),
    (
        ("next sentence", "next line"),
        rf"(?i)(?P<it>{_DO_NOT_KEEP}(?:the|this|my) next (?:sentence|line)\W*.*?{_END})",
        bool,
    ),
    (
        (
            "off the record",
            "the following",
            "what follows",
            "the rest",
            *(f"{v} this" for v in _KEEP),
        ),
        rf"(?is)(?P<it>(?:\boff the record\b|{_DO_NOT_KEEP}(?:the following|what follows"
        r"|the rest(?= of this|\s*[:.])|this(?= message| part|\s*[:.,;—-]))).*)",
        bool,
    ),
)
_SECRETS: tuple[Rule, ...] = (
    (("://",), r"://[^\s/:]{0,200}:(?!\d+/)(?P<it>\S{1,200})@(?=[\w\[])", _could_be_password),
    (("://",), r"://(?P<it>[\w-]{20,200})@", bool),
    (("identified", "password"), r"(?i)(?:identified by|password) (?P<it>'[^'\n]{1,200}')", bool),
    (
        _NAME_CUES,
        rf"(?i)<[\w-]{{0,20}}(?:{_PASSWORD}|secret|token|api_?key)>(?P<it>[^<]{{1,500}})</",
        _could_be_password,
    ),
    (
        ("value:",),
        rf"(?i)name: \S{{0,40}}(?:{_PASSWORD}|secret|token|_key)\S{{0,20}}\s+value: {_VALUE}",
        _could_be_password,
    ),
    (
        _PASSWORD_CUES,
        rf"(?im)^\W{{0,8}}(?:{_PASSWORD}): (?P<it>\w+(?: \w+){{1,7}})$",
        _could_be_password,
    ),
    (
        (*map(str.lower, _KEY_PREFIXES), "akia", "asia", "hf_", "npm_", "eyj", "sg."),
        rf"(?<![A-Za-z0-9])(?P<it>(?:{'|'.join(_KEY_PREFIXES)})[\w-]{{12,}}|A[KS]IA[A-Z0-9]{{16}}"
        r"|(?:hf|npm)_[A-Za-z0-9]{24,}|(?:eyJ|SG\.)[\w-]{8,2000}\.[\w.-]{8,})",
        bool,
    ),
    (("/services/t", "/webhooks/"), r"/(?:services/T\w+|webhooks/\d+)/(?P<it>[\w/-]{16,})", bool),
    (
        ("bearer ", "basic "),
        r"(?i)(?:\bbearer|authorization:\s*basic) +(?P<it>[\w.~+/=-]{7,}[\w=])",
        lambda value: not (value.isalpha() and value.islower()),
    ),
    (
        ("curl",),
        r"\s(?:-u|--user)[ =]?['\"]?[^\s:]{1,100}:(?P<it>[^\s'\"]{1,200})",
        _could_be_password,
    ),
    (
        ("mysql", "sshpass", "login", "mongo", "redis-cli"),
        r"\b(?:mysql\w*\b[^\n|;]{0,200}? -p|(?:sshpass|login|mongo\w*)\b[^\n|;]{0,100}? -p ?"
        rf"|redis-cli\b[^\n|;]{{0,100}}? -a ){_VALUE}",
        _could_be_password,
    ),
    (
        ("--",),
        rf"(?i)--[a-z-]{{0,20}}(?:password|token|secret|api-?key)[ =](?!-){_VALUE}",
        lambda value: _is_no_word(value) and not (value.isalpha() and value.isupper()),
    ),
    (
        (
            *_PASSWORD_CUES,
            "secret",
            "_pass",
            "_pw",
            "pwd",
            "apikey",
            "api_key",
        ),  # password: anything
        rf"""(?i)(?:{_PASSWORD}|secret(?:_?key)?|_pass|_pw|pwd|api_?key)[\\"'*]{{0,2}}{_GAP}"""
        rf"(?:=>|[:：]=?|=(?!=))\*{{0,2}}{_GAP}{_VALUE}",
        _could_be_password,
    ),
    (
        _PASSWORD_CUES,  # the password for staging is anything
        rf"(?i)(?:{_PASSWORD}){_OF_WHAT}"
        rf"(?: (?:is|was|ist|lautet|es|est)(?: now| still)?(?::\s{{0,16}}| )"
        rf"|是|为|は) ?{_VALUE}",
        _is_no_word,
    ),
    (_PASSWORD_CUES, rf"(?i)(?:{_PASSWORD})(?: to| as)? (?={_VALUE})", _is_chosen),
    (
        _NAME_CUES,  # these words have other uses, so the value has to look the part
        rf"""(?i)(?:{_NAME})\w{{0,12}}["']?"""
        rf"(?:{_GAP}[:=]{{1,2}}{_GAP}|{_OF_WHAT} (?:is |was )| )(?={_VALUE})",
        _could_be_key,
    ),
)
_LONG_WORD: Rule = (("",), r"(?<![\w+/-])(?P<it>[\w+/-]{32,}=*)", _is_random)


def redact(text: str, removed: set[str] | None = None) -> str:
    """`removed` gains what was taken out."""
    return without_secrets(without_passages(text, removed), removed)


def without_passages(text: str, removed: set[str] | None = None) -> str:
    return _apply(_PASSAGES, text, removed)


def without_secrets(text: str, removed: set[str] | None = None) -> str:
    rules = _SECRETS
    if max(map(len, text.split()), default=0) >= 32:
        rules += (_LONG_WORD,)
    return _apply(rules, text, removed)


def _apply(rules: tuple[Rule, ...], text: str, removed: set[str] | None) -> str:
    lowered = text.lower()
    for cues, pattern, is_secret in rules:
        if not any(cue in lowered for cue in cues):
            continue
        kept, position = [], 0
        for match in re.finditer(pattern, text):
            if match.start("it") >= position and is_secret(value := match["it"].strip("\\\"'`")):
                kept += [text[position : match.start("it")], REDACTED]
                position = match.end("it")
                if removed is not None:
                    removed.add((match.groupdict().get("inner") or value).strip())
        text = "".join(kept) + text[position:]
    return text
