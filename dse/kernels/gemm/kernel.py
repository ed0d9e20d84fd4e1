"""The `gemm` kernel, as the rest of dse sees it."""

import itertools
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from dse.core.devices import WORD, Platform
from dse.core.hardware import Case, Hardware, Hls, Job
from dse.core.kernel import Inputs, Kernel, RtlKernel, Run, Spells, View
from dse.core.metrics import AREA, CLOCK, TIMING, bound_metric
from dse.core.space import Columns, Params
from dse.kernels.gemm import data, hardware, hls, reference, resources, vectors
from dse.kernels.gemm.geometry import Geometry
from dse.kernels.gemm.model import ADVICE, Estimate
from dse.kernels.gemm.workload import DATAFLOWS, PARAMETERS, GemmWorkload
from dse.kernels.shared import bus_rule, bus_widths
from dse.kernels.shared.arithmetic import ceil_div, floor_power_of_two, round_up
from dse.kernels.shared.fabric import Area, Fabric
from dse.kernels.shared.fpga import FpgaKernel

if TYPE_CHECKING:
    from dse.kernels.gemm.sim import Schedule

_MAX_TILE = 1 << 26  # more than any device can hold
_SIDES = (*range(1, 16), *range(16, 32, 2), *range(32, 65, 4))
_PAIR_BITS = 25  # of two 8-bit operands, with room for a product between them


