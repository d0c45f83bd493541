"""A Verilog bench for the array as a part. It replays frames that the golden model checked."""

from pathlib import Path

from bitbeast_boards import Board
from bitbeast_hdl.uart import BYPASS
from bitbeast_model import framing
from bitbeast_model.core import Core
from bitbeast_model.network import TIMINGS

from .compiled import PATIENCE, Compiled, Conversation, compile_design
from .exercise import Exercise, perform

_TIMEOUT = 1_000_000
"""Clocks that the bench waits for a byte."""


class _Recorded(Compiled):
    """`calls` has a line of Verilog for each byte: `give` if it was sent, or `want` if heard."""

    def __init__(self, library: Path) -> None:
        super().__init__(library, BYPASS)
        self.calls: list[str] = []

    def run(self, data: bytes, patience: int = PATIENCE) -> bytes:
        heard = super().run(data, patience)
        self.calls += [
            f"{task}(8'h{byte:02x});"
            for task, own in (("give", data), ("want", heard))
            for byte in own
        ]
        return heard


def test_bench(sized_for: Board, core: Core, name: str) -> str:
    library = compile_design(sized_for.design(core, BYPASS), str(core.model))
    board = _Recorded(library)
    conversation = Conversation(board)
    for seed, timing in enumerate(TIMINGS):
        perform(Exercise(core, seed, timing).run(networks=2, rounds=3), conversation.exchange)
    calls = "\n".join(
        " " * 8 + " ".join(board.calls[at : at + 7]) for at in range(0, len(board.calls), 7)
    )
    return f"""// Loads random networks into {name}.v, steps them, and compares
// every byte of the replies with those that bitbeast's golden model agrees with.
// It exits with 1 if they differ. Frames end in {framing.END:x}.
//     iverilog -o bench {name}.v {name}_tb.v && vvp bench
module {name}_tb;
    reg clk = 0, rst = 1, in_valid = 0, out_ready = 0;
    reg [7:0] in_data = 0;
    wire [7:0] out_data;
    wire in_ready, out_valid, busy, failed;
    integer heard = 0, waited;

    {name} dut (.clk(clk), .rst(rst), .in_data(in_data), .in_valid(in_valid), .in_ready(in_ready),
        .out_data(out_data), .out_valid(out_valid), .out_ready(out_ready),
        .busy(busy), .failed(failed));
    always #1 clk = ~clk;

    task give(input [7:0] value);
        begin
            in_data = value;
            in_valid = 1;
            @(negedge clk) in_valid = 0;
        end
    endtask

    // It stalls now and then.
    task want(input [7:0] value);
        begin
            repeat (heard % 3) @(negedge clk);
            for (waited = 0; out_valid !== 1; waited = waited + 1) begin
                if (waited == {_TIMEOUT}) $fatal(1, "FAIL: byte %0d never came", heard);
                @(negedge clk);
            end
            if (out_data !== value)
                $fatal(1, "FAIL: byte %0d is %h, not %h", heard, out_data, value);
            out_ready = 1;
            @(negedge clk) out_ready = 0;
            heard = heard + 1;
        end
    endtask

    initial begin
        repeat (2) @(negedge clk);
        rst = 0;
{calls}
        $display("PASS: %0d bytes", heard);
        $finish;
    end
endmodule
"""
