"""Video packets into events: the picture, and whatever rode with it."""

from collections.abc import Iterator

from hostcam.events import Event, Frame, Result
from hostcam.packets import Video
from hostcam.predictions import Namer, Prediction
from hostcam.protocol import jpeg
from hostcam.protocol.neuro_n6.metadata import Metadata, MetadataReader


class VideoParser:
    def __init__(self, name_of_class: Namer) -> None:
        self.bad_frames = 0
        self._results = 0
        self.records = MetadataReader(name_of_class)  # only the Neuro N6's pictures have any

    def feed(self, packet: Video) -> Iterator[Event]:
        t = packet.t
        metadata = self.records.read(t, packet.records) if packet.records else Metadata()
        events, prediction, inference_ms = metadata
        yield from events
        if header := jpeg.read_header(packet.jpeg):
            yield Frame(t, packet.jpeg, header.width, header.height, prediction, inference_ms)
            return
        if packet.jpeg:
            self.bad_frames += 1
        if prediction and prediction.top is not None:  # unlike boxes, classes need no picture
            self._results += 1
            timing = {} if inference_ms is None else {"inference": float(inference_ms)}
            yield Result(t, self._results, "board", Prediction(top=prediction.top), timing)
