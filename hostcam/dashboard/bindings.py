"""Which key does what. The footer and the help are made from this table too."""

from collections.abc import Callable
from typing import NamedTuple

from hostcam.dashboard.actions import Actions

_Keys = dict[str, Callable[[], None]]  # by the character, or by blessed's name for the key


class Binding(NamedTuple):
    keys: _Keys
    label: str  # the keys, as a person would write them
    help: str
    hint: str = ""  # for the footer
    is_essential: bool = False  # a narrow footer leaves the others out first


def bindings(do: Actions) -> list[Binding]:
    first = [
        Binding(
            {"?": do.show_help, "h": do.show_help}, "?", "This help", "help", is_essential=True
        ),
        Binding({"q": do.session.quit}, "q", "Quit (also Ctrl-C)", "quit", is_essential=True),
        Binding({" ": do.pause, "p": do.pause}, "space", "Pause; reading goes on", "pause"),
        Binding({"s": do.save_picture}, "s", "Save the picture at full resolution", "save"),
    ]
    if player := do.player:
        middle = [
            Binding(_pair("KEY_LEFT", "KEY_RIGHT", player.skip, 5), "← →", "Seek by 5 s", "seek"),
            Binding(_pair("[", "]", player.skip, 60), "[ ]", "Seek by a minute"),
            Binding({".": player.step}, ".", "Go on by one frame", "step"),
            Binding(_pair("-", "+", player.double_speed, 1), "+ -", "Change the speed", "speed"),
        ]
    else:
        middle = [
            Binding({"r": do.record}, "r", "Start or stop recording", "record"),
            Binding({"KEY_ENTER": do.ask_line}, "enter", "Type lines for the sketch", "send"),
            Binding({"u": do.release}, "u", "Release the port to upload, or retake it", "release"),
            Binding({"c": do.ask_setting}, "c", "Set tunable values and camera controls", "set"),
        ]
    ends: _Keys = {"KEY_HOME": do.scroll_to_start, "KEY_END": do.console.to_end}
    last = [
        Binding(
            {"t": do.next_tensor}, "t", "Show each tensor in turn", "tensor", is_essential=True
        ),
        Binding({"n": do.toggle_numbers}, "n", "Show only that tensor's numbers"),
        Binding(
            {"f": do.toggle_picture_only}, "f", "Show only the picture", "full", is_essential=True
        ),
        Binding({"v": do.toggle_video}, "v", "Show the video, or the model's input"),
        Binding({"!": do.show_findings}, "!", "Show only the findings"),
        Binding(_pair("KEY_UP", "KEY_DOWN", do.scroll, 1), "↑ ↓", "Scroll the console"),
        Binding(_pair("KEY_PGUP", "KEY_PGDOWN", do.turn_page, 1), "PgUp PgDn", "By a page"),
        Binding(ends, "Home End", "To its ends"),
    ]
    return first + middle + last


def _pair(back: str, on: str, act: Callable[[int], None], step: int) -> _Keys:
    return {back: lambda: act(-step), on: lambda: act(step)}
