"""A champion as C, with its test vectors, an Arduino sketch, and its cost in memory."""

from typing import Any

from bitbeast.exports import ExportRequest, Files
from bitbeast_firmware import companions, footprint
from bitbeast_firmware.unrolled import header, source
from bitbeast_model.vectors import vectors

_AVR_VECTOR_BYTES = 6000


def write(request: ExportRequest) -> tuple[Files, dict[str, Any]]:
    name, unrolled = request.name, request.unrolled(tabulate=False)
    files = {f"{name}.c": source(unrolled, name), f"{name}.h": header(unrolled, name)}
    every = vectors(unrolled, request.vectors())
    few = every[: _AVR_VECTOR_BYTES // (2 * sum(map(len, every[0]))) + 1]
    avr = footprint.on_avr(files | {f"{name}_test.c": companions.test(unrolled, name, few)}, name)
    # The Arduino tools build one folder, named after its sketch.
    sketch = files | {f"{name}_sketch.ino": companions.sketch(unrolled, name)}
    return (
        files
        | {f"{name}_test.c": companions.test(unrolled, name, every)}
        | {f"{name}_sketch/{file}": text for file, text in sketch.items()},
        footprint.on_cortex_m0(files, name) | {"avr": avr},
    )
