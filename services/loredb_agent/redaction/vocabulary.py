"""The words that tie a value to its label, and the words that are not secrets.

All are in small letters. The labels themselves are in `cues`.
"""

from typing import Literal

# What a label says of its value:
#   password  It is one, even if it is a plain word in a sentence.
#   secret    It is one if it is assigned. In a sentence it has to look the part.
#   key       It has to look the part.
Kind = Literal["password", "secret", "key"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# How the names of settings end that hold nothing but secrets, without their separators.
SECRET_NAMES = (
    *("secret", "apikey", "secretkey", "accesskey", "accountkey", "privatekey"),
    *("apitoken", "authtoken", "accesstoken", "refreshtoken"),
)
NOT_KEY_WORDS = _words("monkey donkey turkey hockey jockey whiskey hotkey oauth")
# A key, a token or a pass that is one of these is no secret.
HARMLESS_KINDS = _words(
    """primary foreign partition sort cache issue ticket project parent epic public idempotency
    object row map lookup dedup unique composite translation page"""
)
HARMLESS_PASSES = _words("first second third single next last render tests")
# DB_PASSWORD_PROD holds a password, and DB_PASSWORD_FILE does not.
NAME_ENDINGS = _words("prod production staging stage dev test local old new value plain")

# "The password IS …"
COPULAS = _words("is was ist war lautet es era est était é è luidt это равен s | — – - = -> →")
# "The password is NOW …"
FILLERS = _words("now still just currently simply jetzt nun ahora maintenant agora nu теперь :")
# "The password FOR staging is …"
PREPOSITIONS = _words(
    "for of to on in at für der des von vom zum zur de del para du pour da do van voor от для к"
)
# "We changed the password TO …"
DESTINATIONS = _words("to auf zu por par para naar на")
# "We CHANGED the password to …"
CHANGE_VERBS = ("set ", "change", "updated ", "rotated ")

ADJECTIVE_ENDINGS = (
    *("ed", "ing", "ly", "able", "ible", "atory", "sary", "rary", "ive", "ous", "less", "ful"),
    *("lich", "ado", "ada", "ido", "ida", "oria", "ória", "oire", "é", "ée"),
)
# What code, a schema or a log has in the place of a password.
STAND_INS = _words(
    """null nil none true false yes no undefined str string bytes text int number bool boolean
    object any varchar redacted removed hidden masked required optional hashed encrypted empty
    unset todo tbd n/a await new"""
)
COMMON_WORDS = _words(
    """a an the in on at to of for from by as if or and but with without via per not no yes now also
    still only never always too very more less most much set unset kept sent read reset wrong right
    correct incorrect valid invalid empty blank optional same different long longer short shorter
    weak weaker strong stronger secret private public there here what which where when how why that
    this these those it its my our your his her their one any some all each both either neither just
    bad good fine ok okay shown known unknown given taken written hidden chosen forgotten stolen
    broken lost gone held put left made built found part separate distinct mandatory safer
    better worse worth ready click try contact choose provide follow please present absent secure
    insecure safe unsafe plain plaintext cleartext clear random unique simple easy hard new old
    current default important irrelevant sufficient insufficient essential critical crucial case
    case-sensitive write-only read-only about above below under over inside within behind after
    before already again often sometimes then therefore however something anything nothing whatever
    enough due up out off use uses see ask must should can will may enter type check run like
    constant static dynamic local global personal internal external identical equal similar
    nicht kein keine ein eine der die das im zu sehr falsch richtig leer sicher unsicher abgelaufen
    ungültig gültig nötig notwendig pflicht gespeichert verschlüsselt noch nur immer bereits
    un una el la muy demasiado incorrecta correcta segura débil necesaria opcional
    une le les pas trop très dans vide requis invalide faible facultatif nécessaire
    uma um não muito incorreta correta fraca forte necessária
    een het niet te verplicht onjuist verlopen leeg vereist fout veilig opgeslagen
    не обязателен обязательный неверный слишком"""
)
TECHNICAL_TERMS = _words(
    """aes des rsa dsa ec ecdsa ecdh eddsa ed x p r k secp prime v curve nist sha md blake b s hmac
    hs rs es ps gcm cbc ctr ccm siv xts ecb oaep pss chacha xchacha poly argon id i d bcrypt scrypt
    pbkdf hkdf base url hex utf ascii pkcs pem der jwt jwe jws oauth oidc saml uuid ulid tls ssl ssh
    http ipv crc int uint float bit bits byte bytes char chars character characters digit digits
    sk mb ctrl cmd alt shift f encoded encrypted hashed based signed long
    1024 2048 3072 4096 8192 1305 25519"""
)
