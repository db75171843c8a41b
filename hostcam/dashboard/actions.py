"""What the keys do, and what they have changed about the view."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from blessed.keyboard import Keystroke
from blessed.line_editor import LineEditor

from hostcam import images
from hostcam.dashboard.console import ConsolePanel
from hostcam.dashboard.state import Snapshot, State
from hostcam.errors import HostcamError
from hostcam.files import dated_path
from hostcam.protocol.neuro_n6.commands import split_assignments
from hostcam.recording.player import Player
from hostcam.render.canvas import Canvas, compose
from hostcam.session.session import Session
from hostcam.session.tuning import send_change

_MESSAGE_S = 4.0  # long enough to read a line


class Prompt(NamedTuple):
    label: str
    editor: LineEditor
    accept: Callable[[str], None]


class Actions:
    def __init__(self, session: Session, state: State, folder: Path) -> None:
        self.session = session
        self.page: Literal["help", "findings"] | None = None  # in place of the panels
        self.frozen: Snapshot | None = None
        self.released = False
        self.prefer_video = False
        self.picture_only = False
        self.tensor_shown: int | None = None
        self.numbers_only = False
        self.player = session.source(Player) if session.settings.options.speed else None
        self.prompt: Prompt | None = None
        self.console = ConsolePanel()
        self._state = state
        self._folder = folder
        self._message = ("", 0.0)
        self._line_prompt = Prompt("send", LineEditor(), self._send)
        self._setting_prompt = Prompt("set", LineEditor(), self._set)

    @property
    def snapshot(self) -> Snapshot:
        return self.frozen or self._state.snapshot

    @property
    def canvas(self) -> Canvas | None:
        return compose(self.snapshot.scene, self.snapshot.now, self.prefer_video)

    @property
    def message(self) -> str:
        text, until = self._message
        return text if time.monotonic() < until else ""

    @property
    def is_setting(self) -> bool:
        return self.prompt is self._setting_prompt

    def press(self, key: Keystroke, bound: Mapping[str, Callable[[], None]]) -> None:
        try:
            if self.prompt:
                self._edit(self.prompt, key)
            elif self.page and key != "q":
                self.page = None
            elif act := bound.get(key.name or "" if key.is_sequence else key):
                act()
        except (HostcamError, OSError) as error:
            self._say(str(error).replace("\n", " "))

    def show_help(self) -> None:
        self.page = "help"

    def show_findings(self) -> None:
        self.page = "findings"

    def toggle_picture_only(self) -> None:
        self.picture_only = not self.picture_only

    def toggle_video(self) -> None:
        self.prefer_video = not self.prefer_video

    def pause(self) -> None:
        if self.player:
            self.player.toggle_pause()
        else:
            self.frozen = None if self.frozen else self._state.snapshot

    def toggle_numbers(self) -> None:
        self.numbers_only = self.tensor_shown is None or not self.numbers_only
        self.tensor_shown = self.tensor_shown or 0

    def next_tensor(self) -> None:
        outputs = sum(spec.io == "out" for spec in self.snapshot.tensors)
        following = 0 if self.tensor_shown is None else self.tensor_shown + 1
        self.tensor_shown = following if following < max(outputs, 1) else None

    def turn_page(self, pages: int) -> None:
        self.scroll(pages * self.console.page)

    def scroll(self, rows_down: int) -> None:
        self.console.scroll(self.snapshot, rows_down)

    def scroll_to_start(self) -> None:
        self.console.to_start(self.snapshot)

    def save_picture(self) -> None:
        canvas = self.canvas
        image = canvas.finished(canvas.legible_width) if canvas else None
        if image is None:
            raise HostcamError("There is no picture to save.")
        path = dated_path(self._folder, ".png")
        with path.open("xb") as file:
            file.write(images.encode(image, ".png"))
        self._say(f"Saved {path}")

    def record(self) -> None:
        if recorder := self.session.recorder:
            self.session.stop_recording()
            self._say(f"Saved {recorder.path}")
        else:
            path = dated_path(self._folder, ".mcap")
            self.session.start_recording(path)
            self._say(f"Recording to {path}")

    def release(self) -> None:
        self.released = not self.released
        self.session.release(self.released)

    def ask_line(self) -> None:
        self.prompt = self._line_prompt

    def ask_setting(self) -> None:
        self.prompt = self._setting_prompt

    def _say(self, text: str) -> None:
        self._message = text, time.monotonic() + _MESSAGE_S

    def _set(self, text: str) -> None:
        send_change(self.session, self._state.snapshot.controls, split_assignments(text.split()))
        self._say("Sending. The list shows what the board confirms.")

    def _send(self, text: str) -> None:
        self.session.send(text)
        self._say(f"Sent: {text}")

    def _edit(self, prompt: Prompt, key: Keystroke) -> None:
        # The prompt stays open after Enter, so that the rest of a paste is not taken for keys.
        if key.name == "KEY_ESCAPE":
            prompt.editor.clear()
            self.prompt = None
        elif text := prompt.editor.feed_key(key).line:
            prompt.accept(text)
