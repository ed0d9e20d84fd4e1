"""The published examples. Figures are from Spatial's test data and from CarboKitten's examples."""

from pathlib import Path

import numpy as np
import pytest
from grids import stencil
from scipy import ndimage

import dse

ROOT = Path(__file__).parents[2]
SLAC = ROOT.parent / "shared/data/slac"


@pytest.mark.skipif(not SLAC.exists(), reason="needs Spatial's test data in ../shared")
def test_the_differentiator_matches_spatials_gold_file():
    x = np.loadtxt(SLAC / "slacsample1d.csv", np.float32, delimiter=",")
    gold = np.rint(np.loadtxt(SLAC / "deriv_gold.csv", delimiter=",", usecols=range(1024)) * 65536)
    design = stencil(1024, "differentiator", "stream").design()
    for fidelity in ("sim", "rtl"):
        np.testing.assert_array_equal(design.simulate(x=x, fidelity=fidelity).output * 65536, gold)


def test_the_differentiator_floors_each_division():
    x = np.random.default_rng(0).uniform(-500, 500, 200)
    whole = np.trunc(x * 65536).astype(int)
    expected = [
        (whole[i - 7 : i + 1].sum() // 16 - whole[i - 15 : i - 7].sum() // 16) // 8 if i > 15 else 0
        for i in range(200)
    ]
    assert (
        stencil(200, "differentiator").design().simulate(x=x).output * 65536
    ).tolist() == expected


def test_sobel_equals_scipys():
    x = np.random.default_rng(0).integers(256, size=(300, 500))
    expected = sum(abs(ndimage.sobel(x, axis, mode="nearest")) for axis in (0, 1))
    np.testing.assert_array_equal(stencil(x.shape).design().simulate(x=x).output, expected)


def test_the_trailing_sobel_gives_spatials_checksums():
    i, j = np.indices((200, 160))
    x = np.where((i > 3) & (i < 197) & (j > 3) & (j < 197), 16 * i, 0)
    design = dse.load(ROOT / "configs/sobel_trailing.yaml").design(
        par=3, row_par=2, tap_par=3, tile_rows=10
    )
    rtl, sim = design.simulate(x=x, fidelity="rtl"), design.simulate(x=x)
    assert (rtl.output.sum(), rtl.output.max(), rtl.cycles) == (8_277_248, 18_752, sim.cycles)


@pytest.mark.parametrize("number", [18, 30, 110])
def test_elementary_automata(number):
    x = expected = np.arange(64) == 31
    for _ in range(40):
        expected = number >> 4 * np.roll(expected, 1) + 2 * expected + np.roll(expected, -1) & 1
    run = stencil(64, {"eca": number}, steps=40).design(chain=7).simulate(x=x)
    np.testing.assert_array_equal(run.output, expected.astype(bool), strict=True)


def test_a_glider_comes_round_the_torus():
    x = np.zeros((6, 6), bool)
    x[:3, :3] = [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
    for steps, moved in ((4, 1), (24, 0)):
        run = stencil([6, 6], "life", steps=steps).design(chain=3).simulate(x=x)
        np.testing.assert_array_equal(run.output, np.roll(x, moved, (0, 1)))


@pytest.mark.parametrize(
    ("boundary", "corners"),
    [
        ("periodic", (0.055286143251, 0.057635621598, 0.056350786463)),
        ("reflect", (0.075207779258, 0.150415558517, 0)),
        ({"constant": 0.1}, (0.087424967719, 0.107420001034, 0.067429934404)),
    ],
)
def test_the_large_gaussian(boundary, corners):
    line, x = np.linspace(-2, 2, 17) ** 2, np.zeros((16, 16))
    taps, x[0, 0], x[15, 15] = np.exp(-np.add.outer(line, line)), 1, 2
    problem = stencil(
        [16, 16], {"taps": taps / taps.sum()}, dtype="q4.20", boundary=boundary, data=x
    )
    y = problem.design().simulate().output
    assert (y[0, 0], y[15, 15], y[0, 15]) == pytest.approx(corners, abs=2 * 2**-20)


def test_the_search_learns_an_error_from_one_trial():
    """A bright corner, which the model's sample misses, makes few places too coarse."""
    x = np.ones((200, 200))
    x[150, 150], x[:3, :9] = 255, 254
    space = {"frac_bits": range(2, 12), "row_par": 1, "tile_rows": 200, "tile_cols": 200}
    spec = {"space": space, "search": {"trials": 60}}
    trials = stencil(None, {"taps": [[0.1] * 9]}, data=x, spec=spec).search().trials
    assert 0 < (~trials["feasible"]).sum() <= 10


def test_the_heat_equation_and_its_error():
    problem = dse.load(ROOT / "configs/heat_3d.yaml")
    x = expected = problem.task.kernel.inputs({})["x"]
    for _ in range(8):
        expected = expected + 0.1 * ndimage.laplace(expected, mode="reflect")
    for frac_bits in (9, 20):
        design = problem.design(frac_bits=frac_bits)
        error = np.abs(design.simulate(x=x).output - expected).max()
        assert design.evaluate("sim")["max_error"] == pytest.approx(error)
        assert design.evaluate("sim")["feasible"] == (frac_bits == 20)
    assert "(by default)" in problem.design(frac_bits=9).misses()[0]
    assert problem.replace(constraints="max_error < 50").design(frac_bits=9).feasible
