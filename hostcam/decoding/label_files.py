"""Class names, from files as people and their tools write them.

A file is known by its content. Each reader gives None for text that is not its kind.
"""

import ast
import contextlib
import csv
import json
import re
import warnings
from collections.abc import Iterable
from typing import Any

from hostcam import limits

Names = tuple[str, ...]

_NAME_KEYS = (
    "displayname",
    "name",
    "label",
    "classname",
    "labelname",
    "class",
    "category",
)  # best first
_NUMBER_KEYS = ("id", "index", "classid", "labelid", "idx")
_LIST_KEYS = ("names", "labels", "classes", "class_names", "categories", "id2label", "label_list")

_NUMBERED = re.compile(r"(\d{1,9})(?:\s*[:,]|[.)]?\s)\s*(.*)")
_NUMBER_LAST = re.compile(r"(.*[^\s:,])[\s:,]+(\d{1,9})")
_REMARK = re.compile(r"# \S")
_DARKNET_NAMES = re.compile(r"^names ?= ?(\S+\.(?:names|txt))$", re.MULTILINE)
_QUOTED = re.compile(r"""(["'])(.*)\1,?""")
_SYNSET = re.compile(r"n\d{8}")
_YAML_LIST = re.compile(rf"^(?:{'|'.join(_LIST_KEYS)})[ \t]*:(?:\s|$)", re.MULTILINE)
_YAML_SETTING = re.compile(r"^(?:path|train|val|nc|task|imgsz)[ \t]*:\s", re.MULTILINE)
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_COMMENT = r"//[^\n]*+|/\*[^*]*+(?:\*(?!/)[^*]*+)*+(?:\*/)?|#[^\n]*+"
_TOKEN = re.compile(rf"{_STRING}|{_COMMENT}|\w++|\S")
_ASSIGNED = re.compile(r"""[\w\])][ \t]{0,99}(?:=\s{0,99}[\[{(]|\{\s{0,99}")""")
_PBTXT_ITEM = re.compile(r"^[ \t]*item[ \t]*:?\s{0,99}\{", re.MULTILINE)
_MOST_TITLE_LINES = 8  # above the header of a spreadsheet
_LONGEST_STRUCTURED = limits.MIB  # YAML is slow, and 21,843 ImageNet classes take 0.7 MB


def parse_labels(text: str) -> Names:
    """By class number, and empty where the file has a gap. Raises ValueError with the cause."""
    text = "\n".join(line for line in text.splitlines() if not line.startswith("```")).strip()
    try:
        readers = (_literal, _pbtxt, _yaml, _source_code, _table, _lines)
        names = next(found for read in readers if (found := read(text)) is not None)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not any(names) or len(names) > limits.CLASSES:
        count = sum(map(bool, names))
        raise ValueError(f"it has {count:,} names, not 1 to {limits.CLASSES:,}")
    return tuple(" ".join(name.splitlines()).strip() for name in names)


def parse_literal(text: str) -> Any:
    """JSON, or the same in Python's spelling."""
    with contextlib.suppress(ValueError):
        return json.loads(text)
    _refuse_if_long(text)
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)
    except (SyntaxError, TypeError, MemoryError) as error:
        raise ValueError("it is neither JSON nor a Python literal") from error


def names_in(document: Any) -> Names:
    """From a list of names, numbers to names, names to numbers, or a document that holds one."""
    if isinstance(document, list | tuple):
        numbers = [
            _pick(entry, _NUMBER_KEYS) if isinstance(entry, dict) else None for entry in document
        ]
        if document and None not in numbers:
            return _numbered(zip(numbers, map(_name, document), strict=True))
        return tuple(map(_name, document))
    if not isinstance(document, dict):
        raise ValueError("it holds no list of names")
    if isinstance(inner := _pick(document, _LIST_KEYS), list | tuple | dict):
        return names_in(inner)
    if all(map(_is_number, document)):
        return _numbered((number, _name(entry)) for number, entry in document.items())
    if all(map(_is_number, document.values())):
        return _numbered((number, str(name)) for name, number in document.items())
    raise ValueError(f"it has none of the keys {', '.join(_LIST_KEYS)}")


