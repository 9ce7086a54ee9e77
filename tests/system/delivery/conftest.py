import pytest

from tests.support.mosquitto import Mosquitto
from tests.support.observed import write_busy_doorway


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


@pytest.fixture(scope="session")
def doorway(tmp_path_factory):
    return write_busy_doorway(tmp_path_factory.mktemp("clips") / "doorway.mp4", 60)
