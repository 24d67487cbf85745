"""Where a redirect may lead, and whether the login goes along. These only decide: they connect to nothing."""

from collections.abc import Iterable
from enum import IntEnum
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from httpx2 import URL

_TRANSLATED = ip_network("64:ff9b::/96")  # an IPv4 address, behind NAT64


class Zone(IntEnum):
    """From the most guarded outwards. Clouds keep a machine's credentials at a link-local address."""

    LINK_LOCAL = 0
    LOOPBACK = 1
    PRIVATE = 2
    PUBLIC = 3


def zone_of(ip: str) -> Zone:
    address = ip_address(ip.partition("%")[0])
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _TRANSLATED else None
        address = address.ipv4_mapped or address.sixtofour or translated or address

    if address.is_link_local:
        return Zone.LINK_LOCAL
    if address.is_loopback or address.is_unspecified:
        return Zone.LOOPBACK
    return Zone.PUBLIC if address.is_global and not address.is_multicast else Zone.PRIVATE


def refusal(sender: Zone, target_ips: Iterable[str]) -> str:
    """Why a server in this zone may not send us to a host with these addresses. Empty if it may."""
    target = min(map(zone_of, target_ips), default=sender)
    if target >= sender:
        return ""
    return f"a {_named(sender)} address may not redirect to a {_named(target)} one"


def login_follows(given: URL, target: URL) -> bool:
    """Only to the server that it was given for, and never from https down to http."""
    if given.host != target.host:
        return False
    is_upgrade = (given.scheme, given.port, target.scheme, target.port) == ("http", None, "https", None)
    return is_upgrade or (given.scheme, given.port) == (target.scheme, target.port)


def _named(zone: Zone) -> str:
    return zone.name.lower().replace("_", "-")
