"""The `model` fidelity's cycles, traffic and bound."""

import numpy as np

from dse.core.devices import WORD
from dse.kernels.shared import OUTSTANDING
from dse.kernels.shared.traffic import Flow, read_cost, write_cost
from dse.kernels.softmax.shell import Geometry

# The bounds, in the order of `Estimate.busy`.
ADVICE = {
    "compute": "The lanes take longest. Add more, and choose a number that nearly divides the row.",
    "read": "Reading the logits takes longest. A wider bus or fewer in_bits helps.",
    "write": "Writing the probabilities takes longest. A wider bus or fewer out_bits helps.",
    "latency": "Waiting for memory takes longest, since the rows are short or few.",
}


class StreamEstimate(Flow):
    """Exact: a beat goes in and a beat comes out in every cycle."""

    def __init__(self, g: Geometry, rows: int) -> None:
        self.least_cycles = (rows + 1.0) * g.core.beats + g.core.latency


class Estimate(Flow):
    """Of the memory shell. It is quick enough to be its own best case."""

    def __init__(self, g: Geometry, rows: int) -> None:
        core, length, rate = g.core, g.core.arithmetics.length, g.rate / WORD
        read = read_cost(0, length * g.in_bytes, g.bus_bytes, core.lanes * g.in_bytes)
        write = write_cost(0, length * g.out_bytes, g.bus_bytes, core.lanes * g.out_bytes)
        shared = (read.words + write.words) / rate
        round_trip = (g.latency + 1 + read.words) / OUTSTANDING
        self.busy = (
            core.beats * 1.0,
            np.maximum(read.cycles, shared * (read.words >= write.words)),
            np.maximum(write.cycles, shared * (read.words < write.words)),
            np.maximum(round_trip, 2 * g.latency / rows),
        )
        # With memory to itself, each way goes at this pace.
        reading = np.maximum(read.cycles, read.words / rate)
        writing = np.maximum(write.cycles, write.words / rate)
        pace = np.maximum(np.maximum(reading, writing), round_trip * (rows > OUTSTANDING))
        unshared = reading + core.latency + writing + (rows - 1) * pace
        # It is so while the first rows fill the pipeline, and while the last ones drain.
        alone = np.minimum(1 + core.latency / reading, rows)
        sharing = (rows - alone) * shared + alone * (reading + writing)
        cycles = np.maximum(unshared, sharing * (shared > pace)) + 2 * g.latency + 9
        self.least_cycles = np.rint(cycles)
        self.least_bytes = float(rows) * (read.words + write.words) * g.bus_bytes
