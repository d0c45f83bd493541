"""Compiles C and C++ with Zig, so that no system compiler is needed."""

import platform
import sys
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from .cache import cached
from .errors import BitbeastError
from .process import run

LIBRARY = "library.so"
ZIG = sys.executable, "-m", "ziglang"

# A result must not depend on the processor, so there is no fused multiply-add. A cluster's machines
# may share one cache, so only the flags of vectors.py allow instructions beyond the baseline.
_FLAGS = ("-O2", "-DNDEBUG", "-fPIC", "-g0", "-ffp-contract=off", "-mcpu=baseline")
_CXX_FLAGS = ("-std=c++17", "-fno-exceptions", "-fno-rtti", "-fvisibility=hidden")


def recipe() -> tuple[object, ...]:
    """What a compiled library depends on, besides its sources."""
    machine = sys.platform, platform.machine(), platform.libc_ver()
    return version("ziglang"), machine, _FLAGS, _CXX_FLAGS


def compile_library(folder: Path, source: str, flags: Sequence[str] = ()) -> None:
    """Compile one file in `folder` to `LIBRARY`. C++ exports only the names that it marks."""

    def zig(driver: str, *arguments: str) -> None:
        run("the compiler", [*ZIG, driver, *_FLAGS, *arguments], folder)

    linking = ("-shared", "-o", LIBRARY, "-lm")
    if source.endswith(".c"):
        zig("cc", "-std=c99", *flags, source, *linking)
        return
    zig("c++", *_CXX_FLAGS, *flags, "-c", source, "-o", "library.o")
    try:  # Zig takes over a minute to build libc++, so link that only if a symbol is missing
        zig("cc", "-Wl,-z,defs", "library.o", *linking)
    except BitbeastError:
        zig("c++", "library.o", *linking)


def c_library(
    sources: Mapping[str, str], main: str, *, what: str, flags: Sequence[str] = ()
) -> Path:
    """Return the shared library made from `main`, which may include the other `sources`."""
    folder = cached(
        "c",
        sources,
        lambda folder: compile_library(folder, main, flags),
        recipe=(main, tuple(flags), recipe()),
        doing=f"Compiling {what} (once; a few seconds)",
    )
    return folder / LIBRARY


def riscv_binary(
    sources: Mapping[str, str], main: str, layout: str, *, what: str, runtime: bool
) -> bytes:
    """The raw image of a bare-metal RV32IM program. `layout` is its linker script.

    `runtime` links the compiler's own library, which has software floating point.
    """
    flags = (
        "-target riscv32-freestanding -mcpu=generic_rv32+m -std=gnu99 -Os -g0 -I. -ffreestanding"
    )

    def build(folder: Path) -> None:
        libraries = "-Wl,--gc-sections" if runtime else "-nostdlib"
        linking = libraries, f"-Wl,-T,{layout}", "-o", "rom.elf"
        run("the compiler", [*ZIG, "cc", *flags.split(), main, *linking], folder)
        run("objcopy", [*ZIG, "objcopy", "-O", "binary", "rom.elf", "rom.bin"], folder)

    recipe = main, flags, runtime, version("ziglang")
    folder = cached("riscv", sources, build, recipe=recipe, doing=f"Compiling {what} (once)")
    return (folder / "rom.bin").read_bytes()
