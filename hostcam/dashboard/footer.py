"""The bottom row, and the help."""

from hostcam.dashboard.actions import Actions, Prompt
from hostcam.dashboard.bindings import Binding
from hostcam.dashboard.layout import Area
from hostcam.dashboard.panels import title
from hostcam.dashboard.screen import Line, line
from hostcam.render.text import printable


def footer(actions: Actions, bindings: list[Binding], width: int) -> Line:
    if actions.prompt:
        return _prompt(actions.prompt, actions.message or "Enter accepts, Esc closes", width)
    if actions.message:
        return line((printable(actions.message), "bold"))
    parts: list[tuple[str, str]] = []
    for binding in bindings:
        width -= len(binding.label) + len(binding.hint) + 3 if binding.hint else 0
        if binding.hint and width >= -2:
            parts += [(binding.label, "bold cyan"), (f" {binding.hint}  ", "dim")]
    return line(*parts)


def help_page(area: Area, bindings: list[Binding]) -> list[Line]:
    rows = [line((f"  {binding.label:11}", "bold cyan"), binding.help) for binding in bindings]
    return [title("Keys", area.width, "any key closes this help"), *rows]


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
