"""What is measured of a design on AI Engines."""

from dse.core.metrics import Metric, bound_metric
from dse.kernels.aie.model import ADVICE


def _gain(name: str, label: str, doc: str, unit: str = "") -> Metric:
    return Metric(name, label, doc, unit, whole=False, sign=-1)


_TIMING = (
    Metric("cycles", "Cycles", "from the first input word to the last output word"),
    Metric("latency_us", "Latency", "cycles at the spec's clock", "µs", whole=False),
    Metric(
        "period_cycles", "Period", "one graph iteration, in steady state", "cycles", whole=False
    ),
    _gain("throughput", "Throughput", "useful operations in steady state, two a MAC", "GOP/s"),
    _gain("throughput_per_tile", "Per tile", "throughput over aie_tiles", "GOP/s"),
    _gain("utilization", "Utilisation", "share of the cores' peak used over all cycles, 0 to 1"),
)
TIMED = {metric.name for metric in _TIMING}
METRICS: tuple[Metric, ...] = (
    *_TIMING,
    Metric("macs", "MACs", "multiply-accumulates that the workload needs", sign=0),
    Metric("iterations", "Iterations", "of the graph, for the whole workload", sign=0),
    bound_metric(*ADVICE),
    Metric(
        "calibration",
        "Timing",
        "whether a published measurement covers this type on this generation",
        words=("calibrated", "uncalibrated"),
        sign=0,
    ),
    Metric("aie_tiles", "Tiles", "tiles that run a kernel"),
    Metric("tile_bytes", "Fullest tile", "its buffers, stack and heap", "bytes"),
    Metric("columns", "Columns", "of the array, for the kernels, their buffers and their streams"),
    Metric("channels_in", "PL channels in", "a PLIO takes one, or two at 128 bits"),
    Metric("channels_out", "PL channels out", "a PLIO takes one, or two at 128 bits"),
    Metric("memory_bytes", "All memory", "buffers, stacks and heaps in all tiles", "bytes"),
    Metric("spare_bits", "Spare bits", "of an accumulator, beyond what any sum needs", sign=-1),
    Metric("copies_a", "Copies of A", "tiles that hold each element of A"),
    Metric("copies_b", "Copies of B", "tiles that hold each element of B"),
)