def _literal(text: str) -> Names | None:
    text = re.sub(r"\A(?:(?:#|//).*\s*)+", "", text)
    if not re.match(r"""[\[{(]\s*+(?:["'\[{(]|\d+\s*+:)""", text):
        return None
    is_c = text.startswith("{") and ":" not in _TOKEN.findall(text)
    return _source_code(f"names = {text}") if is_c else names_in(parse_literal(text))


def _pbtxt(text: str) -> Names | None:
    """TensorFlow's label map. An item can hold blocks of its own, such as its keypoints."""
    if not _PBTXT_ITEM.search(text):
        return None
    items: list[dict[str, str]] = []
    tokens, depth = _tokens(text), 0
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        depth += {"{": 1, "}": -1}.get(token, 0)
        if token == "{" and depth == 1:
            items.append({})
        elif token == ":" and depth == 1 and after != "{":
            items[-1][before] = _unquoted(after)
    return names_in(items)


def _source_code(text: str) -> Names | None:
    """The one list of strings that a C or Python file assigns, or else the one of labels."""
    if not _ASSIGNED.search(text):
        return None
    lists: dict[str, Names] = {}
    tokens = _tokens(text)
    for position, token in enumerate(tokens):
        before = tokens[position - 1] if position else ""
        is_cpp = token == "{" and before.isidentifier()  # which needs no equals sign
        if is_cpp or (before == "=" and token in ("[", "{", "(")):
            with contextlib.suppress(ValueError):
                if names := _assigned(tokens, position):
                    lists[" ".join(tokens[max(position - 6, 0) : position])] = names
    if not lists and not re.search(r"[;\])}]\s*$", text, re.MULTILINE):
        return None
    wanted = [
        names for key, names in lists.items() if re.search("label|class|categor|name", key, re.I)
    ]
    found = list(lists.values()) if len(lists) == 1 else wanted
    if len(found) != 1:
        raise ValueError(f"it assigns {len(lists)} lists of names, where one is needed")
    return found[0]


def _assigned(tokens: list[str], start: int) -> Names:
    """The names between the bracket at `start` and its match."""
    inner: list[str] = []
    for position in range(start + 1, len(tokens)):
        if tokens[position] in ("]", "}", ")", "=", "{"):
            break
        inner.append(tokens[position])
    if not any(re.fullmatch(_STRING, token) for token in inner):
        return ()
    body = " ".join(token for token in inner if token not in ("NULL", "nullptr")).rstrip(", ")
    return names_in(parse_literal(f"{{{body}}}" if ":" in inner else f"[{body}]"))


