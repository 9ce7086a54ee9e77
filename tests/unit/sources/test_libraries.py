import sys

import pytest

from edge.config.model import Camera
from edge.errors import SourceError
from edge.sources import open_source


def test_a_library_that_does_not_load_is_named_with_its_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "edge.sources.file", None)
    with pytest.raises(SourceError, match=r"a\.mp4: its library is missing or too old .*upgrade"):
        open_source(Camera(source="a.mp4"))
