"""Sites on loopback, behind made-up names. No test here sends anything to another address."""

import pytest

from tests.harness import Site
from tests.sandbox.conftest import start  # noqa: F401


@pytest.fixture
def inner():
    """A service that is not listed, and must hear nothing."""
    with Site() as made:
        yield made


NAMES = ("a.test", "www.a.test", "b.test", "c.test", "d.test", "e.test")


@pytest.fixture
def web(start, site):  # noqa: F811
    """The public web is on, and `site` stands for it."""

    def started(**settings):
        resolver = [f"{name}=127.0.0.1" for name in NAMES]
        return start(**{"web_hosts": ["*", site.address], "web_resolve": resolver} | settings)

    return started
