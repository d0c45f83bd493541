"""An Arduino sketch that runs a robot. robot.cpp is its logic, and this writes its wiring."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from bitbeast_model import hookup as wires
from bitbeast_model import imu, telemetry
from bitbeast_model.hookup import Hookup, Input, Output
from bitbeast_model.protocol import Kind
from bitbeast_model.tracing import Program
from bitbeast_model.unrolled import Unrolled
from bitbeast_tools.cache import packaged
from bitbeast_tools.errors import InputError
from bitbeast_tools.names import remark

from .c_source import c_type, statements
from .mcu import defines, frame_constants
from .unrolled import FLASH, Small, header, indented, source

_FULL_DUTY = 255
_KINDS = (*wires.SPANS, "imu", "servo", "bridge", "direction")
_ROLES = {
    "position": ("encoder A", "encoder B"),
    "speed": ("encoder A", "encoder B"),
    "pulse": ("receiver",),
    "bridge": ("PWM forward", "PWM backward"),
    "direction": ("PWM", "direction"),
}
_CHECKS = """
/* The board's own pins, which the wiring must leave alone. */
constexpr int TAKEN[] = {{
    {pins},
#if defined(ARDUINO_AVR_UNO) || defined(ARDUINO_AVR_NANO) || defined(ARDUINO_AVR_MEGA2560)
    0, 1, /* the serial port */
#endif
#if BB_IMU && (defined(ARDUINO_ARCH_AVR) || defined(ARDUINO_ARCH_ESP32) || defined(PIN_WIRE0_SDA))
#define BB_KNOWS_SCL
    SDA, SCL,
#endif
}};
constexpr unsigned PINS = sizeof TAKEN / sizeof *TAKEN;
constexpr bool alone(unsigned n, unsigned other) {{
    return other == PINS || (TAKEN[n] != TAKEN[other] && alone(n, other + 1));
}}
constexpr bool distinct(unsigned n) {{ return n == PINS || (alone(n, n + 1) && distinct(n + 1)); }}
static_assert(distinct(0), "A pin is used twice, or is one of the serial port's or the IMU's");
#if defined(ARDUINO_ARCH_AVR)
constexpr long REAL_BAUD = F_CPU / 8 / ((F_CPU / 4 / BB_BAUD - 1) / 2 + 1);
static_assert(REAL_BAUD > BB_BAUD * 0.96 && REAL_BAUD < BB_BAUD * 1.04,
              "This board cannot make that baud rate; take 115200, 250000, 500000 or 1000000");
{avr}#elif defined(CONFIG_IDF_TARGET_ESP32)
{esp32}#elif defined(ARDUINO_ARCH_RP2040)
{rp2040}#endif
"""


def _constants(unrolled: Unrolled, hookup: Hookup, name: str) -> dict[str, object]:
    controller, report = unrolled.controller, telemetry.Telemetry(unrolled.controller)
    if (seconds := 12 * report.size / hookup.baud) > (tick := controller.network.model.tick):
        raise InputError(
            f"reporting at {hookup.baud:,} baud takes {seconds:.2g} s, and a tick is only "
            f"{tick:g} s; put a higher `baud` first in the pin file"
        )
    times = {
        f"{key}_MICROSECONDS": f"{round(getattr(wires, f'{key}_SECONDS') * 1e6)}UL"
        for key in ("DEBOUNCE", "SERVO", "RELEASED", "PULSE", "ORDER")
    }
    return {
        "ARM": hookup.arm,
        **({"LED": hookup.led} if hookup.led else {}),
        "BAUD": f"{hookup.baud}UL",
        "IMU": hex(hookup.imu.address) if hookup.imu else 0,
        "PACKET": hookup.packet,
        "SENSORS": len(controller.sensors),
        "MOTORS": len(controller.motors),
        "RESET": f"{name}_reset",
        "STEP": f"{name}_step",
        "TICK_MICROSECONDS": f"{round(tick * 1e6)}UL",
        **times,
        **dict(zip(("SHORTEST_PULSE", "LONGEST_PULSE"), wires.PULSES, strict=True)),
        **{k: getattr(wires, k) for k in ("ORDERS_BEGIN", "NO_ORDER", "COUNT_BITS", "ANALOG_BITS")},
        "IMU_SETUP": "{" + ", ".join(f"{{{at:#x}, {value:#x}}}" for at, value in imu.SETUP) + "}",
        "IMU_FIRST": hex(imu.FIRST_REGISTER),
        "IMU_BYTES": imu.BYTES,
        "IMU_TEMPERATURE": imu.TEMPERATURE[0],
        "CALM_TICKS": imu.CALM_TICKS,
        "TELEMETRY": hex(Kind.TELEMETRY),
        "FINGERPRINT": f"{report.fingerprint:#x}UL",
        "HEADER_SIZE": telemetry.HEADER.size,
        "PART_SIZE": telemetry.PART_SIZE,
        "WORD_SIZE": report.word.size,
        **frame_constants(),
    }


def _row(kind: str, pins: Sequence[str], place: int, name: str) -> str:
    first, second = (pins[0], pins[-1]) if pins else (0, 0)
    return f"{{WIRED_{kind.upper()}, {first}, {second}, {place}}}, /* {remark(name)} */"


def _checks(hookup: Hookup) -> str:
    """What only the compiler can know of a board's pins."""
    pwm = [
        pin
        for each in hookup.outputs
        for pin in each.pins[: {"bridge": 2, "direction": 1}.get(each.kind, 0)]
    ]
    every, analog = hookup.directions(), [e.pins[0] for e in hookup.inputs if e.kind == "analog"]
    digital, pairs = [pin for pin in every if pin not in analog], combinations(pwm, 2)
    rules: dict[str, list[tuple[str, str, Iterable[tuple[str, ...]]]]] = {
        "avr": [
            ("digitalPinHasPWM({0})", "The pin {0} has no PWM for a bridge", zip(pwm)),
            ("{0} >= A0", "The pin {0} is not analog; give one such as A0", zip(analog)),
            ("{0} < NUM_DIGITAL_PINS", "The board has no digital pin {0}", zip(digital)),
        ],
        "esp32": [
            ("{0} < 34", "The pin {0} has no pull-up, and cannot drive", zip(digital)),
            ("{0} != 1 && {0} != 3", "The pin {0} is the serial port's", zip(every)),
            ("{0} < 6 || {0} > 11", "The pin {0} is the flash memory's", zip(every)),
        ],
        "rp2040": [
            ("{0} >= A0", "The pin {0} is not analog; give one such as A0", zip(analog)),
            ("{0} % 16 != {1} % 16", "The pins {0} and {1} share one PWM output", pairs),
        ],
    }
    texts = {
        core: "".join(
            f'static_assert({holds}, "{problem}");\n'.format(*pins)
            for holds, problem, cases in own
            for pins in cases
        )
        for core, own in rules.items()
    }
    return _CHECKS.format(pins=", ".join(every), **texts)


