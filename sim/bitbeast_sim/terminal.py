"""The virtual board's process: moves bytes between a pseudo-terminal and a compiled design.

It prints its port, runs until its standard input closes, and prints the faults that it made.
"""

import json
import os
import select
import sys
import tempfile
import time
import tty
from collections import deque
from contextlib import suppress
from pathlib import Path

from .cable import ABSENT_SECONDS, STALL_SECONDS, Cable, Faults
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

    def write(self, data: bytes) -> None:
        with suppress(BlockingIOError):  # like a USB bridge, lose what nobody reads
            os.write(self.fd, data)

    def unplug(self) -> None:
        self._port.unlink()
        os.close(self.fd)
        os.close(self._far_end)


def serve(port: Path, library: Path, cable: Cable) -> dict[str, int]:
    terminal, design, faults = Terminal(port), Compiled(library, cable.divisor), Faults(cable)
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
            design = Compiled(library, cable.divisor)
        if (data or not design.idle) and (heard := design.run(faults.damage(data))):
            replies.append((time.monotonic() + cable.latency_ms / 1000, faults.damage(heard)))
        while replies and replies[0][0] <= time.monotonic():
            terminal.write(replies.popleft()[1])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="bitbeast-") as folder:
        counts = serve(Path(folder) / "port", Path(sys.argv[1]), Cable(**json.loads(sys.argv[2])))
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), json.dumps(counts).encode())
