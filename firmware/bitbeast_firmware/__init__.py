"""All that runs networks in C.

`kernel` generates the kernel for a neuron model, `native` binds it for the host, and `mcu` puts the
protocol around it. `unrolled` exports one controller, and `sketch` wires that to a robot.
"""
