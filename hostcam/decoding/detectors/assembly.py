"""Every head that the shapes of a model's outputs allow: each design, laid over each layout."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hostcam.decoding.activations import could_be_scores
from hostcam.decoding.detectors.calibration import calibrated
from hostcam.decoding.detectors.detector import Detector
from hostcam.decoding.detectors.frames import Frame, about_anchors, frames_of, priors_of
from hostcam.decoding.detectors.head import Anchors, Field, Head, Level
from hostcam.decoding.detectors.layouts import (
    Band,
    view,
)
from hostcam.decoding.detectors.likelihood import fit_of, has_usual_keypoints
from hostcam.decoding.detectors.table import DESIGNS, Design
from hostcam.decoding.maps import Map, likeliest_map
from hostcam.decoding.reading import Fit, Model

Widths = dict[str, int]  # of each field, in the order in which they lie

_MOST_POSE_CLASSES = 20  # unless the labels name more. It bounds the search
_USUAL_PROTOTYPES = 32
_FIXED_WIDTHS = {
    "objectness": 1,
    "class_id": 1,
    "angle": 1,
    "score_sum": 1,
    "batch": 1,
    "priors": 4,
}


def detectors(model: Model) -> Iterator[Detector]:
    for design in DESIGNS:
        prototypes = _prototypes(model) if "weights" in design.roles else None
        count = _count_output(model) if design.has_count else None
        if ("weights" in design.roles and not prototypes) or (design.has_count and count is None):
            continue
        aside = {count, prototypes.output if prototypes else None, *_raw_maps_beside_a_table(model)}
        shapes = tuple(output for output in enumerate(model.shapes) if output[0] not in aside)
        if not shapes or not all(shape for _, shape in shapes):
            continue
        for frame in frames_of(design, model, shapes):
            for levels in _levels(design, frame, model, prototypes):
                if _is_worth_trying(design, levels[0], model):
                    yield _detector(design, frame, model, levels, prototypes, count)


def _is_worth_trying(design: Design, level: Level, model: Model) -> bool:
    """Nearly any width can be split into classes and keypoints, but scores end in one place."""
    if not level.keypoints or has_usual_keypoints(design, level):
        return True
    if not model.outputs:
        return bool(model.options.labels or model.options.family or model.options.task == "pose")
    values = view(level.keypoints, level.cells, level.anchors, model.outputs)[:, 0, 0].sample()
    return design.is_list or not could_be_scores(values)


def _prototypes(model: Model) -> Map | None:
    """Of all the maps, they have the most pixels."""
    maps = [
        likeliest_map(model, position, usual_channels=(_USUAL_PROTOTYPES,))
        for position, shape in enumerate(model.shapes)
        if len(shape) == 3
    ]
    return max(maps, key=lambda found: math.prod(found.size), default=None)


def _raw_maps_beside_a_table(model: Model) -> list[int]:
    """Older exports of YOLOv5 also put out the maps that their table is made from."""
    maps = [position for position, shape in enumerate(model.shapes) if len(shape) > 3]
    sizes = [spec.size for spec in model.specs]
    is_twice_over = len(maps) == len(sizes) - 1 and sum(sizes) == 2 * max(sizes)
    return maps if is_twice_over else []


def _count_output(model: Model) -> int | None:
    return model.shapes.index(()) if () in model.shapes else None


def _levels(
    design: Design, frame: Frame, model: Model, prototypes: Map | None
) -> Iterator[tuple[Level, ...]]:
    bands = frame.layout.bands
    block_widths = [block.width for block in bands[0].blocks]
    if design.apart not in (None, len(block_widths) > 1):
        return
    if design.reaches and bands[0].grid != (32, 32):
        return
    seen = set()
    for widths in _field_widths(design, sum(block_widths), model, prototypes):
        for order in itertools.permutations(range(len(block_widths))):
            cuts = set(itertools.accumulate(block_widths[index] for index in order))
            if not cuts <= set(itertools.accumulate(widths.values())):
                continue
            levels = tuple(
                _level(design, frame, index, widths, order) for index in range(len(bands))
            )
            if levels not in seen and _has_its_sum_apart(levels[0]):
                seen.add(levels)
                yield levels


def _has_its_sum_apart(level: Level) -> bool:
    """Joined to the classes, a sum could not be told from one more class."""
    return not level.score_sum or level.score_sum.output != level.classes.output


def _field_widths(
    design: Design, total: int, model: Model, prototypes: Map | None
) -> Iterator[Widths]:
    """Each way to share `total` values among the fields."""
    known = _FIXED_WIDTHS | {"box": 4 * design.box.bins}
    known["weights"] = prototypes.channels if prototypes else 0
    rest = total - sum(known.get(role, 0) for role in design.roles)
    if design.classes or "class_id" in design.roles:
        class_counts = [design.classes or 1]
    elif design.keypoints:
        class_counts = sorted({*range(1, _MOST_POSE_CLASSES + 1), len(model.options.labels)})
    else:
        class_counts = [rest]
    for classes in class_counts:
        if classes < (2 if design.score.skips_first else 1):
            continue
        if not _holds_the_keypoints(design, rest - classes):
            continue
        shares = known | {"classes": classes, "keypoints": rest - classes}
        yield {role: shares[role] for role in design.roles}
        # Exports that join the outputs put the scores before the box, or after it.
        has_a_free_width = design.keypoints and not design.keypoint_count
        if not (design.is_list or design.anchors or has_a_free_width):
            roles = sorted(design.roles, key=lambda role: role not in ("objectness", "classes"))
            yield {role: shares[role] for role in roles}


def _holds_the_keypoints(design: Design, width: int) -> bool:
    if not design.keypoints:
        return width == 0
    count, rest = divmod(width, design.keypoints.values)
    return count > 0 and not rest and design.keypoint_count in (None, count)


def _level(
    design: Design, frame: Frame, index: int, widths: Widths, order: tuple[int, ...]
) -> Level:
    bands = frame.layout.bands
    band = bands[index]
    blocks = iter(band.blocks[position] for position in order)
    fields: dict[str, Field] = {}
    block, used = next(blocks), 0
    for role, width in widths.items():
        if used == block.width:
            block, used = next(blocks), 0
        fields[role] = block.slice(used, width)
        used += width
    first_row = sum(earlier.cells * earlier.anchors for earlier in bands[:index])
    level = Level(band.cells, band.anchors, band.grid, first_row, fields["box"], fields["classes"])
    return level._replace(
        cell_size=_cell_size(design, frame, index),
        anchor_sizes=_anchor_sizes(design, frame, index, band),
        reach=design.reaches[index] if design.reaches else 1.0,
        **fields,  # type: ignore[arg-type]
    )


def _cell_size(design: Design, frame: Frame, index: int) -> tuple[float, float]:
    """Where the stride does not divide the input, the heads of YOLOv2's kind stretch their grid."""
    grid, size = frame.layout.bands[index].grid, frame.layout.input_size
    if not (grid and size and frame.pyramid):
        return 1, 1
    if design.anchors and not design.anchors.per_level:
        return 1 / grid[0], 1 / grid[1]
    stride = frame.pyramid.strides[index]
    return stride / size[0], stride / size[1]


