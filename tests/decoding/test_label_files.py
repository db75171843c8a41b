"""Class names as people and their tools write them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hostcam.decoding.label_files import parse_labels
from hostcam.errors import HostcamError
from hostcam.options import Options
from hostcam.session.settings import load_settings

NAMES = ("no", "teddy bear", "café, small")
FILES = {
    "roboflow": "train: ../train/images\nval: ../valid/images\n\nnc: 3\n"
    "names: ['no', 'teddy bear', 'café, small']\n",
    "ultralytics": "# Classes\npath: x\nnames:\n  0: no\n  1: teddy bear\n  2: café, small\n"
    "download: |\n  urls = ['a', 'b']\n  download(urls)\n",
    "yaml list": "---\n- no\n- teddy bear\n- café, small\n",
    "json list": json.dumps(NAMES),
    "json numbered": json.dumps({"2": NAMES[2], "0": NAMES[0], "1": NAMES[1]}, indent=2),
    "json inverse": json.dumps({name: number for number, name in enumerate(NAMES)}),
    "imagenet index": json.dumps({n: [f"n0000000{n}", name] for n, name in enumerate(NAMES)}),
    "hugging face": json.dumps({"model_type": "x", "id2label": dict(enumerate(NAMES))}),
    "coco": json.dumps({"categories": [{"id": n, "name": x} for n, x in enumerate(NAMES)]}),
    "python dict": repr(dict(enumerate(NAMES))).replace(", ", ",\n ").replace("é,\n", "é,"),
    "python file": f"import os\nMEAN = [0.5, 0.5]\nCLASSES = {NAMES!r}  # 'x'\n",
    "python lists": f"FILES = ['a.jpg']\nclass_names = {list(NAMES)!r}\n",
    "c array": '#include "model.h"\n// "old"\nconst char* kCategoryLabels[kCount] = {\n'
    '    "no", /* 0 */\n    "teddy bear",\n    "café, small",\n};\n',
    "c vector": 'static const std::vector<std::string> names{"no", "teddy bear", "café, small"};',
    "c braces": '{"no", "teddy bear", "café, small"}',
    "csv": 'index,mid,display_name\n0,/m/1,no\n1,/m/2,teddy bear\n2,/m/3,"café, small"\n',
    "csv, semicolons": "Name;ID\nteddy bear;1\nno;0\ncafé, small;2\n;\n",
    "csv of a spreadsheet": "sep=,\nMy classes\n\n,id,name\n"
    ',0.0,no\n,1.0,teddy bear\n,2.0,"café, small"\n',
    "csv, other headings": 'ClassId,SignName\n0,no\n1,teddy bear\n2,"café, small"\n',
    "open images": 'LabelName,DisplayName\n/m/1,no\n/m/2,teddy bear\n/m/3,"café, small"\n',
    "numbers last": "# My classes\nteddy bear: 1\nno: 0\ncafé, small: 2\n",
    "pasted": f"```json\n// classes\n{json.dumps(NAMES)}\n```\n",
    "csv of pandas": ',label\n0,no\n1,teddy bear\n2,"café, small"\n',
    "pbtxt": "".join(
        f'item {{\n  name: "/m/{n}"\n  id: {n}\n  display_name: "{name}"\n'
        "  keypoints { id: 7 label: 'nose' }\n}\n"
        for n, name in enumerate(NAMES)
    ),
}


def labels_of(path, data):
    path.write_bytes(data)
    return load_settings(Options(labels=path)).decoding.labels


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_as_tools_write_them(tmp_path, kind, encoding, ending):
    data = FILES[kind].replace("\n", ending).encode(encoding)
    assert labels_of(tmp_path / "labels.txt", data) == NAMES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", " \n\n"])
@pytest.mark.parametrize("form", ["{1}", "{0} {1}", "{0}\t{1}", "  {0}: '{1}'", "{0},{1}"])
def test_as_people_type_them(tmp_path, encoding, ending, form):
    text = "".join(form.format(*pair) + ending for pair in enumerate(NAMES))
    assert labels_of(tmp_path / "labels", text.encode(encoding)) == NAMES


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("3 d\n0 a\n", ("a", "", "", "d")),
        ("0\n1\n2\n", ("0", "1", "2")),
        ("30 km/h\n50 km/h\n", ("30 km/h", "50 km/h")),
        ("0,tag\n1,label\n2,name\n", ("tag", "label", "name")),
        ("zone 0\nzone 1\n", ("zone 0", "zone 1")),
        ("cat,dog, bird\n", ("cat", "dog", "bird")),
        ("1 euro\nnote\n", ("1 euro", "note")),
        ("item { id: 1 name: 'a' }\nitem { id: 3 name: 'c' }", ("", "a", "", "c")),
        ("(\n)\n[\n=\n{\n", ("(", ")", "[", "=", "{")),
        ("[blank]\nname\ntrain\n", ("[blank]", "name", "train")),
        ("tench, Tinca tinca\ngoldfish\n", ("tench, Tinca tinca", "goldfish")),
    ],
)
def test_names_that_look_like_something_else(text, wanted):
    assert parse_labels(text) == wanted


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "0 names"),
        (b"0 a\n0 b\n", "the number 0"),
        (b"0 a\n999999999 b\n", "past the limit"),
        (b"train: ../train/images\nval: ../valid/images\n", "none of the keys"),
        (b"classes= 80\nnames = data/coco.names\n", "in data/coco.names"),
        (b"names: [a, b\nnc: 2\n", "not valid YAML"),
        (b'{"a": "b"', "neither JSON"),
        (b'{"model": {"a": 1.5}}', "none of the keys"),
        (b'A = ["x"]\nB = ["y"]\n', "2 lists"),
        (b"int sizes[] = {1, 2};\n", "0 lists"),
        (b"[" * 100_000, "nested|neither JSON"),
        ("café\nthé\n".encode("cp1252"), "not UTF-8"),
        ("箱子\n托盘\n".encode("gbk"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_list_is_refused_with_the_cause(tmp_path, data, cause):
    with pytest.raises(HostcamError, match=cause):
        labels_of(tmp_path / "labels", data)


PIECES = ["names:", " ", "\n", "- ", "a", "0", "1", *"[]{}(),:;='\"#&*", "item", "id", "name", "/*"]


@given(st.binary(max_size=40) | st.lists(st.sampled_from(PIECES)).map("".join).map(str.encode))
def test_any_file_gives_single_lines_or_a_message(tmp_path_factory, data):
    try:
        labels = labels_of(tmp_path_factory.getbasetemp() / "labels", data)
    except HostcamError as error:
        assert error.hint
    else:
        assert any(labels) and "\n" not in "".join(labels)
