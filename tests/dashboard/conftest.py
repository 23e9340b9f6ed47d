import pytest

from earnest.simulation.people import Person
from earnest.web.accounts import sign_in_link


@pytest.fixture
def signed_in():
    """Makes a client that is signed in to a lab's dashboard."""

    def client_of(lab):
        client = lab.app.test_client()
        assert client.get(sign_in_link("", lab.credentials)).status_code == 302
        return client

    return client_of


@pytest.fixture
def failing():
    """Someone who always picks the last option, and so fails the check wherever it is placed."""
    person = Person("failing", careless=True)
    person.kind, person.guess = "random", lambda options: options - 1
    return person
