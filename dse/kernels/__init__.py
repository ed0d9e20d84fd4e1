"""The kernels. Other packages add theirs through the `dse.kernels` entry-point group."""

from importlib.metadata import EntryPoint, entry_points
from typing import Any

from dse.core.errors import choose
from dse.core.kernel import Kernel

_GROUP = "dse.kernels"
_BUILT_IN = {
    name: EntryPoint(name, f"dse.kernels.{name}:{name.title()}", _GROUP)
    for name in ("gemm", "stencil", "softmax", "attention", "aie", "custom")
}


def _registered() -> dict[str, EntryPoint]:
    return _BUILT_IN | {point.name: point for point in entry_points(group=_GROUP)}


def kernel_names() -> list[str]:
    return list(_registered())


def find_kernel(name: str) -> type[Kernel[Any, Any]]:
    # Listing entry points reads every installed package's metadata, so built-ins go first.
    known = _BUILT_IN if name in _BUILT_IN else _registered()
    kernel_type: type[Kernel[Any, Any]] = known[choose("kernel", name, known)].load()
    return kernel_type
