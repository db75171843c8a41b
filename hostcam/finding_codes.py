"""The code of every finding. They stand apart so that --fail-on is checked before NumPy loads."""

from typing import Literal

FindingCode = Literal[
    "bad_input",
    "board_crash",
    "box_range",
    "coarse_scale",
    "constant",
    "decoder_error",
    "double_sigmoid",
    "firmware_error",
    "frozen",
    "full_list",
    "header_missed",
    "not_finite",
    "npu_error",
    "saturated",
    "score_range",
    "size_mismatch",
    "wrong_family",
    "zero_scale",
]
