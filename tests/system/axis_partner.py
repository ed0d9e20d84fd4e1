"""cocotbext-axi's source and sink on a 4×5 Sobel with `par` 2. Run by test_cocotb.py."""

import itertools

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource
from scipy import ndimage


@cocotb.test(timeout_time=100, timeout_unit="us")
async def frames_survive_stalls_noise_and_a_short_frame(dut):
    Clock(dut.ap_clk, 10, "ns").start()
    source, sink = (
        kind(AxiStreamBus.from_prefix(dut, name), dut.ap_clk, dut.ap_rst_n, False)
        for kind, name in ((AxiStreamSource, "s_axis"), (AxiStreamSink, "m_axis"))
    )
    source.set_pause_generator(itertools.cycle([0, 0, 1]))
    sink.set_pause_generator(itertools.cycle([0, 1, 1, 0, 0]))
    dut.ap_rst_n.value = 0
    await ClockCycles(dut.ap_clk, 4)
    dut.ap_rst_n.value = 1

    frames = np.random.default_rng(0).integers(256, size=(4, 4, 5))
    await source.send(AxiStreamFrame(b"junk", tuser=0))
    for number, frame in enumerate(frames):
        for y, row in enumerate(frame[:2] if number == 1 else frame):
            await source.send(AxiStreamFrame(bytes([*row, 77]), tuser=[int(y == 0)] * 2 + [0] * 4))

    for number, frame in enumerate(frames):
        rows = [await sink.recv(compact=False) for _ in frame]
        assert [row.tuser[0] for row in rows] == [1, 0, 0, 0]
        if number != 1:
            expected = sum(abs(ndimage.sobel(frame, axis, mode="nearest")) for axis in (0, 1))
            got = [np.frombuffer(row.tdata, "<u2") for row in rows]
            np.testing.assert_array_equal(got, np.pad(expected, [(0, 0), (0, 1)]))
