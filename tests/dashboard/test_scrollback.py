from hypothesis import given, settings
from hypothesis import strategies as st

from hostcam.dashboard.scrollback import Scrollback
from hostcam.events import Log
from hostcam.packets import Console
from hostcam.protocol.console.plain_lines import Lines
from tests.support.samples import BOOT, VALUES, new_pipeline


@settings(max_examples=25)
@given(st.lists(st.tuples(st.sampled_from([0, 1, 7, 3000]), st.sampled_from([0, 1, 900]))))
def test_it_holds_the_last_lines_of_text_however_they_came(batches):
    scrollback, pipeline, texts = Scrollback(), new_pipeline(), [BOOT.decode().strip()]
    data = BOOT
    for lines, values in batches[:6] or [(0, 0)]:
        new = [f"line {len(texts) + number}" for number in range(lines)] + ["[CAM] a warning"]
        data += VALUES * values + "".join(f"{text}\n\n" for text in new).encode()
        for item in pipeline.feed([Console(0, data)]):
            if isinstance(item, Lines | Log):
                scrollback.add(item)
        texts, data = texts + new, b""
    logs, kept = scrollback.logs(), texts[-5000:]
    assert scrollback.seen == len(texts) and [log.text for log in logs[:]] == kept
    assert [log.text for log in logs[3:9]] == kept[3:9] and logs[-1].level == "warning"


def test_a_line_that_is_cut_says_so():
    scrollback = Scrollback()
    scrollback.add(Log(0, "x" * 5000))
    assert scrollback.logs()[0].text == "x" * 1000 + "…"
