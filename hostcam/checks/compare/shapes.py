"""Which of the board's outputs is which of the host's. Names differ, so only shapes can tell."""

from collections.abc import Sequence

from hostcam.tensors.pictures import picture_shape
from hostcam.tensors.spec import Array, Shape, TensorSpec, format_shapes, sides


def input_sides(spec: TensorSpec) -> Shape:
    """An input's shape without axes of 1, and with its colours last."""
    shape = picture_shape(spec)
    return shape[:3] if shape and shape.channels > 1 else sides(spec)


def pair(board: Sequence[TensorSpec], host: Sequence[TensorSpec]) -> list[int] | None:
    """The board's position for each host output: the first of its shape, else of its sides."""
    free = dict(enumerate(board))
    found: dict[int, int] = {}
    for key in (list, sorted):
        for position, spec in enumerate(host):
            fitting = [at for at in free if key(sides(free[at])) == key(sides(spec))]
            if fitting and position not in found:
                found[position] = fitting[0]
                del free[fitting[0]]
    return None if free or len(found) < len(host) else [found[at] for at in range(len(host))]


def transposed_to(array: Array, shape: Shape) -> Array:
    """`array` with its axes in the order that gives `shape`, which has no axes of 1."""
    array = array.squeeze()
    free = list(enumerate(array.shape))
    order = [free.pop([side for _, side in free].index(wanted))[0] for wanted in shape]
    return array.transpose(order)


def misfit_text(board: Sequence[TensorSpec], host: Sequence[TensorSpec], name: str) -> str:
    what = "takes" if host[0].io == "in" else "puts out"
    return (
        f"Another model is flashed: the board {what} the shape {format_shapes(board)}, and {name} "
        f"{format_shapes(host)}. Flash this model, or name the file that the sketch was built from."
    )
