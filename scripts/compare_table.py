"""Prints the table of docs/compare.md. Needs ../shared/data.

python -m scripts.compare_table [SEEDS]
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from tests.checks.compare import boards
from tests.checks.compare.boards import FAULTS, MODELS, PHOTOS

OTHER_ROUNDING = "other rounding"
ROWS = {
    "Is correct": [None],
    "Is correct, but rounds like none of the host's kernels": [OTHER_ROUNDING],
    "Swaps red and blue": ["bgr"],
    "Sees its pixels 128 off, wrapped or clipped": ["shift", "shift_clipped"],
    "Mixes up channel-first and channel-last input": ["planes_as_pixels", "pixels_as_planes"],
    "Has an output's axes swapped": ["transposed", "transposed_back"],
    "Gives the outputs of the pass before": ["stale"],
    "Has a scale 25% too large, a zero point 5 off, or a bias": ["scale", "zero_point", "bias"],
    "Has right boxes, but every score at the zero point": ["dead_scores"],
}


def with_fault(model, pictures, fault, noise, seed):
    sent = boards.passes(model, pictures, fault, noise=noise, seed=seed, unsigned=seed % 2)
    found = boards.compare(model, sent)
    if (found.verdict, found.cause) == ("mismatch" if fault else "match", FAULTS.get(fault)):
        return "right"
    if fault and found.verdict != "mismatch" and boards.is_unchanged(model, sent, pictures):
        return "no effect"
    return "wrong cause" if fault and found.verdict == "mismatch" else found.verdict


def with_other_rounding(model, pictures, seed):
    random = np.random.default_rng(1000 + seed)
    nudges = random.choice([-1, 0, 1], np.shape(pictures), p=[0.025, 0.95, 0.025])
    nudged = list((pictures + nudges).clip(0, 255).astype(np.uint8))
    pairs = zip(
        boards.passes(model, nudged, noise=0.3), boards.passes(model, pictures), strict=True
    )
    found = boards.compare(model, [replace(sent, input=true.input) for sent, true in pairs])
    return "right" if found.verdict == "match" else found.verdict


def outcomes(model, fault, seeds, passes):
    if fault not in (None, OTHER_ROUNDING, *boards.faults_of(model)):
        return
    if fault == "stale" and passes == 1:
        return
    for seed in range(seeds):
        pictures = [boards.picture(model, photo, seed) for photo in PHOTOS]
        for start in range(0, len(pictures), passes):
            shown = pictures[start : start + passes]
            if fault == OTHER_ROUNDING:
                yield with_other_rounding(model, shown, seed)
            else:
                yield from (with_fault(model, shown, fault, noise, seed) for noise in (0, 1))


def cell(faults, seeds, passes):
    counts = Counter(
        outcome if outcome == "right" else f"{outcome} on {model}"
        for model in MODELS
        for fault in faults
        for outcome in outcomes(model, fault, seeds, passes)
    )
    total, right = counts.total(), counts.pop("right", 0)
    others = ", ".join(f"{count} {name}" for name, count in counts.items())
    return (f"{right} of {total}" if total else "-") + (f" ({others})" if others else "")


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else 4
    print("| The simulated board | Right with three passes | Right with one pass |\n|---|---|---|")
    for title, faults in ROWS.items():
        cells = [cell(faults, seeds, passes) for passes in (len(PHOTOS), 1)]
        print("|", " | ".join([title, *cells]), "|", flush=True)
