"""Errors that a user can act on. The command line prints them in one place."""

import contextlib
from collections.abc import Iterator


class HostcamError(Exception):
    """The job could not be done. `cause` says why, and `hint` what to do next."""

    exit_code = 1

    def __init__(self, cause: str, hint: str = "") -> None:
        super().__init__(f"{cause}\n{hint}".rstrip())
        self.cause = cause
        self.hint = hint


class UsageError(HostcamError):
    """The request itself is wrong, whatever the board or the file holds."""

    exit_code = 2


class CheckFailedError(HostcamError):
    """The job was done, and what it found is what the user asked to fail on."""

    exit_code = 3


class LimitError(HostcamError):
    """The input is past one of the bounds in `limits`."""


class AbsentError(HostcamError):
    """The device is not there, as happens at every reset."""


@contextlib.contextmanager
def naming_os_errors(name: str = "hostcam") -> Iterator[None]:
    """Turns the system's errors into ours. `name` is for those that name no file."""
    try:
        yield
    except OSError as error:
        raise HostcamError(f"{error.filename or name}: {error.strerror or error}.") from error


@contextlib.contextmanager
def naming_wrong_arguments(function: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, OverflowError) as error:
        raise UsageError(f"{function} was given a wrong argument: {error}.") from error


def refuse_bytes(what: object, claimed: int, limit: int) -> None:
    if claimed > limit:
        raise LimitError(f"{what} claims {claimed:,} bytes; the limit is {limit:,}.")
