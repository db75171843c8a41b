"""Shows lines to the dialects, and tells one that has spoken when its printout is over."""

from operator import methodcaller

from hostcam.errors import LimitError
from hostcam.events import Skipped
from hostcam.protocol.console.dialects.base import Dialect, Meaning
from hostcam.protocol.console.dialects.edge_impulse import EdgeImpulse
from hostcam.protocol.console.dialects.inspection import Inspection
from hostcam.protocol.console.dialects.nnom import Nnom
from hostcam.protocol.console.dialects.rknn import Rknn
from hostcam.protocol.console.dialects.st_cube import StCube
from hostcam.protocol.console.dialects.st_n6 import StN6
from hostcam.protocol.console.lines import split_tag
from hostcam.protocol.neuro_n6 import firmware

DIALECTS: tuple[type[Dialect], ...] = (Inspection, Nnom, Rknn, StCube, StN6, EdgeImpulse)
_IS_LISTENING = methodcaller("is_listening")


class Printouts:
    def __init__(self) -> None:
        self._dialects = [dialect() for dialect in DIALECTS]
        self._speaker: Dialect | None = None  # took the last line, and may have more to come
        self._speaker_tag: str | None = None  # ESP-IDF's tag on that line

    def is_listening(self) -> bool:
        """Whether the next line has to be read, even if it has no cue."""
        return bool(self._speaker) or any(map(_IS_LISTENING, self._dialects))

    def read(self, t: float, line: str, is_neuro_n6: bool) -> tuple[Meaning, bool]:
        """What the line means or brings to an end, and whether a dialect has taken it."""
        tag, message = split_tag(line)
        for dialect in self._dialects:
            try:
                meaning = dialect.read(t, message)
            except LimitError as error:
                meaning = [Skipped(t, error.cause)]
            if meaning is not None:
                if self._speaker and dialect is not self._speaker:
                    meaning = [*self.interrupt(t), *meaning]
                if dialect is not self._dialects[0]:  # it will likely take the next line too
                    self._dialects.remove(dialect)
                    self._dialects.insert(0, dialect)
                self._speaker, self._speaker_tag = dialect if dialect.is_listening() else None, tag
                return meaning, True
        if self._speaker is None:
            return (), False
        # If another task printed the line, the speaker may not have finished.
        from_firmware = is_neuro_n6 and firmware.LINE_START.match(line.encode())
        is_aside = from_firmware or tag not in (None, self._speaker_tag)
        return () if is_aside else self.interrupt(t), False

    def interrupt(self, t: float) -> Meaning:
        speaker, self._speaker = self._speaker, None
        try:
            return speaker.interrupt(t) if speaker else ()
        except LimitError as error:
            return [Skipped(t, error.cause)]
