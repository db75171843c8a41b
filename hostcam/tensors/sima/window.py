"""SiMa's aspect_ratio and padding_type as the part of the frame that the model sees."""

from hostcam.tensors.pictures import View
from hostcam.tensors.sima.fields import Field

# padding_type says where the picture sits. These are the shares of the padding left and above.
_PLACES = {
    "CENTER": (0.5, 0.5),
    "TOPLEFT": (0, 0),
    "TOPRIGHT": (1, 0),
    "BOTTOMLEFT": (0, 1),
    "BOTTOMRIGHT": (1, 1),
}


def view_of(document: Field) -> View | None:
    """None unless the file gives aspect_ratio, the frame's size and the model's."""
    keeps_aspect = document.get("aspect_ratio").flag()
    if keeps_aspect is None:
        return None
    frame = _size(document, "original_", "", "input_")
    model = _size(document, "model_", "output_", "scaled_")
    if not (frame and model):
        return None
    if not keeps_aspect:
        return View(*frame, (0, 0, *frame))

    padding = document.get("padding_type")
    place = padding.text("CENTER").upper().replace("_", "")
    zooms = [inner / outer for inner, outer in zip(model, frame, strict=True)]
    if place == "NONE":  # a centre crop
        width, height = (side / max(zooms) for side in model)
        return View(*frame, ((frame[0] - width) / 2, (frame[1] - height) / 2, width, height))
    if place not in _PLACES:
        raise padding.wrong("CENTER, TOP_LEFT, TOP_RIGHT, BOTTOM_LEFT, BOTTOM_RIGHT or NONE")
    (x, width), (y, height) = (
        _letterbox(*sides, min(zooms)) for sides in zip(frame, model, _PLACES[place], strict=True)
    )
    return View(*frame, (x, y, width, height))


def _letterbox(frame: int, model: int, share: float, zoom: float) -> tuple[float, float]:
    """Where the window starts along one axis, and its length."""
    picture = max(1, int(frame * zoom + 0.5))
    before = int((model - picture) * share)
    return -before * frame / picture, model * frame / picture


def _size(document: Field, *prefixes: str) -> tuple[int, int] | None:
    for prefix in prefixes:
        sides = document.get(f"{prefix}width"), document.get(f"{prefix}height")
        # A list is the sizes of tensors, and 0 or -1 is unset.
        if not any(isinstance(side.value, list) or side.signed() <= 0 for side in sides):
            return sides[0].integer(), sides[1].integer()
    return None
