"""The wheel, as a Python program meets it."""

import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import ROOT, command, film, output, raw

import fewsign


def pictures():
    return np.frombuffer(raw("bgr24"), np.uint8).reshape(-1, 480, 640, 3)


def play(recognizer, frames, **options):
    pushed = [recognizer.push_image(frame, at_ms=index * 1000 / 15, **options) for index, frame in enumerate(frames)]
    return [event for events in [*pushed, recognizer.finish()] for event in events]


def glosses(events):
    return [event["gloss"] for event in events if event["event"] == "sign"]


def test_the_example_prints_the_glosses_of_a_video():
    output("ffmpeg", "-v", "error", "-i", "in.y4m", "in.mp4")
    assert output(sys.executable, "-B", ROOT / "examples/recognize.py", "signs.db", "in.mp4") == b"wave\ntwo\n"


def test_landmarks_give_the_events_of_run():
    command("extract", "in.y4m", "-o", "points")
    with fewsign.Recognizer(store="signs.db") as recognizer:
        frames = enumerate(np.load("points/points.npz")["points"])
        pushed = [recognizer.push_landmarks(points, index * 1000 / 15, 640, 480) for index, points in frames]
        events = [event for events in [*pushed, recognizer.finish()] for event in events]
    assert events == command("run", "--store", "signs.db", "--input", "points")
    assert glosses(events) == ["wave", "two"]


def test_pictures_in_any_layout_give_the_same_events_and_are_not_copied():
    frames = pictures()
    padded = np.pad(frames, [(0, 0), (0, 0), (0, 9), (0, 0)])[:, :, :640]
    with fewsign.Recognizer(store=Path("signs.db")) as recognizer:
        events = play(recognizer, frames)
        assert glosses(events) == ["wave", "two"]
        assert glosses(play(recognizer, frames[..., 1])) == ["wave", "two"]
    assert play(fewsign.Recognizer("signs.db"), frames[..., ::-1], order="rgb") == events
    tracemalloc.start()
    assert play(fewsign.Recognizer("signs.db"), padded) == events
    assert tracemalloc.get_traced_memory()[1] < frames[0].nbytes / 4
    tracemalloc.stop()


def test_it_teaches_pauses_and_forgets():
    film(2, "knock", "knock", "knock")
    frames = pictures()
    with fewsign.Recognizer(store="new.db", slip=0.02) as recognizer:
        assert recognizer.teach("ありがとう", takes=2)[-1] == {"event": "prompt", "take": 1, "takes": 2}
        assert glosses(play(recognizer, frames)) == ["ありがとう"]
        assert recognizer.signs() == command("signs", "list", "--store", "new.db")
        assert recognizer.pause()[0]["event"] == "paused" and not glosses(play(recognizer, frames))
        assert recognizer.resume()[0]["event"] == "resumed"
        recognizer.teach("other")
        assert recognizer.cancel()[0]["reason"] == "cancelled"
        recognizer.forget(1)
        assert recognizer.signs() == []


def test_it_runs_on_a_small_stack_while_other_threads_go_on():
    frames, turns = pictures(), 0
    # With this interval, another thread runs only when the GIL is released.
    interval, stack = sys.getswitchinterval(), threading.stack_size(1 << 20)
    sys.setswitchinterval(1000)
    with ThreadPoolExecutor() as pool:
        events = pool.submit(lambda: play(fewsign.Recognizer("signs.db"), frames))
        while not events.done():
            turns += 1
            threading.Event().wait(0.001)
    sys.setswitchinterval(interval)
    threading.stack_size(stack)
    assert glosses(events.result()) == ["wave", "two"] and turns > 3


def test_mistakes_are_named():
    recognizer, picture = fewsign.Recognizer(store="signs.db"), np.zeros((48, 64, 3), np.uint8)
    for mistake, cause in [
        (lambda: fewsign.Recognizer(store="in.y4m"), "not a Fewsign store"),
        (lambda: fewsign.Recognizer(store="signs.db", slop=0.1), "unknown field `slop`"),
        (lambda: fewsign.Recognizer(store="signs.db", rotation=45), "0, 90, 180 or 270"),
        (lambda: recognizer.push_image(picture.astype(float), 0), "give uint8"),
        (lambda: recognizer.push_image(None, 0), "give uint8"),
        (lambda: recognizer.push_landmarks(np.zeros((75, 3)), 0, 640, 480), "x and y of 75 points"),
        (lambda: recognizer.push_landmarks(np.zeros((75, 2)), 0, 0, 480), "real width"),
        (lambda: recognizer.teach("a\0b"), "null character"),
        (lambda: recognizer.teach("a", takes=-1), "positive"),
        (lambda: recognizer.forget(9), "no sign has id 9"),
        (lambda: (recognizer.close(), recognizer.finish()), "closed"),
    ]:
        with pytest.raises(fewsign.Error, match=cause):
            mistake()


def test_a_menu_a_confirmed_sign_and_a_list_of_words():
    frames = pictures()
    with fewsign.Recognizer(store="signs.db", field_examples=1) as recognizer:
        recognizer.only(["two"])
        for call, argument, reason in [
            (recognizer.only, ["tow"], "no_such_sign"),
            (recognizer.only, "two", "bad_field"),
            (recognizer.spell, ["Bath"], "no_such_sign"),
            (recognizer.confirm, "two", "nothing"),
        ]:
            with pytest.raises(fewsign.Error) as failure:
                call(argument)
            assert failure.value.reason == reason
        assert glosses(play(recognizer, frames)) == ["two"]
        assert [(sign["gloss"], sign["reported"]) for sign in recognizer.usage()] == [("two", 1)]
        recognizer.confirm("two")
        assert command("status", "--store", "signs.db")[0]["field_examples"] == 1
        recognizer.unlearn()
        assert command("status", "--store", "signs.db")[0]["field_examples"] == 0

        command("signs", "rename", "wave", "W", "--store", "signs.db")
        recognizer.only(None)
        recognizer.spell(["W"])
        assert "W" not in glosses(play(recognizer, frames))
        recognizer.spell(None)
        assert glosses(play(recognizer, frames)) == ["W", "two"]
