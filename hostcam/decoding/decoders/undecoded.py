"""Families that are only named, so that no other family's maths is applied to them."""

from hostcam.decoding.decoders.activations import made_for_probabilities
from hostcam.decoding.decoders.base import Decoder, Fit, Outputs, require
from hostcam.decoding.decoders.layout import Map
from hostcam.predictions import Prediction

_FACE_POINTS = 468
_HAND_POINTS = 21
_USUAL_WIDTHS = (64, 128, 192, 256, 384, 512, 768, 1024, 1280, 1536, 2048)


class _Undecoded(Decoder):
    obstacle = "hostcam has no decoder for this family."

    def decode(self, outputs: Outputs) -> Prediction:
        return Prediction()

    @property
    def _sizes(self) -> list[int]:
        return sorted(spec.size for spec in self.model.outputs)


class Embedding(_Undecoded):
    family = "embedding"
    needs = "one vector"
    obstacle = "An embedding means something only beside another."

    def match(self) -> None:
        (width,) = self.model.only(1)
        if made_for_probabilities(self.model.outputs[0]):
            self.fit = Fit.REMOTE
        elif width not in _USUAL_WIDTHS:
            self.fit = Fit.POSSIBLE


class FaceLandmarks(_Undecoded):
    family = "face_landmarks"
    needs = f"{_FACE_POINTS} points, with or without one score"

    def match(self) -> None:
        *others, points = self._sizes
        require(points in (2 * _FACE_POINTS, 3 * _FACE_POINTS) and others in ([], [1]))


class HandLandmarks(_Undecoded):
    family = "hand_landmarks"
    needs = f"{_HAND_POINTS} points of three values, once or twice, and single scores"

    def match(self) -> None:
        require(set(self._sizes) == {1, 3 * _HAND_POINTS})


class CenterFace(_Undecoded):
    family = "centerface"
    needs = "four maps of 1, 2, 2 and 10 channels"

    def match(self) -> None:
        ways = (Map.both_ways(*output) for output in enumerate(self.model.shapes))
        layouts = ([one.channels for one in maps] for maps in zip(*ways, strict=True))
        require([1, 2, 2, 10] in map(sorted, layouts))
