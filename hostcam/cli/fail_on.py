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

_CODES = get_args(FindingCode)


@dataclass(frozen=True)
class FailOn:
    codes: frozenset[str] = frozenset()

    def check(self, findings: Iterable["Finding"], all_was_read: bool = True) -> None:
        failed = {finding.code: None for finding in findings if finding.code in self.codes}
        if failed:
            raise CheckFailedError(f"--fail-on found {', '.join(failed)}.")
        if self.codes and not all_was_read:
            raise HostcamError(
                "--fail-on cannot tell, because hostcam was stopped before it had read everything.",
                "End the run with --duration, which waits for that.",
            )

    @contextlib.contextmanager
    def checking(self, findings: Iterable["Finding"]) -> Iterator[None]:
        """Checks after the work, even if that fails: a crashed board gives nothing to describe."""
        try:
            yield
        except HostcamError as error:
            try:
                self.check(findings)
            except CheckFailedError as failed:
                raise CheckFailedError(str(error), failed.cause) from error
            raise
        self.check(findings)


def _parse(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> FailOn:
    codes = {code.strip() for text in texts for code in text.split(",")}
    if unknown := codes - {*_CODES, "any"}:
        raise click.BadParameter(
            f"{min(unknown)!r} is no finding. Write any, or some of {', '.join(_CODES)}."
        )
    return FailOn(frozenset(_CODES if "any" in codes else codes))


option = click.option(
    "--fail-on",
    multiple=True,
    callback=_parse,
    metavar="CODE,...",
    help="Exit with 3 if one of these findings is raised. `any` means all.",
)
