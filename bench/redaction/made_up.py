"""Made-up secrets of every supported shape and language.

They are put together when they are needed, so that no scanner takes this file for a leak.
"""

import base64
import re
import string
from random import Random
from typing import NamedTuple

_ALPHABETS = {
    "mixed": string.ascii_letters + string.digits,
    "url": string.ascii_letters + string.digits + "-_",
    "base": string.ascii_letters + string.digits + "+/",
    "upper": string.ascii_uppercase + string.digits,
    "lower": string.ascii_lowercase + string.digits,
    "letters": string.ascii_lowercase,
    "hex": "0123456789abcdef",
    "digits": string.digits,
}
_WORDS = (
    "Sommer",
    "Verano",
    "Xiatian",
    "Tulip",
    "hunter",
    "Ete",
    "Leto",
    "Natsu",
    "Zomer",
    "otter",
)
_PIECE = re.compile(r"‹(?P<kind>[a-z]+)(?P<length>\d*)›")
_KEY_LINE = "-----{} RSA PRIVATE " + "KEY-----"

# In a form, double angle quotes mark the secret. Within single ones, "hex32" stands for 32 random
# characters of that alphabet, and "password" for one such as people choose.

# By the name of the detector in detect-secrets that flags them.
PROVIDERS = {
    "ArtifactoryDetector": ("«AKC‹mixed70›»", "«AP6‹mixed24›»"),
    "AWSKeyDetector": (
        *(f"«{start}‹upper16›»" for start in ("AKIA", "ASIA", "ABIA", "ACCA", "A3TX")),
        'aws_secret_access_key = "«‹base40›»"',
    ),
    "AzureStorageKeyDetector": ("AccountName=shop;AccountKey=«‹base86›==»",),
    "BasicAuthDetector": ("https://deploy:«‹mixed12›»@example.com/repo",),
    "CloudantDetector": ("cloudant_password = «‹hex64›»", 'cloudant_apikey = "«‹letters24›»"'),
    "DiscordBotTokenDetector": ("«M‹mixed23›.‹url6›.‹url26›x»",),
    "GitHubTokenDetector": tuple(f"«gh{kind}_‹mixed36›»" for kind in "pousr"),
    "GitLabTokenDetector": (
        *(f"«gl{kind}-‹url20›»" for kind in ("pat", "dt", "ft", "soat", "rt", "cbt")),
        *("«GR1348941‹url20›»", "«glimt-‹url25›»", "«glptt-‹hex40›»"),
        *("«glagent-‹url50›»", "«gloas-‹hex64›»"),
    ),
    "IbmCloudIamDetector": ("ibm_cloud_iam_key = «‹url44›»",),
    "IbmCosHmacDetector": ("cos_secret_access_key = «‹hex48›»",),
    "JwtTokenDetector": ("«‹jwt›.‹url43›»",),
    "MailchimpDetector": ("«‹hex32›-us12»",),
    "NpmDetector": (
        "//registry.example.com/:_authToken=«npm_‹mixed36›»",
        "//registry.example.com/:_authToken=«‹hex8›-‹hex4›-‹hex4›-‹hex4›-‹hex12›»",
    ),
    "OpenAIDetector": ("«sk-‹mixed20›T3BlbkFJ‹mixed20›»", "«sk-proj-‹mixed40›T3BlbkFJ‹mixed40›»"),
    "PrivateKeyDetector": (
        f"«{_KEY_LINE.format('BEGIN')}\n‹base64›\n‹base64›\n‹base10›==\n{_KEY_LINE.format('END')}»",
    ),
    "PypiTokenDetector": ("«pypi-AgEIcHlwaS5vcmc‹url90›»",),
    "SendGridDetector": ("«SG.‹url22›.‹url43›»",),
    "SlackDetector": (
        *(f"«xox{kind}-‹digits12›-‹digits12›-‹mixed24›»" for kind in "abposr"),
        "https://hooks.slack.com/services/T‹upper8›/«B‹upper8›/‹mixed24›»",
    ),
    "SoftlayerDetector": ("softlayer_api_key = «‹hex64›»",),
    "SquareOAuthDetector": ("«sq0csp-‹url43›»",),
    "StripeDetector": ("«sk_live_‹mixed24›»", "«rk_live_‹mixed24›»"),
    "TelegramBotTokenDetector": ("«‹digits10›:AA‹url33›»",),
    "TwilioKeyDetector": ("«AC‹hex32›»", "«SK‹hex32›»"),
}
OTHER_TOKENS = (
    *("«sk-ant-api03-‹url93›AA»", "«github_pat_‹mixed22›_‹mixed59›»", "«whsec_‹mixed32›»"),
    *("«AIza‹url35›»", "«GOCSPX-‹url28›»", "«ya29.‹url100›»", "«hf_‹mixed34›»", "«gsk_‹mixed52›»"),
    *("«dckr_pat_‹url27›»", "«dop_v1_‹hex64›»", "«shpat_‹hex32›»", "«lin_api_‹mixed40›»"),
    *("«hvs.‹mixed24›»", "«AGE-SECRET-KEY-1‹upper58›»", "«xapp-1-‹upper11›-‹hex64›»"),
    "https://discord.com/api/webhooks/‹digits18›/«‹url68›»",
)
SETTINGS = (
    *("DB_PASSWORD=«‹password›»", "password: «‹password›»", 'clientSecret = "«‹url24›»"'),
    *('{"password": "«‹password›»"}', "<password>«‹password›»</password>", "API_KEY=«‹hex32›»"),
    *("SERVICE_TOKEN=«‹hex40›»", "X-Api-Key: «‹mixed20›»", "--token «‹mixed20›»"),
    *("--password=«‹password›»", "https://example.com/feed?token=«‹hex32›»&page=2"),
    *("postgres://app:«‹password›»@db/shop", "Authorization: Bearer «‹url30›»"),
    *("Authorization: Basic «‹base26›==»", "curl -u admin:«‹password›»", "mysql -p«‹password›»"),
    *("sshpass -p «‹password›»", "redis-cli -a «‹password›»", "IDENTIFIED BY '«‹password›»'"),
)
SPOKEN = {
    "English": (
        "the password is «‹password›»",
        "the password that we use on staging is «‹password›»",
        "I changed the password to «‹password›»",
        "log in with password «‹password›»",
        "our API key is «‹hex32›»",
        "the token for staging is «‹mixed20›»",
    ),
    "German": ("das Passwort der Datenbank ist «‹password›»", "das Kennwort lautet «‹password›»"),
    "Spanish": ("la contraseña del servidor es «‹password›»", "la clave es «‹hex32›»"),
    "French": ("le mot de passe du serveur est «‹password›»", "mot de passe : «‹password›»"),
    "Portuguese": ("a senha do banco é «‹password›»", "mudei a senha para «‹password›»"),
    "Dutch": ("het wachtwoord van de server is «‹password›»",),
    "Russian": ("Пароль от базы — «‹password›»", "пароль «‹password›»", "токен: «‹hex32›»"),
    "Chinese": ("密码改成了«‹password›»", "資料庫密碼是«‹password›»，不要改", "密钥是«‹hex32›»"),
    "Japanese": ("パスワードは«‹password›»です", "パスワードを«‹password›»に変更しました"),
    "Korean": ("비밀번호는 «‹password›»입니다", "서버 비밀번호: «‹password›»"),
}
PASSAGES = ("«<private>‹password›</private>»", "(«off the record, ‹password›»")

