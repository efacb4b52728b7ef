"""Verifying certificates with one set of authorities, loaded once.

Scrapy's policy loads them for every connection, which costs more than judging a page.
"""

import os
from functools import cached_property
from typing import Any

import certifi
from OpenSSL import SSL
from twisted.internet._sslverify import ClientTLSOptions, IOpenSSLTrustRoot
from twisted.internet.ssl import CertificateOptions
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer


@implementer(IOpenSSLTrustRoot)
class _Authorities:
    def _addCACertsToContext(self, context: SSL.Context) -> None:
        context.set_default_verify_paths()
        # On some systems OpenSSL finds none by itself.
        if not os.environ.get("SSL_CERT_FILE"):
            context.load_verify_locations(certifi.where())


@implementer(IPolicyForHTTPS)
class VerifyingPolicy:
    def __init__(self, stock_policy: Any) -> None:
        self._stock_policy = stock_policy

    @cached_property
    def _options(self) -> CertificateOptions:
        chosen = self._stock_policy._get_cert_options_kwargs()
        return CertificateOptions(**chosen | {"trustRoot": _Authorities()})

    def creatorForNetloc(self, hostname: bytes, port: int) -> ClientTLSOptions:
        return ClientTLSOptions(self._options._makeTLSConnection, hostname.decode("ascii"))
