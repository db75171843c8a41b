"""Packets into an MCAP file."""

import dataclasses
import json
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import zstandard
from foxglove_schemas_protobuf.CompressedImage_pb2 import CompressedImage
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from mcap.writer import Writer

from hostcam.files import create_private
from hostcam.packets import Checkpoint, Console, Jump, Packet, Video
from hostcam.recording import format
from hostcam.recording.reader import Recording

FLUSH_S = 0.18  # the length of a chunk, which is what a kill or a damaged sector loses
_TEXT_LEVEL = 1  # zstd's usual level takes half as long again, for a console 3% smaller
_PICTURE_LEVEL = -1000  # little more than a copy
_PICTURE_SHARE = 0.9  # with more, compressing the rest could save only a few percent
_JSON_TOPICS = {kind: topic for topic, kind in format.JSON_PACKETS.items()}


class _Packer:
    """Compresses each chunk as far as that pays. JPEGs cannot shrink, so they are hardly tried."""

    def __init__(self) -> None:
        self.picture_bytes = 0  # in the chunk under way
        self._for_text = zstandard.ZstdCompressor(_TEXT_LEVEL)
        self._for_pictures = zstandard.ZstdCompressor(_PICTURE_LEVEL)

    def compress(self, chunk: bytes) -> bytes:
        is_pictures, self.picture_bytes = self.picture_bytes > _PICTURE_SHARE * len(chunk), 0
        return (self._for_pictures if is_pictures else self._for_text).compress(chunk)


class PacketWriter:
    def __init__(self, file: BinaryIO, start_ns: int, options: str = "") -> None:
        self._start_ns = start_ns
        self._writer = Writer(file)
        self._packer = _Packer()
        # mcap has no setting for the level. Should this name change, only speed is lost.
        vars(self._writer)["_Writer__zstd_compressor"] = self._packer
        self._channels: dict[str, int] = {}
        self._line_ended = False
        self._writer.start(library=format.LIBRARY)
        session = {"format": str(format.VERSION), "start_ns": str(start_ns)}
        # The checksum lies in the other record, so that the loss of either one shows.
        checksum = {"options_crc": format.crc(options)} if options else {}
        self._writer.add_metadata(format.SESSION, session | checksum)
        if options:
            self._writer.add_metadata(format.OPTIONS, {"json": options})
        self.flush()

    def write(self, packet: Packet) -> None:
        ns = format.to_ns(packet.t, self._start_ns)
        match packet:
            case Console(data=b"", starts_line=starts_line):
                self._line_ended = starts_line
            case Console(data=data, starts_line=starts_line):
                flags = format.STARTS_LINE if starts_line or self._line_ended else 0
                self._add(format.CONSOLE, ns, data, flags)
                self._line_ended = data.endswith(b"\n")
            case Video(jpeg=jpeg, records=records):
                if records:
                    self._add(format.RECORDS, ns, records, format.WITH_PICTURE if jpeg else 0)
                if jpeg:
                    self._packer.picture_bytes += len(jpeg)
                    image = CompressedImage(frame_id="camera", format="jpeg", data=jpeg)
                    image.timestamp.FromNanoseconds(ns)
                    self._add(format.CAMERA, ns, image.SerializeToString())
            case Jump():
                pass
            case Checkpoint(tensors=tensors) if not self._channels:  # before any message
                self.note(Checkpoint(format.BEFORE_THE_SESSION, tensors))
            case _:
                fields = dataclasses.asdict(packet)
                if "console" in (fields.get("source"), fields.get("what")):
                    self._line_ended = False  # a new connection, or a gap
                del fields["t"]
                self._add(_JSON_TOPICS[type(packet)], ns, json.dumps(fields).encode())

    def note(self, checkpoint: Checkpoint) -> None:
        """Stores a checkpoint outside the chunks, where a seek finds it without unpacking any."""
        time_ns = str(format.to_ns(checkpoint.t, self._start_ns))
        crc = format.crc(time_ns + checkpoint.tensors)
        fields = {"time_ns": time_ns, "tensors": checkpoint.tensors, "crc": crc}
        self._writer.add_metadata(format.TENSORS, fields)

    def flush(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]

    def finish(self) -> None:
        self._writer.finish()  # type: ignore[no-untyped-call]

    def _add(self, topic: str, ns: int, data: bytes, sequence: int = 0) -> None:
        if not self._channels:
            self._register_channels()
        self._writer.add_message(self._channels[topic], ns, data, ns, sequence)

    def _register_channels(self) -> None:
        """In the order of format.TOPICS, and only once there is a chunk to hold them."""
        files = FileDescriptorSet()
        image_file = CompressedImage.DESCRIPTOR.file
        for file in (*image_file.dependencies, image_file):
            files.file.add().ParseFromString(file.serialized_pb)
        schema, channel = self._writer.register_schema, self._writer.register_channel
        image = schema(CompressedImage.DESCRIPTOR.full_name, "protobuf", files.SerializeToString())
        self._channels[format.CAMERA] = channel(format.CAMERA, "protobuf", image)
        for topic in (format.CONSOLE, format.RECORDS):
            self._channels[topic] = channel(topic, "application/octet-stream", 0)
        for kind, topic in _JSON_TOPICS.items():
            properties = {
                field.name: {"type": "integer" if field.type is int else "string"}
                for field in dataclasses.fields(kind)[1:]
            }
            layout = json.dumps({"type": "object", "properties": properties}).encode()
            name = f"hostcam.{kind.__name__}"
            self._channels[topic] = channel(topic, "json", schema(name, "jsonschema", layout))


def write_copy(recording: Recording, packets: Iterable[Packet], path: Path) -> None:
    with create_private(path) as file:
        writer = PacketWriter(file, recording.start_ns, recording.options)
        for checkpoint in recording.checkpoints:
            writer.note(checkpoint)
        flushed_at = recording.begin
        for packet in packets:
            if packet.t - flushed_at > FLUSH_S:
                writer.flush()
                flushed_at = packet.t
            writer.write(packet)
        writer.finish()
