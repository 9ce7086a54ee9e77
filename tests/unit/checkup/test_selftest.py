import sys

import pytest

from edge.checkup import selftest


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("cameras.porch.source = 0", True),
        ("cameras.porch.source = 'picamera'", False),
        ("cameras.porch.sorce = 0", False),
    ],
)
def test_an_upgrade_stops_if_it_breaks_the_config_or_the_camera_in_use(
    monkeypatch, tmp_path, text, passes
):
    (tmp_path / "picamera2.py").write_text('raise ValueError("numpy.dtype size changed")')
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "picamera2", raising=False)
    (tmp_path / "config.toml").write_text(text)

    with pytest.raises(SystemExit) as ending:
        selftest.main(str(tmp_path / "config.toml"))
    assert (not ending.value.code) == passes
