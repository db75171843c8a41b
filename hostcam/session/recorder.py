"""The thread that keeps a recording on disk up to date."""

import contextlib
import os
import threading
from collections import deque
from pathlib import Path

from hostcam.errors import HostcamError
from hostcam.files import create_private, mark_in_use
from hostcam.packets import Checkpoint, End, Loss
from hostcam.recording.writer import FLUSH_S, PacketWriter
from hostcam.session.capture import THREAD_NAME
from hostcam.session.queue import PacketQueue

_SYNC_S = 2.0  # bounds what a power cut loses
_IDLE_S = 0.5  # how long a checkpoint may wait to be written while no packets come


class Recorder:
    """Writes a queue's packets to a new file until it closes. A failure is kept in `error`."""

    def __init__(self, path: Path, start_ns: int, options: str, queue: PacketQueue) -> None:
        self.path = path
        self.bytes_written = 0
        self.dropped = 0
        self.error: HostcamError | None = None
        self._queue = queue
        self._notes: deque[Checkpoint] = deque()
        self._written, self._done = threading.Event(), threading.Event()
        try:
            self._file = create_private(path)
        except OSError as error:
            queue.close()
            raise HostcamError(f"Cannot create {path}: {error.strerror}.") from error
        mark_in_use(self._file, path)
        header = start_ns, options
        threading.Thread(target=self._run, args=header, name=THREAD_NAME, daemon=True).start()

    def note(self, described: Checkpoint) -> None:
        """Stores what the parsers know by now, so that a replay can start after the header."""
        self._notes.append(described)

    def close(self, end: End | None) -> HostcamError | None:
        if end:
            self._queue.put(end)
        self._queue.close()
        self._done.wait()
        return self.error

    def _run(self, start_ns: int, options: str) -> None:
        # A sync can take longer than the flush interval, so it has a thread of its own.
        syncer = threading.Thread(target=self._keep_synced, name=THREAD_NAME, daemon=True)
        syncer.start()
        try:
            self._write_all(PacketWriter(self._file, start_ns, options))
            self._file.flush()
            os.fsync(self._file.fileno())
        except Exception as error:
            self._fail(error)
        finally:
            self._written.set()
            syncer.join()
            with contextlib.suppress(OSError):  # after a sync, only a failed write can fail again
                self._file.close()
            self._done.set()

    def _write_all(self, writer: PacketWriter) -> None:
        while self._write_waiting(writer):
            writer.flush()
            self.bytes_written = self._file.tell()
            self._queue.await_packets(_IDLE_S, linger=FLUSH_S)
        writer.finish()

    def _write_waiting(self, writer: PacketWriter) -> bool:
        """False once the queue has closed."""
        while packets := self._queue.take():
            for packet in packets:
                writer.write(packet)
                if isinstance(packet, Loss) and packet.what != "bad_frames":
                    self.dropped += packet.count
        while self._notes:
            writer.note(self._notes.popleft())
        return packets is not None

    def _keep_synced(self) -> None:
        synced = 0
        while not self._written.wait(_SYNC_S):
            if synced != self.bytes_written:
                synced = self.bytes_written
                try:
                    os.fsync(self._file.fileno())
                except OSError as error:
                    self._fail(error)

    def _fail(self, error: Exception) -> None:
        self._queue.close()
        hint = "What was written so far can be read."
        if isinstance(error, OSError) and error.strerror:
            cause, hint = error.strerror, f"{hint} Check that the disk is there and has room."
        else:
            cause = repr(error)
        if self.error is None:
            self.error = HostcamError(f"Recording to {self.path} has stopped: {cause}.", hint)
