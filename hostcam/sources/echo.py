"""Keeps Linux from echoing a board's first words back to it, as far as a program can.

A port that has just been plugged in starts with echo on, and opening it raises DTR, which is the
Neuro N6's cue to print. Only an open port's mode can be changed, so that is done at once.
"""

import contextlib
import ctypes
import os
import sys
from collections.abc import Iterator

_TERMIOS_BYTES = 256  # more than any C library's struct termios
_TCSANOW = 0


@contextlib.contextmanager
def opened_raw(path: str) -> Iterator[None]:
    """Holds the port open in raw mode, while pyserial opens it too and reports any failure."""
    if sys.platform != "linux":
        yield
        return
    # Python's own calls would each let other threads run, which takes up to 5 ms. These do not.
    libc = ctypes.PyDLL(None)
    c_open, get_mode, set_mode = libc.open, libc.tcgetattr, libc.tcsetattr
    make_raw, mode = libc.cfmakeraw, ctypes.create_string_buffer(_TERMIOS_BYTES)

    descriptor = c_open(os.fsencode(path), os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK | os.O_CLOEXEC)
    get_mode(descriptor, mode)
    original = mode.raw
    make_raw(mode)
    set_mode(descriptor, _TCSANOW, mode)
    try:
        yield
    except BaseException:
        set_mode(descriptor, _TCSANOW, original)  # the port may be another program's
        raise
    finally:
        if descriptor >= 0:
            os.close(descriptor)
