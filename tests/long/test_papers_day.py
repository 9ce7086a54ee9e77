"""STCS-LDP and CPB on their defaults through a whole generated day, at the daemon's size."""

import pytest

from tests.support.generated_day import run_day


@pytest.mark.parametrize("name", ["stcs-ldp", "cpb"])
def test_the_last_hour_is_as_good_as_the_first(name):
    learning, first, last = run_day(name, (160, 120), fps=0.5)
    print(
        f"{name}: learning {learning:.2%}, F {first:.3f} in the first hour, {last:.3f} in the last"
    )
    assert learning < 0.05
    assert first > 0.8
    assert abs(last - first) <= 0.05
