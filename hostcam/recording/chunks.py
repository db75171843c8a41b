"""A chunk's messages back into the packets that were written."""

import json
from typing import BinaryIO, get_args, get_type_hints

from foxglove_schemas_protobuf.CompressedImage_pb2 import CompressedImage
from google.protobuf.message import DecodeError

from hostcam.packets import Console, Packet, Video
from hostcam.recording import container, format

DAMAGE = (*container.DAMAGE, DecodeError, KeyError, TypeError, RecursionError)

_TOPICS = dict(enumerate(format.TOPICS, 1))
_FIELD_TYPES = {kind: get_type_hints(kind) for kind in format.JSON_PACKETS.values()}


class ChunkReader:
    """Takes chunks in order, since a picture's records can lie at the end of the one before."""

    def __init__(self, file: BinaryIO, start_ns: int) -> None:
        self._file = file
        self._start_ns = start_ns
        self._records = b""

    def read(self, offset: int) -> list[Packet]:
        """Raises one of DAMAGE if the chunk cannot be read whole."""
        packets: list[Packet] = []
        records, self._records = self._records, b""
        for message in container.read_messages(self._file, offset):
            t = format.from_ns(message.log_time, self._start_ns)
            topic = _TOPICS.get(message.channel_id)
            if topic == format.CONSOLE:
                packets.append(Console(t, message.data, message.sequence == format.STARTS_LINE))
            elif topic == format.CAMERA:
                packets.append(Video(t, CompressedImage.FromString(message.data).data, records))
                records = b""
            elif topic == format.RECORDS and message.sequence == format.WITH_PICTURE:
                records = message.data
            elif topic == format.RECORDS:
                packets.append(Video(t, b"", message.data))
            elif topic in format.JSON_PACKETS:
                packets.append(_from_json(format.JSON_PACKETS[topic], t, message.data))
        self._records = records
        return packets


def _from_json(kind: type, t: float, data: bytes) -> Packet:
    fields = json.loads(data) | {"t": t}
    for name, expected in _FIELD_TYPES[kind].items():
        choices = get_args(expected)
        if not (fields[name] in choices if choices else type(fields[name]) is expected):
            raise ValueError(f"a {kind.__name__.lower()} has a wrong {name}")
    packet: Packet = kind(*(fields[name] for name in _FIELD_TYPES[kind]))
    return packet
