import pytest

from tests.support.observed import write_busy_doorway


@pytest.fixture(scope="session")
def doorway(tmp_path_factory):
    return write_busy_doorway(tmp_path_factory.mktemp("clips") / "doorway.mp4", 60)
