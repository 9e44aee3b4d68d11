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
from loredb_server.links.tls import LinkTls

DERIVED_NAME = "replication.loredb.invalid"
_VALID_FROM = datetime(2000, 1, 1, tzinfo=UTC)
_VALID_UNTIL = datetime(9999, 1, 1, tzinfo=UTC)


def read_link_tls(authority: Path, key: Path, certificate: Path) -> LinkTls:
    """Read the three files, and check them: gRPC would only fail each handshake in silence."""
    tls = LinkTls(_read_pem(authority), _read_pem(key), _read_pem(certificate))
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


def _read_pem(path: Path) -> bytes:
    return read_setting_file(path, "the cluster's TLS file").encode()


def derive_link_tls(secret: str) -> LinkTls:
    """Make a certificate from an authority that only those who have the secret can make.

    Anyone who connects can test guesses against what they are shown, so each guess is made costly.
    """
    seed = scrypt(secret.encode(), salt=DERIVED_NAME.encode(), n=2**14, r=8, p=1, dklen=31)
    # 31 bytes, plus one, always lie within the range of the curve's private keys.
    signer = ec.derive_private_key(int.from_bytes(seed) + 1, ec.SECP256R1())
    own = ec.generate_private_key(ec.SECP256R1())
    pem = serialization.Encoding.PEM

    def issue(name: str, key: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType) -> bytes:
        builder = x509.CertificateBuilder(
            issuer_name=_named("LoreDB"),
            subject_name=_named(name),
            public_key=key.public_key(),
            serial_number=x509.random_serial_number(),
            not_valid_before=_VALID_FROM,
            not_valid_after=_VALID_UNTIL,
        )
        signed = builder.add_extension(extension, critical=True).sign(signer, hashes.SHA256())
        return signed.public_bytes(pem)

    return LinkTls(
        authority=issue("LoreDB", signer, x509.BasicConstraints(ca=True, path_length=0)),
        key=own.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
        certificate=issue(
            DERIVED_NAME, own, x509.SubjectAlternativeName([x509.DNSName(DERIVED_NAME)])
        ),
        peer_name=DERIVED_NAME,
    )


def _named(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
