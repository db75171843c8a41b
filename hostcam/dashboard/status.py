"""The status line: links, rates, drops and the recording."""

from rich.cells import cell_len

from hostcam.dashboard.screen import Line, line
from hostcam.dashboard.state import Snapshot
from hostcam.packets import Link
from hostcam.render.plain import losses
from hostcam.render.text import byte_size, printable

Part = tuple[str, str]  # text and style


def status_line(snapshot: Snapshot, label: str, badges: list[Part], width: int) -> Line:
    """In a narrow window the details go first, and what needs attention stays."""
    lost = losses(snapshot.summary)
    right = [(", ".join(lost), "bold yellow") if lost else ("0 dropped", "dim"), *badges]
    for detail in (3, 2, 1, 0):
        left = [(f" {label} ", "bold reverse"), *_links(snapshot, detail)]
        gap = width - sum(cell_len(text) + 1 for text, _ in left + right) + 1
        if gap >= 0:
            break
    parts = [*left, (" " * gap, "none"), *right] if gap >= 0 else [left[0], *right[::-1], *left[1:]]
    return line(*((f"{text} " if text.strip() else text, style) for text, style in parts))


def _links(snapshot: Snapshot, detail: int) -> list[Part]:
    rates, frame, parts = snapshot.rates, snapshot.scene.frame, []
    if link := snapshot.links.get("console"):
        name = printable(link.name) if detail > 1 else "console"
        speeds = []
        if detail and (rate := rates.get("console_bytes")) is not None:
            speeds.append(f"{byte_size(rate)}/s")
        if detail == 3 and (rate := rates.get("value_lines")) is not None:
            speeds.append(f"{rate:.1f} lines/s")
        parts += _link(link, name, " ".join(speeds))
    if link := snapshot.links.get("video"):
        name = printable(link.name) if detail == 3 else "video"
        speeds = [f"{frame.width}x{frame.height}"] if frame and detail > 1 else []
        if (rate := rates.get("frames")) is not None:
            speeds.append(f"{rate:.{1 if 0 < rate < 1 else 0}f} fps")
        parts += _link(link, name, " ".join(speeds))
    return parts + _passes(snapshot, detail)


def _passes(snapshot: Snapshot, detail: int) -> list[Part]:
    latest, rate = snapshot.scene.latest, snapshot.rates.get("passes")
    if not (latest and latest.tensors):
        return []
    is_link_the_limit = snapshot.pace.limit == "link"
    words = [] if rate is None else [f"{rate:.{2 if 0 < rate < 0.1 else 1}f} passes/s"]
    if latest.tensors.npu_ms is not None and (detail or not is_link_the_limit):
        words.append(f"NPU {latest.tensors.npu_ms:g} ms")
    parts = [(" " + " ".join(words), "none")]
    if is_link_the_limit:
        time = f"link {snapshot.pace.sending_text()}, the limit"
        parts.append((time if detail else "link-limited", "yellow"))
    return parts


def _link(link: Link, name: str, speed: str) -> list[Part]:
    if link.state == "up":
        return [(" ●", "green"), (name, "none"), (speed, "dim")]
    return [(" ○", "red"), (name, "none"), (printable(link.reason), "red")]
