"""The neuron models. A class in any file put here is found by its `name`."""
