"""Checks of the gateware: cocotb benches, proofs, the netlist check and the virtual board."""
