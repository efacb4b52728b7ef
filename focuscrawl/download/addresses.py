"""The address guard: telling public addresses from the user's own network."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from aiohttp.abc import AbstractResolver, ResolveResult

from focuscrawl.analysis.timeouts import awake_timeout
from focuscrawl.download.failures import PRIVATE_ADDRESS, FetchError

_DNS_THREADS = 64  # asyncio's own few would all be held by names that never answer
_LOCAL_SUFFIXES = (".localhost", ".local", ".localdomain", ".internal", ".home.arpa", ".lan")
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        # These forms carry an IPv4 address, and reach it.
        if address in _NAT64:
            return is_public(IPv4Address(int(address) & 0xFFFFFFFF))
        if inner := address.ipv4_mapped or address.sixtofour:
            return is_public(inner)
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast


def is_plainly_private(name: str) -> bool:
    """Without a look-up. Resolving a URL has already put a literal address in its usual form."""
    name = name.rstrip(".")
    try:
        return not is_public(ip_address(name))
    except ValueError:
        return "." not in name or name.endswith(_LOCAL_SUFFIXES)


class DnsResolver(AbstractResolver):
    """If `guarded`, refuses a name with any private address. aiohttp connects to what it gives."""

    def __init__(self, guarded: bool, timeout: float) -> None:
        self._guarded, self._timeout = guarded, timeout
        self._threads = ThreadPoolExecutor(_DNS_THREADS, "dns")

    async def resolve(self, host: str, port: int = 0, family: int = 0) -> list[ResolveResult]:
        look_up = partial(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
        try:
            async with awake_timeout(self._timeout):
                answers = await asyncio.get_running_loop().run_in_executor(self._threads, look_up)
        except (OSError, UnicodeError) as error:
            socket.socket().close()  # Out of sockets, a look-up says "unknown name"; this raises.
            raise socket.gaierror(socket.EAI_NONAME, host) from error
        found = {str(address[0]): kind for kind, _, _, _, address in answers}
        if self._guarded and not all(is_public(ip_address(address)) for address in found):
            raise FetchError(PRIVATE_ADDRESS)
        return [
            ResolveResult(hostname=host, host=address, port=port, family=kind, proto=0, flags=0)
            for address, kind in found.items()
        ]

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
