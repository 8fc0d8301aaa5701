"""The network guard: a URL from a user or a page must not lead into the library's own network."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from crawler.http import authorities
from crawler.http.outbound_proxy import OutboundProxy

VARIABLE = "GLEANERY_ALLOW_NETWORKS"
SERVERS_VARIABLE = "GLEANERY_ALLOW_SERVERS"

Networks = tuple[IPv4Network | IPv6Network, ...]

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Where clouds hand out a machine's credentials, besides link-local addresses: AWS, Google, Alibaba and Oracle.
_METADATA = frozenset(map(ip_address, ("fd00:ec2::254", "fd20:ce::254", "100.100.100.200", "192.0.0.192")))


@dataclass(frozen=True)
class Guard:
    """Where requests may go, and by which way."""

    allowed: Networks = ()
    proxy: OutboundProxy | None = None
    # Given a URL and the rule by which the proxy failed it: whether that counts as the proxy being down.
    is_outage: Callable[[str, str], bool] | None = None
    ca_file: str = ""  # further authorities to trust
    servers: Networks = ()  # of webhook receivers and servers to pull from
    reaches_servers: bool = False

    @classmethod
    def parse(cls, text: str) -> "Guard":
        """Return a guard that also lets through the networks in `text`, separated by commas or spaces."""
        return cls(_networks(VARIABLE, text))

    @classmethod
    def from_environment(cls) -> "Guard":
        guard = cls.parse(os.environ.get(VARIABLE, ""))
        servers = _networks(SERVERS_VARIABLE, os.environ.get(SERVERS_VARIABLE, ""))
        return replace(guard, proxy=OutboundProxy.from_environment(), ca_file=authorities.ca_file(), servers=servers)

    def for_servers(self) -> "Guard":
        """Return the guard for webhooks and pulls, which also lets through the institution's own servers."""
        return replace(self, reaches_servers=True)

    def permits(self, text: str) -> bool:
        """Return whether a socket may connect to this IP address."""
        address = _unwrapped(ip_address(text))
        if any(address in network for network in self.allowed):
            return True
        if self.reaches_servers and any(address in network for network in self.servers):
            return not (address.is_link_local or address.is_multicast or address.is_unspecified or address in _METADATA)
        if address.version == 6 and address not in _GLOBAL_UNICAST:
            return False
        return address.is_global and not address.is_multicast


def refusal(host: str) -> str:
    return (
        f"{host} is a private address, which Gleanery does not contact. If the site really is on your own "
        f"network, ask your administrator to add that network to {VARIABLE}."
    )


def _networks(variable: str, text: str) -> Networks:
    try:
        return tuple(ip_network(word, strict=False) for word in text.replace(",", " ").split())
    except ValueError as error:
        raise ValueError(f"{variable}: {error}. Write networks such as 192.0.2.0/24, with commas.") from None


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """Return the IPv4 address that an IPv6 one stands for, since that is where its packets end up."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address
