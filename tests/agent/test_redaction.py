import pytest

from loredb_agent.redaction import redact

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
    ],
)
def test_ordinary_text_is_left_whole(text):
    assert redact(text) == text