def _printed(hookup: Hookup) -> str:
    """Defines names such as D9, which a Nano has beside its pins and the AVR core lacks."""
    names = [f"const uint8_t {pin} = {pin[1:]};\n" for pin in hookup.directions() if pin[0] == "D"]
    return f"#ifdef ARDUINO_ARCH_AVR\n{''.join(names)}#endif\n" * bool(names)


def _tables(unrolled: Unrolled, hookup: Hookup) -> str:
    controller, pins = unrolled.controller, [each.pins for each in hookup.inputs]
    sensors = [
        _row(kind, own, channel if kind == "byte" else pins.index(own), sensor.name)
        for sensor, (kind, own, _, channel, _) in zip(
            controller.sensors, hookup.inputs, strict=True
        )
    ]
    motors = [
        _row(wired.kind, wired.pins, 0, motor.name)
        for motor, wired in zip(controller.motors, hookup.outputs, strict=True)
    ]
    kinds = ", ".join(f"WIRED_{kind.upper()}" for kind in _KINDS)
    return f"""{_printed(hookup)}enum Kind {{ {kinds} }};

/* `place` is an order's in its packet, or else that of the first sensor on the same wires. */
struct Wiring {{
    uint8_t kind, first, second, place;
}};
constexpr Wiring SENSORS[BB_SENSORS + 1] = {{
{indented(sensors)}}};
constexpr Wiring MOTORS[BB_MOTORS] = {{
{indented(motors)}}};
{_checks(hookup)}"""


