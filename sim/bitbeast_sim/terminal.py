"""The virtual board's process: moves bytes between a pseudo-terminal and a compiled design.

It prints its port, runs until its standard input closes, and prints the faults that it made.
"""

import json
import os
import select
import sys
import tempfile
import termios
import time
import tty
from collections import deque
from contextlib import suppress
from pathlib import Path

from .cable import ABSENT_SECONDS, PSEUDO_FAST_BAUD, STALL_SECONDS, Cable, Faults
from .compiled import Compiled

_CHUNK = 256


class Terminal:
    """`port` is a link to it, like those in /dev/serial/by-id, so the name outlives unplugging."""

    def __init__(self, port: Path) -> None:
        self._port = port
        self.fd, self._far_end = os.openpty()  # both stay open, so that hosts can come and go
        tty.setraw(self._far_end)
        os.set_blocking(self.fd, False)
        port.symlink_to(os.ttyname(self._far_end))

    @property
    def fast(self) -> bool:
        """Whether the host has set its port to the core's fast rate."""
        speed = termios.tcgetattr(self._far_end)[5]
        return bool(speed == getattr(termios, f"B{PSEUDO_FAST_BAUD}"))

    def write(self, data: bytes) -> None:
        with suppress(BlockingIOError):  # like a USB bridge, lose what nobody reads
            os.write(self.fd, data)

    def unplug(self) -> None:
        self._port.unlink()
        os.close(self.fd)
        os.close(self._far_end)


def serve(port: Path, library: Path, cable: Cable, divisors: list[int]) -> dict[str, int]:
    """`divisors` are clocks a bit at the host's end: at its first rate, and at its fast one."""
    terminal, design, faults = Terminal(port), Compiled(library, divisors[0]), Faults(cable)
    print(port, flush=True)
    replies: deque[tuple[float, bytes]] = deque()
    while True:
        wait = max(0.0, replies[0][0] - time.monotonic()) if replies else None
        ready = select.select([terminal.fd, 0], [], [], wait if design.idle else 0)[0]
        if 0 in ready:
            return faults.counts
        data = os.read(terminal.fd, _CHUNK) if ready else b""
        due = faults.due(len(data))
        if "junk" in due:
            terminal.write(faults.junk())
        if "stalls" in due:
            time.sleep(STALL_SECONDS)
        if "unplugs" in due:
            terminal.unplug()
            time.sleep(ABSENT_SECONDS)
            terminal, data, replies = Terminal(port), b"", deque()
        if "resets" in due or "unplugs" in due:
            design = Compiled(library, divisors[0])
        design.divisor = divisors[fast := terminal.fast]
        if (data or not design.idle) and (heard := design.run(faults.damage(data, fast))):
            due_at = time.monotonic() + cable.latency_ms / 1000
            replies.append((due_at, faults.damage(heard, fast)))
        while replies and replies[0][0] <= time.monotonic():
            terminal.write(replies.popleft()[1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="bitbeast-") as folder:
        library, settings, divisors = json.loads(sys.argv[1])
        counts = serve(Path(folder) / "port", Path(library), Cable(**settings), divisors)
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), json.dumps(counts).encode())
