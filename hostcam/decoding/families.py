"""Every family, and the readings that a model's shapes allow."""

from collections.abc import Iterable, Sequence

from hostcam.decoding.classifiers import classifiers
from hostcam.decoding.detectors.assembly import detectors
from hostcam.decoding.detectors.table import DESIGNS
from hostcam.decoding.landmarks import landmarks
from hostcam.decoding.options import DecodeOptions
from hostcam.decoding.part import Part
from hostcam.decoding.reading import Model, Reading
from hostcam.decoding.segmenters import segmenters
from hostcam.tensors.pictures import picture_shape
from hostcam.tensors.spec import Tensor, TensorSpec

# Of two readings that fit equally well, that of the earlier kind is named first.
_KINDS = (landmarks, classifiers, detectors, segmenters)
FAMILIES = frozenset(design.family for design in DESIGNS) | {
    *("classifier", "embedding"),
    *("movenet_keypoints", "movenet_heatmaps", "face_landmarks", "hand_landmarks", "centerface"),
    *("semseg", "fomo", "value_map"),
}


def model_of(
    specs: Iterable[TensorSpec], options: DecodeOptions, outputs: Sequence[Tensor] = ()
) -> Model:
    known = sorted(specs, key=lambda spec: spec.index)
    picture = next((picture_shape(spec) for spec in known if spec.key == "in[0]"), None)
    size = (picture.width, picture.height) if picture else options.input_size
    output_specs = tuple(spec for spec in known if spec.io == "out")
    return Model(output_specs, size, options, list(map(Part.of, outputs)))


def readings(model: Model) -> list[Reading]:
    if [spec.index for spec in model.specs] != list(range(len(model.specs) or 1)):
        return []  # part of one model can look like the whole of another
    if not all(spec.size for spec in model.specs):
        return []
    return list(dict.fromkeys(reading for kind in _KINDS for reading in kind(model)))
