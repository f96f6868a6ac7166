"""Recognises signs that it was taught from a few examples. docs/library.md is the manual."""

from __future__ import annotations

import json
import os
import threading
import weakref
from collections.abc import Iterable
from typing import Any, Dict, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import library

__all__ = ["Error", "Event", "Recognizer"]

Event = Dict[str, Any]
"""An event, as `fewsign run` prints it."""

# The format of a picture, by its number of channels, in OpenCV's order and in the other.
_FORMATS = {"bgr": {1: b"grey", 3: b"bgr", 4: b"bgra"}, "rgb": {1: b"grey", 3: b"rgb", 4: b"rgba"}}


class Error(Exception):
    """A call failed, and changed nothing. `reason` is a fixed word, such as `disk_full`."""

    def __init__(self, message: str, reason: str = "bad_field") -> None:
        super().__init__(message)
        self.reason = reason


def _last_error() -> Error:
    return Error(library.fewsign_last_error().decode(), library.fewsign_last_error_reason().decode())


def _c_string(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise Error(f"{text!r} has a null character: remove it")
    return encoded


def _json_list(texts: Iterable[str] | None) -> bytes:
    if isinstance(texts, str):
        raise Error(f"{texts!r} is one string: give a list of them")
    return json.dumps(None if texts is None else list(texts)).encode()


def _count(value: int, name: str) -> int:
    if not 0 <= value < 2**32:
        raise Error(f"`{name}` is {value}: give a positive whole number")
    return int(value)


class Recognizer:
    """Recognises the signs of one store, in one stream of pictures or landmarks.

    With `store=None` it knows the built-in ASL signs. The settings are those of docs/library.md. Each
    method returns the events that it caused. Any thread may call them.
    """

    def __init__(self, store: str | os.PathLike[str] | None, **settings: object) -> None:
        path = None if store is None else _c_string(store)
        self._handle = library.fewsign_open(path, json.dumps(settings, default=os.fspath).encode())
        if not self._handle:
            raise _last_error()
        self._lock = threading.Lock()
        self._close = weakref.finalize(self, library.fewsign_close, self._handle)
        # A daemon thread may still be in a call when the interpreter exits.
        self._close.atexit = False

    def __enter__(self) -> Recognizer:  # noqa: PYI034 - `Self` needs Python 3.11.
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees it. Every sign that was taught has been stored already."""
        with self._lock:
            self._close()

    def _call(self, name: str, *arguments: object) -> Any:
        with self._lock:
            if not self._close.alive:
                raise Error("this recognizer is closed: open another")
            result = getattr(library, f"fewsign_{name}")(self._handle, *arguments)
        if result is None:
            raise _last_error()
        return [] if result == b"[]" else json.loads(result)

    def push_image(self, image: NDArray[Any], at_ms: float, order: Literal["bgr", "rgb"] = "bgr") -> list[Event]:
        """Takes the next picture, as OpenCV gives it: uint8 [height, width] of grey, or with 3 or 4 channels.

        It is not copied, unless the pixels of a row are out of order in memory.
        """
        pixels = np.atleast_3d(image)
        kind = _FORMATS[order].get(pixels.shape[-1])
        if pixels.dtype != np.uint8 or pixels.ndim != 3 or kind is None or pixels.size == 0:
            raise Error(f"the picture is {pixels.dtype} {np.shape(image)}: give uint8 [height, width, 3]")
        height, width, channels = pixels.shape
        row = width * channels
        if pixels.strides[0] < row or not pixels[0].flags.c_contiguous:
            pixels = np.ascontiguousarray(pixels)
        stride = pixels.strides[0]
        size = (height - 1) * stride + row
        return self._call("push_image", pixels.ctypes.data, size, kind, width, height, stride, float(at_ms))

    def push_landmarks(self, points: ArrayLike, at_ms: float, width: int, height: int) -> list[Event]:
        """Takes the next frame from a tracker of your own, whose pictures are `width` by `height`.

        `points` is [75, 2], as in a corpus: fractions of the picture, or NaN where a point is missing.
        """
        values = np.ascontiguousarray(points, np.float32)
        if values.shape != (75, 2):
            raise Error(f"the points are {values.shape}: give x and y of 75 points")
        size = _count(width, "width"), _count(height, "height")
        return self._call("push_landmarks", values.ctypes.data, values.size, *size, float(at_ms))

    def finish(self) -> list[Event]:
        """Ends the stream, which completes any sign in progress. Another may follow, from any timestamp."""
        return self._call("finish")

    def teach(self, gloss: str, takes: int = 3, role: Literal["word", "ignore", "pause"] = "word") -> list[Event]:
        """Teaches a sign from the next movements. The events ask for each, and end with `taught` or `abandoned`."""
        return self._call("teach", _c_string(gloss), _count(takes, "takes"), _c_string(role))

    def cancel(self) -> list[Event]:
        """Ends teaching, and stores nothing."""
        return self._call("cancel")

    def pause(self) -> list[Event]:
        """Stops reporting signs until `resume`."""
        return self._call("pause")

    def resume(self) -> list[Event]:
        """Ends a pause."""
        return self._call("resume")

    def forget(self, id: int) -> list[Event]:
        """Removes the sign with an id. `fewsign signs restore` can bring it back."""
        return self._call("forget", _count(id, "id"))

    def only(self, glosses: Iterable[str] | None) -> list[Event]:
        """Listens only for these signs from the next frame on, or with None for all of them."""
        return self._call("only", _json_list(glosses))

    def spell(self, words: Iterable[str] | None) -> list[Event]:
        """Reads fingerspelling against these words, or stops with None."""
        return self._call("spell", _json_list(words))

    def confirm(self, gloss: str) -> list[Event]:
        """Says that a recent movement was this sign, which makes it a field example. That needs `field_examples`."""
        return self._call("confirm", _c_string(gloss))

    def unlearn(self) -> list[Event]:
        """Erases every field example."""
        return self._call("unlearn")

    def usage(self) -> list[dict[str, Any]]:
        """Lists how often each sign has been reported and nearly missed, as `fewsign status --usage` does."""
        return self._call("usage")

    def signs(self) -> list[dict[str, Any]]:
        """Lists the taught signs, as `fewsign signs list` does."""
        return self._call("signs")
