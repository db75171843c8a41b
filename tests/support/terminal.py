"""The installed command in a real pseudo-terminal, with pyte as the screen."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import time

import pyte

from tests.support.command import HOSTCAM

ENTER, ESCAPE, HOME, END, PAGE_UP = "\r", "\x1b", "\x1b[H", "\x1b[F", "\x1b[5~"
RIGHT, LEFT = "\x1b[C", "\x1b[D"


class Terminal:
    def __init__(
        self, *args, size=(80, 24), env=None, answers=None, stdin=None, nohup=False, closed=()
    ):
        """`answers` maps the questions that this terminal knows to its replies."""

        def prepare():
            fcntl.ioctl(1, termios.TIOCSCTTY, 0)
            signal.signal(signal.SIGHUP, signal.SIG_IGN if nohup else signal.SIG_DFL)
            for descriptor in closed:
                os.close(descriptor)

        self._answers = answers or {}
        self.fd, self._far = os.openpty()
        self.screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self.screen)
        self.output = b""
        self.resize(*size)
        self.modes_before = self.modes()
        inherited = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        terminal = {"TERM": "xterm-256color", "COLORTERM": "truecolor", "LANG": "C.UTF-8"}
        self.process = subprocess.Popen(
            [HOSTCAM, *map(str, args)],
            stdin=stdin or self._far,
            stdout=self._far,
            stderr=self._far,
            env=inherited | terminal | (env or {}),
            start_new_session=True,
            preexec_fn=prepare,
        )

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def modes(self):
        return termios.tcgetattr(self._far)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def read(self, timeout=0.05):
        data = os.read(self.fd, 1 << 16) if select.select([self.fd], [], [], timeout)[0] else b""
        self.output += data
        self._stream.feed(data)
        asked = [(data.find(question), reply) for question, reply in self._answers.items()]
        for position, reply in sorted(asked):
            if position >= 0:
                self.type(reply)
        return data

    def until(self, condition, timeout=30):
        deadline = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < deadline, f"timed out on this screen:\n{self.text}"
            self.read()

    def expect(self, *texts):
        self.until(lambda: (shown := self.text) and all(text in shown for text in texts))

    def finish(self, status=0):
        self.until(lambda: self.process.poll() is not None)
        while self.read(0):
            pass
        assert self.process.returncode == status, self.text

    def close_window(self):
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), self.fd)

    def kill(self):
        self.process.kill()
        self.process.wait()
        os.close(self.fd)
        os.close(self._far)
