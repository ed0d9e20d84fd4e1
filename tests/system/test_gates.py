"""On iCE40, Yosys is the tool that users build with, so its netlist is simulated too."""

import subprocess
from pathlib import Path

import pyosys
import pytest

import dse
from dse.tools.yosys import yosys

pytestmark = pytest.mark.system

CELLS = Path(pyosys.__file__).parent / "share/ice40/cells_sim.v"
BENCH = """\
module bench;
  logic clk_i = 0;
  logic [15:0] power_i, peak_i = 0;
  wire [12:0] expected, found;
  int wrong = 0, busy = 0;
  softmax_weight rtl (.result_o(expected), .*);
  gates netlist (.result_o(found), .*);
  initial begin
    for (int i = 0; i < 400; i++) begin
      power_i = -($urandom % (1 << 15 - i % 8));
      repeat (2) #1 clk_i = !clk_i;
      if (i > 40) {wrong, busy} = {wrong + 32'(expected !== found), busy + 32'(expected != 0)};
    end
    $display(wrong, busy);
  end
endmodule
"""


def test_a_delayed_product_survives_synthesis(need, tmp_path):
    problem = dse.Problem(
        kernel="softmax", device="ice40-up5k", workload={"rows": 2, "length": 281}
    )
    rtl = problem.design(exp="ibert", in_bits=14, out_bits=8).export(tmp_path) / "rtl"
    commands = ["read_verilog -sv softmax_weight.sv", "synth_ice40 -dsp"]
    commands += ["rename softmax_weight gates", "write_verilog -noattr gates.v"]
    yosys(commands, rtl)
    (rtl / "bench.sv").write_text(BENCH)
    options = ["-g2012", "-DNO_ICE40_DEFAULT_ASSIGNMENTS", "-s", "bench"]
    files = ["bench.sv", "softmax_weight.sv", "gates.v", CELLS]
    subprocess.run([need("iverilog"), *options, *files], cwd=rtl, check=True)
    wrong, busy = map(int, subprocess.check_output(["vvp", "a.out"], cwd=rtl).split())
    assert (wrong, busy > 100) == (0, True)
