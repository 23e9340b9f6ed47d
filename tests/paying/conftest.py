import pytest

from support.paying import Market


@pytest.fixture
def market(lab, fake_prolific):
    return Market(lab, fake_prolific)


@pytest.fixture
def sqlite_market(sqlite_lab, fake_prolific):
    return Market(sqlite_lab, fake_prolific)