def _anchor_sizes(design: Design, frame: Frame, index: int, band: Band) -> Anchors:
    if not (design.anchors and frame.anchors):
        return ()
    sizes = np.array(frame.anchors).reshape(-1, band.anchors, 2)
    units = {"fractions": (1, 1), "cells": band.grid, "pixels": frame.layout.input_size}
    fractions = sizes[index if design.anchors.per_level else 0] / units[design.anchors.unit]
    return tuple(map(tuple, fractions.tolist()))


def _detector(
    design: Design,
    frame: Frame,
    model: Model,
    levels: tuple[Level, ...],
    prototypes: Map | None,
    count: int | None,
) -> Detector:
    options = model.options
    priors, assumed, obstacle = None, "", ""
    if design.anchors:
        assumed, obstacle = about_anchors(design, frame, model)
    elif design.box.point.origin == "prior" and not levels[0].priors:
        priors, assumed, obstacle = priors_of(design, frame.layout.rows, model)
    head = Head(
        levels,
        design.box,
        design.score,
        design.keypoints,
        design.angle,
        prototypes,
        count,
        model.input_size or frame.layout.input_size,
        design.conf if options.conf is None else options.conf,
        design.iou if options.iou is None else options.iou,
        priors,
    )
    fit = fit_of(design, frame, model, head, has_all_it_needs=not obstacle)
    detector = Detector.of(
        design, head, fit, options, doubtful_anchors=frame.stock is not None and fit < Fit.USUAL
    )
    return calibrated(replace(detector, assumed=assumed, obstacle=obstacle), design, model)
