"""The thesis's neuron models in plain floating point, rounded to levels after each step.

It shares no code and no constant with `bitbeast_model`, so that it can judge it. A trace is a dict
in the format of the recordings that test_reference_traces.py reads.
"""

import math
import random

DT, TURN = 0.02, 2 * math.pi
NEAR = 1e-7
"""This close to a half or to a threshold, a float could go either way."""

WEIGHTS = {
    "sigmoid": (-7, 7),
    "beer": (-16, 16),
    "taga": (-4, 4),
    "ekeberg": (0, 16),
    "if": (-16, 16),
    "srm": (-4, 4),
    "sine": (-7, 7),  # which it ignores
}
LAMPREY = [  # threshold, gain, delay, depth of adaptation and its time constant
    (-0.2, 1.8, 0.03, 0.3, 0.4),
    (0.1, 0.3, 0.02, 0.0, 0.001),
    (0.5, 1.0, 0.02, 0.3, 0.2),
    (8.0, 0.5, 0.05, 0.0, 0.001),
]
# What a spike adds, when 1 to 10 ticks old, to other neurons and to its own.
EPS = [math.exp(-age / 2) - math.exp(-age / 2 - age / 5) for age in range(10)]
ETA = [-math.exp(-(age + 1) / 2) for age in range(10)]


class Rounding:
    """Clamps, rounds halves up if there are `quanta` levels, and remembers meeting a tie."""

    def __init__(self, quanta):
        self.quanta, self.tie = quanta, False

    def __call__(self, value, low=0, high=1):
        value = low if value < low else high if value > high else value
        if not self.quanta:
            return value
        step = (high - low) / (self.quanta - 1)
        levels = (value - low) / step
        self.tie |= abs(levels % 1 - 0.5) * step < NEAR
        return low + math.floor(levels + 0.5 + 1e-9) * step

    def excess(self, value, threshold):
        if self.quanta and abs(value - threshold) < NEAR:
            self.tie = True
            return 0
        return value - threshold


def state_after(trace, tick, index):
    """A neuron's state and output. Tick -1 is the start."""
    if tick < 0:
        neuron = trace["neurons"][index]
        return neuron["initial_state"] | {"output": neuron["initial_output"]}
    state = {name: rows[tick][index] for name, rows in trace["states"].items()}
    return state | {"output": trace["outputs"][tick][index]}


def _spikes_through(kernel, trace, tick, index):
    recent = reversed(trace["outputs"][max(0, tick - 10) : tick])
    return sum(effect * row[index] for effect, row in zip(kernel, recent, strict=False))


def _sums(trace, tick, index, q):
    """Of the links from inputs and ordinary neurons, and of those from Ekeberg's inhibitors."""
    total = inhibiting = 0
    target = trace["neurons"][index]["id"]
    for link in trace["weights"]:
        if link["target"] != target:
            continue
        if link["source"].startswith("in"):
            total += link["weight"] * q(trace["inputs"][tick][int(link["source"][2:])])
            continue
        source = int(link["source"][1:])
        neuron = trace["neurons"][source]
        if trace["model"] == "srm":
            signal = _spikes_through(EPS, trace, tick, source)
        else:
            signal = trace["outputs"][tick - 1][source] if tick else neuron["initial_output"]
        if neuron["parameters"].get("excitatory", True):
            total += link["weight"] * q(signal)
        else:
            inhibiting += link["weight"] * q(signal)
    return total, inhibiting


def _toward(target, value, time_constant):
    return value + DT / time_constant * (target - value)


def _logistic(x):
    return (1 + math.tanh(x / 2)) / 2


