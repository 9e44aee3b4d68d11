import json
from random import Random

import pytest
from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from hypothesis import given
from hypothesis import strategies as st

from bench.redaction.made_up import FORMS, PROVIDERS, make_up
from bench.redaction.measure import changes, misses
from loredb_agent.redaction import redact, redact_document, redact_fields, without_passages

# Put together here, so that scanners do not take this file for a leak.
PEM = "-----BEGIN RSA PRIVATE " + "KEY-----\nMIIEow\nIBAAK\n-----END RSA PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("sentence", "secret"),
    [
        ("Use postgres://app:{}@db:5432/shop for reports.", "p@ss/w0rd"),
        ("The staging password is {}, and it rotates monthly.", "swordfish"),
        ("The password for the admin account is {}.", "Tr0ub4dor&3"),
        ("Log in with password {} please", "hunter2"),
        ("Das Passwort ist {} und bleibt so.", "geheim"),
        ("数据库密码是{}，不要改", "abc123"),
        ("export DB_PASSWORD={} && make", "letmein"),
        ('{{"client_secret": "{}", "id": 4}}', "two words"),
        ("Our API key is {} for now.", "9f8e7d6c5b4a39281706"),
        ("use the key for staging token: {} ok", "0a1b2c3d4e5f"),
        ("AWS_SECRET_ACCESS_KEY={}", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"),
        ("Set {} in CI.", "sk-" + "ant-api03-abcdefghijklmnop"),
        ("Set {} in CI.", "ghp_" + "a" * 36),
        ("Set {} in CI.", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("Set {} in CI.", "q7ZkP2xV9mB4nR8tY1cW6hL3dJ5fG0sAeU"),
        ("curl -H 'Authorization: Bearer {}' localhost", "eyJhbGciOi.eyJzdWIiOi.SflKxwRJSM"),
        ("postgres://me@corp.example:{}@db/x", "S3cretPw"),
        ("https://{}@example.com/acme/api", "0123456789abcdef" * 2),
        ("CREATE USER app WITH PASSWORD '{}';", "swordfish"),
        ('password = "{}"', "Summer(2024)"),
        ("password={}", "$ecretPw9"),
        ("password: {}\nuser: app", "correct horse battery staple"),
        ('{{\\"password\\": \\"{}\\"}}', "Tr0ub4dor3"),
        ("<password>{}</password>", "letmein"),
        ("The password is:\n{}\nKeep it safe.", "letmein"),
        ("- name: DB_PASSWORD\n  value: {}", "letmein"),
        ("DB_PW={} mongosh", "letmein"),
        ("curl -u admin:{} localhost", "opensesame"),
        ("mysql -u root -p{} shop", "rootpw"),
        ("loredb stats --token {} --json", "abcdef"),
        ("Here it is:\n{}\nKeep it in the vault.", PEM),
        ("Ship on Friday {} as planned.", "<PRIVATE>a\n<private>b</private> c</private>"),
        ("Ship on Friday. {}", "<private>never closed"),
        ("{} Ship on Friday.", "Do not store the next sentence. I earn 90.5k a year."),
        ("Ship on Friday. {}", "Off the record, I am leaving. Soon."),
        ("Ship on Friday. This is {}", "off the record.\n\nI am leaving."),
        ("Ship on Friday. Please {}", "don't store this: I am leaving."),
        ("Press ` and {} then go.", "<private>type ` twice</private>"),
        ("Use `{}` there.", "<private>tulip</private>"),
        ("İİİ: the password is {} today", "swordfish"),
        ("Das Passwort der Datenbank ist {}", "Sommer2024x"),
        ("La contraseña del servidor es {}", "Verano2024x"),
        ("密码改成了{}", "Xiatian2024"),
        ("Le mot de passe du serveur est {}", "Ete2024xx"),
        ("Das Kennwort ist {}", "Sommer2024x"),
        *((word + " {}", "Sommer2024x") for word in ("Пароль", "senha", "wachtwoord", "비밀번호")),
        ("Пароль: {}", "Лето2024"),
        ("Das Datenbankpasswort lautet „{}“.", "zwei Worte"),
        ("The password, which Ann set up last week after the incident, is now {}.", "Tulip-4242"),
        ("The password changed from {0} to {0}.", "Winter2023x"),
        ("Use {} as the staging password.", "Sommer2024x"),
        ("Set the password to {}.", "swordfish"),
        ("The password is {} (for now).", "Summer(2024)"),
        ("The password is {}.", "123456"),
        ("Password for staging: {}", "hunter2"),
        ("| password | {} |", "hunter2x"),
        ("user: admin pass: {}", "hunter2"),
        ("PGPASSWORD={} psql", "testing"),
        ("Server=db;Password={};Uid=app", "abc123"),
        ("https://example.com/reset/{}/confirm", "q7ZkP2xV9mB4nR8tY1cW6hL3dJ5fG0sAeU"),
    ],
)
def test_a_secret_goes_and_its_sentence_stays(sentence, secret):
    assert redact(sentence.format(secret)) == sentence.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "PostgreSQL 16.2 fails in worker.py line 42",
        "The password is hashed with argon2, and the token is refreshed hourly.",
        "password: str, max_tokens=2000, token = os.environ['TOKEN'], password=$DB_PASSWORD",
        "Commit 9f8e7d6c5b4a392817069f8e7d6c5b4a39281706 moved src/components/UserProfile2Card.tsx",
        "See http://localhost:8080/users/a@b.example, and the primary key is order_id.",
        "Never store the password in plain text. Don't store this value in Redis.",
        "We never store the following: card numbers. The primary key is user_id2.",
        "Rename AbstractOAuth2AuthorizationRequestResolver to something shorter",
        "the signing key is secp256k1",
        "the token is base64url",
        "The encryption key is AES-256-GCM",
        "The key is ed25519-sk, the auth is OAuth2.0 and the password is PBKDF2-SHA256.",
        "The password is mandatory for admins",
        "Das Passwort ist erforderlich. La contraseña es obligatoria. 密码是必填的。",
        "Le mot de passe est obligatoire. Het wachtwoord is verplicht. A senha é obrigatória.",
        "Password: must be at least 8 characters",
        "The password for the database is in 1Password.",
        "The password policy changed in v2.3.1, see PR#1234, and broke release-2024 on db01.",
        "Use sk-learn-compatible estimators",
        "Issue key: OPS-12345",
        "The cache key is a1b2c3d4e5, and the hotkey is F12345x.",
        "https://docs.google.com/document/d/" + "q7ZkP2xV9mB4nR8tY1cW6h" * 2 + "/edit",
        "head ~/sessions/rollout-2025-01-02T03-04-05-0194aa3c-1dc5-72b3-8f17-3a4f6b8b0c15.jsonl",
        "password: Optional[str] = None; apiKey: config.apiKey; password = getpass()",
        "PASSWORD_FILE=/run/secrets/db1 PASSWORD_MIN_LENGTH=12 API_KEY= make",
        "--- PASS: TestE2E_Login (1.48s), pass=$((pass+1)), tokens: input=100",
        "Give --password to set it, --token TOKEN, or Authorization: Bearer <token>.",
        "Bearer authentication is used.",
    ],
)
def test_ordinary_text_is_left_whole(text):
    assert redact(text) == text


