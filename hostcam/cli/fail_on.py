"""`--fail-on`: findings that a test rig wants as an exit status."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, get_args

import click

from hostcam.errors import CheckFailedError, HostcamError
from hostcam.finding_codes import FindingCode

if TYPE_CHECKING:
    from hostcam.events import Finding
    from hostcam.session.session import Session

_CODES = get_args(FindingCode)


@dataclass(frozen=True)
class FailOn:
    codes: frozenset[str] = frozenset()

    @contextlib.contextmanager
    def checking(self, findings: Iterable["Finding"]) -> Iterator[None]:
        """Checks after the work, even if that fails: a crashed board gives nothing to describe."""
        failure = ""
        try:
            yield
        except HostcamError as error:
            if not self.found(findings):
                raise
            failure = f"{error}\n"
        if found := self.found(findings):
            raise CheckFailedError(f"{failure}--fail-on found {', '.join(found)}.")

    def found(self, findings: Iterable["Finding"]) -> list[str]:
        return sorted({finding.code for finding in findings} & self.codes)

    def refuse_doubt(self, session: "Session", to_the_end: bool = True) -> None:
        """Having no finding proves nothing of what was not read."""
        if not self.codes:
            return
        if session.has_missed_lines:
            why = "some of the console was lost or left unparsed"
        elif session.is_live and not (session.summary.console_bytes or session.summary.frames):
            why = "nothing arrived"
        elif to_the_end and not session.is_live and session.progress < 1:
            why = f"hostcam was stopped before the end of {session.name}"
        else:
            return
        raise HostcamError(f"--fail-on cannot tell, because {why}.")


def _parse(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> FailOn:
    codes = {code.strip() for text in texts for code in text.split(",")}
    if unknown := codes - {*_CODES, "any"}:
        known = ", ".join(_CODES)
        raise click.BadParameter(f"{min(unknown)!r} is no finding. Write any, or some of {known}.")
    return FailOn(frozenset(_CODES if "any" in codes else codes))


fail_on_option = click.option(
    "--fail-on",
    multiple=True,
    callback=_parse,
    metavar="CODE,...",
    help="Exit with 3 if one of these findings is raised. `any` means all.",
)
