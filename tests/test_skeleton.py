"""The skeleton without GHDL: the id, the driver, the search and the export's files."""

import runpy
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dse
from dse.export.skeleton.driver import Frame, Skeleton, Spi

SIZES = {"in_bits": 12, "in_depth": 2, "out_bits": 12, "out_depth": 2}


def stencil(shape=(3, 120), interface="skeleton", **more):
    workload = {"shape": shape, "dtype": "int12", "rule": {"taps": [[1, 2, 1]]}}
    spec = {"kernel": "stencil", "device": "elastic-node-v5", "workload": workload}
    return dse.Problem(**spec | more, interface=interface)


@pytest.fixture
def network(tmp_path):
    (tmp_path / "net.vhd").write_text("entity network is end;\n")
    return tmp_path / "net.vhd"


@pytest.mark.parametrize(
    ("files", "upstream"),
    [
        ({}, "cae66941d9efbd404e4d88758ea67670"),
        ({".a": "x", "deep/skeleton_pkg.vhd": "y"}, "05c5ae0f301b314d2241a4f56f262af4"),
        ({"a": "x", "b": "x"}, "cd3c5339916b02df6bcfec704d045bb3"),
        (
            {
                "a.vhd": "entity a is end;\n",
                "sub/b.v": "module b; endmodule\n",
                "c.toml": 'name = "c"\n',
            },
            "128f5c8ec7080ba1a2f4476321e5c4a0",
        ),
    ],
)
def test_the_id_equals_upstreams(tmp_path, files, upstream):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    assert dse.hardware_id(tmp_path).hex() == upstream


def test_a_missing_folder_has_no_id(tmp_path):
    with pytest.raises(dse.SpecError, match="is not a folder"):
        dse.hardware_id(tmp_path / "nothing")


def test_samples_are_little_endian_and_padded_with_zeros():
    frame = Frame(12, 2, signed=True)
    assert frame.pack([0x2F1, -1]) == bytes.fromhex("F102FF0F")
    assert frame.unpack(bytes.fromhex("F1020008")) == [0x2F1, -2048]
    with pytest.raises(ValueError, match="sample 1 is 2048, outside -2048 to 2047"):
        frame.pack([0, 2048])


@given(st.integers(1, 64), st.booleans())
def test_the_extremes_of_each_width_survive_packing(bits, signed):
    values = [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1] if signed else [0, 2**bits - 1]
    frame = Frame(bits, 2, signed)
    assert frame.unpack(frame.pack(values)) == values


def spi_node(frames, busy):
    sent = []

    def transfer(data):
        sent.append(data.hex())
        return bytes(3) + b"\x07" * (len(data) - 3)

    return Skeleton(Spi(transfer, busy), *frames), sent


def test_the_driver_follows_the_hosts_sequence():
    polls = [True, True, False]
    node, sent = spi_node([Frame(12, 1), Frame(8, 2)], lambda: polls.pop(0))
    assert node.run([0xABC]) == [7, 7]
    assert sent == ["80000400", "800112bc0a", "80011001", "80011000", "4001120000", "80000401"]
    assert not polls


def test_the_driver_gives_up_and_leaves_the_node_stopped():
    node, sent = spi_node([Frame(8, 1)] * 2, lambda: True)
    with pytest.raises(TimeoutError):
        node.run([0], timeout_s=0)
    assert sent[-2:] == ["80011000", "80000401"]


def test_the_search_counts_the_buffers_and_the_drivers_bytes():
    inside, bare = (stencil(interface=i).design(par=1).evaluate() for i in ("skeleton", "stream"))
    node, sent = spi_node([Frame(12, 360), Frame(14, 360)], lambda: False)
    node.run([0] * 360)
    spi_us = 4 * len("".join(sent)) / 5
    assert inside["latency_us"] == pytest.approx(bare["latency_us"] + spi_us, abs=0.1)
    assert inside["bram"] == bare["bram"] + 1.5
    assert (inside["bound"], bare["bound"]) == ("spi", "compute")


def test_frames_that_do_not_fit_are_ruled_out():
    assert not stencil((1, 32631)).design().feasible  # it can be addressed, but not stored
    with pytest.raises(dse.Infeasible, match="input frame is over the 65,262 bytes"):
        stencil((1, 32632)).design()
    with pytest.raises(dse.Infeasible, match="par must be 1"):
        stencil().design(par=2)
    head = {"rows": 197, "length": 197}
    sweep = stencil(kernel="softmax", device="kv260", workload=head)
    assert sweep.design(in_bits=8, out_bits=8).params["lanes"] == 1
    with pytest.raises(dse.Infeasible, match="output frame"):
        sweep.design(in_bits=8, out_bits=12)


def test_it_is_the_default_target_and_holds_its_id(tmp_path):
    folder = stencil().design().export(tmp_path)
    literals = ", ".join(f'x"{byte:02X}"' for byte in dse.hardware_id(folder))
    assert f"({literals});" in (folder / "rtl/skeleton_pkg.vhd").read_text()
    [plugin] = tomllib.loads((folder / "meta.toml").read_text())["plugins"]
    assert all((folder / "rtl" / name).exists() for name in plugin["static_files"])

    driver = runpy.run_path(str(folder / "driver.py"))
    node = driver["connect"](Spi(lambda _: bytes(3) + dse.hardware_id(folder), bool))
    assert (node.inputs.bits, node.inputs.depth, node.inputs.signed) == (12, 360, True)
    with pytest.raises(RuntimeError, match="the FPGA holds design 0000"):
        driver["connect"](Spi(lambda data: bytes(len(data)), bool))


def test_the_target_asks_for_its_interface(tmp_path):
    with pytest.raises(dse.SpecError, match="needs `interface: skeleton`"):
        stencil(interface="stream").design().export(tmp_path, "skeleton")


def test_without_ghdl_it_says_what_to_install(tmp_path, network, monkeypatch):
    folder = dse.wrap_network(network, tmp_path / "out", **SIZES)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(dse.ToolError, match="apt install ghdl"):
        dse.verify(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"in_bits": 65}, "in_bits: must be at most 64"),
        ({"out_depth": 0}, "out_depth: must be at least 1"),
        ({"out_depth": 40_000}, "output frame is over"),
        ({"examples": [([1], [1, 2])]}, "2 samples, not 1"),
        ({"examples": [([1, 0.5], [1, 2])]}, "whole number"),
        ({"sources": []}, "entity `network`"),
        ({"sources": "nothing.vhd"}, "is not a file"),
    ],
)
def test_a_bad_network_is_refused(tmp_path, network, change, message):
    with pytest.raises(dse.SpecError, match=message):
        dse.wrap_network(**{"sources": network, "folder": tmp_path / "out"} | SIZES | change)
