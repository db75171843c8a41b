"""The table of docs/decoding.md: the zoo's models, whole and cut, on COCO pictures and on black.

python -m scripts.decode_table
"""

import tempfile
from collections import Counter
from pathlib import Path

from tests.support import zoo

GRADES = ("right", "declined", "wrong", "false finding")


def main() -> None:
    print(f"| Pictures | Model | {' | '.join(GRADES)} |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for half in ("a", "b"):
            photos, total = [*zoo.pictures(f"sets/coco/{half}"), zoo.black_frame()], Counter()
            for name in zoo.MODELS:
                for model, counts in zoo.tally(name, photos, Path(folder)).items():
                    total += counts
                    print(f"| {half} | {model} | {' | '.join(str(counts[g]) for g in GRADES)} |")
            print(f"| {half} | all | {' | '.join(str(total[grade]) for grade in GRADES)} |")


if __name__ == "__main__":
    main()
