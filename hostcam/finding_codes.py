"""The code of every finding. They stand apart so that --fail-on is checked before NumPy loads."""

from typing import Literal

FindingCode = Literal[
    "board_crash",
    "coarse_scale",
    "constant",
    "firmware_error",
    "frozen",
    "header_missed",
    "not_finite",
    "npu_error",
    "saturated",
    "size_mismatch",
    "zero_scale",
]
