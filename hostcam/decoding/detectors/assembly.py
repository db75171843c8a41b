"""Every head that the shapes of a model's outputs allow: each design, laid over each layout."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hostcam.decoding.activations import could_be_scores
from hostcam.decoding.detectors.calibration import calibrated, whole_input_sizes
from hostcam.decoding.detectors.detector import Detector
from hostcam.decoding.detectors.grids import Pyramid
from hostcam.decoding.detectors.head import Anchors, Field, Head, Level
from hostcam.decoding.detectors.layouts import (
    Band,
    Layout,
    Shapes,
    grid_layout,
    table_layouts,
    view,
)
from hostcam.decoding.detectors.stock_anchors import SSD_300_ROWS, StockAnchors, ssd_300_priors
from hostcam.decoding.detectors.table import DESIGNS, THREE_LEVELS, Design
from hostcam.decoding.maps import Map, likeliest_map
from hostcam.decoding.reading import Fit, Model
from hostcam.tensors.spec import Array

Widths = dict[str, int]  # of each field, in the order in which they lie

_FEWEST_DENSE_ROWS = 84  # an input of 64x64
_FEWEST_PRIORS = 400  # fewer rows are a transformer's queries, or finished boxes
_LONGEST_LIST = 1000  # exports keep 10 to 300 rows
_MOST_POSE_CLASSES = 20  # unless the labels name more. It bounds the search
_USUAL_KEYPOINT_VALUES = 17 * 3
_USUAL_PROTOTYPES = 32
_FIXED_WIDTHS = {"objectness": 1, "class_id": 1, "angle": 1, "score_sum": 1, "priors": 4}
_PRIORS_OPTION = "--priors FILE.npy (rows of centre x, centre y, width and height, as fractions)"
_ANCHOR_UNITS = {"fractions": "fractions of the input", "cells": "grid cells", "pixels": "pixels"}


class _Frame(NamedTuple):
    """A layout, and the anchors that go with it."""

    layout: Layout
    pyramid: Pyramid | None = None
    anchors: Anchors = ()
    stock: StockAnchors | None = None


def detectors(model: Model) -> Iterator[Detector]:
    for design in DESIGNS:
        prototypes = _prototypes(model) if "weights" in design.roles else None
        count = _count_output(model) if design.has_count else None
        if ("weights" in design.roles and not prototypes) or (design.has_count and count is None):
            continue
        aside = {count, prototypes.output if prototypes else None}
        shapes = tuple(output for output in enumerate(model.shapes) if output[0] not in aside)
        if not shapes or not all(shape for _, shape in shapes):
            continue
        for frame in _frames(design, model, shapes):
            for levels in _levels(design, frame, model, prototypes):
                if _is_worth_trying(design, levels[0], model):
                    yield _detector(design, frame, model, levels, prototypes, count)


def _is_worth_trying(design: Design, level: Level, model: Model) -> bool:
    """Nearly any width can be split into classes and keypoints, but scores end in one place."""
    if not level.keypoints or _has_usual_keypoints(design, level):
        return True
    if not model.outputs:
        return bool(model.options.labels or model.options.family or model.options.task == "pose")
    values = view(level.keypoints, level.cells, level.anchors, model.outputs)[:, 0, 0].sample()
    return design.is_list or not could_be_scores(values)


def _has_usual_keypoints(design: Design, level: Level) -> bool:
    assert level.keypoints
    widths = level.classes.width, level.keypoints.width
    return bool(design.keypoint_count) or widths == (1, _USUAL_KEYPOINT_VALUES)


def _prototypes(model: Model) -> Map | None:
    """Of all the maps, they have the most pixels."""
    maps = [
        likeliest_map(model, position, usual_channels=(_USUAL_PROTOTYPES,))
        for position, shape in enumerate(model.shapes)
        if len(shape) == 3
    ]
    return max(maps, key=lambda found: math.prod(found.size), default=None)


def _count_output(model: Model) -> int | None:
    return model.shapes.index(()) if () in model.shapes else None


def _frames(design: Design, model: Model, shapes: Shapes) -> Iterator[_Frame]:
    if design.box.point.origin != "cell":
        tables = [layout for layout in table_layouts(model, shapes) if _has_room(design, layout)]
        yield from map(_Frame, tables)
        if tables or design.box.point.origin == "prior":
            return
    frames = []
    for pyramid in design.pyramids:
        for frame_pyramid, anchors, stock in _anchor_choices(design, pyramid, model):
            if not (layout := grid_layout(model, shapes, frame_pyramid)):
                continue
            frames.append(_Frame(layout, pyramid, anchors, stock))
    for frame in frames:
        if not frame.stock or _is_for(frame.stock, frame.layout, model):
            yield frame
    if frames and all(
        frame.stock and not _is_for(frame.stock, frame.layout, model) for frame in frames
    ):
        yield frames[0]._replace(anchors=(), stock=None)


def _has_room(design: Design, layout: Layout) -> bool:
    if design.is_list:
        return len(layout.bands) == 1 and layout.rows <= _LONGEST_LIST
    return layout.rows >= _FEWEST_DENSE_ROWS


def _anchor_choices(
    design: Design, pyramid: Pyramid, model: Model
) -> Iterator[tuple[Pyramid, Anchors, StockAnchors | None]]:
    """The user's anchors, or else each stock set. Their number decides that of a cell."""
    rule, levels = design.anchors, len(pyramid.strides)
    choices: list[tuple[Anchors, StockAnchors | None]] = []
    if rule and model.options.anchors:
        choices = [(model.options.anchors, None)]
    elif rule:
        choices = [(stock.sizes, stock) for stock in rule.stock if stock.strides == pyramid.strides]
    if not rule or (not choices and rule.per_level):
        yield pyramid, (), None
        return
    for sizes, stock in choices:
        count, rest = divmod(len(sizes), levels if rule.per_level else 1)
        if not rest:
            yield pyramid._replace(anchors=(count,) * levels), sizes, stock


