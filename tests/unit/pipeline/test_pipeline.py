"""The life of an event, and commands between frames."""

from itertools import islice

import numpy as np
import pytest

from edge.picture import Picture
from edge.pipeline import Pipeline
from edge.scenes import light
from edge.scenes.actors import across, walker
from edge.sources.frame import Frame
from tests.support.watching import camera, frames, rectangle, scene, visited, watch

CROSSING = list(frames(scene(14, walker(across((2, 7), 0.78)))))
EVERYWHERE = {"all": rectangle(0, 0, 1, 1)}


def play(pipeline, source):
    return [event for frame in source for event in pipeline.step(frame).events]


def test_an_event_starts_at_first_motion_and_ends_after_the_off_delay():
    seen = watch(None, CROSSING, off_delay_s=3)
    (opening, start), (closing, end) = [(s.time_s, *s.events) for s in seen.steps if s.events]
    assert (start.event_type, start.reason, start.end_s) == ("start", None, None)
    assert (end.event_type, end.reason) == ("end", "quiet")
    assert start.start_s == end.start_s == pytest.approx(2, abs=0.11)
    assert start.fired_s == end.fired_s == opening <= 2.5
    assert end.end_s == pytest.approx(7, abs=0.2)
    assert closing == pytest.approx(end.end_s + 3, abs=0.11)
    assert all(step.motion == (opening <= step.time_s < closing) for step in seen.steps)
    assert end.area >= start.area > 0


def test_the_same_frames_give_the_same_steps():
    assert watch(None, CROSSING).steps == watch(None, CROSSING).steps


@pytest.mark.parametrize("fps", [1, 2, 30])
def test_any_rate_gives_one_event(fps):
    (event,) = watch(scene(14, walker(across((5, 12), 0.8)), fps=fps), off_delay_s=0).events
    assert event.start_s == pytest.approx(5, abs=1.1)
    assert event.end_s == pytest.approx(12, abs=1.1)


def test_uneven_intervals_give_one_event():
    kept = np.random.default_rng(0).random(len(CROSSING)) < 0.6
    assert len(watch(None, [f for f, keep in zip(CROSSING, kept, strict=True) if keep]).events) == 1


@pytest.mark.parametrize("width", [64, 320])
def test_other_analysis_widths(width):
    assert watch(visited(10, light.light_switch(2)), analysis_width=width).faults == (0, 0)


def test_disarming_ends_the_event_and_arming_starts_a_new_one():
    pipeline, source = Pipeline(camera(zones=EVERYWHERE)), iter(CROSSING)
    assert len(play(pipeline, islice(source, 30))) == 1
    (end,) = pipeline.set_armed(False)
    assert (end.reason, end.end_s) == ("disarmed", 2.9)
    steps = [pipeline.step(frame) for frame in islice(source, 20)]
    assert not any(step.events or step.motion or step.zones for step in steps)
    assert pipeline.set_armed(True) == ()
    assert play(pipeline, source)[0].start_s == 5.0


def test_an_interruption_ends_the_event_and_what_follows_is_not_compared():
    pipeline = Pipeline(camera(zones=EVERYWHERE))
    play(pipeline, CROSSING[:40])
    (end,) = pipeline.interrupt("source_lost")
    assert (end.reason, end.zones) == ("source_lost", ("all",))
    assert pipeline.interrupt("shutdown") == ()
    steps = [pipeline.step(frame) for frame in frames(scene(3, seed=5), start_s=1e7)]
    assert not any(step.motion or step.zones for step in steps)


def test_a_new_size_fires_nothing_and_still_sees():
    pipeline = Pipeline(camera())
    assert play(pipeline, frames(scene(3))) == []
    (start,) = play(pipeline, frames(visited(9, seed=2, size=(320, 180)), start_s=3))
    assert 6 <= start.fired_s <= 7


def test_new_settings_keep_the_model_and_the_open_event():
    pipeline = Pipeline(camera(zones=EVERYWHERE))
    play(pipeline, CROSSING[:40])
    pipeline.configure(camera(sensitivity=70, zones={"lawn": rectangle(0, 0.5, 1, 1)}))
    step = pipeline.step(CROSSING[40])
    assert (step.learning, step.events, step.motion, step.zones) == (False, (), True, {"lawn"})
    pipeline.configure(camera(detector="stcs-ldp", profile="wildlife"))
    assert pipeline.step(CROSSING[41]).learning
    (end,) = play(pipeline, CROSSING[42:])
    assert end.zones == ("all", "lawn")


@pytest.mark.parametrize("shape", [(16, 16), (18, 34), (16, 1920), (640, 16), (90, 162)])
def test_wild_pictures_and_times_keep_events_well_formed(shape):
    rng = np.random.default_rng(shape)
    pipeline = Pipeline(camera(sensitivity=100, off_delay_s=0, zones=EVERYWHERE))
    grey = np.full((shape[0] // 2, shape[1] // 2), 128, np.uint8)
    time_s, is_open = 0.0, False
    for index in range(120):
        time_s += rng.choice([0, 1e-4, 0.1, 0.1, 0.1, 0.1, 3, 1e5])
        luma = rng.integers(0, rng.choice([1, 3, 3, 3, 256]), shape, np.uint8)
        luma[2:14, index % shape[1] :][:, :8] = 255
        step = pipeline.step(Frame(time_s, Picture(luma, grey, grey), None))
        for event in step.events:
            is_open = not is_open
            assert event.event_type == ("start" if is_open else "end")
            assert 0 <= event.start_s <= event.fired_s <= (event.end_s or time_s) <= time_s
            x, y, width, height = event.box
            assert 0 <= x < x + width <= 1 + 1e-9 and 0 <= y < y + height <= 1 + 1e-9
        assert step.motion == is_open
