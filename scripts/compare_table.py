"""Prints the tables of docs/compare.md. Needs ../shared/data.

python -m scripts.compare_table [SEEDS]
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np

from tests.checks.compare import boards
from tests.checks.compare.boards import FAULTS, MODELS, PHOTOS


def outcome(model, pictures, fault, noise, seed):
    sent = boards.passes(model, pictures, fault, noise=noise, seed=seed, unsigned=seed % 2)
    found = boards.compare(model, sent)
    if (found.verdict, found.cause) == ("mismatch" if fault else "match", FAULTS.get(fault)):
        return "right"
    if fault and found.verdict != "mismatch" and boards.is_unchanged(model, sent, pictures):
        return "no effect"
    return found.cause or found.verdict


def other_runtime(model, pictures, seed):
    """A correct board whose rounding is that of none of the host's kernels."""
    random = np.random.default_rng(1000 + seed)
    nudges = random.choice([-1, 0, 1], np.shape(pictures), p=[0.025, 0.95, 0.025])
    nudged = list((pictures + nudges).clip(0, 255).astype(np.uint8))
    pairs = zip(
        boards.passes(model, nudged, noise=0.3), boards.passes(model, pictures), strict=True
    )
    found = boards.compare(model, [replace(one, input=true.input) for one, true in pairs])
    return "right" if found.verdict == "match" else found.verdict


def cell(outcomes):
    counts = Counter(outcomes)
    total, right = counts.total(), counts.pop("right", 0)
    others = ", ".join(f"{count} {name}" for name, count in counts.items())
    return "-" if not total else f"{right}/{total}" + (f" ({others})" if others else "")


def scenes(model, seeds, passes):
    for seed in range(seeds):
        pictures = [boards.picture(model, photo, seed) for photo in PHOTOS]
        for start in range(0, len(pictures), passes):
            yield seed, pictures[start : start + passes]


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def print_table(seeds, passes):
    print_row("Board", *MODELS)
    print("|---" * (1 + len(MODELS)) + "|")
    for fault in (None, *(one for one in FAULTS if one != "stale" or passes > 1)):
        cells = (
            cell(
                outcome(model, pictures, fault, noise, seed)
                for seed, pictures in scenes(model, seeds, passes)
                for noise in (0, 1)
                if fault in (None, *boards.faults_of(model))
            )
            for model in MODELS
        )
        print_row(fault or "clean", *cells)
    cells = (
        cell(other_runtime(model, shown, seed) for seed, shown in scenes(model, seeds, passes))
        for model in MODELS
    )
    print_row("clean, other rounding", *cells)


if __name__ == "__main__":
    for count in (len(PHOTOS), 1):
        print(f"\nPasses in each comparison: {count}\n")
        print_table(int(sys.argv[1]) if sys.argv[1:] else 4, count)
