import pytest

from tests.support.world import World


@pytest.fixture
def world(box, no_models):
    return World(box)
