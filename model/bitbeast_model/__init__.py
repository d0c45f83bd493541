"""What a controller is: levels, neuron models, networks, the golden model, memory and protocol.

Using controllers: `neuron_model`, `Controller`, `Network`, `Wiring`, `Schedule`, `Sensor`,
`Motor`, `Golden`.
Writing a neuron model: `NeuronModel`, `Range`, `Count`, `Choice`, `Sum`, `AnyOf`, `Address`,
`load_plugin`, and the modules `operations` and `fixed_point`.
"""

from bitbeast_tools.plugins import load_plugin

from .controller import Controller
from .definition import NeuronModel
from .golden import Golden
from .levels import Choice, Count, Range
from .links import Address, AnyOf, Sum
from .network import Network, Schedule, Wiring
from .registry import built_in_models, neuron_model
from .scaling import Motor, Sensor

__all__ = [
    "Address",
    "AnyOf",
    "Choice",
    "Controller",
    "Count",
    "Golden",
    "Motor",
    "Network",
    "NeuronModel",
    "Range",
    "Schedule",
    "Sensor",
    "Sum",
    "Wiring",
    "built_in_models",
    "load_plugin",
    "neuron_model",
]
