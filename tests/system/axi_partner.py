"""cocotb tests of the export against cocotbext-axi, an AXI implementation that is not ours."""

import itertools
import random

import cocotb
import numpy as np
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AddressSpace, AxiBus, AxiLiteBus, AxiLiteMaster, AxiSlave, MemoryRegion

# From the export's README.
CTRL, GIE, IER, ISR, STATUS = 0x00, 0x04, 0x08, 0x0C, 0xF0
POINTERS = {"a": 0x10, "b": 0x1C, "c": 0x28}
SIZES = {"m": 0x34, "k": 0x3C, "n": 0x44, "tile_m": 0x4C, "tile_k": 0x54, "tile_n": 0x5C}
BASE, SPAN = 0x8_FFFF_0000, 0x2_0000  # across a 4 GB boundary
UNMAPPED = 0x1000


class Host:
    def __init__(self, dut):
        self.dut, self.word = dut, len(dut.m_axi_wstrb)
        self.ram, space = MemoryRegion(SPAN), AddressSpace(2**64)
        space.register_region(self.ram, BASE)
        clocking = {"clock": dut.ap_clk, "reset": dut.ap_rst_n, "reset_active_level": False}
        self.slave = AxiSlave(AxiBus.from_prefix(dut, "m_axi"), target=space, **clocking)
        self.lite = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi_control"), **clocking)

    @classmethod
    async def reset(cls, dut):
        dut.ap_rst_n.value = 0
        cocotb.start_soon(Clock(dut.ap_clk, 2).start(start_high=False))
        await ClockCycles(dut.ap_clk, 2)
        host = cls(dut)
        await ClockCycles(dut.ap_clk, 2)
        dut.ap_rst_n.value = 1
        return host

    def stall(self, rng):
        for side in (self.slave, self.lite):
            for interface, channels in ((side.read_if, "ar r"), (side.write_if, "aw w b")):
                for name in channels.split():
                    odds = rng.choice([0, 0.3, 0.8])
                    pauses = itertools.cycle([rng.random() < odds for _ in range(101)])
                    getattr(interface, f"{name}_channel").set_pause_generator(pauses)

    def matrix(self, image, offset, rows, cols, dtype):
        size = np.dtype(dtype).itemsize
        stride = -(-cols * size // self.word) * self.word
        return np.ndarray((rows, cols), dtype, image, offset, (stride, size))

    async def run(self, **arguments):
        for name, value in arguments.items():
            if name in POINTERS:
                await self.lite.write_qword(POINTERS[name], value)
            else:
                await self.lite.write_dword(SIZES[name], value)
        await self.lite.write_dword(CTRL, 1)
        while not await self.lite.read_dword(CTRL) & 2:
            pass
        assert await self.lite.read_dword(CTRL) == 4  # ap_done was cleared by that read
        return await self.lite.read_dword(STATUS)

    async def multiply(self, rng, m, k, n, **tiles):
        image = np.frombuffer(rng.randbytes(SPAN), np.uint8).copy()
        a, b, c = (start - rng.randrange(1, 9) * self.word for start in (0x1000, 0x8000, 0x10000))
        await self.ram.write(0, image.tobytes())
        assert await self.run(a=BASE + a, b=BASE + b, c=BASE + c, m=m, k=k, n=n, **tiles) == 0
        left, right = self.matrix(image, a, m, k, "i1"), self.matrix(image, b, k, n, "i1")
        self.matrix(image, c, m, n, "<i4")[...] = left.astype(int) @ right.astype(int)
        assert await self.ram.read(0, SPAN) == image.tobytes()


@cocotb.test(timeout_time=2_000_000)
async def products_under_back_pressure(dut):
    host, rng = await Host.reset(dut), random.Random(0)
    await host.multiply(rng, 2, 3, 290)  # rows longer than a burst
    for _ in range(8):
        host.stall(rng)
        tiles = {f"tile_{axis}": rng.randint(1, 7) for axis in "mkn"}
        await host.multiply(rng, *(rng.randint(1, 12) for _ in "mkn"), **tiles)


@cocotb.test(timeout_time=200_000)
async def errors_reach_the_status_register(dut):
    host = await Host.reset(dut)
    good = {"a": BASE, "b": BASE, "c": BASE + 0x1000, "m": 3, "k": 3, "n": 3, "tile_m": 2}
    assert await host.run(**good | {"b": UNMAPPED}) == 1
    assert await host.run(**good | {"c": UNMAPPED}) == 2
    for bad in ({"m": 0}, {"k": 65_536}, {"tile_m": 8}, {"a": BASE + 1}):
        assert await host.run(**good | bad) == 4
    assert await host.run(**good) == 0


@cocotb.test(timeout_time=200_000)
async def interrupts_and_auto_restart(dut):
    host = await Host.reset(dut)
    await host.run(a=BASE, b=BASE, c=BASE + 0x1000, m=9, k=9, n=9)
    assert not dut.irq.value
    await host.lite.write_dword(GIE, 1)
    await host.lite.write_dword(IER, 1)
    await host.lite.write_dword(CTRL, 0x81)
    for _ in range(3):
        await RisingEdge(dut.irq)
        await host.lite.write_dword(ISR, 1)
        assert not dut.irq.value
