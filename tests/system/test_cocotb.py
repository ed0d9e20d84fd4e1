"""These run under Icarus, whose unknown values also show anything that reset misses."""

import pytest
from cocotb_tools.runner import get_results, get_runner
from grids import stencil
from helpers import TINY, gemm
from mixed_operands import PARAMETERS

from dse.tools.yosys import yosys

pytestmark = pytest.mark.system


def run_cocotb(folder, module, top, parameters=None):
    runner, build = get_runner("icarus"), folder / "build"
    sources = [folder / name for name in (folder / "rtl/files.f").read_text().split()]
    runner.build(sources=sources, hdl_toplevel=top, parameters=parameters or {}, build_dir=build)
    return get_results(runner.test(module, top, build_dir=build))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"bus_bits": 128, "double_buffer": False, "dataflow": "ws"},
        {"dataflow": "is", "pack": 2},
    ],
)
def test_against_an_independent_axi_partner(need, tmp_path, changes):
    need("iverilog")
    folder = gemm().design(**TINY | {"tile_n": 290} | changes).export(tmp_path)
    assert run_cocotb(folder, "axi_partner", "gemm_top") == (3, 0)


def test_a_stream_against_an_independent_partner(need, tmp_path):
    need("iverilog")
    folder = stencil([4, 5], interface="stream").design(par=2).export(tmp_path)
    # Icarus 11 cannot read packages and structs as they are used here.
    read = f"read_verilog -sv -defer {' '.join((folder / 'rtl/files.f').read_text().split())}"
    yosys([read, "hierarchy -top stencil_top", "proc", "opt", "write_verilog plain.v"], folder)
    (folder / "plain.v").write_text("`timescale 1ns/1ps\n" + (folder / "plain.v").read_text())
    (folder / "rtl/files.f").write_text("plain.v")
    assert run_cocotb(folder, "axis_partner", "stencil_top") == (1, 0)


def test_the_array_takes_each_operands_format(need, tmp_path):
    need("iverilog")
    folder = gemm().design(**TINY).export(tmp_path)
    assert run_cocotb(folder, "mixed_operands", "gemm_array", PARAMETERS) == (1, 0)
