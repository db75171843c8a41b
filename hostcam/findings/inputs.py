"""The finding that the picture in the model's input is wrong."""

from collections import Counter
from collections.abc import Sequence

from hostcam.events import Event, Finding, Frame, Link, Pass
from hostcam.findings.once import Once
from hostcam.findings.scrambled import how_scrambled
from hostcam.findings.unlike_video import how_unlike_the_video
from hostcam.tensors.pictures import pixels_of

# A look costs milliseconds. Such a fault is in every pass, though not every scene shows it.
_FIRST_PASSES, _THEN_EVERY = 4, 32
_LEAST_SIDE = 16  # pixels. Fewer have too few neighbours to tell by


class InputFindings:
    def __init__(self) -> None:
        self._frame: Frame | None = None
        self._start()

    def check(self, event: Event) -> Sequence[Finding]:
        match event:
            case Frame():
                self._frame = event
            case Link(source="video"):
                self._frame = None
            case Link(source="console", state="up"):
                self._start()
            case Pass(input=given) if given and ("bad_input", given.spec) not in self._once:
                # The first passes with video count anew, since it can start late.
                kind = given.spec, self._frame is None
                count, self._passes[kind] = self._passes[kind], self._passes[kind] + 1
                if (count < _FIRST_PASSES or count % _THEN_EVERY == 0) and (
                    text := self._look(event)
                ):
                    return self._once.report(event.t, "bad_input", given.spec, text)
        return ()

    def _start(self) -> None:
        self._once = Once()
        self._passes = Counter[object]()

    def _look(self, whole: Pass) -> str:
        pixels = pixels_of(whole.input) if whole.input else None
        if pixels is None or min(pixels.shape[:2]) < _LEAST_SIDE:
            return ""
        if text := how_scrambled(pixels):
            return text
        return how_unlike_the_video(pixels, self._frame, whole.view) if self._frame else ""
