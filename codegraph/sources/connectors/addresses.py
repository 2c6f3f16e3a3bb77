"""Where a fetch may go next. A page must not steer it into the user's own network."""

import ipaddress
from collections.abc import Iterable

_NAT64 = ipaddress.ip_network("64:ff9b::/96")

Address = ipaddress.IPv4Address | ipaddress.IPv6Address


def _unwrapped(written: str) -> Address:
    """An IPv6 address may only carry an IPv4 one."""
    address = ipaddress.ip_address(written.partition("%")[0])
    if isinstance(address, ipaddress.IPv4Address):
        return address
    if address in _NAT64:
        return ipaddress.IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def is_public(written: str) -> bool:
    address = _unwrapped(written)
    return address.is_global and not address.is_multicast


class Guard:
    """The user may name a private address. After a public one, only public ones may follow."""

    def __init__(self, *, was_public: bool) -> None:
        self.was_public = was_public

    def admits(self, addresses: Iterable[str], *, is_redirect: bool) -> bool:
        listed = list(addresses)
        if self.was_public and not all(map(is_public, listed)):
            return False
        # There a cloud machine hands out its credentials.
        return not (is_redirect and any(_unwrapped(each).is_link_local for each in listed))

    def passed(self, addresses: Iterable[str]) -> None:
        """Without an address a proxy was asked, and nothing says that the host is private."""
        listed = list(addresses)
        self.was_public = self.was_public or not listed or any(map(is_public, listed))
