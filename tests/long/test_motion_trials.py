import pytest

from tests.support.trials import TRIALS


@pytest.mark.parametrize(("trial", "seconds"), [(trial, full_s) for trial, _, full_s in TRIALS])
def test_only_the_visitor_fires(trial, seconds):
    trial(seconds, seed=7)
