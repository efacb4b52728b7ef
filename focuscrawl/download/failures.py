"""From the exceptions of Scrapy, Twisted and OpenSSL to a cause that a user can read."""

from collections.abc import Iterator

from OpenSSL import SSL
from scrapy import Request, exceptions
from scrapy.core.downloader.handlers.http11 import TunnelError
from service_identity.exceptions import CertificateError, VerificationError
from twisted.internet import error as network

from focuscrawl.download.addresses import LookupFailedError, PrivateAddressError
from focuscrawl.download.handler import AbortedError
from focuscrawl.records import Failure, Fault

_TOO_LARGE = Failure(Fault.BODY, "body too large (DOWNLOAD_MAXSIZE)")


def classify(exception: BaseException, request: Request) -> Failure:
    proxied, began = request.meta.get("proxy"), "download_latency" in request.meta
    causes = list(_causes(exception))

    def found(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    if found(AbortedError):
        return Failure(Fault.CANCELLED, "cancelled")
    if found(PrivateAddressError):
        return Failure(Fault.FORBIDDEN, "private address (see --allow-private)")
    if found(LookupFailedError):
        return Failure(Fault.CONNECTION, "DNS lookup failed")
    if found(VerificationError, CertificateError) or any(
        isinstance(cause, SSL.Error) and "certificate" in str(cause) for cause in causes
    ):
        return Failure(Fault.FORBIDDEN, "TLS certificate not trusted (see --insecure)")
    if found(SSL.Error):
        return Failure(Fault.CONNECTION, "TLS handshake failed")
    if found(TunnelError):
        return Failure(Fault.CONNECTION, "the proxy refused to connect")
    if found(network.ConnectError, network.DNSLookupError, network.ConnectingCancelledError):
        if proxied:
            return Failure(Fault.PROXY, "the proxy cannot be reached")
        refused = found(network.ConnectionRefusedError)
        return Failure(Fault.CONNECTION, "connection refused" if refused else "cannot connect")
    if found(exceptions.DownloadTimeoutError):
        return Failure(Fault.RESPONSE if began else Fault.SILENCE, "timeout")
    if found(exceptions.StopDownload):
        return Failure(Fault.BODY, "body sent in too many tiny pieces")
    if found(exceptions.DownloadCancelledError) or "DOWNLOAD_MAXSIZE" in str(exception):
        return _TOO_LARGE
    if found(exceptions.IgnoreRequest):
        return Failure(Fault.BODY, "dropped by a downloader middleware")
    if found(exceptions.DownloadFailedError, exceptions.ResponseDataLossError):
        return Failure(Fault.RESPONSE, "connection lost")
    if found(ValueError):
        return Failure(Fault.BODY, "the request or its response is malformed")
    return Failure(Fault.RESPONSE, f"download failed ({type(exception).__name__})")


def _causes(exception: BaseException, depth: int = 0) -> Iterator[BaseException]:
    yield exception
    inner = [reason.value for reason in getattr(exception, "reasons", ())]
    for cause in [*inner, exception.__cause__]:
        if cause is not None and depth < 5:
            yield from _causes(cause, depth + 1)
