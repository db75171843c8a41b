"""A recording back into the packets that were written, in their order."""

import contextlib
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO

from mcap.records import Metadata

from hostcam.errors import HostcamError
from hostcam.packets import Checkpoint, Jump, Loss, Notice, Packet
from hostcam.recording import container, format
from hostcam.recording.checkpoints import NOTHING_KNOWN
from hostcam.recording.chunks import DAMAGE, ChunkReader
from hostcam.recording.container import Contents, Place
from hostcam.recording.recovery import Recovery

LOSS_NOTICE = "A damaged part of the recording is lost"
_RUN_UP_S = 0.5  # long enough for a picture, and for most passes


class Recording:
    """A file of any released format, whole, cut off or damaged. Times are the session's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.flaws: list[str] = []  # being cut off, and then the damage that has been met so far
        with path.open("rb") as file:
            contents = container.read_contents(file)
            self.cut_off = contents.cut_off
            if self.cut_off:
                self._note("is cut off, and is read up to the cut. `hostcam repair` closes it")
            metadata = {offset: _metadata(file, offset) for offset in contents.metadata}
            self.version, self.start_ns = self._read_start(file, contents, metadata)
        self.options = self._read_options(metadata.values())  # JSON, or empty
        self._places = _with_gaps(contents, self.start_ns)
        # Times step back where a saved log was recorded beside video. A search needs them sorted.
        self._reached = list(accumulate((place.end_ns for place in self._places), max))
        self.begin = max(0.0, self._time(self._places[0].start_ns)) if self._places else 0.0
        self.end = self._time(self._reached[-1]) if self._places else 0.0

        stored = {
            offset: self._checkpoint(record)
            for offset, record in metadata.items()
            if record is None or record.name == format.TENSORS or "crc" in record.metadata
        }
        if contents.index_damaged or None in stored.values():
            self._note("has damage in its index or checkpoints, which hold none of the data")
        stored |= dict.fromkeys(contents.gaps)
        self._recovery = Recovery((stored[offset] for offset in sorted(stored)), self.end)
        self.checkpoints = self._recovery.checkpoints

    @property
    def damage(self) -> list[str]:
        return self.flaws[1:] if self.cut_off else self.flaws

    def note_damaged_options(self) -> None:
        self._note("has damage in the options that it kept, such as --labels, so none is used")

    def packets(self, since: float | None = None, until: float | None = None) -> Iterator[Packet]:
        """The packets of a range, after a run-up that fills the picture and the current pass."""
        until = math.inf if until is None else until
        # With no range, only a checkpoint from before the session counts.
        latest = max((since or 0) - _RUN_UP_S, format.BEFORE_THE_SESSION / 2)
        checkpoint = self._recovery.latest_by(latest)
        start = max(self.begin, checkpoint.t if checkpoint else 0)
        if checkpoint or since is not None:
            yield Jump(start)
        if checkpoint:
            yield Checkpoint(start, checkpoint.tensors)
        first, last, earliest = 0, len(self._places), -math.inf
        if start > self.begin:
            first, earliest = bisect_left(self._reached, format.to_ns(start, self.start_ns)), start
        if until < self.end:
            last = bisect_right(self._reached, format.to_ns(until, self.start_ns)) + 1
        for packet in self._mended(range(first, last), start):
            if earliest <= packet.t <= until:
                yield packet

    def _mended(self, numbers: range, start: float) -> Iterator[Packet]:
        """The packets of these chunks. Where some are damaged, what there is to say of them."""
        fault: Exception | None = None
        last_t: float | None = None
        with self.path.open("rb") as file:
            reader = ChunkReader(file, self.start_ns)
            for number in numbers:
                try:
                    packets = reader.read(self._places[number].offset)
                except DAMAGE as error:
                    fault, packets = fault or error, []
                if packets and fault:
                    t = packets[0].t
                    span = f"before {t:.1f}" if last_t is None else f"from {last_t:.1f} to {t:.1f}"
                    yield from self._loss(last_t or start, span, fault)
                    # A recording of a saved log has no clock by which to place a checkpoint.
                    tensors = NOTHING_KNOWN
                    if last_t is None or last_t < t:
                        tensors = self._recovery.tensors_at(t, self._up_to_damage(number, t))
                    yield Checkpoint(t, tensors)
                if packets:
                    yield from packets
                    fault, last_t = None, packets[-1].t
        if fault:
            yield from self._loss(last_t or start, f"after {last_t or start:.1f}", fault)

    def _loss(self, t: float, span: str, fault: Exception) -> Iterator[Packet]:
        cause = str(fault) if type(fault) is ValueError else "its bytes have changed"
        self._note(f"has lost a damaged part {span} s: {cause}")
        # These are packets, so that a repaired copy still shows the loss.
        yield Loss(t, "console")
        yield Notice(t, f"{LOSS_NOTICE}, {span} s.", "info")

    def _up_to_damage(self, first: int, t: float) -> Iterator[Packet]:
        with self.path.open("rb") as file:
            reader = ChunkReader(file, self.start_ns)
            try:
                for number in range(first, len(self._places)):
                    yield from reader.read(self._places[number].offset)
            except DAMAGE:
                yield Loss(t, "console")

    def _read_start(
        self, file: BinaryIO, contents: Contents, metadata: dict[int, Metadata | None]
    ) -> tuple[int, int]:
        """The format's version, and the time at which the session began."""
        for record in metadata.values():
            if record and record.name == format.SESSION:
                with contextlib.suppress(*DAMAGE):
                    return self._read_session(record.metadata)
        with contextlib.suppress(*DAMAGE):
            library = container.read_library(file)
            if library != format.LIBRARY and library.isprintable():
                raise self._refusal("another program wrote it")
        if not contents.chunks:
            file.seek(0)
            is_mcap = file.read(len(format.MAGIC)) == format.MAGIC
            why = "is cut off before any data" if is_mcap else "does not start as an MCAP file"
            raise self._refusal(f"it {why}")
        self._note("has a damaged start, so times count from the first part that is left")
        return format.VERSION, contents.chunks[0].start_ns

    def _read_session(self, fields: dict[str, str]) -> tuple[int, int]:
        version = int(fields["format"])
        if version > format.VERSION:
            cause = f"{self.path} has format version {version}, which is newer than this hostcam."
            raise HostcamError(cause, "Upgrade hostcam.")
        start_ns = int(fields["start_ns"])
        if not 0 <= start_ns < 2**63:
            raise ValueError("its start time is impossible")
        return version, start_ns

    def _read_options(self, records: Iterable[Metadata | None]) -> str:
        by_name = {record.name: record.metadata for record in records if record}
        text = by_name.get(format.OPTIONS, {}).get("json", "")
        checksum = by_name.get(format.SESSION, {}).get("options_crc")
        if checksum == format.crc(text):
            return str(text)
        if text or checksum:
            self.note_damaged_options()
        return ""

    def _checkpoint(self, record: Metadata | None) -> Checkpoint | None:
        """None if it is damaged."""
        fields = record.metadata if record else {}
        with contextlib.suppress(*DAMAGE):
            if format.crc(fields["time_ns"] + fields["tensors"]) == fields["crc"]:
                return Checkpoint(self._time(int(fields["time_ns"])), fields["tensors"])
        return None

    def _note(self, what: str) -> None:
        if (flaw := f"{self.path} {what}.") not in self.flaws:
            self.flaws.append(flaw)

    def _time(self, ns: int) -> float:
        return format.from_ns(ns, self.start_ns)

    def _refusal(self, why: str) -> HostcamError:
        return HostcamError(
            f"{self.path} is not a hostcam recording: {why}.",
            "Recordings are made by `hostcam monitor --log`.",
        )


def _metadata(file: BinaryIO, offset: int) -> Metadata | None:
    """None if it is damaged."""
    try:
        return container.read_metadata(file, offset)
    except DAMAGE:
        return None


def _with_gaps(contents: Contents, start_ns: int) -> list[Place]:
    """The chunks and, as chunks that cannot be read, the gaps. A gap lasts until the next chunk."""
    places = {chunk.offset: chunk for chunk in contents.chunks}
    time_ns = contents.chunks[-1].end_ns if contents.chunks else start_ns
    for offset in sorted([*places, *contents.gaps], reverse=True):
        time_ns = places.setdefault(offset, Place(time_ns, time_ns, offset)).start_ns
    return [places[offset] for offset in sorted(places)]