def _yaml(text: str) -> Names | None:
    lines = [
        line for line in text.splitlines() if line.strip() and not line.startswith(("#", "---"))
    ]
    is_a_list = bool(lines) and all(line.startswith("- ") for line in lines)
    if not (is_a_list or _YAML_LIST.search(text) or _YAML_SETTING.search(text)):
        return None
    import yaml  # slow to load, and seldom needed

    _refuse_if_long(text)
    try:
        # Every value stays text. Other loaders turn the classes "no" and "on" into booleans.
        return names_in(yaml.load(text, yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise ValueError(f"it is not valid YAML: {' '.join(str(error).split())[:200]}") from error


def _table(text: str) -> Names | None:
    """CSV with a line that names its columns."""
    lines = text.splitlines()
    try:
        for position, line in enumerate(lines[: 1 + _MOST_TITLE_LINES]):
            delimiter = max(",;\t", key=line.count)
            header = [_key(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])]
            is_a_numbered_name = _NUMBERED.fullmatch(line.strip())  # as in "3,label"
            if len(header) > 1 and set(header) & set(_NAME_KEYS) and not is_a_numbered_name:
                body = (f"{row}\n" for row in lines[position + 1 :])
                rows = csv.reader(body, delimiter=delimiter, skipinitialspace=True)
                return names_in([dict(zip(header, row, strict=False)) for row in rows if any(row)])
    except csv.Error as error:
        raise ValueError(f"it is not valid CSV: {error}") from error
    return None


def _lines(text: str) -> Names:
    """One name a line, with a number before or after each or none. Or all on one line."""
    lines = [line for line in map(str.strip, text.splitlines()) if line and not _REMARK.match(line)]
    if settings := _DARKNET_NAMES.search(text):
        raise ValueError(f"it holds Darknet's settings, and the names are in {settings[1]}")
    if len(lines) == 1 and not _NUMBERED.fullmatch(lines[0]):
        lines = [name.strip() for name in lines[0].split(",")]
    # "30 km/h" and "50 km/h" are names: a numbering starts at 0 or 1. It may have a heading.
    for body in (lines, lines[1:] if lines[2:] and re.search("[,;\t]", lines[0]) else []):
        numbered = [found for line in body if (found := _NUMBERED.fullmatch(line))]
        if body and len(numbered) == len(body) and min(int(found[1]) for found in numbered) <= 1:
            return _numbered((found[1], _unquoted(found[2])) for found in numbered)
    # "zone 0" and "zone 1" are names too, which without their numbers would be the same.
    numbers = {found[1]: int(found[2]) for found in map(_NUMBER_LAST.fullmatch, lines) if found}
    if len(lines) > 1 and sorted(numbers.values()) == list(range(len(lines))):
        return _numbered((number, _unquoted(name)) for name, number in numbers.items())
    return tuple(map(_unquoted, lines))


def _numbered(pairs: Iterable[tuple[Any, str]]) -> Names:
    names: dict[int, str] = {}
    for number, name in pairs:
        if not _is_number(number):
            raise ValueError(f"{str(number)[:40]!r} is no class number")
        class_id = int(float(number))
        if class_id in names:
            raise ValueError(f"two of its names have the number {class_id}")
        if class_id >= limits.CLASSES:
            raise ValueError(f"class {class_id:,} is past the limit of {limits.CLASSES:,}")
        names[class_id] = name
    return tuple(names.get(number, "") for number in range(max(names, default=-1) + 1))


def _name(entry: Any) -> str:
    if isinstance(entry, dict):
        entry = _pick(entry, _NAME_KEYS)
    elif isinstance(entry, list | tuple) and entry and _SYNSET.fullmatch(str(entry[0])[:10]):
        entry = entry[-1]  # ImageNet's index has a code before each name
    if not isinstance(entry, str | int):
        raise ValueError("one of its entries is no name")
    return str(entry)


def _pick(entry: dict[Any, Any], keys: tuple[str, ...]) -> Any:
    by_key = {_key(str(key)): value for key, value in entry.items()}
    return next((by_key[key] for key in map(_key, keys) if key in by_key), None)


def _key(word: str) -> str:
    """DisplayName, "Display name" and display_name are one key."""
    return re.sub("[ _]", "", word.strip().lower())


def _is_number(value: Any) -> bool:
    return (
        type(value) in (str, int)
        and re.fullmatch(r"[0-9]{1,9}(\.0)?", str(value).strip()) is not None
    )


def _tokens(text: str) -> list[str]:
    _refuse_if_long(text)
    return [token for token in _TOKEN.findall(text) if not token.startswith(("//", "/*", "#"))]


def _unquoted(name: str) -> str:
    return found[2] if (found := _QUOTED.fullmatch(name)) else name


def _refuse_if_long(text: str) -> None:
    if len(text) > _LONGEST_STRUCTURED:
        raise ValueError(f"it is past the limit of {_LONGEST_STRUCTURED:,} characters for its kind")
