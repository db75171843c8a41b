"""scripts/decode_table.py does this on every picture."""

import pytest

from tests.support import shared, zoo


@shared.needed
@pytest.mark.parametrize("name", zoo.MODELS)
def test_whole_and_cut_models_give_no_wrong_decode_and_no_false_finding(name, tmp_path):
    entry = zoo.MODELS[name]
    photos = [*zoo.pictures("sets/coco/b")[::8], zoo.black_frame()]
    families = [entry.family, *entry.cuts.values()]
    for family, counts in zip(families, zoo.tally(name, photos, tmp_path).values(), strict=True):
        assert set(counts) <= {"right", "declined"}
        assert bool(counts["right"]) == bool(family)
