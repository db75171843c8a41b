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
        speeds = [f"{byte_size(rates['console_bytes'])}/s"] if detail else []
        if detail == 3 and snapshot.summary.value_lines:
            speeds.append(f"{rates['value_lines']:.1f} lines/s")
        parts += _link(link, name, " ".join(speeds))
    if link := snapshot.links.get("video"):
        name = printable(link.name) if detail == 3 else "video"
        size = f"{frame.width}x{frame.height} " if frame and detail > 1 else ""
        parts += _link(link, name, f"{size}{rates['frames']:.0f} fps")
    latest = snapshot.scene.latest
    if latest and latest.tensors:
        npu = "" if latest.tensors.npu_ms is None else f" NPU {latest.tensors.npu_ms:g} ms"
        parts.append((f" {rates['passes']:.1f} passes/s{npu}", "none"))
    return parts


def _link(link: Link, name: str, speed: str) -> list[Part]:
    if link.state == "up":
        return [(" ●", "green"), (name, "none"), (speed, "dim")]
    return [(" ○", "red"), (name, "none"), (printable(link.reason), "red")]
