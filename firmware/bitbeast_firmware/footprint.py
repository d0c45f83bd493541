"""Measures a controller's C on small processors."""

import re
import shutil
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from bitbeast_tools.cache import cached, packaged
from bitbeast_tools.compiler import ZIG
from bitbeast_tools.errors import BitbeastError
from bitbeast_tools.process import LOG, run

AVR = "atmega328p"
_AVR_FLASH, _AVR_RAM = 32_768, 2048


def _sizes(file: Path) -> tuple[int, int]:
    """Bytes of flash and of RAM."""
    with file.open("rb") as opened:
        sections = [
            s for s in ELFFile(opened).iter_sections() if s["sh_flags"] & SH_FLAGS.SHF_ALLOC
        ]
        flash = sum(s["sh_size"] for s in sections if s["sh_type"] == "SHT_PROGBITS")
        return flash, sum(s["sh_size"] for s in sections if s["sh_flags"] & SH_FLAGS.SHF_WRITE)


def _with_state(files: Mapping[str, str], name: str) -> dict[str, str]:
    return {**files, "whole.c": f'#include "{name}.c"\n{name}_state the_state = {{0}};\n'}


def on_cortex_m0(files: Mapping[str, str], name: str) -> dict[str, int]:
    """The flash and RAM of the controller and one state, without the compiler's library."""
    flags = (
        "cc -target thumb-freestanding-eabi -mcpu=cortex_m0 -std=c99 -Os -g0 -c whole.c -o whole.o"
    )
    folder = cached(
        "footprint",
        _with_state(files, name),
        lambda folder: run("the compiler", [*ZIG, *flags.split()], folder),
        recipe=(flags, version("ziglang")),
    )
    return dict(zip(("flash_bytes", "ram_bytes"), _sizes(folder / "whole.o"), strict=True))


def on_avr(files: Mapping[str, str], name: str) -> dict[str, int] | None:
    """Sizes, and cycles on the vectors in simavr. None without the tools, or if it is too large."""
    if not (shutil.which("avr-gcc") and shutil.which("simavr")):
        return None
    bench = (
        f'#include "{name}.h"\n#define NAME {name}\n#include "avr_bench.c"\n'
        f"#define {name.upper()}_NO_MAIN\n#define {name}_step timed_step\n"
        f'#include "{name}_test.c"\n'
    )
    gcc = f"avr-gcc -mmcu={AVR} -std=gnu99 -Os"

    def build(folder: Path) -> None:
        run("avr-gcc", f"{gcc} -c whole.c bench.c".split(), folder)
        flash, ram = map(
            sum, zip(*(_sizes(folder / n) for n in ("whole.o", "bench.o")), strict=True)
        )
        if flash < _AVR_FLASH - 1024 and ram < _AVR_RAM // 4:
            run("avr-gcc", f"{gcc} whole.o bench.o -o bench.elf".split(), folder)
            run("simavr", f"simavr -m {AVR} -f 16000000 bench.elf".split(), folder)

    sources = _with_state(files, name) | packaged(__package__, "avr_bench.c") | {"bench.c": bench}
    folder = cached("avr", sources, build, recipe=gcc)
    if not (folder / "bench.elf").exists():
        return None
    said = re.findall(r"#(\d+)", (folder / LOG).read_text(encoding="utf-8"))
    if len(said) != 3 or int(said[0]):
        raise BitbeastError(f"the exported C fails its vectors on an AVR; see {folder / LOG}")
    flash, ram = _sizes(folder / "whole.o")
    return {
        "flash_bytes": flash,
        "ram_bytes": ram,
        "stack_bytes": int(said[2]),
        "cycles_per_tick": int(said[1]),
    }
