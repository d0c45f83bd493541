"""One controller as a C99 file and its header, for any microcontroller."""

import re
from collections.abc import Callable, Sequence

from bitbeast_model.tracing import Program
from bitbeast_model.unrolled import Unrolled
from bitbeast_tools.names import identifiers, remark

from .c_source import Dialect, c_type, entry_type, statements, table

FLASH = """#ifdef __AVR__ /* whose flash is not in its address space */
#include <avr/pgmspace.h>
#define IN_FLASH PROGMEM
#define READ_int8_t(entry) ((int8_t)pgm_read_byte(&(entry)))
#define READ_int16_t(entry) ((int16_t)pgm_read_word(&(entry)))
#define READ_int32_t(entry) ((int32_t)pgm_read_dword(&(entry)))
#else
#define IN_FLASH
#define READ_int8_t(entry) (entry)
#define READ_int16_t(entry) (entry)
#define READ_int32_t(entry) (entry)
#endif
"""


class Small(Dialect):
    """For an `int` of 16 bits. Neurons share their tables, which stay in flash."""

    narrowest, longest_stair_table = 16, 128

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, ...], int] = {}
        self.definitions: list[str] = []

    def table(self, name: str, entries: Sequence[float], lines: list[str]) -> Callable[[str], str]:
        whole, kind = tuple(map(int, entries)), entry_type(entries)
        if kind == "int64_t":
            high = self.table(name, [entry >> 31 for entry in whole], lines)
            low = self.table(name, [entry & (1 << 31) - 1 for entry in whole], lines)
            return lambda index: f"((int64_t){high(index)} * {1 << 31} + {low(index)})"
        if whole not in self._numbers:
            self._numbers[whole] = len(self._numbers)
            declaration = f"static const {kind} table_{self._numbers[whole]}[] IN_FLASH"
            self.definitions += table(declaration, whole)
        return lambda index: f"READ_{kind}(table_{self._numbers[whole]}[{index}])"


def indented(lines: Sequence[str]) -> str:
    return "".join(f"    {line}\n" for line in lines)


def constants(unrolled: Unrolled, name: str) -> tuple[list[str], list[str]]:
    """The header's names for the place of each sensor, and of each motor."""
    controller, upper = unrolled.controller, name.upper()
    return (
        [f"{upper}_SENSOR_{word.upper()}" for word in identifiers(controller.inputs)],
        [
            f"{upper}_MOTOR_{word.upper()}"
            for word in identifiers(m.name for m in controller.motors)
        ],
    )


def _conversions(unrolled: Unrolled, name: str) -> str:
    """`Sensor.reading` and `Motor.exponent` in C. They cost nothing unless called."""
    controller, upper = unrolled.controller, name.upper()
    top = controller.network.model.signal.top
    sensors, motors = constants(unrolled, name)
    readings = [
        f"case {word}: share = (value - {(s.low + s.high) / 2!r}) / {float(s.high - s.low)!r}; "
        f"highest = {s.full(top)}; break;".replace("- -", "+ ")
        for word, s in zip(sensors, controller.sensors, strict=True)
    ]
    values = [
        f"case {word}: return command * 1e{m.exponent};"
        for word, m in zip(motors, controller.motors, strict=True)
    ]
    return f"""/* Only these three use floating point. They need C99 or C++. */
#if !defined({upper}_NO_REAL_UNITS) && (defined(__cplusplus) || defined(__STDC_VERSION__))

/* The reading for a sensor's value in its own unit, rounded and kept in range. */
static inline uint16_t {name}_reading(int sensor, double value) {{
    double share = value, highest = 0;
    switch (sensor) {{
{indented([*readings, "default: break;"])}    }}
    share += 0.5;
    return (uint16_t)((share > 0 ? share < 1 ? share : 1 : 0) * highest + 0.5);
}}

/* What a motor's command stands for, in its own unit. */
static inline double {name}_value(int motor, int16_t command) {{
    switch (motor) {{
{indented([*values, "default: return 0;"])}    }}
}}

/* {name}_step, from each sensor's value to each motor's, all in their own units. */
static inline void {name}_step_real({name}_state *state, const double *sensors, double *motors) {{
    uint16_t readings[{upper}_SENSORS + 1] = {{0}};
    int16_t commands[{upper}_MOTORS];
    for (int i = 0; i != {upper}_SENSORS; i++) readings[i] = {name}_reading(i, sensors[i]);
    {name}_step(state, readings, commands);
    for (int i = 0; i != {upper}_MOTORS; i++) motors[i] = {name}_value(i, commands[i]);
}}

#endif
"""


def header(unrolled: Unrolled, name: str) -> str:
    controller, upper = unrolled.controller, name.upper()
    model, (sensors, motors) = controller.network.model, constants(unrolled, name)
    top = model.signal.top
    readings = [
        f"{word}, /* {remark(sensor.describe(top))} */"
        for word, sensor in zip(sensors, controller.sensors, strict=True)
    ]
    commands = [
        f"{word}, /* {remark(motor.describe(top))} */"
        for word, motor in zip(motors, controller.motors, strict=True)
    ]
    fields = [
        f"{c_type(model.variables[key.partition('_')[2]].span, narrowest=8)} {key};"
        for key in unrolled.first
    ]
    fulls = ", ".join(str(sensor.full(top)) for sensor in controller.sensors) or "0"
    return f"""/* {model}. Generated by bitbeast. */
#ifndef {upper}_H
#define {upper}_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

/* Call {name}_step once in each such time. */
#define {upper}_TICK_MICROSECONDS {round(model.tick * 1e6)}UL

/* The place of each reading. Round a reading to the nearest, as {name}_reading does: a plain cast
 * truncates, which spoils control. One above its range counts as the highest. */
enum {{
{indented([*readings, f"{upper}_SENSORS"])}}};
#define {upper}_HIGHEST_READINGS {{{fulls}}}

/* The place of each command. */
enum {{
{indented([*commands, f"{upper}_MOTORS"])}}};
/* A command counts in 10 to this power of its unit. */
#define {upper}_COMMAND_EXPONENTS {{{", ".join(str(each.exponent) for each in controller.motors)}}}

typedef struct {{
{indented(["uint32_t generator;"] * unrolled.draws + fields)}}} {name}_state;

void {name}_reset({name}_state *state);
void {name}_step({name}_state *state, const uint16_t *readings, int16_t *commands);

{_conversions(unrolled, name)}
#ifdef __cplusplus
}}
#endif

#endif
"""


