"""Bounds on input, each well above real use. docs/limits.md lists them."""

MIB = 1 << 20

LINE_BYTES = MIB
TENSORS = 256
TENSOR_BYTES = 64 * MIB
PASS_BYTES = 128 * MIB
TENSOR_RANK = 8
MODEL_BYTES = 256 * MIB
PICTURE_PIXELS = 8192 * 4320
TEXT_FILE_BYTES = 16 * MIB  # label lists and JSON
CHUNK_BYTES = 32 * MIB  # of a recording, unpacked
STORED_OPTION_BYTES = 8 * MIB  # as JSON. A recording does not keep a longer list
RECORDS_BYTES = 2 * MIB  # this and the next are the board's own, for one frame
JPEG_BYTES = 4 * MIB
SERIES = 1024  # names, in one CSV file
CLASSES = MIB  # in a list of labels
PASSES = 4_000_000  # in one .npz
