"""A neuron model traced into the four programs that C and gateware are generated from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any

from .definition import NeuronModel
from .fixed_point import gate
from .levels import Field
from .links import MAX_FAN_IN, Address, AnyOf
from .operations import Value
from .tracing import ModelError, Program, Span, Traced, fingerprint, variable


@dataclass(frozen=True)
class Programs:
    sense: Program
    """`level` to each emitted signal."""
    synapse: Program
    """`kind`, `weight` and `signal.NAME` to a term for each kind of link."""
    update: Program
    """Parameters, variables, `noise` and each kind's total (or table entry) to the variables."""
    start: Program
    """Parameters, `noise` and `random` to the variables."""
    totals: Mapping[str, Span | None]
    """The range of each kind's sum of terms."""
    fingerprint: int
    """Equal for two models exactly when one's core can run the other's networks."""


def synapse_terms(model: NeuronModel, prefix: str = "") -> dict[str, Value]:
    """What one link adds to each kind's total. The names of its inputs begin with `prefix`."""
    kind = variable(f"{prefix}kind", (0, len(model.links) - 1))
    weight = variable(f"{prefix}weight", model.synapse_weight.span)
    signals = {k: variable(f"{prefix}signal.{k}", model.variables[k].span) for k in model.emits}
    terms = {name: model.term(name, weight, signals[g.signal]) for name, g in model.links.items()}
    if len(terms) == 1:
        return terms
    return {name: gate(kind == index, term) for index, (name, term) in enumerate(terms.items())}


@cache
def trace(model: NeuronModel) -> Programs:
    emitted = {name: model.variables[name] for name in model.emits}
    synapse = Program.of(synapse_terms(model))
    totals = {kind: _total(term.span) for kind, term in synapse.outputs.items()}
    gathered: dict[str, Traced] = {}
    for kind, gather in model.links.items():
        total = variable(kind, model.signal.span if isinstance(gather, Address) else totals[kind])
        gathered[kind] = total > 0 if isinstance(gather, AnyOf) else total
    neuron = SimpleNamespace(
        **_variables(model.fields), **gathered, noise=_unsigned("noise", model.noise_bits)
    )
    newborn = SimpleNamespace(
        **_variables(model.parameter_fields),
        noise=_unsigned("noise", 32),
        random=_unsigned("random", 1),
    )
    level = variable("level", model.signal.span)
    programs = (
        _checked(model, "sense", model.sense(level), emitted),
        synapse,
        _checked(model, "step", model.step(neuron), model.variables),
        _checked(model, "start", model.start(newborn), model.variables),
    )
    shapes = [(name, field.limits) for name, field in model.fields.items()]
    layout = model.name, model.widths, shapes, model.motor, model.noise_bits
    return Programs(*programs, totals, fingerprint(programs, layout))


def _total(term: Span | None) -> Span | None:
    return term and (min(0, term[0]) * MAX_FAN_IN, max(0, term[1]) * MAX_FAN_IN)


def _unsigned(name: str, bits: int) -> Traced:
    return variable(name, (0, (1 << bits) - 1))


def _variables(fields: Mapping[str, Field]) -> dict[str, Traced]:
    return {name: variable(name, field.span) for name, field in fields.items()}


def _checked(
    model: NeuronModel, method: str, results: Mapping[str, Any], fields: Mapping[str, Field]
) -> Program:
    where = f"the {model.name} model's {method}"
    if set(results) != set(fields):
        raise ModelError(f"{where} gives {sorted(results)}, but must give {sorted(fields)}")
    program = Program.of({name: results[name] for name in fields})
    if model.bits is None:
        return program
    if any(node.span is None for node in program.nodes):
        raise ModelError(f"{where} uses floating point; work out constants in prepare()")
    for name, node in program.outputs.items():
        (low, high), (least, most) = node.bounds, fields[name].limits
        if low < least or high > most:
            raise ModelError(
                f"{where} can make {name!r} {low} to {high}, outside {least} to {most}; clamp it"
            )
    return program