def _iteration(unrolled: Unrolled, name: str) -> list[str]:
    network = unrolled.controller.network
    neurons, timing = network.wiring.neurons, network.schedule.timing
    bits = network.model.noise_bits
    noise = f"(uint16_t)(draw(state) >> {32 - bits})" if bits else "0"
    old = "&old" if timing == "sync" else "state"
    calls = {n: f"update_{n}({old}, state, levels, {noise});" for n in unrolled.updates}
    idle = "(void)draw(state);" * bool(bits)
    if timing == "async":
        cases = [f"case {neuron}: {call} break;" for neuron, call in calls.items()]
        return [
            f"for (uint16_t turn = 0; turn < {neurons}; turn++) {{",
            f"    switch (below(state, {neurons})) {{",
            *(f"    {line}" for line in [*cases, f"default: {idle} break;", "}"]),
            "}",
        ]
    turns = filter(None, (calls.get(neuron, idle) for neuron in range(neurons)))
    return [f"const {name}_state old = *state;"] * (timing == "sync") + list(turns)


def source(unrolled: Unrolled, name: str) -> str:
    controller, dialect = unrolled.controller, Small()
    network, state = controller.network, f"{name}_state"
    top, schedule = network.model.signal.top, network.schedule
    places = {key: f"from->{key}" for key in unrolled.first} | {"noise": "noise"}
    for index, sensor in enumerate(controller.sensors):
        reading, full = f"readings[{index}]", sensor.full(top)
        places[f"reading_{index}"] = f"{reading} < {full} ? {reading} : {full}"
        places[f"level_{index}"] = f"levels[{index}]"

    def function(
        title: str, parameters: list[str], program: Program, target: Callable[[str], str]
    ) -> str:
        unused = " ".join(f"(void){re.split('[ *]', each)[-1]};" for each in parameters)
        body = statements(program, places, {key: target(key) for key in program.outputs}, dialect)
        return f"static void {title}({', '.join(parameters)}) {{\n{indented([unused, *body])}}}\n"

    def element(array: str, kind: str) -> Callable[[str], str]:
        return lambda key: f"{array}[{key.partition('_')[2]}] = ({kind})"

    def field(key: str) -> str:
        span = network.model.variables[key.partition("_")[2]].span
        return f"to->{key} = ({c_type(span, narrowest=8)})"

    of_update = [f"const {state} *from", f"{state} *to", "const uint8_t *levels", "uint16_t noise"]
    functions = [
        function(
            "sense",
            ["const uint16_t *readings", "uint8_t *levels"],
            unrolled.sense,
            element("levels", "uint8_t"),
        ),
        *(
            f"/* Neuron {remark(controller.neurons[n])} */\n"
            + function(f"update_{n}", of_update, program, field)
            for n, program in unrolled.updates.items()
        ),
        function(
            "act",
            [f"const {state} *from", "int16_t *commands"],
            unrolled.act,
            element("commands", "int16_t"),
        ),
    ]
    draw = f"""static uint32_t draw({state} *state) {{
    uint32_t x = state->generator;
    x ^= x << 13;
    x ^= x >> 17;
    x ^= x << 5;
    return state->generator = x;
}}
"""
    below = f"""static uint16_t below({state} *state, uint16_t count) {{
    return (uint16_t)((draw(state) >> 16) * count >> 16);
}}
"""
    first = [f"state->generator = {unrolled.generator}UL;"] * unrolled.draws
    first += [f"state->{key} = {code};" for key, code in unrolled.first.items()]
    iterations = str(schedule.iterations)
    if schedule.jitter:
        iterations += f" + below(state, {schedule.jitter + 1})"
    step = [
        f"uint8_t levels[{max(1, len(controller.sensors))}] = {{0}};",
        "sense(readings, levels);",
        f"for (uint16_t left = (uint16_t)({iterations}); left; left--) {{",
        *(f"    {line}" for line in _iteration(unrolled, name)),
        "}",
        "act(state, commands);",
    ]
    parts = [
        f"/* {network.model}. Generated by bitbeast.\n"
        f" * It takes >> of a negative number to keep its sign, as every compiler does. */\n"
        f'#include "{name}.h"\n',
        FLASH,
        "".join(f"{line}\n" for line in dialect.definitions),
        draw * unrolled.draws,
        below * bool(schedule.jitter or schedule.timing == "async"),
        *functions,
        f"void {name}_reset({state} *state) {{\n{indented(first)}}}\n",
        f"void {name}_step({state} *state, const uint16_t *readings, int16_t *commands) {{\n"
        f"{indented(step)}}}\n",
    ]
    return "\n".join(filter(None, parts))
