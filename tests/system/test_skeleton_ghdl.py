"""The skeleton's VHDL under GHDL, around small networks and around our cores."""

import json
import random
import subprocess
from pathlib import Path

import pytest

import dse
from dse.export.skeleton.host import play

pytestmark = pytest.mark.system

NETWORK = """
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
entity network is
  port (CLK, RST, EN, SRC_VALID, DST_READY : in std_logic; VALID, READY : out std_logic;
        D_IN : in std_logic_vector({top} downto 0); D_OUT : out std_logic_vector({top} downto 0));
end;
architecture rtl of network is
  signal phase, taken : unsigned(7 downto 0) := x"00";
  signal open_now : std_logic;
begin
  open_now <= {ready};
  READY <= open_now;
  VALID <= SRC_VALID and open_now;
  D_OUT <= {result};
  process (CLK) begin
    if rising_edge(CLK) then
      phase <= phase + 1;
      if SRC_VALID = '1' and open_now = '1' then taken <= taken + 1; end if;
    end if;
  end process;
end;
"""


@pytest.fixture(autouse=True)
def ghdl(need):
    return need("ghdl")


def wrap(folder, bits, depth, ready="'1'", result="D_IN", **more):
    source = folder / "my net.vhd"
    source.write_text(NETWORK.format(top=bits - 1, ready=ready, result=result))
    sizes = {"in_bits": bits, "in_depth": depth, "out_bits": bits, "out_depth": depth}
    return dse.wrap_network(source, folder / "l'été out", **sizes | more)


def bus(folder, *lines):
    return play(folder, json.loads((folder / "design.json").read_text()), list(lines))


def inverted(bits, depth):
    numbers = random.Random(bits)
    frames = ([numbers.getrandbits(bits) for _ in range(depth)] for _ in range(2))
    return [(frame, [2**bits - 1 - value for value in frame]) for frame in frames]


@pytest.mark.parametrize("bits", range(1, 65))
def test_every_width_with_a_network_that_stalls(tmp_path, bits):
    depth = 1 + bits % 7
    folder = wrap(
        tmp_path, bits, depth, "phase(0) and phase(2)", "not D_IN", examples=inverted(bits, depth)
    )
    assert len(dse.verify(folder).checks) == 3


@pytest.mark.parametrize(("bits", "depth"), [(12, 3 * 120), (20, 65262 // 3)])
def test_the_sources_example_and_the_largest_frame(tmp_path, bits, depth):
    folder = wrap(tmp_path, bits, depth, result="not D_IN", examples=inverted(bits, depth)[:1])
    assert dse.verify(folder).checks[0].output == "equals the example's"


def test_upstreams_packing_vector_and_address_map(tmp_path):
    folder = wrap(tmp_path, 12, 4)
    writes = [f"w {18 + at} {0xF1 + at} 1" for at in range(8)]
    ignored = [f"w {at} 255 1" for at in (0, 15, 17, 26, 34, 65535)]
    reads = [f"r {18 + at} 0 4" for at in range(8)]
    undecoded = [f"r {at} 0 4" for at in (16, 17, 26, 65535)]
    ids = [f"r {at} 0 1" for at in range(16)]
    run = ["p 0 0 50", "w 16 1 1", "p 0 0 50", "w 16 0 1"]
    read, polls = bus(folder, *writes, *ignored, *run, *reads, *undecoded, *ids)
    assert " ".join(read[:12]) == "F1 02 F3 04 F5 06 F7 08 08 08 08 08"
    assert bytes.fromhex("".join(read[12:])) == dse.hardware_id(folder)
    assert polls[0] == 50  # busy until the first run
    assert polls[1] < 50


def test_one_run_for_each_start_and_what_reset_keeps(tmp_path):
    folder = wrap(tmp_path, 8, 1, result="std_logic_vector(taken)")
    start, stop, look = "w 16 1 100", "w 16 0 1", "r 18 0 4"
    after_reset = ["x 0 0 1", "r 17 0 1", "p 0 0 9", look]
    read, polls = bus(folder, start, look, start, look, stop, start, look, *after_reset)
    assert (read, polls) == (["00", "00", "01", "00", "01"], [9])


def test_later_results_replace_the_last(tmp_path):
    folder = wrap(tmp_path, 8, 4, out_depth=2, examples=[([1, 2, 3, 4], [1, 4])])
    assert dse.verify(folder).checks


def test_a_wrong_bit_a_hang_and_a_stale_id_all_fail(tmp_path):
    with pytest.raises(dse.Mismatch, match="address 19 reads 02, not 03"):
        dse.verify(wrap(tmp_path, 8, 2, examples=[([1, 2], [1, 3])]))
    with pytest.raises(dse.Mismatch, match="still busy"):
        dse.verify(wrap(tmp_path, 8, 2, ready="'0'"))
    folder = wrap(tmp_path, 8, 2)
    (folder / "rtl/notes.txt").write_text("new")
    with pytest.raises(dse.Mismatch, match="now hashes to"):
        dse.verify(folder)


def test_the_vhdl_is_also_vhdl_93(tmp_path, ghdl):
    rtl = wrap(tmp_path, 20, 5) / "rtl"
    for command in (["-i", *rtl.glob("*.vhd")], ["-m", "skeleton"]):
        done = subprocess.run(
            [ghdl, command[0], "--std=93", *command[1:]], cwd=tmp_path, capture_output=True
        )
        assert done.returncode == 0, done.stderr


def test_the_config_verifies_and_an_edited_core_does_not(tmp_path):
    problem = dse.load(Path(__file__).parents[2] / "configs/elastic_node.yaml")
    folder = problem.design().export(tmp_path)
    assert "CXXRTL" in dse.verify(folder).scope
    adapter = folder / "rtl/network.vhd"
    adapter.write_text(adapter.read_text().replace("<= out_data(", "<= not out_data("))
    with pytest.raises(dse.Mismatch, match="case workload: address 18"):
        dse.verify(folder)


@pytest.mark.parametrize(
    ("kernel", "workload", "params"),
    [
        ("softmax", {"rows": 3, "length": 10}, {"in_bits": 20, "normalize": "online"}),
        ("stencil", {"shape": [6, 7], "rule": "life", "steps": 2}, {}),
        ("stencil", {"shape": [5, 9], "rule": "sobel", "boundary": "valid"}, {}),
        ("stencil", {"shape": 40, "rule": "differentiator"}, {"tap_par": 3}),
        (
            "stencil",
            {"shape": 3, "dtype": "int8", "rule": {"taps": [1, 2, 1]}, "boundary": "valid"},
            {},
        ),
        ("stencil", {"shape": 9, "dtype": "int40", "rule": {"taps": [3, -5, 7]}}, {}),
    ],
)
def test_our_cores_give_the_right_bits_in_the_predicted_cycles(tmp_path, kernel, workload, params):
    spec = {"kernel": kernel, "workload": workload, "device": "elastic-node-v5"}
    design = dse.Problem(**spec, interface="skeleton").design(**params)
    first, second, _ = dse.verify(design.export(tmp_path)).checks
    assert first.cycles == second.cycles == design.evaluate("sim")["cycles"] + 8
