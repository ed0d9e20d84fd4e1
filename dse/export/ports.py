"""The ports of an exported top."""

from dataclasses import dataclass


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


def memory_shell_ports(bus_bits: int, address_bits: int) -> list[Port]:
    burst = {"addr": address_bits, "len": 8, "size": 3, "burst": 2, "cache": 4, "prot": 3, "id": 1}
    return [
        Port("ap_clk", "input"),
        Port("ap_rst_n", "input"),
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
