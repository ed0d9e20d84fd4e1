"""What a spec says about attention: its workload and its parameters."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from dse.core.errors import SpecError
from dse.core.schema import Count, InputFile, Section, key, one_of
from dse.core.space import Parameter
from dse.kernels.softmax import workload as softmax


class AttentionWorkload(Section):
    tokens: Annotated[Count, Field(le=8192)] = key(
        "The most that the hardware holds; a register sets fewer"
    )
    head_dim: Annotated[Count, Field(le=1024)] = key(
        "Q, K and V are each heads × tokens × head_dim"
    )
    heads: Annotated[Count, Field(le=4096)] = key("How many a run takes, by a register", 1)
    output: Annotated[str, one_of("output", "context", "scores")] = key(
        "`scores` stops after the softmax", "context"
    )
    data: InputFile | None = key(
        "An `.npz` file with `q`, `k` and `v`; by default, real ViT heads, cut or repeated to size",
        None,
    )

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if self.heads * self.tokens * max(self.tokens, self.head_dim) > softmax.MAX_LOGITS:
            raise SpecError(f"heads × tokens² stops at {softmax.MAX_LOGITS:,}", ("heads",))
        return self

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.heads, self.tokens, self.head_dim

    @property
    def context(self) -> bool:
        return self.output == "context"

    @property
    def macs(self) -> int:
        return self.heads * self.tokens**2 * self.head_dim * (1 + self.context)


PARAMETERS = (
    Parameter("rows", "rows of each array: queries at a time", high=256),
    Parameter("cols", "columns of each array", high=256),
    Parameter("head_par", "heads side by side", high=16),
    Parameter("qk_bits", "of Q and K", low=6, high=16),
    Parameter("v_bits", "of V", low=6, high=16),
    *softmax.PARAMETERS,
)
