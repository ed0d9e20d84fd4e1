"""What a spec says about a network, and the runs of the engine that its layers become."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

from pydantic import SkipValidation, WithJsonSchema

from dse.core.errors import SpecError, under
from dse.core.schema import Count, key
from dse.kernels.gemm.layers import Layer, read_layers
from dse.kernels.gemm.workload import Arithmetic, GemmWorkload
from dse.kernels.shared.arithmetic import ceil_div


class Sizes(NamedTuple):
    """Of one run, or columns of them."""

    m: Any
    k: Any
    n: Any


MAX_K = 2**16 - 1  # in one run


def _keys(given: Any) -> set[str]:
    pairs = given.items() if isinstance(given, Mapping) else ()
    return {str(name).lower() for name, value in pairs if value is not None}


def has_layers(given: Any) -> bool:
    return "layers" in _keys(given)


def split(layer: Layer) -> tuple[Sizes, int]:
    """A run's sizes, and how many runs. A long K is cut into equal parts, padded with zeros."""
    parts = ceil_div(layer.k, MAX_K)
    return Sizes(layer.m, ceil_div(layer.k, parts), layer.n), layer.count * parts


class NetworkWorkload(Arithmetic):
    layers: Annotated[
        list[Layer], SkipValidation, WithJsonSchema({"type": ["array", "string"]})
    ] = key("A list of products and convolutions, a SCALE-Sim table or an `.onnx` file")
    dims: dict[str, Count] = key(
        "The sizes of an ONNX model's dynamic dimensions", {}, exclude=True
    )
    uncounted: dict[str, Count] | None = key(
        "The model's other operators, as a result lists them", None
    )

    @classmethod
    def parse(cls, data: Any, folder: Path = Path()) -> Self:
        """Reads the layers in, so that results and exports do not need their file."""
        if single := sorted(
            _keys(data) & GemmWorkload.model_fields.keys() - cls.model_fields.keys()
        ):
            raise SpecError("belongs to a single product; give either it or `layers`", (single[0],))
        given = super().parse(data, folder)
        with under("layers"):
            layers, uncounted = read_layers(given.layers, folder, given.dims)
            for row, layer in enumerate(layers):
                if layer.k > MAX_K and given.output_stage:
                    cause = f"k of {layer.name!r} is over {MAX_K:,}, so the host must add parts"
                    raise SpecError(f"{cause}, which cannot follow an `output_stage`", (row,))
        return given.model_copy(
            update={"layers": layers, "uncounted": uncounted or given.uncounted}
        )

    def product(self, sizes: Sizes) -> GemmWorkload:
        arithmetic = {name: getattr(self, name) for name in Arithmetic.model_fields}
        return GemmWorkload(**arithmetic, **sizes._asdict())

    def runs(self) -> Counter[Sizes]:
        """How often each distinct run is made."""
        counts: Counter[Sizes] = Counter()
        for sizes, repeats in map(split, self.layers):
            counts[sizes] += repeats
        return counts
