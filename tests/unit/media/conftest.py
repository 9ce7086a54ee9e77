import uuid

import pytest

from edge.outputs.message import Message


@pytest.fixture
def message():
    """Makes a start, or given a start and a time, its end."""

    def make(start=None, at_s=0.0, reason="quiet", camera="porch"):
        return Message(
            id=start.id if start else uuid.uuid4().hex,
            event_type="end" if start else "start",
            reason=reason if start else None,
            device="test",
            camera=camera,
            time="2027-01-03T09:15:07.200Z",
            clock_synced=True,
            start_s=start.start_s if start else at_s,
            fired_s=start.fired_s if start else at_s,
            end_s=at_s if start else None,
            zones=(),
            box=(0.25, 0.25, 0.5, 0.5),
            area=0.25,
        )

    return make
