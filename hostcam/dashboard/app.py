"""The dashboard's loop. Parsing has its own thread, so a blocked terminal only skips frames."""

import contextlib
import sys
import threading
import time
from pathlib import Path

from hostcam.dashboard import graphics, panels
from hostcam.dashboard.actions import Actions
from hostcam.dashboard.bindings import bindings
from hostcam.dashboard.footer import footer, help_page
from hostcam.dashboard.graphics import Graphics
from hostcam.dashboard.keyboard import WHERE_IS_THE_CURSOR, Keyboard
from hostcam.dashboard.layout import Area, Layout, arrange
from hostcam.dashboard.picture import Picture
from hostcam.dashboard.screen import Screen, fits
from hostcam.dashboard.side import side
from hostcam.dashboard.state import Snapshot, State
from hostcam.dashboard.status import Part, status_line
from hostcam.dashboard.tensor_view import tensor_view
from hostcam.render.text import byte_size, clock_time
from hostcam.session.session import Session

_TEXT_PERIOD_S = 0.25  # nobody reads numbers faster
_FRAME_PERIOD_S = 0.025  # a little quicker than 30 fps video, so that no frame of that is skipped
# Each waking costs CPU, so packets gather for as long as the screen would not show them anyway.
_PASS_PERIOD_S, _IDLE_S = 0.05, 0.4
_GRACE_S = 0.05  # text that is due waits this long for the batch that is about to come