@pytest.mark.parametrize("form", [form for forms in FORMS.values() for form in forms])
def test_every_supported_form_goes_and_what_is_around_it_stays(form):
    random = Random(form)
    for _ in range(20):
        made_up = make_up(form, random)
        assert redact(f"Note: {made_up.text}") == f"Note: {made_up.before}[redacted]{made_up.after}"


# These know no provider. Addresses and hashes are worth remembering.
GENERAL = {"Base64HighEntropyString", "HexHighEntropyString", "IPPublicDetector", "KeywordDetector"}
DETECTORS = [
    each
    for each in get_mapping_from_secret_type_to_class().values()
    if each.__name__ not in GENERAL
]


@pytest.mark.parametrize("detector", DETECTORS)
def test_what_each_detector_of_detect_secrets_flags_is_removed(detector):
    for form in PROVIDERS[detector.__name__]:
        text = make_up(form, Random(form)).text
        assert list(detector().analyze_string(text))
        assert not list(detector().analyze_string(redact(text)))


def test_the_benchmark_notices_both_kinds_of_mistake():
    message = "Ship on Friday. Off the record, I am leaving. Tell nobody."
    assert list(changes([message]).values()) == [False, True, True]
    forms = ["«‹password›»", "password: «‹password›»"]
    assert len(list(misses(forms, ["Ship on Friday."], 3, Random(0)))) == 3


LATER = "\n\n## Deploys\n\nThey freeze on Fridays.\n"


@pytest.mark.parametrize(
    "mention",
    [
        "ssh -i <private-key> host",
        "ssh <private_ip>, or scp -i <private key> a b",
        "Wrap it in `<private>`.",
        "Put it between `<private>` and `</private>`.",
        "It starts with `-----BEGIN CERTIFICATE-----`.",
        f"It starts with `{PEM.splitlines()[0]}`, and ends with `{PEM.splitlines()[-1]}`.",
        f"It starts with {PEM.splitlines()[0]} and is long.",
        "Do not store the following in logs: card numbers.",
        "Our logs do not record this.",
        "Nothing is off the record",
        'Say "off the record" first.',
    ],
)
def test_a_cue_that_is_only_mentioned_takes_nothing(mention):
    assert without_passages(mention + LATER) == mention + LATER
    assert redact(mention + LATER) == mention + LATER


@pytest.mark.parametrize(
    "passage",
    [
        "<private>Bob is leaving.\n\n# Soon\n\nIn May.</private>",
        '<private why="staff">Bob is leaving.</private>',
        "Off the record, Bob is leaving.\nIn May.",
        "Do not store the following: Bob is leaving.",
        "Do not store the next sentence. Bob is leaving.",
        PEM,
        PEM.replace("\n", "\r\n"),
        PEM.replace("\n", "\\n"),
        PEM.replace("\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,0A1B\n\n", 1),
        PEM.rpartition("\n")[0],
    ],
)
def test_a_documents_private_passage_goes_and_the_next_paragraph_stays(passage):
    rest = f"\n\nWe ship weekly.{LATER}"
    assert without_passages(f"Staff\n\n{passage}{rest}") == f"Staff\n\n[redacted]{rest}"


