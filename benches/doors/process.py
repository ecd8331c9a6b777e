"""One process under a cap of 2 GB on its address space: how long it takes to answer, and the most memory that it holds."""

from __future__ import annotations

import contextlib
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

CAP = ["prlimit", "--as=2000000000"]
GIVE_UP_SECONDS = 60


class Run:
    process: subprocess.Popen[bytes]

    def __init__(self, folder: Path) -> None:
        self.folder, self.seconds, self.peak_mib, self.base_mib = folder, 0.0, 0, 0

    def file(self, name: str, content: bytes) -> Path:
        (self.folder / name).write_bytes(content)
        return self.folder / name

    def start(self, command: list[str], stdin: IO[bytes] | int = subprocess.PIPE, stderr: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
        self.process = subprocess.Popen([*CAP, *command], stdin=stdin, stdout=subprocess.PIPE, stderr=stderr)
        return self.process

    def status(self, name: str) -> int:
        with contextlib.suppress(OSError):
            if found := re.search(rf"{name}:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text()):
                return int(found[1]) >> 10
        return 0

    def leave_out_memory_so_far(self) -> None:
        """A Python caller's own data is not hognose's."""
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")
        self.base_mib = self.status("VmRSS")

    @contextlib.contextmanager
    def timed(self) -> Iterator[None]:
        started, done = time.monotonic(), threading.Event()

        def watch() -> None:
            while not done.is_set():
                done.wait(0.005)
                self.peak_mib = max(self.peak_mib, self.status("VmHWM") - self.base_mib)
                if time.monotonic() > started + GIVE_UP_SECONDS:
                    self.process.kill()

        (watcher := threading.Thread(target=watch)).start()
        try:
            yield
        finally:
            self.seconds = max(self.seconds, time.monotonic() - started)
            done.set()
            watcher.join()

    def end(self) -> bool:
        """Gives whether the process had crashed."""
        status = self.process.poll()
        if status is None:
            self.process.terminate()
            self.process.wait()
        return status is not None and (status < 0 or status == 101)
