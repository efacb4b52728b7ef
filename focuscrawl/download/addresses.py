"""Looking names up, and telling public addresses from the user's own network."""

import asyncio
import socket
import time
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_DNS_LIFETIME = 3600
_DNS_THREADS = 32
_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")


class PrivateAddressError(Exception):
    pass


class LookupFailedError(Exception):
    pass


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
        return name == "localhost" or name.endswith(".localhost")


class DnsCache:
    """Caches the answers for the names used last."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._answers: OrderedDict[str, tuple[float, list[str]]] = OrderedDict()
        self._threads = ThreadPoolExecutor(_DNS_THREADS, "dns")

    async def addresses(self, name: str, timeout: float) -> list[str]:
        expires, found = self._answers.pop(name, (0.0, []))
        if expires < time.monotonic():
            lookup = asyncio.get_running_loop().run_in_executor(self._threads, _look_up, name)
            try:
                found = await asyncio.wait_for(lookup, timeout)
            except (OSError, UnicodeError) as error:
                raise LookupFailedError(name) from error
            expires = time.monotonic() + _DNS_LIFETIME
        self._answers[name] = (expires, found)
        if len(self._answers) > self._size:
            self._answers.popitem(last=False)
        return found

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


def _look_up(name: str) -> list[str]:
    answers = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(answer[4][0]) for answer in answers))
