"""Every family. Of two that fit a model equally well, the earlier is taken."""

from hostcam.decoding.decoders.base import Decoder
from hostcam.decoding.decoders.classifier import Classifier
from hostcam.decoding.decoders.fomo import Fomo
from hostcam.decoding.decoders.mediapipe import BlazeFace, PalmDetector
from hostcam.decoding.decoders.movenet_heatmaps import MovenetHeatmaps
from hostcam.decoding.decoders.movenet_keypoints import MovenetKeypoints
from hostcam.decoding.decoders.nia_ltrb import NiaLtrb
from hostcam.decoding.decoders.pixelkit_yolox import PixelkitYolox
from hostcam.decoding.decoders.semseg import Semseg
from hostcam.decoding.decoders.ssd import Ssd
from hostcam.decoding.decoders.st_ssd import StSsd
from hostcam.decoding.decoders.st_yolox import StYolox
from hostcam.decoding.decoders.undecoded import CenterFace, Embedding, FaceLandmarks, HandLandmarks
from hostcam.decoding.decoders.yolov2_grid import Yolov2Grid
from hostcam.decoding.decoders.yolov5 import Yolov5
from hostcam.decoding.decoders.yolov8_detect import Yolov8Detect
from hostcam.decoding.decoders.yolov8_pose import Yolov8Pose
from hostcam.decoding.decoders.yolov8_seg import Yolov8Seg

_ALL: tuple[type[Decoder], ...] = (
    Classifier,
    Embedding,
    PixelkitYolox,
    Yolov8Pose,
    Yolov8Detect,
    Yolov8Seg,
    Yolov5,
    StYolox,
    Yolov2Grid,
    StSsd,
    Ssd,
    BlazeFace,
    PalmDetector,
    NiaLtrb,
    MovenetKeypoints,
    MovenetHeatmaps,
    Fomo,
    Semseg,
    FaceLandmarks,
    HandLandmarks,
    CenterFace,
)
DECODERS = {decoder.family: decoder for decoder in _ALL}
