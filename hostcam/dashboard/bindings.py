"""Which key does what. The footer and the help are made from this table too."""

from collections.abc import Callable
from typing import NamedTuple

from hostcam.dashboard.actions import Actions

_ALL_THE_WAY = 10**9
_Keys = dict[str, Callable[[], None]]  # by the character, or by blessed's name for the key


class Binding(NamedTuple):
    keys: _Keys
    label: str  # the keys, as a person would write them
    help: str
    hint: str = ""  # for the footer


def bindings(do: Actions) -> list[Binding]:
    first = [
        Binding({"?": do.toggle_help, "h": do.toggle_help}, "?", "This help", "help"),
        Binding({"q": do.session.quit}, "q", "Quit (also Ctrl-C)", "quit"),
        Binding({" ": do.pause, "p": do.pause}, "space", "Pause; reading goes on", "pause"),
        Binding({"s": do.save_picture}, "s", "Save the picture at full resolution", "snapshot"),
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
    last = [
        Binding({"t": do.next_tensor}, "t", "Show each whole tensor in turn", "tensor"),
        Binding({"n": do.toggle_numbers}, "n", "Show only that tensor's numbers"),
        Binding({"f": do.toggle_picture_only}, "f", "Fill the window with the picture", "full"),
        Binding({"v": do.toggle_video}, "v", "Show the video, or the model's input"),
        Binding(_pair("KEY_UP", "KEY_DOWN", do.scroll, 1), "↑ ↓", "Scroll the console"),
        Binding(_pair("KEY_PGUP", "KEY_PGDOWN", do.turn_page, 1), "PgUp PgDn", "By a page"),
        Binding(_pair("KEY_HOME", "KEY_END", do.scroll, _ALL_THE_WAY), "Home End", "To its ends"),
    ]
    return first + middle + last


def _pair(back: str, on: str, act: Callable[[int], None], step: int) -> _Keys:
    return {back: lambda: act(-step), on: lambda: act(step)}
