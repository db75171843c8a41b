"""Prints the table of docs/compare.md, and each comparison that went wrong. Needs ../shared/data.

python -m scripts.compare_table [--tuning] [MODEL...]
"""

import hashlib
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from hostcam.checks.compare.against_reference import AgainstReference
from hostcam.checks.compare.host import Host
from hostcam.checks.compare.verdict import Comparison
from hostcam.decoding.settling import ModelDecoding
from hostcam.predictions import Detection, Prediction
from tests.checks.compare import boards, runtimes

# The thresholds were set on the first of each pair. The table is of the second.
MODELS = (
    "resnet8_cifar10 kws blazeface_128 yolov8n_coco_224 yolo26n_e2e yolo26n_fullint fastestdet "
    "pothole_obb",
    "yolo11n yolox_nano yunet_qdq ssd_mnv1_postprocess mobilenet_v1_025_128 vww_96 okay_nabu",
)
FAULTS = (
    "bgr shift planes_as_pixels mirrored halved transposed stale scale dead weights",
    "shift_clipped pixels_as_planes upside_down turned upper_half dimmed transposed_back frozen "
    "zero_point bias dead_scores",
)
PICTURES = ("a", "b")
PASSES = (1, 4, 8)
_REMEMBERED_RUNS = 2000  # the largest model fills 6 GB with them
CORRECT = ("BUILTIN_REF", *runtimes.ROUNDINGS)
SCENES = 2  # for each fault. A correct board has twice as many


class Trial(NamedTuple):
    model: str
    against: str
    board: str
    passes: int
    first_picture: int
    is_correct: bool
    changes_the_result: bool
    verdict: str
    cause: str | None
    excess: float  # the largest distance, in its limits
    text: str


def trials(model: str, half: int) -> list[Trial]:
    _remember_the_hosts_runs(model)
    pictures = [boards.picture(model, photo) for photo in boards.coco(PICTURES[half])]
    faults = [fault for fault in FAULTS[half].split() if fault in boards.faults_of(model)]
    kinds = [(None, npu) for npu in CORRECT]
    kinds += [(fault, runtimes.ROUNDS_OTHERWISE) for fault in faults]
    found = []
    for fault, npu in kinds:
        for count in PASSES:
            for first in range(0, 8 * SCENES * (1 if fault else 2), 8):
                shown = pictures[first : first + count]
                sent = boards.passes(model, shown, fault, npu)
                changes = _has_another_result(model, shown, sent)
                about = (fault or npu, count, first, fault is None, changes)
                for against, comparison in _comparisons(model, shown, sent):
                    verdict = comparison.verdict, comparison.cause, _excess(comparison)
                    found.append(Trial(model, against, *about, *verdict, comparison.text[:50]))
    return found


def _comparisons(model: str, shown: list[Any], sent: list[Any]) -> Iterator[tuple[str, Any]]:
    yield "--model", boards.compare(model, sent)
    outputs = zip(*(whole.outputs for whole in boards.passes(model, shown)), strict=True)
    saved: dict[str, Any] = {
        f"out{index}": np.concatenate([tensor.values for tensor in tensors])
        for index, tensors in enumerate(outputs)
    }
    with TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "host.npz"), **saved)
        host = AgainstReference(path, (), boards.settings(model).decoding)
        yield "--reference", boards.compare_with(host, sent)


def _has_another_result(model: str, shown: list[Any], sent: list[Any]) -> bool:
    """Whether some pass has another best class or other objects than every correct board gives."""
    correct = [boards.passes(model, shown, None, npu) for npu in CORRECT]
    specs = tuple(tensor.spec for tensor in correct[0][0].tensors)
    decoding = ModelDecoding(specs, boards.settings(model).decoding)
    for whole in correct[0]:
        decoding.read(whole.outputs)
    for passes in zip(sent, *correct, strict=True):
        ours, *theirs = (decoding.as_settled(whole.outputs) for whole in passes)
        if ours and all(_has_more(ours, each) or _has_more(each, ours) for each in theirs if each):
            return True
    return False


def _has_more(ours: Prediction, theirs: Prediction) -> bool:
    if ours.top and theirs.top:
        best, other = ours.top[0], theirs.top[0]
        is_sigmoid = len(ours.top) == 1
        return best.score > 0.5 >= other.score if is_sigmoid else best.class_id != other.class_id
    return any(
        not any(_is_the_same(found, other) for other in theirs.detections or ())
        for found in ours.detections or ()
    )


def _is_the_same(first: Detection, second: Detection) -> bool:
    boxes = np.array([first.box, second.box])
    shared = (boxes[:, 2:].min(axis=0) - boxes[:, :2].max(axis=0)).clip(0).prod()
    union = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1).sum() - shared
    return first.class_id == second.class_id and bool(shared >= union / 2)


def _excess(comparison: Comparison) -> float:
    errors = [each for output in comparison.outputs for each in (output.errors, output.scores)]
    return round(max((each.distance / each.limit for each in errors if each), default=0), 2)


def _remember_the_hosts_runs(model: str) -> None:
    """Most are the same for every board."""
    plain, known = Host.run, dict[Any, Any]()

    def run(host: Host, pictures: Any, kernels: str, bias_steps: float = 0) -> Any:
        outputs = []
        for picture in pictures:
            key = hashlib.sha1(picture.tobytes()).digest(), host.span, kernels, bias_steps
            known[key] = known.pop(key, None) or plain(host, [picture], kernels, bias_steps)[0]
            outputs.append(known[key])
            if len(known) > _REMEMBERED_RUNS:
                del known[next(iter(known))]
        return outputs

    if not boards.settings(model).model.has_state:
        Host.run = run  # type: ignore[assignment,method-assign]


def _row(title: str, some: list[Trial]) -> str:
    cells = [title]
    for passes in PASSES:
        counts = Counter(trial.verdict for trial in some if trial.passes == passes)
        cells.append(f"{counts['match']} / {counts['inconclusive']} / {counts['mismatch']}")
    return f"| {' | '.join(cells)} |"


def _has_a_named_cause(trial: Trial) -> bool:
    return trial.against == "--model" and trial.cause not in (None, "unknown")


def _falls_short(trial: Trial) -> bool:
    if not trial.is_correct:
        return trial.changes_the_result and trial.verdict == "match"
    should_match = trial.against == "--model" and trial.passes > 1
    return trial.verdict != "match" if should_match else trial.verdict == "mismatch"


def main() -> None:
    half = int("--tuning" not in sys.argv)
    models = [name for name in sys.argv[1:] if name != "--tuning"] or MODELS[half].split()
    with ProcessPoolExecutor(2, max_tasks_per_child=1) as pool:
        found = [trial for some in pool.map(trials, models, [half] * len(models)) for trial in some]
    print("| Match / inconclusive / mismatch | 1 pass | 4 passes | 8 passes |\n|---|---|---|---|")
    for against in ("--model", "--reference"):
        some = [trial for trial in found if trial.against == against]
        print(_row(f"`{against}`, a correct board", [each for each in some if each.is_correct]))
        changing = [each for each in some if each.changes_the_result]
        print(_row(f"`{against}`, a fault that changes the result", changing))
    named = list(filter(_has_a_named_cause, found))
    misnamed = [trial for trial in named if trial.cause != boards.FAULTS.get(trial.board)]
    print(f"\nOf {len(named)} causes that --model named, {len(misnamed)} were wrong.\n")
    for trial in [*misnamed, *filter(_falls_short, found)]:
        print(*trial)


if __name__ == "__main__":
    main()
