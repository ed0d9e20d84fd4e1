"""What a spec says about a softmax: its workload and its parameters."""

from typing import Annotated

from pydantic import Field

from dse.core.schema import Count, Section, key
from dse.core.space import Parameter
from dse.kernels.shared import BUS_BITS
from dse.kernels.shared.arrays import ArrayFile

EXPS = ("taylor", "base2", "table", "ibert", "shiftmax")
NORMALIZERS = ("none", "max", "online")
MAX_LOGITS = 1 << 26
MAX_LENGTH = 1 << 15

Length = Annotated[Count, Field(le=MAX_LENGTH)]


class SoftmaxWorkload(Section):
    rows: Annotated[Count, Field(lt=2**24)] | None = key("By default, those of the data", None)
    length: Length | None = key(
        "The longest row that the hardware holds; by default, the data's", None
    )
    data: ArrayFile | None = key(
        "Logits in an `.npy`, `.npz` or `.csv` file, or an array; the last axis is the row. "
        "By default, 2,364 rows of real ViT logits, cut or repeated to size",
        None,
    )


UNIT_PARAMETERS = (
    Parameter("exp", "how the exponential is approximated", choices=EXPS),
    Parameter("degree", "of the polynomial, for taylor and base2", high=16),
    Parameter("table_bits", "address bits of the table, for table", high=12),
    Parameter("normalize", "what is subtracted first: nothing, or a maximum", choices=NORMALIZERS),
    Parameter("lanes", "logits a cycle", high=256),
    Parameter("partial_sums", "accumulators that take a row's beats in turn", high=32),
    Parameter("in_bits", "of a logit", low=4, high=24),
    Parameter("out_bits", "of a probability", low=4, high=16),
)
PARAMETERS = (
    *UNIT_PARAMETERS,
    Parameter("bus_bits", "width of the AXI4 data bus", choices=BUS_BITS),
)
