"""The stimulus test: one neuron is left alone, inhibited, excited, and left alone again."""

from collections.abc import Sequence

import numpy as np

from bitbeast.backends import Setup
from bitbeast.views.plots import new_figure, picture
from bitbeast.views.traces import Trace, record
from bitbeast_model import Controller, Motor, Network, NeuronModel, Schedule, Sensor, Wiring
from bitbeast_model.levels import Choice, Field

CHANGES, SECONDS = (0.5, 1.5, 4.0), 5.0
_PARAMETER, _WEIGHT = 0.6, 0.5
"""Where parameters lie in their ranges, and the weight as a share of the largest."""


def _parameter(field: Field) -> float:
    if isinstance(field.declared, Choice) or field.optional:
        return field.absent if field.optional else 0
    return field.code(field.declared.low + _PARAMETER * (field.declared.high - field.declared.low))


def _controller(model: NeuronModel) -> Controller:
    """Where the source decides a link's kind, the inhibition passes through a relay neuron."""
    own = [_parameter(field) for field in model.parameter_fields.values()]
    relay, weight = list(own), _WEIGHT * model.weight.high if model.weight else 0
    inhibit, excite, tables = 2, 3, np.empty(0)
    feeds, weights = [[inhibit, excite], []], [-weight, weight]
    if model.kind_parameter:
        # The second of every choice: for Ekeberg, an inhibitor that is silent until it is driven.
        declared = model.parameters.values()
        relay = [
            1 if isinstance(d, Choice) else code for d, code in zip(declared, own, strict=True)
        ]
        feeds, weights = [[1, excite], [inhibit]], [weight] * 3
    elif model.has_table:  # a table that copies the excitation
        feeds, weights, tables = [[excite], []], [0], np.array([*range(model.signal.top + 1), 0])
    elif not model.links:
        feeds, weights = [[], []], []
    codes = np.array([model.weight_field.code(value) for value in weights])
    rest = Schedule(random_start=False)
    network = Network(
        model, Wiring(2, feeds, [0]), codes, np.array([own, relay]), rest, tables=tables
    )
    sensors = Sensor("inhibit"), Sensor("excite")
    return Controller(network, sensors, ("neuron", "relay"), (Motor("motor"),))


def stimulate(model: NeuronModel, setup: Setup) -> Trace:
    seconds = np.arange(round(SECONDS / model.tick)) * model.tick
    phase = np.searchsorted(CHANGES, seconds + model.tick / 2)
    signals = np.column_stack([phase == 1, phase == 2]).astype(float)
    return record(_controller(model), model.signal.levels(signals), 1, setup)


def draw(models: Sequence[NeuronModel], setup: Setup, image_format: str) -> bytes:
    """A panel for each model, with every variable scaled to its range."""
    figure = new_figure(8, 0.9 + 1.05 * len(models))
    panels = figure.subplots(len(models), sharex=True, sharey=True, squeeze=False)[:, 0]
    for panel, model in zip(panels, models, strict=True):
        states = stimulate(model, setup).states[:, 0]
        seconds = np.arange(len(states)) * model.tick
        for (name, field), codes in zip(model.variables.items(), states.T, strict=True):
            low, high = field.limits
            style = {"color": "black", "linewidth": 1.3} if name == "output" else {"linewidth": 0.9}
            panel.step(seconds, (codes - low) / (high - low), where="post", label=name, **style)
        panel.axvspan(*CHANGES[:2], color="tab:blue", alpha=0.08, label="inhibited")
        panel.axvspan(*CHANGES[1:], color="tab:red", alpha=0.08, label="excited")
        panel.set(xlim=(0, SECONDS), ylim=(-0.08, 1.08), yticks=(0, 1))
        panel.set_ylabel(f"{model.bits}-bit" if model.bits else "float")
    panels[-1].set_xlabel("seconds")
    figure.suptitle(f"Stimulus test of the {models[0].name} neuron")
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False
    )
    return picture(figure, image_format)
