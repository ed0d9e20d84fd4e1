"""The ports of an exported top."""

from dataclasses import dataclass

from dse.core.hardware import Hardware


@dataclass(frozen=True)
class Port:
    name: str
    direction: str
    bits: int = 1

    @property
    def range(self) -> str:
        return f"[{self.bits - 1}:0]" if self.bits > 1 else ""


def _channel(prefix: str, *, sends: bool, **payload: int) -> list[Port]:
    forward, backward = ("output", "input") if sends else ("input", "output")
    return [
        Port(f"{prefix}valid", forward),
        Port(f"{prefix}ready", backward),
        *(Port(prefix + name, forward, bits) for name, bits in payload.items()),
    ]


def top_ports(hardware: Hardware, address_bits: int) -> list[Port]:
    clocking = [Port("ap_clk", "input"), Port("ap_rst_n", "input")]
    if hardware.stream_bits is None:
        return clocking + _memory_ports(hardware.bus_bits, address_bits)
    in_bits, out_bits = hardware.stream_bits
    marks = {"last": 1, "user": 1} if hardware.framed else {"last": 1}
    return [
        *clocking,
        *_channel("s_axis_t", sends=False, data=in_bits, **marks),
        *_channel("m_axis_t", sends=True, data=out_bits, **marks),
    ]


def _memory_ports(bus_bits: int, address_bits: int) -> list[Port]:
    burst = {"addr": address_bits, "len": 8, "size": 3, "burst": 2, "cache": 4, "prot": 3, "id": 1}
    return [
        Port("irq", "output"),
        *_channel("m_axi_ar", sends=True, **burst),
        *_channel("m_axi_r", sends=False, data=bus_bits, last=1, resp=2, id=1),
        *_channel("m_axi_aw", sends=True, **burst),
        *_channel("m_axi_w", sends=True, data=bus_bits, strb=bus_bits // 8, last=1),
        *_channel("m_axi_b", sends=False, resp=2, id=1),
        *_channel("s_axi_control_aw", sends=False, addr=12),
        *_channel("s_axi_control_w", sends=False, data=32, strb=4),
        *_channel("s_axi_control_b", sends=True, resp=2),
        *_channel("s_axi_control_ar", sends=False, addr=12),
        *_channel("s_axi_control_r", sends=True, data=32, resp=2),
    ]
