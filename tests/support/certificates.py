"""TLS certificates for servers on loopback."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def certificate(folder, host, issuer=None, extensions=()):
    """A file with a key and its certificate, signed by itself or by such a file, `issuer`."""
    key = signer = ec.generate_private_key(ec.SECP256R1())
    name = signed_by = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, host)])
    if issuer:
        signer = serialization.load_pem_private_key(issuer.read_bytes(), None)
        signed_by = x509.load_pem_x509_certificate(issuer.read_bytes()).subject
    today, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    alias = x509.IPAddress(ipaddress.ip_address(host)) if host[0].isdigit() else x509.DNSName(host)
    builder = x509.CertificateBuilder(
        signed_by, name, key.public_key(), 1, today - day, today + day
    )
    for extension in (
        x509.SubjectAlternativeName([alias]),
        x509.BasicConstraints(True, None),
        *extensions,
    ):
        builder = builder.add_extension(extension, critical=False)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path = folder / f"{host}.pem"
    path.write_bytes(secret + builder.sign(signer, hashes.SHA256()).public_bytes(pem))
    return path
