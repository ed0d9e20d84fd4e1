"""A whole kernel outside dse, at all four fidelities: the sum of each row of a matrix."""

from pathlib import Path

import numpy as np

from dse import SpecError
from dse.core.hardware import Case, Hardware, Job, Region
from dse.core.kernel import RtlKernel, Run
from dse.core.metrics import AREA, TIMING
from dse.core.schema import Count, Section, key
from dse.core.space import Parameter


class Workload(Section):
    rows: Count = key("Of the matrix")
    length: Count = key("Bytes in a row")


class RowSum(RtlKernel):
    name, summary, version = "rowsum", "The sum of each row of a matrix of bytes", 1
    workload_type = Workload
    parameters = (Parameter("lanes", "bytes a cycle", high=64),)
    metrics = (*TIMING[:2], *AREA)
    objectives = ("latency_us", "lut")
    interfaces, targets = ("stream",), ("verilog",)
    starter = "workload: {rows: 100, length: 197}\n"

    def ranges(self):
        return {"lanes": list(range(1, 65))}

    def model(self, designs):
        lanes, w = designs["lanes"], self.workload
        cycles = w.rows * np.ceil(w.length / lanes) + 1
        return self.timing(designs, cycles) | {"lut": 22 + 14 * lanes}  # by `synth`, at 4 and 32

    def inputs(self, given):
        shape = self.workload.rows, self.workload.length
        x = np.asarray(
            given.get("x", np.random.default_rng(0).integers(256, size=shape, dtype="u1"))
        )
        if given.keys() - {"x"} or x.ndim != 2 or x.dtype != np.uint8 or x.size == 0:
            raise SpecError("give `x`, a matrix of uint8")
        return {"x": x}

    def reference(self, params, inputs):
        return inputs["x"].sum(axis=1, dtype=np.uint32)

    def simulate(self, params, inputs):
        x, lanes, now = inputs["x"], params["lanes"], 0
        sums = np.zeros(len(x), np.uint32)
        for start in range(0, x.shape[1], lanes):  # a beat of every row, at a cycle each
            sums += x[:, start : start + lanes].sum(axis=1, dtype=np.uint32)
            now += len(x)
        return Run(sums, now + 1, "sim", lambda: {"compute": np.array([[0, now]])})

    def hardware(self, params):
        sources = {"rowsum.sv": Path(__file__).with_name("rowsum.sv").read_bytes()}
        usage = "Pad each row with zeros to a whole beat. Each gives one `uint32`."
        lanes = params["lanes"]
        return Hardware(
            "rowsum", sources, usage, {"LANES": lanes}, stream_bits=(8 * lanes, 32), framed=False
        )

    def _regions(self, lanes, x):
        source = Region(0, x.shape, x.dtype, (len(x), -(-x.shape[1] // lanes) * lanes))
        return source, Region(source.end, (len(x), 1), np.dtype(np.uint32), (len(x), 1))

    def job(self, params, inputs):
        source, sums = self._regions(params["lanes"], inputs["x"])
        memory = np.zeros(sums.end, np.uint8)
        source.view(memory)[...] = inputs["x"]
        frames = source.as_stream("in", params["lanes"]) | sums.as_stream("out", 1)
        return Job(memory, frames, lambda after: sums.view(after)[:, 0])

    def cases(self, params):
        job = self.job(params, inputs := self.inputs({}))
        job.output(expected := job.memory.copy())[...] = self.reference(params, inputs)
        cycles = self.simulate(params, inputs).cycles
        return [Case("workload", "random bytes", job, expected, cycles)]