class Gemm(FpgaKernel[GemmWorkload]):
    name = "gemm"
    summary = "C = A·B on a systolic array"
    version = 3
    workload_type = GemmWorkload
    parameters = PARAMETERS
    metrics = (*TIMING, bound_metric(*ADVICE), *AREA, *CLOCK)
    objectives = ("latency_us", "dsp", "bram")
    advice = ADVICE
    views: ClassVar = {
        "tiling": "The buffers hold one tile of each matrix. The array covers a tile in blocks; "
        "where a block overhangs the tile, PEs idle.",
        "wavefront": "The PEs' registers, simulated on the workload's data. Each block sweeps "
        "the array from the top left. Blue is negative, orange positive, and blank is idle.",
    }
    starter = """\
workload:                 # C (m × n) = A (m × k) · B (k × n)
  m: 128
  k: 128
  n: 128
  dtype: int8             # int8, uint8, int16 or uint16
  # output_stage: {shift: 8, relu: true}   # add a bias and requantise
  # data: operands.npz    # arrays a and b for the export's testbench; random if left out

space:                    # a value, a list or a range; one left out keeps its own range
  rows: {min: 2, max: 32, step: 2}
  cols: [4, 8, 16, 32]
"""

    def __init__(
        self, workload: GemmWorkload, platform: Platform, interface: str = "memory"
    ) -> None:
        super().__init__(workload, platform, interface)
        if workload.data is not None:
            data.workload_inputs(workload)  # a bad file should not wait for the search to end

    @classmethod
    def for_workload(cls, given: Any) -> type[RtlKernel[Any]]:
        from dse.kernels.gemm.network import Network, has_layers

        return Network if has_layers(given) else cls

    @classmethod
    def variants(cls) -> dict[str, type[Kernel[Any, Any]]]:
        from dse.kernels.gemm.network import Network

        return {"gemm": cls, "gemm, with layers": Network}

    def geometry(self, designs: Columns | Params) -> Geometry:
        return Geometry(self.workload, self.platform.device, designs)

    def ranges(self) -> dict[str, list[Any]]:
        w, device = self.workload, self.platform.device

        def side(extent: int) -> list[int]:
            most = max(1, min(extent, 64, device.dsp))
            return sorted({min(size, most) for size in _SIDES})

        def tiles(extent: int, sizes: Iterable[int]) -> list[int]:
            return sorted({min(size, extent) for size in sizes})

        across = (8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512)
        return {
            "rows": side(max(w.m, w.k)),
            "cols": side(max(w.m, w.n)),
            "dataflow": list(DATAFLOWS),
            "tile_m": tiles(w.m, across),
            "tile_k": tiles(w.k, (32, 64, 128, 256, 1024)),
            "tile_n": tiles(w.n, across),
            "bus_bits": bus_widths(device),
            "double_buffer": [False, True],
            "pack": [1] if self._cannot_pack() else [1, 2],
        }

    def complete(self, given: Columns) -> Columns:
        w, device = self.workload, self.platform.device
        dsps = max(1, device.dsp)
        side = min(16, floor_power_of_two(math.isqrt(dsps)))

        flow, pack = given.get("dataflow", np.array("os")), given.get("pack", np.array(1))

        def fitting(extent: Any, other: str) -> Any:
            return np.clip(dsps // given.get(other, side), 1, np.minimum(side, extent))

        rows = given.get("rows", fitting(np.where(flow == "os", w.m, w.k), "cols"))
        cols = given.get("cols", round_up(fitting(np.where(flow == "is", w.m, w.n), "rows"), pack))
        # C's rows are the widest stream, and a bus wider than they are gains nothing.
        useful = 2 * floor_power_of_two(32 * w.operand.itemsize * cols - 1)
        bus_bits = given.get("bus_bits", np.minimum(useful, floor_power_of_two(device.port_bits)))
        # A square tile of side t loads 2t elements for t² products: this side leaves a margin.
        per_cycle = np.minimum(self.platform.rate(bus_bits) / WORD, 1) * bus_bits / 8
        lanes = np.minimum(per_cycle / w.operand.itemsize, np.minimum(rows, cols))
        tile = np.clip(np.ceil(3 * rows * cols / lanes), 32, 256).astype(np.int64)
        depth = ceil_div(w.k, ceil_div(w.k, 256))
        defaults = {
            "rows": rows,
            "cols": cols,
            "dataflow": flow,
            "tile_m": np.minimum(round_up(tile, np.where(flow == "is", cols, rows)), w.m),
            "tile_k": np.minimum(round_up(depth, np.where(flow == "os", 16, rows)), w.k),
            "tile_n": np.minimum(round_up(tile, cols), w.n),
            "bus_bits": bus_bits,
            "double_buffer": np.array(True),
            "pack": pack,
        }
        return defaults | given

    def _cannot_pack(self) -> str | None:
        device = self.platform.device
        if self.workload.operand.itemsize > 1:
            return f"`pack: 2` takes 8-bit operands, not {self.workload.dtype}"
        if (bits := self.fabric.multiplier[0]) < _PAIR_BITS:
            return f"`pack: 2` takes a {_PAIR_BITS}-bit multiplier, and {device.name}'s has {bits}"
        return None

    def rules(self, designs: Columns) -> Iterable[tuple[Any, str]]:
        yield bus_rule(designs, self.platform.device)
        if cause := self._cannot_pack():
            yield designs["pack"] == 1, cause
        yield (
            designs["cols"] % designs["pack"] == 0,
            "`pack: 2` pairs columns, so `cols` must be even",
        )
        tiles = [designs[f"tile_{axis}"] for axis in "mkn"]
        fits = [one * other <= _MAX_TILE for one, other in itertools.combinations(tiles, 2)]
        yield fits[0] & fits[1] & fits[2], f"a tile holds over {_MAX_TILE:,} elements"

    @property
    def macs(self) -> float:
        return float(self.workload.macs)

    def ideal_cycles(self, designs: Columns | Params) -> Any:
        return self.macs / (designs["rows"] * designs["cols"])

    def flow(self, geometry: Geometry) -> Estimate:
        return Estimate(self.workload, geometry, self.platform)

    def logic(self, fabric: Fabric, geometry: Geometry) -> Area:
        return resources.estimate(fabric, geometry, self.platform.device)

    def view(self, name: str, params: Params) -> View:
        from dse.kernels.gemm import views

        if name == "tiling":
            return views.tiling(self.workload, params)
        return views.wavefront(self.schedule(params, keep=True), self.inputs({}), params)

    def inputs(self, given: dict[str, Any]) -> Inputs:
        return data.checked(self.workload, given) if given else data.workload_inputs(self.workload)

    def reference(self, params: Params, inputs: Inputs) -> NDArray[Any]:
        return reference.output(self.workload, inputs)

    def schedule(self, params: Params, *, keep: bool) -> "Schedule":
        from dse.kernels.gemm import sim

        geometry = self.geometry(params)
        regions = hardware.regions(self.workload, geometry.bus_bytes)
        return sim.schedule(self.workload, geometry, regions, self.platform, keep=keep)

    def measure(self, params: Params) -> dict[str, Any]:
        schedule = self.schedule(params, keep=False)
        return self.measured(params, schedule.cycles, schedule.dram_bytes)

    def spells(self, params: Params) -> Spells:
        return self.schedule(params, keep=True).spells()

    def simulate(self, params: Params, inputs: Inputs) -> Run:
        from dse.kernels.gemm.array import requantised, run_array

        schedule = self.schedule(params, keep=True)
        c = run_array(schedule, inputs["a"], inputs["b"])
        if stage := self.workload.output_stage:
            c = requantised(c, inputs["bias"], stage.settings, self.workload.result)
        return Run(c.astype(self.workload.result), schedule.cycles, "sim", schedule.spells)

    def hardware(self, params: Params) -> Hardware:
        geometry = self.geometry(params)
        return hardware.hardware(self.workload, geometry, self.platform.device)

    def hls(self, params: Params) -> Hls:
        return hls.sources(self.workload, self.geometry(params))

    def job(self, params: Params, inputs: Inputs) -> Job:
        return hardware.job(self.workload, self.geometry(params), inputs)

    def cases(self, params: Params) -> list[Case]:
        return vectors.cases(self, params)
