"""The gateware, in Amaranth.

`array.NeuronArray` runs commands, and `serial_core.SerialCore` puts it behind a UART.
`netlist.to_verilog` writes either as Verilog. `soft_core` is a processor that runs the firmware.
`exports` turns one controller into logic of its own, which `standalone` wires to a robot.
"""
