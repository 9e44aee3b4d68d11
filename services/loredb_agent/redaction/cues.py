"""Telling quickly whether a text may hold anything to remove. Most prompts do not.

The words are in small letters. Their languages are English, German, Spanish, French, Portuguese,
Dutch, Russian, Chinese, Japanese and Korean.
"""

PASSWORD_WORDS = (
    *("password", "passwd", "passphrase", "passcode", "passwort", "kennwort", "contraseña"),
    *("contrasena", "mot de passe", "senha", "palavra-passe", "wachtwoord", "пароль", "пароля"),
    *("паролем", "密码", "密碼", "口令", "パスワード", "비밀번호"),
)
SHORT_PASSWORD_WORDS = ("pass", "pwd", "pw")
# These have other uses, so what follows them has to look the part.
KEY_WORDS = (
    *("secret", "token", "key", "credential", "auth", "schlüssel", "clave", "clé", "chave"),
    *("sleutel", "ключ", "токен", "密钥", "密鑰", "金鑰", "令牌", "トークン", "キー", "토큰"),
)
LABELS = (*PASSWORD_WORDS, *SHORT_PASSWORD_WORDS, *KEY_WORDS)

KEEPING_VERBS = ("store", "save", "remember", "record", "capture")
REFUSALS = tuple(f"t {verb} " for verb in KEEPING_VERBS)  # after "do not" and "don't" alike
KEY_HEADINGS = ("-begin ", "- begin ", "private-lines: ")
_PASSAGES = ("<private", "off the record", *REFUSALS, *KEY_HEADINGS)

_SHORTEST_TOKEN_CHARS = 15
_CREDENTIALS = ("://", "bearer ", "authorization", "identified by", " -u", " --user", " -p", " -a ")


def of_json(text: str) -> bool:
    """Tell whether a text starts as JSON does."""
    return text.lstrip().startswith(("{", "[", '"'))


def of_passage(lowered: str) -> bool:
    """Tell whether a text in small letters may have a private passage or a private key."""
    return any(cue in lowered for cue in _PASSAGES)


def of_label(lowered: str) -> bool:
    """Tell whether a text in small letters has a word such as "password"."""
    return any(cue in lowered for cue in LABELS)


def of_shape(lowered: str) -> bool:
    """Tell whether a text in small letters may have a token, or a credential with no label."""
    longest = max(map(len, lowered.split()), default=0)
    return longest >= _SHORTEST_TOKEN_CHARS or any(cue in lowered for cue in _CREDENTIALS)