def _is_for(stock: StockAnchors, layout: Layout, model: Model) -> bool:
    assert layout.input_size
    classes = sum(block.width for block in layout.bands[0].blocks) - 5
    could_be_its_input = not stock.input_sides or layout.input_size[0] in stock.input_sides
    return classes not in stock.not_for_classes and bool(model.input_size or could_be_its_input)


def _levels(
    design: Design, frame: _Frame, model: Model, prototypes: Map | None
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
    design: Design, frame: _Frame, index: int, widths: Widths, order: tuple[int, ...]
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


def _cell_size(design: Design, frame: _Frame, index: int) -> tuple[float, float]:
    """Where the stride does not divide the input, the heads of YOLOv2's kind stretch their grid."""
    grid, size = frame.layout.bands[index].grid, frame.layout.input_size
    if not (grid and size and frame.pyramid):
        return 1, 1
    if design.anchors and not design.anchors.per_level:
        return 1 / grid[0], 1 / grid[1]
    stride = frame.pyramid.strides[index]
    return stride / size[0], stride / size[1]


def _anchor_sizes(design: Design, frame: _Frame, index: int, band: Band) -> Anchors:
    if not (design.anchors and frame.anchors):
        return ()
    sizes = np.array(frame.anchors).reshape(-1, band.anchors, 2)
    units = {"fractions": (1, 1), "cells": band.grid, "pixels": frame.layout.input_size}
    fractions = sizes[index if design.anchors.per_level else 0] / units[design.anchors.unit]
    return tuple(map(tuple, fractions.tolist()))


def _detector(
    design: Design,
    frame: _Frame,
    model: Model,
    levels: tuple[Level, ...],
    prototypes: Map | None,
    count: int | None,
) -> Detector:
    options = model.options
    priors, assumed, obstacle = None, "", ""
    if design.anchors:
        assumed, obstacle = _about_anchors(design, frame, model)
    elif design.box.point.origin == "prior" and not levels[0].priors:
        priors, assumed, obstacle = _priors(design, frame.layout.rows, model)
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
    fit = _fit(design, frame, model, head, has_all_it_needs=not obstacle)
    detector = Detector.of(design, head, fit, options, stock_anchors=frame.stock is not None)
    return calibrated(replace(detector, assumed=assumed, obstacle=obstacle), design, model)


def _about_anchors(design: Design, frame: _Frame, model: Model) -> tuple[str, str]:
    """What is assumed, and what stands in the way."""
    assert design.anchors
    option = f"--anchors W,H,W,H,... in {_ANCHOR_UNITS[design.anchors.unit]}"
    if design.anchors.per_level:
        option += ", from the finest level to the coarsest"
    if not frame.anchors:
        return "", f"The size of its boxes depends on the model's anchors. Give {option}."
    if not frame.stock:
        return "", ""
    listed = ",".join(f"{side:g}" for anchor in frame.anchors for side in anchor)
    return (
        f"The anchors, which decide the size of the boxes, are taken as those of "
        f"{frame.stock.owner} ({listed}). If the model has its own, give {option}.",
        "",
    )


def _priors(design: Design, rows: int, model: Model) -> tuple[Array | None, str, str]:
    """The priors, what is assumed, and what stands in the way."""
    given = model.options.priors
    if given is not None and len(given) == rows:
        return given, "", ""
    if given is None and rows == SSD_300_ROWS and not design.box.y_first:
        assumed = f"The priors are taken as those of SSD 300: {_PRIORS_OPTION} gives others."
        return ssd_300_priors(), assumed, ""
    have = "none were given" if given is None else f"--priors holds {len(given):,}"
    return None, "", f"It needs its {rows:,} priors, and {have}. Give {_PRIORS_OPTION}."


def _fit(design: Design, frame: _Frame, model: Model, head: Head, has_all_it_needs: bool) -> Fit:
    level, origin = head.levels[0], design.box.point.origin
    is_usual = bool(design.classes) or level.classes.width in design.usual_classes
    if level.keypoints and not _has_usual_keypoints(design, level):
        return Fit.REMOTE
    is_joined = level.box.output == level.classes.output
    if is_joined and level.classes.offset < level.box.offset and not design.scores_first:
        return Fit.REMOTE
    if is_joined and (design.keypoint_count or origin == "prior"):
        return Fit.REMOTE  # no export comes this way
    if origin == "picture" and len(head.levels) > 1:
        return Fit.REMOTE  # nor this
    if design.is_list:
        has_every_cell = whole_input_sizes([THREE_LEVELS], frame.layout.rows, model)
        fit = Fit.POSSIBLE if has_every_cell else Fit.USUAL
    elif origin == "picture":
        fit = _fit_of_rows(design, frame.layout.rows, model, is_usual)
    elif origin == "cell":
        fit = _fit_of_grids(design, frame, model, is_usual)
    elif frame.layout.rows < _FEWEST_PRIORS:
        fit = Fit.REMOTE
    else:
        fit = Fit.LIKELY if has_all_it_needs else Fit.POSSIBLE
    return Fit(fit - 1) if design.is_rare and fit > Fit.POSSIBLE else fit


def _fit_of_grids(design: Design, frame: _Frame, model: Model, is_usual: bool) -> Fit:
    assert frame.layout.input_size
    width, height = frame.layout.input_size
    has_maps = max(map(len, model.shapes)) > 2
    if not has_maps and (design.anchors or (len(model.shapes) == 1 and not design.comes_as_one)):
        return Fit.REMOTE  # no export comes this way
    # Nearly any number of rows fits some grid that is not square.
    is_far_fetched = width != height and not (model.input_size or has_maps)
    if not (is_usual or (design.anchors and model.options.anchors)):
        return Fit.REMOTE if is_far_fetched else Fit.POSSIBLE
    return Fit.LIKELY if is_far_fetched or frame.pyramid != design.pyramids[0] else Fit.USUAL


def _fit_of_rows(design: Design, rows: int, model: Model, is_usual: bool) -> Fit:
    sizes = whole_input_sizes(design.pyramids[:1], rows, model)
    if sizes and is_usual:
        return Fit.USUAL
    any_sizes = whole_input_sizes(design.pyramids, rows, model)
    likely_sizes = any_sizes if is_usual else sizes
    if any(model.input_size or width == height for width, height in likely_sizes):
        return Fit.LIKELY
    return Fit.POSSIBLE if any_sizes else Fit.REMOTE