def _functions(unrolled: Unrolled, hookup: Hookup) -> str:
    controller, dialect = unrolled.controller, Small()
    memory, fields = hookup.memory(controller), telemetry.Telemetry(controller).word.widths
    places = {key: f"state->{key}" for key in unrolled.first} | {"armed": "armed"}
    places |= {key: f"memory->{key}" for key in memory}
    places |= {f"sample_{n}": f"sample[{n}]" for n in range(6)}
    places |= {f"drive_{n}": f"drives[{n}]" for n in range(len(controller.motors))}
    for n in range(len(controller.sensors)):
        places |= {f"{each}_{n}": f"{each}s[{n}]" for each in ("count", "reading", "level")}

    def body(program: Program) -> str:
        targets: Mapping[str, str] = {key: f"{places[key]} =" for key in program.outputs}
        return indented(statements(program, places, targets, dialect))

    sensing = body(hookup.sensing(controller))
    driving = body(hookup.driving(controller, 10**6, _FULL_DUTY))
    levels = body(unrolled.sense)
    packing = [f"pack(bytes, at, {places[key]}, {width});" for key, width in fields.items()]
    return f"""{FLASH}
{"".join(f"{line}{chr(10)}" for line in dialect.definitions)}
/* Of the tilt filter. */
struct Memory {{
{indented([f"{c_type(span, narrowest=8)} {key};" for key, span in memory.items()])}}};

/* The tilt filter, and the calibration of each sensor. */
static void senseWires(
    Memory *memory, const int32_t *counts, const int16_t *sample, bool armed, uint16_t *readings
) {{
    (void)memory, (void)counts, (void)sample, (void)armed, (void)readings;
{sensing}}}

/* For each motor a pulse in microseconds, or a duty from -{_FULL_DUTY} to {_FULL_DUTY}. */
static void findDrives(const State *state, int16_t *drives) {{
    (void)state;
{driving}}}

static void pack(uint8_t *bytes, uint16_t &at, uint32_t value, uint8_t width) {{
    for (; width; width--, at++, value >>= 1) bytes[at / 8] |= (value & 1) << at % 8;
}}

/* The word of a report: each sensor's level, and each neuron's state. */
static void packSignals(const State *state, const uint16_t *readings, uint8_t *bytes) {{
    uint8_t levels[BB_SENSORS + 1];
    uint16_t at = 0;
    (void)readings, (void)levels;
{levels}{indented(packing)}}}
"""


def _legend(unrolled: Unrolled, hookup: Hookup) -> list[str]:
    controller = unrolled.controller
    rows = [(hookup.arm, "a button to ground, which arms and disarms")]
    rows += [(hookup.led, "an LED, lit while it is armed")] if hookup.led else []
    rows += [("SDA, SCL", "the MPU-6050")] * bool(hookup.imu)
    wired: list[Input | Output] = [*hookup.inputs, *hookup.outputs]
    for end, own in zip(controller.sensors + controller.motors, wired, strict=True):
        roles = zip(own.pins, _ROLES.get(own.kind, (own.kind,)), strict=False)
        rows += [(pin, f"{remark(end.name)}: {role}") for pin, role in roles]
        if own.kind == "byte":
            rows.append(("Serial", f"{remark(end.name)}: the next byte of a packet"))
    return [f" *   {pin:10}{what}" for pin, what in rows]


def robot_sketch(unrolled: Unrolled, hookup: Hookup, name: str) -> dict[str, str]:
    """The files of its folder. A hyphen keeps ours apart from those that take the user's `name`."""
    logic, sending = packaged(__package__, "robot.cpp", "sending.h").values()
    legend = "\n".join(_legend(unrolled, hookup))
    return {
        f"{name}_sketch.ino": f"""/* Runs {name} on a robot. It needs no editing.
 * Nothing moves until you press the button. With an IMU, first keep the robot still for 3 s.
 *
{legend}
 */
void beginRobot();
void runRobot();

void setup() {{ beginRobot(); }}
void loop() {{ runRobot(); }}
""",
        "robot-logic.cpp": logic,
        "robot-sending.h": sending,
        "robot-wiring.h": f"""/* Generated by bitbeast. To change a pin, export again. */
#include "{name}.h"

typedef {name}_state State;

{defines(_constants(unrolled, hookup, name))}
{_tables(unrolled, hookup)}
{_functions(unrolled, hookup)}""",
        f"{name}.c": source(unrolled, name),
        f"{name}.h": header(unrolled, name),
    }
