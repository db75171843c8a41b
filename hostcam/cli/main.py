"""The program's start and end: the one place where an outcome becomes an exit status."""

import os
import sys
from typing import NoReturn

from hostcam import signals
from hostcam.cli import streams
from hostcam.cli.streams import tell
from hostcam.errors import HostcamError, naming_os_errors

# Read as the libraries load. Their thread pools cost more than they save on work this small.
_LIBRARY_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
    "OPENCV_LOG_LEVEL": "SILENT",
    "OPENCV_FFMPEG_LOGLEVEL": "-8",
}
# glibc returns freed memory to the system, and faults it in again for the next block of lines or
# chunk of video. Once it has freed a piece of this size, it keeps that much. No page is touched.
_HEAP_BYTES = 8 << 20


def main() -> NoReturn:
    signals.take_over()
    streams.take_over()
    for name, value in _LIBRARY_SETTINGS.items():
        os.environ.setdefault(name, value)
    bytes(_HEAP_BYTES)
    try:
        status = _run_command()
    except signals.Stopped:
        status = None
    signals.ignore()
    if status is None:
        os._exit(128 + signals.received)  # a normal exit would wait to print what is buffered
    if failure := streams.output.failure:
        tell(f"Error: Standard output could not be written: {failure.strerror}.")
        status = status or 1
    sys.exit(status)


def _run_command() -> int:
    from hostcam.cli.group import cli  # only now, so that a signal during the import is caught

    try:
        with naming_os_errors():
            cli(prog_name="hostcam")
    except SystemExit as leaving:
        return int(leaving.code or 0)
    except HostcamError as error:
        tell(f"Error: {error}")
        return error.exit_code
    return 0
