"""Tells the addresses of this host, to which nothing may go by way of a proxy."""

import ipaddress


def is_loopback(host: str) -> bool:
    """Return whether a connection to a name or an address stays on this host, as one to 0.0.0.0 does too."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return address.is_loopback or address.is_unspecified
