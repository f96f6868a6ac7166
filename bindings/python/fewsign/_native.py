"""The functions of fewsign.h. ctypes releases the GIL for the length of each call."""

from ctypes import CDLL, c_char_p, c_double, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path

library = CDLL(str(Path(__file__).with_name("libfewsign.so")))

# The arguments, after the recognizer, of each function that returns JSON.
_METHODS = {
    "push_image": (c_void_p, c_size_t, c_char_p, c_uint32, c_uint32, c_size_t, c_double),
    "push_landmarks": (c_void_p, c_size_t, c_uint32, c_uint32, c_double),
    "finish": (),
    "teach": (c_char_p, c_uint32, c_char_p),
    "cancel": (),
    "pause": (),
    "resume": (),
    "forget": (c_int64,),
    "only": (c_char_p,),
    "spell": (c_char_p,),
    "confirm": (c_char_p,),
    "unlearn": (),
    "usage": (),
    "signs": (),
}
for _name, _arguments in _METHODS.items():
    _function = getattr(library, f"fewsign_{_name}")
    _function.argtypes, _function.restype = (c_void_p, *_arguments), c_char_p
library.fewsign_open.argtypes, library.fewsign_open.restype = (c_char_p, c_char_p), c_void_p
library.fewsign_close.argtypes, library.fewsign_close.restype = (c_void_p,), None
library.fewsign_last_error.restype = library.fewsign_last_error_reason.restype = c_char_p
