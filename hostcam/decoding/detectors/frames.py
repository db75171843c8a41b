"""The layouts that a design can have, each with the anchors or priors that go with it."""

from collections.abc import Iterator
from typing import NamedTuple

from hostcam.decoding.detectors.grids import Pyramid
from hostcam.decoding.detectors.head import Anchors
from hostcam.decoding.detectors.layouts import (
    Layout,
    Shapes,
    grid_layout,
    table_layouts,
)
from hostcam.decoding.detectors.stock_anchors import SSD_300_ROWS, StockAnchors, ssd_300_priors
from hostcam.decoding.detectors.table import Design
from hostcam.decoding.reading import Model
from hostcam.tensors.spec import Array

_FEWEST_DENSE_ROWS = 84  # an input of 64x64
_LONGEST_LIST = 1000  # exports keep 10 to 300 rows
_PRIORS_OPTION = "--priors FILE.npy (rows of centre x, centre y, width and height, as fractions)"
_ANCHOR_UNITS = {"fractions": "fractions of the input", "cells": "grid cells", "pixels": "pixels"}


class Frame(NamedTuple):
    """A layout, and the anchors that go with it."""

    layout: Layout
    pyramid: Pyramid | None = None
    anchors: Anchors = ()
    stock: StockAnchors | None = None


def frames_of(design: Design, model: Model, shapes: Shapes) -> Iterator[Frame]:
    if design.box.point.origin != "cell":
        tables = [layout for layout in table_layouts(model, shapes) if _has_room(design, layout)]
        yield from map(Frame, tables)
        if tables or design.box.point.origin == "prior":
            return
    frames = []
    for pyramid in design.pyramids:
        for frame_pyramid, anchors, stock in _anchor_choices(design, pyramid, model):
            if not (layout := grid_layout(model, shapes, frame_pyramid)):
                continue
            frames.append(Frame(layout, pyramid, anchors, stock))
    fitting = [each for each in frames if not each.stock or _is_for(each.stock, each.layout, model)]
    yield from fitting or [each._replace(anchors=(), stock=None) for each in frames[:1]]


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


def about_anchors(design: Design, frame: Frame, model: Model) -> tuple[str, str]:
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


def priors_of(design: Design, rows: int, model: Model) -> tuple[Array | None, str, str]:
    """The priors, what is assumed, and what stands in the way."""
    given = model.options.priors
    if given is not None and len(given) == rows:
        return given, "", ""
    if given is None and rows == SSD_300_ROWS and not design.box.y_first:
        assumed = f"The priors are taken as those of SSD 300: {_PRIORS_OPTION} gives others."
        return ssd_300_priors(), assumed, ""
    have = "none were given" if given is None else f"--priors holds {len(given):,}"
    return None, "", f"It needs its {rows:,} priors, and {have}. Give {_PRIORS_OPTION}."
