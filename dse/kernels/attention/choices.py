"""The values to search, and the defaults."""

from typing import Any

import numpy as np

from dse.core.devices import Fpga
from dse.core.space import Columns
from dse.kernels.attention.workload import AttentionWorkload
from dse.kernels.shared import bus_widths
from dse.kernels.shared.arithmetic import floor_power_of_two
from dse.kernels.softmax import choices as softmax


def ranges(w: AttentionWorkload, device: Fpga, whole_bits: int) -> dict[str, list[Any]]:
    unit = softmax.ranges(w.tokens, whole_bits)
    sides = (2, 4, 6, 8, 10, 11, 12, 13, 16, 18, 20, 22, 25, 32)
    return (
        unit
        | {
            "rows": sorted({min(side, w.tokens) for side in sides}),
            "cols": sorted({min(side, w.tokens) for side in (2, 4, 8, 11, 13, 16, 22, 32)}),
            "head_par": [n for n in (1, 2, 3, 4) if n <= w.heads],
            "qk_bits": [8, 10, 12, 16],
            "v_bits": [8, 12] if w.context else [8],
            "exp": unit["exp"][1:],  # Taylor's series fails on real logits
            "degree": [1, 2],
            "table_bits": [5, 7],
            "normalize": ["max", "online"],
            "lanes": [n for n in (1, 2, 3, 4, 6, 8, 12, 16) if n <= w.tokens],
            "partial_sums": [1],
            "in_bits": unit["in_bits"][1:3],
            "out_bits": unit["out_bits"][w.context :] or [16],  # at the least, many keys vanish
            "bus_bits": bus_widths(device)[-2:],
        }
    )


def complete(w: AttentionWorkload, device: Fpga, whole_bits: int, given: Columns) -> Columns:
    head_par = given.get("head_par", np.array(1))
    share = np.maximum(device.dsp * 0.8 // ((1 + w.context) * head_par), 1)
    side = np.minimum(floor_power_of_two(np.sqrt(share).astype(np.int64)), min(16, w.tokens))
    rows, cols = given.get("rows", side), given.get("cols", side)
    # Lanes for the scores that the array makes in a cycle, and one to spare.
    lanes = np.minimum(rows * cols // np.maximum(w.head_dim, rows) + 1, np.minimum(cols, w.tokens))
    own = {"rows": rows, "cols": cols, "head_par": head_par, "lanes": lanes}
    own |= {"qk_bits": np.array(14), "v_bits": np.array(12 if w.context else 8)}
    own["bus_bits"] = np.array(min(floor_power_of_two(device.port_bits), 256))
    return softmax.defaults(given, w.tokens, whole_bits) | own | given
