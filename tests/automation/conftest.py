from contextlib import closing

import pytest

from tests.automation.github import FakeGitHub
from tests.automation.support import Simulation


@pytest.fixture
def service(omega):
    """A client of a running service."""
    omega.start()
    with omega.client() as client:
        yield client


@pytest.fixture
def simulation(omega, monkeypatch):
    with closing(Simulation(omega, monkeypatch)) as simulated:
        yield simulated


@pytest.fixture
def github(omega):
    with FakeGitHub() as fake:
        omega.set(github_url=fake.base)
        omega.env["GITHUB_TOKEN"] = fake.token
        yield fake
