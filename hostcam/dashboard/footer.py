"""The bottom row, and the help."""

from hostcam.dashboard.actions import Actions, Prompt
from hostcam.dashboard.bindings import Binding
from hostcam.dashboard.fitting import cut_to
from hostcam.dashboard.layout import Area
from hostcam.dashboard.panels import title
from hostcam.dashboard.screen import Line, line
from hostcam.render.text import printable

_GAP = "  "


def footer(actions: Actions, bindings: list[Binding], width: int) -> Line:
    if actions.prompt:
        return _prompt(actions.prompt, actions.message or "Enter accepts, Esc closes", width)
    if actions.message:
        return line((printable(actions.message), "bold"))
    return hints(bindings, width)


def hints(bindings: list[Binding], width: int) -> Line:
    hinted = [binding for binding in bindings if binding.hint]
    shown = set()
    room = width + len(_GAP)  # the last needs none
    for binding in sorted(hinted, key=lambda binding: not binding.is_essential):
        room -= len(f"{binding.label} {binding.hint}{_GAP}")
        if room >= 0:
            shown.add(binding.label)
    parts: list[tuple[str, str]] = []
    for binding in hinted:
        if binding.label in shown:
            gap = _GAP if parts else ""
            parts += [(gap + binding.label, "bold cyan"), (f" {binding.hint}", "dim")]
    return line(*parts)


def help_page(area: Area, bindings: list[Binding]) -> list[Line]:
    rows = [line((f"  {binding.label:11}", "bold cyan"), binding.help) for binding in bindings]
    return cut_to([title("Keys", area.width, "any key closes this help"), *rows], area.height)


def _prompt(prompt: Prompt, note: str, width: int) -> Line:
    text, cursor = prompt.editor.line + " ", prompt.editor.display.cursor
    start = max(0, cursor - (width - len(prompt.label) - 4))
    return line(
        (f"{prompt.label}> ", "bold cyan"),
        printable(text[start:cursor]),
        (printable(text[cursor : cursor + 1]) or " ", "reverse"),
        printable(text[cursor + 1 :]),
        (f"  {printable(note)}", "dim"),
    )
