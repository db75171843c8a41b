"""Which picture there is to show, and which results belong on it."""

from dataclasses import dataclass, replace

from hostcam.events import Event, Frame, Link, Pass, Result

# A result is shown until the next is overdue by half an interval, within these bounds. It then
# fades, so that old boxes are not taken for what the model sees now.
_FRESH_S, _LONGEST_FRESH_S, _FADE_S = 0.75, 5.0, 1.0


@dataclass(frozen=True)
class Inference:
    """A pass, and its result if it was decoded."""

    tensors: Pass | None
    result: Result | None = None
    interval: float = 0.0  # since the one before

    @property
    def t(self) -> float:
        latest = self.result or self.tensors
        return latest.t if latest else 0.0

    def strength(self, now: float) -> float:
        """1 while the next is not overdue, then fading to 0."""
        overdue = now - self.t - min(max(_FRESH_S, 1.5 * self.interval), _LONGEST_FRESH_S)
        return min(1.0, max(0.0, 1 - overdue / _FADE_S))


@dataclass(frozen=True)
class Scene:
    frame: Frame | None = None
    latest: Inference | None = None
    with_input: Inference | None = None  # the input may come with only some passes

    def after(self, event: Event) -> "Scene":
        match event:
            case Frame():
                return replace(self, frame=event)
            case Pass(t, input=sent):
                latest = Inference(event, None, t - self.latest.t if self.latest else 0)
                if sent is None:
                    return replace(self, latest=latest)
                interval = t - self.with_input.t if self.with_input else 0
                return Scene(self.frame, latest, Inference(event, None, interval))
            case Result(t, number):
                passed = self.latest and self.latest.tensors
                if not (self.latest and passed and (passed.t, passed.number) == (t, number)):
                    return replace(self, latest=Inference(None, event))
                with_input = self.with_input
                if with_input and with_input.tensors is passed:
                    with_input = replace(with_input, result=event)
                return Scene(self.frame, replace(self.latest, result=event), with_input)
            case Link(t, "console", "up"):
                sought_back = self.frame and self.frame.t > t + _FRESH_S
                return Scene(None if sought_back else self.frame)
        return self
