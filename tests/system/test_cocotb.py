"""These run under Icarus, whose unknown values also show anything that reset misses."""

import pytest
from cocotb_tools.runner import get_results, get_runner
from helpers import TINY, gemm
from mixed_operands import PARAMETERS

pytestmark = pytest.mark.system


def run_cocotb(folder, module, top, parameters=None):
    runner, build = get_runner("icarus"), folder / "build"
    sources = [folder / name for name in (folder / "rtl/files.f").read_text().split()]
    runner.build(sources=sources, hdl_toplevel=top, parameters=parameters or {}, build_dir=build)
    return get_results(runner.test(module, top, build_dir=build))


@pytest.mark.parametrize("changes", [{}, {"bus_bits": 128, "double_buffer": False}])
def test_against_an_independent_axi_partner(need, tmp_path, changes):
    need("iverilog")
    folder = gemm().design(**TINY | {"tile_n": 290} | changes).export(tmp_path)
    assert run_cocotb(folder, "axi_partner", "gemm_top") == (3, 0)


def test_the_array_takes_each_operands_format(need, tmp_path):
    need("iverilog")
    folder = gemm().design(**TINY).export(tmp_path)
    assert run_cocotb(folder, "mixed_operands", "gemm_array", PARAMETERS) == (1, 0)
