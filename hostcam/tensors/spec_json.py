"""A tensor's description as JSON: what `describe --json` prints and `--spec` reads."""

from typing import Any

from hostcam.tensors.spec import STORAGE, Shape, TensorSpec, usable_scale


def to_json(spec: TensorSpec) -> dict[str, Any]:
    fields = {
        "io": spec.io,
        "index": spec.index,
        "name": spec.name,
        "shape": spec.shape,
        "memory_shape": spec.memory_shape,
        "dtype": spec.dtype,
        "dtype_assumed": spec.dtype_assumed,
        "bytes": spec.nbytes,
        "scale": spec.scale,
        "zero_point": spec.zero_point,
    }
    optional = {
        "axis": spec.axis,
        "scale_unusable": spec.scale_unusable or None,
        "q_format": spec.q_format or None,
        "layout": spec.layout,
    }
    return fields | {key: value for key, value in optional.items() if value is not None}


def from_json(fields: Any) -> TensorSpec:
    """Raises ValueError, with the cause, for anything that `to_json` could not have written."""
    try:
        if fields["io"] not in ("in", "out"):
            raise ValueError(f"io is {fields['io']!r}, not 'in' or 'out'")
        if fields["dtype"] not in STORAGE:
            raise ValueError(f"{fields['dtype']!r} is not a known dtype")
        scale, zero_point = _one_or_many(fields["scale"], float), fields["zero_point"]
        is_quantised = scale is not None or (zero_point and "float" not in fields["dtype"])
        unusable = fields.get("scale_unusable") or (is_quantised and not usable_scale(scale))
        return TensorSpec(
            io=fields["io"],
            index=_count(fields["index"]),
            name=str(fields["name"] or ""),
            shape=_shape(fields["shape"]),
            memory_shape=_shape(fields["memory_shape"]),
            dtype=fields["dtype"],
            nbytes=_count(fields["bytes"]),
            scale=None if unusable else scale,
            zero_point=_one_or_many(zero_point, _zero_point),
            axis=_one_or_many(fields.get("axis"), _count),
            dtype_assumed=bool(fields.get("dtype_assumed")),
            scale_unusable=bool(unusable),
            q_format=bool(fields.get("q_format")),
            layout=str(fields["layout"]) if fields.get("layout") else None,
        )
    except KeyError as error:
        raise ValueError(f"a tensor has no {error}") from error
    except (TypeError, OverflowError) as error:
        raise ValueError(f"a tensor has a field of the wrong kind ({error})") from error


def _count(value: Any) -> int:
    if not isinstance(value, int) or value < 0:
        raise ValueError(f"{value!r} is not a whole number from 0 up")
    return value


def _zero_point(value: Any) -> int:
    if value != int(value) or abs(value) >= 2**32:
        raise ValueError(f"{value!r} is not a zero point")
    return int(value)


def _shape(values: Any) -> Shape:
    return tuple(map(_count, values))


def _one_or_many(value: Any, convert: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(convert, value))
    return None if value is None else convert(value)