def test_a_documents_cue_stops_at_its_own_item_and_an_open_tag_at_its_section():
    assert without_passages("- Off the record, no.\n- Ship.") == "- [redacted]\n- Ship."
    assert without_passages("Off the record, no.\r\n\r\nShip.") == "[redacted]\r\n\r\nShip."
    assert without_passages("Off the record, no.\n" + "Ship.\n" * 8000).count("Ship.") > 7500
    assert (
        without_passages(f"<private>Bob is leaving.\n\nIn May.{LATER}") == "[redacted]" + LATER[1:]
    )


def test_passages_and_secrets_are_removed_apart_or_together():
    text = "Off the record, no.\n\npassword: hunter2x"
    assert without_passages(text) == "[redacted]\n\npassword: hunter2x"
    assert redact_document(text) == "[redacted]\n\npassword: [redacted]"


@pytest.mark.parametrize(
    ("value", "kept"),
    [
        ({"password": "hunter2x", "db": "shop"}, {"password": "[redacted]", "db": "shop"}),
        ({"note": "off the record, use 5433", "n": 1}, {"note": "[redacted]", "n": 1}),
        ({"a": "<private>x", "b": "y"}, {"a": "[redacted]", "b": "y"}),
        ({"a": 'say "hi"\npassword: x1y2z3\nbye'}, {"a": 'say "hi"\npassword: [redacted]\nbye'}),
        ({"dbPassword": 123456, "port": 5432}, {"dbPassword": "[redacted]", "port": 5432}),
        ({"db_pass": "tulip"}, {"db_pass": "[redacted]"}),
        ({"Kennwort": 'two "odd" words'}, {"Kennwort": "[redacted]"}),
        ({"api_keys": ["abcdef", "ghijkl"]}, {"api_keys": ["[redacted]", "[redacted]"]}),
        ({"passwords": {"db": "tulip"}}, {"passwords": {"db": "[redacted]"}}),
        ([{"name": "DB_PW", "value": "tulip"}], [{"name": "DB_PW", "value": "[redacted]"}]),
        ({"body": '{"password": "tulip"}'}, {"body": '{"password": "[redacted]"}'}),
        ({"key": PEM, "n": 1.5}, {"key": "[redacted]", "n": 1.5}),
        ({"id": "ghp_" + "a" * 36}, {"id": "[redacted]"}),
    ],
)
def test_json_loses_its_secrets_and_nothing_else(value, kept):
    assert redact_fields(value) == kept
    assert redact(json.dumps(value, indent=2)) == json.dumps(kept, indent=2)
    assert redact(f"{json.dumps(value)}\n[1]\n") == f"{json.dumps(kept)}\n[1]\n"


@pytest.mark.parametrize(
    "value",
    [
        {"Issue key": "OPS-12345", "key": "OPS-12345", "Parent key": "a1b2c3d4"},
        {"user_id": "q7ZkP2xV9mB4nR8tY1cW6hL3dJ5fG0sAeU", "max_tokens": 2000},
        {"password: hunter2x": 1, "ghp_" + "a" * 36: 2},
        {"password": None, "secret": True, "token": "", "pwd": "${DB_PASSWORD}"},
        {"password": {"type": "string", "minLength": 8}},
        {"code": {"files": {"auth/token": "9f8e7d6c5b4a", "secret.py": "9f8e7d6c5b4a"}}},
    ],
)
def test_names_and_ordinary_fields_are_kept(value):
    assert redact_fields(value) == value
    assert redact(json.dumps(value)) == json.dumps(value)


def test_json_text_keeps_what_parsing_would_lose():
    text = r'{ "pw":"%s", "pw" : null, "n":1.10e400, "cut":"\ud83d password=%s"}'
    assert redact(text % ("tulip", "tulip")) == text % ("[redacted]", "[redacted]")


PIECES = (
    *("password", "token", "key", ": ", "=", " is ", "hunter2x", "Tulip-4242", "密码", "İ", " "),
    *('"', "'", "`", "\\", "\n", "(", ")", ".", "{", "}", "[", "]", "://", "@", "--", "\ud83d"),
    *("<private>", "</private>", "off the record", "do not store this", PEM, "value", "name"),
)
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
VALUES = st.recursive(
    TEXTS | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)


def outline(value):
    if isinstance(value, dict):
        return {name: outline(each) for name, each in value.items()}
    return list(map(outline, value)) if isinstance(value, list) else None


@given(VALUES)
def test_any_json_keeps_its_outline_whether_it_is_parsed_or_not(value):
    kept = redact_fields([value])
    assert outline(kept) == outline([value])
    assert json.loads(redact(json.dumps([value]))) == kept


@given(TEXTS)
def test_what_is_left_of_any_text_was_in_it_in_that_order(text):
    rest = f"Note {text}"
    for piece in redact(rest).split("[redacted]"):
        assert piece in rest
        rest = rest[rest.index(piece) + len(piece) :]
