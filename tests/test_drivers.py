"""The exported C header and PYNQ driver. A stand-in for PYNQ runs the RTL in its testbench."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from designs import random_design
from grids import stencil
from helpers import TINY, gemm, operands

import dse
from dse.export.testbench import run_cases
from dse.export.verilog import Sources
from dse.tools.cxxrtl import simulator


class Board:
    """Registers, and a memory that sees a buffer only through `flush` and `invalidate`."""

    def __init__(self, design, folder):
        sources = Sources(design.task, design.params)
        self.program = simulator(sources.rtl(), sources.top, sources.testbench())
        self.folder, self.platform = folder, design.task.platform
        self.rate = self.platform.rate(sources.hardware.bus_bits)
        self.memory, self.registers, self.hangs = bytearray(), {0x00: 4}, False

    def allocate(self, shape, dtype):
        board, start = self, len(self.memory)

        class Buffer(np.ndarray):
            device_address = start

            def flush(self):
                board.memory[start : start + self.nbytes] = self.tobytes()

            def invalidate(self):
                self.flat = np.frombuffer(bytes(board.memory), dtype, self.size, start)

            def freebuffer(self):
                board.memory[start : start + self.nbytes] = bytes(self.nbytes)

        buffer = Buffer(shape, dtype)
        buffer.view(np.uint8).fill(0x5A)
        self.memory += bytes(-(-buffer.nbytes // 4096) * 4096)
        return buffer

    def write(self, offset, value):
        assert type(value) is int  # PYNQ refuses NumPy's integers
        self.registers[offset] = value
        if offset == 0x00 and value & 1 and not self.hangs:
            self.run()

    def run(self):
        settings = {"latency": self.platform.latency, "rate": self.rate, "time_limit": 10**6}
        settings |= {f"{at:#04x}": v for at, v in self.registers.items() if 0x10 <= at < 0xF0}
        (self.folder / "case.txt").write_text("".join(f"{k} {v}\n" for k, v in settings.items()))
        (self.folder / "memory.bin").write_bytes(self.memory)
        try:
            [outcome] = run_cases(self.program, [self.folder])
        except dse.Mismatch as error:
            if not (status := re.search(r"status register is (\d+)", str(error))):
                raise
            self.registers |= {0x00: 6, 0xF0: int(status[1])}
        else:
            self.memory[:] = (self.folder / "result.bin").read_bytes()
            self.registers |= {0x00: 6, 0xF0: 0, 0xF4: outcome.cycles}


@pytest.fixture
def load(tmp_path, monkeypatch):
    def driver_of(design):
        board = Board(design, tmp_path)

        class DefaultIP:
            def __init__(self, description):
                self.board, self.write = board, board.write

            def read(self, offset):
                return board.registers[offset]

        pynq = SimpleNamespace(DefaultIP=DefaultIP, allocate=board.allocate)
        monkeypatch.setitem(sys.modules, "pynq", pynq)
        [path] = design.export(tmp_path / "export").glob("host/*_driver.py")
        return runpy.run_path(str(path))["Driver"]({})

    return driver_of


def test_the_driver_multiplies_matrices_of_any_size(load):
    ip, rng = load(gemm().design(**TINY)), np.random.default_rng(0)
    for sizes, tiles in [((5, 7, 3), {}), ((5, 7, 3), {}), ((11, 22, 13), {"tile_k": 4})]:
        inputs = operands(rng, *sizes)
        np.testing.assert_array_equal(ip.run(**inputs, **tiles), inputs["a"] @ inputs["b"])
        assert ip.cycles == gemm(*sizes).design(**TINY | tiles).evaluate("sim")["cycles"]


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"tile_m": 8}, RuntimeError, "an argument is out of range"),  # says the RTL
        ({"tile_m": 2**32 + 1}, ValueError, "tile_m cannot be"),
        ({"tile": 1}, TypeError, "unknown register 'tile'"),
        ({"a": [[128]]}, ValueError, "a must lie from -128 to 127"),
        ({"a": [[0.5]]}, ValueError, "a must hold whole numbers"),
        ({"a": [[1, 2]]}, ValueError, "b must be 2 x any"),
    ],
)
def test_the_driver_names_what_is_wrong_and_recovers(load, change, error, message):
    ip = load(gemm().design(**TINY))
    with pytest.raises(error, match=message):
        ip.run(**{"a": [[2]], "b": [[3]]} | change)
    assert ip.run([[2]], [[-3]]).tolist() == [[-6]]


def test_after_a_timeout_the_driver_leaves_the_buffers_alone(load):
    ip = load(gemm().design(**TINY))
    ip.board.hangs, ip.timeout_s = True, 0
    with pytest.raises(TimeoutError):
        ip.run([[2]], [[3]])
    before = bytes(ip.board.memory)
    with pytest.raises(RuntimeError, match="still running"):
        ip.run([[4, 5]], [[6], [7]])
    assert ip.board.memory == before


@pytest.mark.system
def test_the_driver_with_a_bias(load):
    design = gemm(5, 7, 3, "int16", stage={"shift": 18}).design(**TINY)
    inputs = design.task.kernel.inputs({})
    np.testing.assert_array_equal(load(design).run(**inputs), design.simulate(**inputs).output)


@pytest.mark.system
@pytest.mark.parametrize("seed", range(2))
def test_the_stencil_driver(load, seed, tmp_path):
    design = random_design("stencil", seed, tmp_path, "memory")
    kernel = design.task.kernel
    x, y = kernel.samples(design.params, kernel.inputs({})["x"])
    ip, expected = load(design), design.simulate()
    np.testing.assert_array_equal(ip.run(x), y)
    assert ip.cycles == expected.cycles


@pytest.mark.system
@pytest.mark.parametrize("taps", [[1, -1, 1], [[1, 0], [-1, 1]]])
def test_the_stencil_driver_with_passes_that_shrink_the_grid(load, taps):
    shape = [13, 9][: np.ndim(taps)]
    types = {"dtype": "int8", "out_dtype": "int12"}
    problem = stencil(shape, {"taps": taps}, "memory", **types, boundary="valid", steps=3)
    design = problem.design(par=1, chain=2, bus_bits=32)
    x = np.random.default_rng(0).integers(-128, 128, shape)
    np.testing.assert_array_equal(load(design).run(x), design.simulate(x=x).output)


@pytest.mark.system
def test_the_softmax_driver(load, tmp_path):
    design = random_design("softmax", 1, tmp_path, "memory")
    scales, ip = design.task.kernel.hardware(design.params).scales, load(design)
    x = np.random.default_rng(0).integers(-7, 8, (3, design.task.kernel.workload.length - 1))
    expected = design.simulate(x=x * scales["x"]).output
    np.testing.assert_array_equal(ip.run(x) * scales["y"], expected)


@pytest.mark.system
@pytest.mark.parametrize("seed", [2, 3])  # the context, and the scores
def test_the_attention_driver(load, seed, tmp_path):
    design = random_design("attention", seed, tmp_path)
    scales, inputs = (
        design.task.kernel.hardware(design.params).scales,
        design.task.kernel.inputs({}),
    )
    whole = {name: np.rint(inputs[name] / scales[name]) for name in scales if name != "y"}
    output = load(design).run(**whole) * scales["y"]
    np.testing.assert_array_equal(output, design.simulate().output)


HOST = """
#include <stdio.h>
#include "host/gemm_regs.h"
int main(void) {
  uint32_t regs[64] = {0};
  gemm_arguments arguments = gemm_defaults();
  arguments.a = 0x700000040u, arguments.b = 4096, arguments.c = 8192;
  arguments.m = 5, arguments.k = 6, arguments.n = 7;
  gemm_start(regs, &arguments);
  for (int i = 0; i < 64; ++i) if (regs[i]) printf("%d %u\\n", 4 * i, (unsigned)regs[i]);
  regs[0] = 4, regs[0xf0 / 4] = 4, regs[0xf4 / 4] = 99;
  return !gemm_idle(regs) || gemm_status(regs) != GEMM_STATUS_BAD_ARGUMENT
      || gemm_cycles(regs) != 99;
}
"""


@pytest.mark.parametrize("language", ["-xc -std=c99", "-xc++ -std=c++11"])
def test_the_header_writes_the_documented_registers(tmp_path, language):
    folder = gemm().design(**TINY).export(tmp_path)
    flags = f"{os.environ.get('CXX', 'c++')} {language} -Wall -Wextra -pedantic -Werror - -o main"
    subprocess.run(shlex.split(flags), input=HOST, text=True, cwd=folder, check=True)
    lines = subprocess.check_output([folder / "main"], text=True).splitlines()
    table = re.findall(r"\| (0x\w+) \| `(\w+)`", (folder / "README.md").read_text())
    at = {name: int(offset, 16) for offset, name in table}
    values = TINY | {"a": 0x40, "b": 4096, "c": 8192, "m": 5, "k": 6, "n": 7}
    expected = {0: 1, at["a"] + 4: 7} | {offset: values[name] for name, offset in at.items()}
    assert dict(map(int, line.split()) for line in lines) == expected
