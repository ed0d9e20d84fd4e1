"""A case as HLS and XRT want it: a buffer for each pointer, rather than one memory."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dse.core.hardware import Case, Hardware


class Buffer(NamedTuple):
    before: NDArray[np.uint8]
    expected: NDArray[np.uint8]
    padding: NDArray[np.uint8]  # 1 for a byte that may hold anything afterwards


def word_bytes(hardware: Hardware) -> int:
    """A stream's beats lie in memory one to a word."""
    bits = max(hardware.stream_bits or (hardware.bus_bits,))
    return max(1 << (bits // 8 - 1).bit_length(), 4)


def buffers(hardware: Hardware, case: Case) -> dict[str, Buffer]:
    padding = np.zeros_like(case.expected)
    for region in case.outputs:
        padding[region.address : region.end] = 1
        region.view(padding)[...] = 0
    images, word = np.stack([case.job.memory, case.expected, padding]), word_bytes(hardware)
    given = case.job.arguments
    if not hardware.stream_bits:
        starts = {a.name: given[a.name] for a in hardware.arguments if a.bits == 64}
        images = np.pad(images, [(0, 0), (0, -len(padding) % word)])
        edges = [*starts.values(), images.shape[1]]
        return {
            name: Buffer(*images[:, start : min(edge for edge in edges if edge > start)])
            for name, start in starts.items()
        }
    found = {}
    for name, bits in zip(("in", "out"), hardware.stream_bits, strict=True):
        start, beats = given[f"{name}_address"], given[f"{name}_rows"] * given[f"{name}_beats"]
        frame = images[:, start : start + beats * bits // 8].reshape(3, beats, -1)
        found[name] = Buffer(*np.pad(frame, [(0, 0), (0, 1), (0, word - bits // 8)]).reshape(3, -1))
    return found


def files(
    hardware: Hardware, case: Case, held: dict[str, Buffer], written: tuple[str, ...]
) -> dict[str, bytes]:
    names = [a.name for a in hardware.arguments if a.name not in held]
    if hardware.stream_bits:
        names = ["in_rows", "in_beats", "out_rows", "out_beats"]
    content = {"case.txt": "".join(f"{n} {case.job.arguments[n]}\n" for n in names).encode()}
    content |= {f"{name}.bin": buffer.before.tobytes() for name, buffer in held.items()}
    for name in written:
        content[f"{name}.expected"] = held[name].expected.tobytes()
        content[f"{name}.padding"] = np.packbits(held[name].padding, bitorder="little").tobytes()
    return content