def step(trace, tick, index):
    """A neuron's state after `tick`, from the trace before it, and whether it met a tie."""
    q, old = Rounding(trace["quanta"]), state_after(trace, tick - 1, index)
    own = trace["neurons"][index]["parameters"]
    total, inhibiting = (0, 0) if trace["model"] == "sine" else _sums(trace, tick, index, q)
    match trace["model"]:
        case "sigmoid":
            new = {"output": q(_logistic(total))}
        case "beer":
            y = q(_toward(total, old["y"], own["time_constant"]), -4, 4)
            new = {"y": y, "output": q(_logistic(y + own["bias"]))}
        case "taga":
            u = q(_toward(total + 1 - 2.5 * old["v"], old["u"], 0.2), -1, 1)
            new = {"u": u, "v": q(_toward(old["output"], old["v"], 0.2)), "output": max(0, u)}
        case "ekeberg":
            threshold, gain, delay, depth, slow = LAMPREY[own["type"]]
            e = q(_toward(total, old["excitation"], delay), 0, 15)
            i = q(_toward(inhibiting, old["inhibition"], delay), 0, 0.5)
            a = q(_toward(old["output"], old["adaptation"], slow), 0, 0.5)
            output = q(1 - math.exp(gain * (threshold - e)) - i - depth * a)
            new = {"excitation": e, "inhibition": i, "adaptation": a, "output": output}
        case "if":
            new = {"y": old["y"], "ticks_since_spike": old["ticks_since_spike"] + 1, "output": 0}
            if new["ticks_since_spike"] > own["refractory_ticks"]:
                new["y"] = q(_toward(total, old["y"], own["time_constant"]), -4, 4)
                if q.excess(new["y"], own["threshold"]) >= 0:
                    new = {"y": 0, "ticks_since_spike": 0, "output": 1}
        case "srm":
            eps = q(_spikes_through(EPS, trace, tick, index))
            eta = q(_spikes_through(ETA, trace, tick, index), -1.1, 0)
            potential = q(total + eta, -4, 4)
            output = int(q.excess(potential, own["threshold"]) > 0)
            new = {"potential": potential, "eps": eps, "eta": eta, "output": output}
        case "sine":
            output = q(0.5 + own["amplitude"] / 2 * math.sin(old["phase"]))
            new = {"phase": (old["phase"] + own["radians_per_tick"]) % TURN, "output": output}
    return new, q.tie


def simulate(model, quanta, neurons, links, inputs):
    """The trace of `neurons`, each (parameters, state, output), and (source, target, weight)s."""
    trace = {
        "model": model,
        "quanta": quanta,
        "kind": "network",
        "dt": DT,
        "neurons": [
            {"id": f"n{k}", "parameters": own, "initial_state": state, "initial_output": output}
            for k, (own, state, output) in enumerate(neurons)
        ],
        "weights": [{"source": s, "target": t, "weight": w} for s, t, w in links],
        "inputs": inputs,
        "outputs": [],
        "states": {name: [] for name in neurons[0][1]},
    }
    for tick in range(len(inputs)):
        after = [step(trace, tick, index)[0] for index in range(len(neurons))]
        for name, rows in (trace["states"] | {"output": trace["outputs"]}).items():
            rows.append([state[name] for state in after])
    return trace


def random_trace(model, quanta, seed, ticks):
    """Four neurons, each fed by the others and by two inputs that wander."""
    rng = random.Random(f"{model} {quanta} {seed}")

    def draw(low, high):
        share = rng.randrange(quanta) / (quanta - 1) if quanta else rng.random()
        return low + share * (high - low)

    def neuron(index):
        own, state = {}, {}
        match model:
            case "beer":
                own = {"time_constant": draw(0.05, 0.5), "bias": draw(-4, 4)}
                state = {"y": draw(-4, 4)}
            case "taga":
                state = {"u": draw(-1, 1), "v": draw(0, 1)}
            case "ekeberg":
                own = {"type": index, "excitatory": rng.random() < 0.6}
                state = {"excitation": draw(0, 15)}
                state |= {"inhibition": draw(0, 0.5), "adaptation": draw(0, 0.5)}
            case "if":
                own = {"time_constant": draw(0.05, 0.5), "threshold": draw(1, 4)}
                own["refractory_ticks"] = rng.randint(5, 25)
                state = {"y": draw(-4, 4), "ticks_since_spike": 100}
            case "srm":
                own, state = {"threshold": draw(-4, 4)}, {"potential": 0, "eps": 0, "eta": 0}
            case "sine":
                own = {"amplitude": draw(0.25, 1), "phase_offset": draw(0, TURN)}
                own["radians_per_tick"] = TURN * DT * draw(0.5, 2)
                state = {"phase": own["phase_offset"] % TURN}
        return own, state, draw(0, 1)

    ids = [f"n{k}" for k in range(4)]
    links = [(s, t, draw(*WEIGHTS[model])) for t in ids for s in [*ids, "in0", "in1"] if s != t]
    inputs = [[rng.random(), rng.random()]]
    while len(inputs) < ticks:
        inputs.append([min(max(x + rng.uniform(-0.2, 0.2), 0), 1) for x in inputs[-1]])
    return simulate(model, quanta, [neuron(k) for k in range(4)], links, inputs)
