"""A description into a plan, and a buffer into dense tensors."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hostcam import limits
from hostcam.errors import HostcamError, refuse_bytes
from hostcam.options import Padding
from hostcam.tensors.pictures import View
from hostcam.tensors.sima import mpk, stages
from hostcam.tensors.sima.fields import Field, invalid
from hostcam.tensors.sima.plan import Plan, refuse_batches
from hostcam.tensors.sima.window import view_of
from hostcam.tensors.spec import Tensor

# Each kind of file, by the keys that it has and those before it lack.
_KINDS: dict[tuple[str, ...], Callable[[Field], Plan]] = {
    ("plugins",): mpk.pipeline,
    ("input_tensors",): stages.request,
    ("slice_width",): stages.heads,
    ("num_in_tensor", "input_depth", "dq_scale"): stages.heads,
    ("output_width", "output_dtype"): stages.preproc,
    ("input_channels", "tile_width"): stages.detessellate,
}
_ASSUMED = (
    "The file does not say how channels are padded, so CBlock16 is assumed (--padding cblock16). "
    "If the channels look scrambled, --padding hwc reads it as padded HWC."
)
_NOT_PADDED = "--padding does not apply: the file describes no padded tiles."
_NO_SCALE = (
    "The file gives no dq_scale for {}, so only raw values are shown. "
    "The model's box-decoder or mpk JSON has the scales."
)


@dataclass(frozen=True)
class Dump:
    tensors: tuple[Tensor, ...]
    view: View | None
    notes: tuple[str, ...]  # what was assumed, and warnings


def is_sima(document: Any) -> bool:
    return _reader(document) is not None


def read_plan(document: Any, padded_encoding: Padding | None = None) -> Plan:
    """`padded_encoding` overrules the file, whose flags SiMa's own stages read in two ways."""
    reader, top = _reader(document), Field(document)
    if reader is None:
        raise invalid("it is no box-decoder, MLA, mpk, detessellate, preproc or request JSON")
    refuse_batches(top.get("batch_size"))
    plan = reader(top)
    plan.view = view_of(top)

    padded = [stored.tile is not None and stored.encoding != "compact" for stored in plan.stored]
    if padded_encoding:
        plan.notes += [] if any(padded) else [_NOT_PADDED]
        plan.stored = [
            replace(stored, encoding=padded_encoding) if is_padded else stored
            for stored, is_padded in zip(plan.stored, padded, strict=True)
        ]
    elif any(stored.tile and stored.encoding is None for stored in plan.stored):
        plan.notes.append(_ASSUMED)

    specs = plan.specs
    if unscaled := [spec.key for spec in specs if spec.scale_unusable]:
        plan.notes.append(_NO_SCALE.format(", ".join(unscaled)))
    claimed = max(sum(spec.nbytes for spec in specs), sum(stored.nbytes for stored in plan.stored))
    refuse_bytes("The description", claimed, limits.PASS_BYTES)
    return plan


def read_dump(data: bytes, document: Any, padded_encoding: Padding | None = None) -> Dump:
    plan = read_plan(document, padded_encoding)
    spans = plan.spans
    needed = max(span.stop for span in spans)
    sizes = f"The buffer has {len(data):,} bytes, but its description needs {needed:,}."
    if len(data) < needed:
        hint = "Check that the dump is whole, and that the JSON is of the same model and stage."
        raise HostcamError(sizes, hint)
    if len(data) > needed:
        plan.notes.append(f"{sizes} The rest is ignored: check that the JSON is this model's.")
    buffer = np.frombuffer(data, np.uint8)
    tensors = tuple(
        Tensor(spec, stored.read(buffer[span]))
        for spec, stored, span in zip(plan.specs, plan.stored, spans, strict=True)
    )
    return Dump(tensors, plan.view, tuple(plan.notes))


def _reader(document: Any) -> Callable[[Field], Plan] | None:
    keys = set(document) if isinstance(document, dict) else set()
    return next((reader for marks, reader in _KINDS.items() if keys.issuperset(marks)), None)
