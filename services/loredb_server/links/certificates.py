"""What a role shows and trusts on a link with mutual TLS."""

from datetime import UTC, datetime
from hashlib import scrypt
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from loredb.model.errors import StartupError
from loredb.runtime.files import read_setting_file
from loredb_server.links.config import LinkTls

DERIVED_NAME = "replication.loredb.invalid"
_ALWAYS = datetime(2000, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


def read_link_tls(authority: Path, key: Path, certificate: Path) -> LinkTls:
    """Read the three files, and check them: gRPC would only fail each handshake in silence."""
    paths = authority, key, certificate
    pems = [read_setting_file(path, "the cluster's TLS file").encode() for path in paths]
    tls = LinkTls(pems[0], pems[1], pems[2])
    try:
        x509.load_pem_x509_certificates(tls.authority)
        shown = x509.load_pem_x509_certificates(tls.certificate)[0]
        if serialization.load_pem_private_key(tls.key, None).public_key() != shown.public_key():
            raise ValueError("the key is not the certificate's")
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        raise StartupError(
            f"--cluster-tls-ca, -cert and -key must be PEM files, the key unencrypted: {error}"
        ) from None
    return tls


def derive_link_tls(secret: str) -> LinkTls:
    """Make a certificate from an authority that only those who have the secret can make.

    Anyone who connects can test guesses against what they are shown, so each guess is made costly.
    """
    seed = scrypt(secret.encode(), salt=DERIVED_NAME.encode(), n=2**14, r=8, p=1, dklen=31)
    signer = ec.derive_private_key(int.from_bytes(seed) + 1, ec.SECP256R1())
    own = ec.generate_private_key(ec.SECP256R1())
    pem = serialization.Encoding.PEM

    def issue(name: str, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType) -> bytes:
        builder = x509.CertificateBuilder(
            _named("LoreDB"), _named(name), key.public_key(), x509.random_serial_number(), *_ALWAYS
        )
        signed = builder.add_extension(extension, critical=True).sign(signer, hashes.SHA256())
        return signed.public_bytes(pem)

    return LinkTls(
        issue("LoreDB", signer, x509.BasicConstraints(ca=True, path_length=0)),
        own.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
        issue(DERIVED_NAME, own, x509.SubjectAlternativeName([x509.DNSName(DERIVED_NAME)])),
        DERIVED_NAME,
    )


def _named(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