class Dashboard:
    def __init__(self, session: Session, label: str, folder: Path, picture: str) -> None:
        self._session = session
        self._label = label
        self._state = State(session)
        self._actions = Actions(session, self._state, folder)
        self._bindings = bindings(self._actions)
        self._screen = Screen()
        self._wanted = picture
        self._picture = Picture(self._screen, Graphics("blocks" if picture == "auto" else picture))
        self._wake = threading.Event()
        self._text_due = 0.0
        self._closed = False
        self._error: Exception | None = None
        self._arrangement: object = None
        self._layout: Layout | None = None

    def run(self) -> None:
        """Returns once the session is stopping, or the window has been closed."""
        pump = threading.Thread(target=self._pump, name="pipeline", daemon=True)
        pump.start()
        try:
            self._show_until_stopped()
        except Exception:
            if sys.stdout.isatty():  # else the window has gone, and every call on it fails
                raise
        finally:
            self._closed = True
            pump.join()
        if self._error:
            raise self._error

    def _pump(self) -> None:
        try:
            while not (self._session.finished or self._closed):
                shown = self._state.snapshot.scene
                linger = _PASS_PERIOD_S if shown.latest else _TEXT_PERIOD_S
                self._state.update(self._session.poll(_IDLE_S, linger, pictures_now=True))
                if self._state.snapshot.scene is not shown or time.monotonic() >= self._text_due:
                    self._wake.set()
        except Exception as error:
            self._error = error
            self._session.stop()

    def _show_until_stopped(self) -> None:
        keys, screen = Keyboard(self._wake), self._screen
        with keys.listening(), screen.taken_over(), contextlib.ExitStack() as leaving:
            leaving.callback(self._picture.remove)
            # Half-blocks are drawn until the terminal answers, so a silent one delays nothing.
            to_ask = graphics.worth_asking(self._wanted) and sys.stdin.isatty()
            if to_ask:
                screen.add(WHERE_IS_THE_CURSOR)
            bound = {key: act for entry in self._bindings for key, act in entry.keys.items()}
            while not self._session.is_stopping:
                started = time.monotonic()
                self._wake.clear()
                if to_ask and keys.answered:
                    with keys.questions() as terminal:
                        self._picture.method = graphics.ask(terminal, self._wanted)
                    to_ask, self._arrangement = False, None
                with_text = bool(keys.pressed) or started >= self._text_due
                while keys.pressed:
                    self._actions.press(keys.pressed.popleft(), bound)
                if with_text:
                    self._text_due = started + _TEXT_PERIOD_S
                self._draw(with_text)
                screen.flush()
                time.sleep(max(0, started + _FRAME_PERIOD_S - time.monotonic()))
                self._wake.wait(max(0, self._text_due + _GRACE_S - time.monotonic()))

    def _draw(self, with_text: bool) -> None:
        screen, actions, snapshot = self._screen, self._actions, self._actions.snapshot
        size = screen.size()
        canvas = actions.canvas
        aspect = self._picture.aspect(canvas) if canvas else None
        picture_only = actions.picture_only and canvas
        width, height = size
        findings = panels.finding_rows(snapshot.findings, width)
        tensor_rows = panels.tensors_height(snapshot.tensors)
        layout = arrange(width, height, aspect, tensor_rows, len(findings), self._side_is_full())
        arrangement = size, aspect, layout.picture, actions.page, bool(picture_only)
        if arrangement != self._arrangement:
            self._arrangement, with_text = arrangement, True
            screen.clear()
            self._picture.remove()
        if layout != self._layout:
            self._layout, with_text = layout, True
            screen.forget_panels()
        body = Area(1, 0, width, max(0, height - 2))
        if actions.page == "help":
            screen.paint(body, help_page, self._bindings)
        elif actions.page == "findings":
            screen.paint(body, panels.findings_page, findings)
        elif picture_only:
            self._picture.draw(canvas, body)
        else:
            self._picture.draw(canvas, layout.picture)
            if with_text:
                self._draw_side(snapshot, layout.side)
                screen.paint(layout.tensors, panels.tensors, snapshot.tensors, snapshot.family)
                screen.paint(layout.findings, panels.findings, findings)
                self._draw_console(snapshot, layout.console)
        if with_text:
            status = status_line(self._state.snapshot, self._label, self._badges(), width)
            screen.paint(layout.status, panels.ready_rows, [status])
            screen.paint(layout.footer, panels.ready_rows, [footer(actions, self._bindings, width)])

    def _side_is_full(self) -> bool:
        """Whether the side panel has more to show than a few values or results."""
        actions, snapshot = self._actions, self._actions.snapshot
        was_asked_for = actions.is_setting or actions.tensor_shown is not None
        return was_asked_for or bool(snapshot.layers or snapshot.series)

    def _draw_side(self, snapshot: Snapshot, area: Area) -> None:
        actions, paint = self._actions, self._screen.paint
        frame, latest = snapshot.scene.frame, snapshot.scene.latest
        if actions.is_setting:
            paint(area, panels.settings, snapshot.controls)
        elif actions.tensor_shown is not None:
            whole = latest.tensors if latest else None
            coloured = bool(self._screen.colours)
            paint(area, tensor_view, whole, actions.tensor_shown, coloured, actions.numbers_only)
        else:
            found, time_ms = (frame.prediction, frame.inference_ms) if frame else (None, None)
            history, series = snapshot.history, snapshot.series
            paint(area, side, latest, found, time_ms, history, series, snapshot.layers)

    def _draw_console(self, snapshot: Snapshot, area: Area) -> None:
        actions, message = self._actions, self._actions.message
        if message and fits(footer(actions, self._bindings, area.width), area.width):
            message = ""  # the footer shows all of it
        self._screen.paint(area, panels.ready_rows, actions.console.rows(area, snapshot, message))

    def _badges(self) -> list[Part]:
        badges = []
        if player := self._actions.player:
            place = f"{clock_time(player.position)} / {clock_time(player.recording.end)}"
            badges.append((f"{place} {player.speed:g}x", "bold"))
        if self._actions.frozen or (player and player.paused):
            badges.append(("PAUSED", "bold reverse yellow"))
        if self._actions.released:
            badges.append(("RELEASED", "bold reverse yellow"))
        if recorder := self._session.recorder:
            badges.append((f"● REC {byte_size(recorder.bytes_written)}", "bold red"))
        elif self._session.recording_error:
            badges.append(("RECORDING FAILED", "bold reverse red"))
        return badges
