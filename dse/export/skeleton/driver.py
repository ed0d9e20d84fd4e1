"""Runs frames on a skeleton, over any byte transport. Each skeleton export has a copy."""

import json
import operator
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

ID_BYTES, ENABLE, FRAME = 16, 16, 18


@dataclass(frozen=True)
class Frame:
    """`depth` integers of `bits`. The real value of each is `scale` times it."""

    bits: int
    depth: int
    signed: bool = False
    scale: float = 1.0

    @property
    def sample_bytes(self) -> int:
        return (self.bits + 7) // 8

    @property
    def size(self) -> int:
        return self.sample_bytes * self.depth

    @property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    def pack(self, samples: Iterable[int]) -> bytes:
        values, span = [operator.index(sample) for sample in samples], 1 << self.bits
        if len(values) != self.depth:
            raise ValueError(f"a frame has {self.depth} samples, not {len(values)}")
        for index, value in enumerate(values):
            if not 0 <= value - self.low < span:
                limits = f"{self.low} to {self.low + span - 1}"
                raise ValueError(f"sample {index} is {value}, outside {limits}")
        return b"".join((value % span).to_bytes(self.sample_bytes, "little") for value in values)

    def unpack(self, data: bytes) -> list[int]:
        if len(data) != self.size:
            raise ValueError(f"a frame has {self.size} bytes, not {len(data)}")
        step = self.sample_bytes
        words = (int.from_bytes(data[at : at + step], "little") for at in range(0, len(data), step))
        return [(word - self.low) % (1 << self.bits) + self.low for word in words]


class Transport(Protocol):
    """Addresses are the skeleton's own."""

    def write(self, address: int, data: bytes) -> None: ...
    def read(self, address: int, count: int) -> bytes: ...
    def busy(self) -> bool: ...
    def reset(self, held: bool) -> None: ...


class Spi:
    """The middleware's protocol. `transfer` exchanges bytes under one chip select."""

    _WRITE, _READ, _RESET, _SKELETON = 0x80, 0x40, 4, 0x100

    def __init__(self, transfer: Callable[[bytes], bytes], busy: Callable[[], bool]) -> None:
        self._transfer, self.busy = transfer, busy

    def _send(self, command: int, address: int, data: bytes) -> bytes:
        return bytes(self._transfer(bytes([command, *address.to_bytes(2, "big"), *data])))[3:]

    def write(self, address: int, data: bytes) -> None:
        self._send(self._WRITE, self._SKELETON + address, data)

    def read(self, address: int, count: int) -> bytes:
        return self._send(self._READ, self._SKELETON + address, bytes(count))

    def reset(self, held: bool) -> None:
        self._send(self._WRITE, self._RESET, bytes([held]))


@dataclass(frozen=True)
class Skeleton:
    transport: Transport
    inputs: Frame
    outputs: Frame

    def hardware_id(self) -> bytes:
        self.transport.reset(False)
        found = self.transport.read(0, ID_BYTES)
        self.transport.reset(True)
        return found

    def run(self, samples: Iterable[int], timeout_s: float = 5) -> list[int]:
        return self.outputs.unpack(self.exchange(self.inputs.pack(samples), timeout_s))

    def exchange(self, frame: bytes, timeout_s: float = 5) -> bytes:
        bus = self.transport
        bus.reset(False)
        try:
            bus.write(FRAME, frame)
            bus.write(ENABLE, b"\x01")
            try:
                self._wait(timeout_s)
            finally:
                bus.write(ENABLE, b"\x00")
            return bus.read(FRAME, self.outputs.size)
        finally:
            bus.reset(True)

    def _wait(self, timeout_s: float) -> None:
        deadline = time.monotonic() + timeout_s
        while self.transport.busy():
            if time.monotonic() > deadline:
                raise TimeoutError(f"the skeleton is still busy after {timeout_s:g} s")


def connect(transport: Transport) -> Skeleton:
    """The skeleton of the export that this file is in, if that is what the FPGA holds."""
    design = json.loads(Path(__file__).with_name("design.json").read_bytes())
    node = Skeleton(transport, Frame(**design["inputs"]), Frame(**design["outputs"]))
    if (found := node.hardware_id().hex()) != design["hardware_id"]:
        raise RuntimeError(f"the FPGA holds design {found}, not {design['hardware_id']}")
    return node