# Every form that redaction is meant to catch, by its group.
FORMS = {
    "Providers' tokens": (*(form for forms in PROVIDERS.values() for form in forms), *OTHER_TOKENS),
    "Settings, URLs and commands": SETTINGS,
    "Sentences in ten languages": tuple(form for forms in SPOKEN.values() for form in forms),
    "Private passages": PASSAGES,
}
# With no label and no known start, a token is caught only if it looks random enough.
UNLABELLED = ("«‹mixed32›»", "«‹mixed48›»", "«‹url43›»", "«‹base43›=»")


class MadeUp(NamedTuple):
    """A secret, and the rest of its form."""

    before: str
    secret: str
    after: str

    @property
    def text(self) -> str:
        return self.before + self.secret + self.after


def make_up(form: str, random: Random) -> MadeUp:
    """Fill in a form."""
    filled = _PIECE.sub(lambda piece: _piece(piece["kind"], piece["length"], random), form)
    return MadeUp(*re.split("[«»]", filled))


def _piece(kind: str, length: str, random: Random) -> str:
    if kind == "password":
        return _password(random)
    if kind == "jwt":
        parts = ('{"alg":"HS256"}', f'{{"sub":"{random.getrandbits(40)}"}}')
        return ".".join(base64.urlsafe_b64encode(p.encode()).decode().rstrip("=") for p in parts)
    return "".join(random.choices(_ALPHABETS[kind], k=int(length)))


def _password(random: Random) -> str:
    joint = random.choice(("", "", "-", "_", "!", "#"))
    ending = random.choice(("", "x", "xx", "!", "$"))
    return f"{random.choice(_WORDS)}{joint}{random.randrange(100, 10_000)}{ending}"
