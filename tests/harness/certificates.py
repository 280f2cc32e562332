"""Certificates for the tests of TLS."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa

type Signer = tuple[x509.Name, rsa.RSAPrivateKey]


def issue_certificates(directory: Path, host: str) -> None:
    """Writes NAME.pem and NAME.key for the authorities `ca` and `stranger`, and for `server` and `client`.

    `ca` signs those two, and the server's names `host`.
    """
    authority = _issue(directory, "ca")
    _issue(directory, "stranger")
    _issue(directory, "server", authority, host)
    _issue(directory, "client", authority)


def _issue(directory: Path, name: str, issuer: Signer | None = None, host: str = "") -> Signer:
    """With no issuer the certificate is an authority."""
    key = rsa.generate_private_key(65537, 2048)
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    signer_name, signer_key = issuer or (subject, key)
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        signer_name,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        now - timedelta(1),
        now + timedelta(1),
    )
    builder = builder.add_extension(x509.BasicConstraints(issuer is None, None), critical=True)
    if host:
        named = x509.IPAddress(ip_address(host)) if host[0].isdigit() else x509.DNSName(host)
        builder = builder.add_extension(x509.SubjectAlternativeName([named]), critical=False)
    pem = serialization.Encoding.PEM
    (directory / f"{name}.pem").write_bytes(builder.sign(signer_key, hashes.SHA256()).public_bytes(pem))
    (directory / f"{name}.key").touch(0o600)  # libpq takes no key that others may read.
    (directory / f"{name}.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption())
    )
    return subject, key
