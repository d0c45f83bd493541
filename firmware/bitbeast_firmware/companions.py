"""What goes with a controller's C: its test vectors, and a sketch to fill in."""

from collections.abc import Sequence

from bitbeast_model.unrolled import Unrolled
from bitbeast_model.vectors import Vector
from bitbeast_tools.names import remark

from .c_source import table
from .unrolled import FLASH, constants


def test(unrolled: Unrolled, name: str, vectors: Sequence[Vector]) -> str:
    upper, numbers = name.upper(), [n for each in vectors for n in each.readings + each.commands]
    rows = "\n".join(table("static const int16_t vectors[] IN_FLASH", numbers))
    return f"""/* From bitbeast's golden model: for each tick, its readings and then its commands.
 *     cc -std=c99 {name}.c {name}_test.c -o test && ./test
 * On a microcontroller, define {upper}_NO_MAIN and call {name}_test(). */
#include "{name}.h"

{FLASH}
{rows}

/* Returns 0, or the first tick, counted from 1, whose commands are wrong. */
uint32_t {name}_test(void) {{
    const int16_t *next = vectors;
    {name}_state state;
    {name}_reset(&state);
    for (uint32_t tick = 1; tick <= {len(vectors)}UL; tick++) {{
        uint16_t readings[{upper}_SENSORS + 1] = {{0}};
        int16_t commands[{upper}_MOTORS];
        for (int i = 0; i < {upper}_SENSORS; i++, next++)
            readings[i] = (uint16_t)READ_int16_t(*next);
        {name}_step(&state, readings, commands);
        for (int i = 0; i < {upper}_MOTORS; i++, next++)
            if (commands[i] != READ_int16_t(*next)) return tick;
    }}
    return 0;
}}

#ifndef {upper}_NO_MAIN
#include <stdio.h>

int main(void) {{
    const unsigned long wrong = {name}_test();
    if (wrong) printf("FAIL at tick %lu\\n", wrong);
    else puts("PASS: {len(vectors)} ticks");
    return wrong != 0;
}}
#endif
"""


def sketch(unrolled: Unrolled, name: str) -> str:
    controller, upper = unrolled.controller, name.upper()
    sensors, motors = constants(unrolled, name)
    top = controller.network.model.signal.top
    reads = "".join(
        f"    readings[{word}] = {name}_reading({word}, {(sensor.low + sensor.high) / 2:g});"
        f" /* {remark(f'{sensor.low:g} to {sensor.high:g} {sensor.unit}'.strip())} */\n"
        for word, sensor in zip(sensors, controller.sensors, strict=True)
    )
    writes = "".join(
        f"    /* {remark(motor.describe(top))} */\n"
        f"    Serial.print(commands[{word}]);\n    Serial.print(' ');\n"
        for word, motor in zip(motors, controller.motors, strict=True)
    )
    return f"""/* Runs the controller at its own tick. It touches no pin until you put your
 * robot into readSensors and driveMotors. `bitbeast export --format arduino` does that for you. */
#include "{name}.h"

static {name}_state state;
static uint16_t readings[{upper}_SENSORS + 1];
static int16_t commands[{upper}_MOTORS];
static unsigned long due;

static void readSensors() {{
{reads}}}

static void driveMotors() {{
{writes}    Serial.println();
}}

void setup() {{
    Serial.begin(115200);
    {name}_reset(&state);
    due = micros();
}}

void loop() {{
    if ((long)(micros() - due) < 0) return;
    due += {upper}_TICK_MICROSECONDS;
    readSensors();
    {name}_step(&state, readings, commands);
    driveMotors();
}}
"""
