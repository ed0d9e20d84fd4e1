"""Traced rules against the same Python functions, run by NumPy on each window."""

import numpy as np
import pytest
from grids import stencil, windows

import dse

SQUARES = np.arange(-128, 128) ** 2
STEPS = [3, -1, 4, 1]
PAIRS = np.arange(12).reshape(4, 3) ** 2 % 7


def blur(cells):
    return (cells[0] + 2 * cells[1] + cells[2]) >> 2


def in_place(w):
    cells = w.copy()
    cells[1, 1] = 0
    total = 0
    for cell in cells.flat:
        total += cell
    return total


def through_views(w):
    cells = w.copy()
    row, corner = cells[0], cells[2, 2]
    row *= 3
    corner += 1
    cells.T[0, 1] = 9
    return np.dot(cells, 2)[0, 1] + cells.sum() + np.array(w[2] * 0.75, dtype=int).sum()


RULES = {
    "median": np.median,
    "sorted": lambda w: np.sort(w, axis=None)[2] - np.sort(w)[1, 0],
    "extremes": lambda w: max(w[0, 0], w[2, 2], 5) - min(w[1]) + w.max() + np.min(w, axis=0)[1],
    "division": lambda w: w.sum() // 9 + w[0, 1] // -7 + w[1, 0] % 10 + w[2, 0] % 8 + w[0, 0] % -3,
    "shifts": lambda w: (
        (w[0, 0] << 3) + (w[0, 1] >> 2) + (w[1, 1] >> (w[0, 2] & 3)) + (1 << w[2, 1] % 5)
    ),
    "bits": lambda w: (w[0, 0] & w[0, 1]) ^ (~w[1, 1] | 0x15) ^ (w[2, 2] & 0xF0),
    "tests": lambda w: np.count_nonzero(w >= w[1, 1]) + 16 * ((w[0, 0] != 3) & ~(-w[0, 1] < 2.5)),
    "where": lambda w: np.where(
        w[1, 1] > 0, abs(w[0]).sum(), np.clip(w[2, 2], -5, 99) * np.sign(w[2, 1])
    ),
    "tables": lambda w: (
        SQUARES[w[1, 1] + 128] + STEPS[w[0, 0] & 3] + np.take([9, 8], 1 * (w[0, 1] > 0))
    ),
    "table of two": lambda w: (
        PAIRS[w[0, 0] & 3, w[0, 1] % 3] + np.array([5, 6, 7])[w[2, 2] % 3 - 3]
    ),
    "products": lambda w: (
        w[0, 0] * w[0, 1] * w[0, 2] * w[1, 0] * 1_234_567 - (w**2).sum() + w[1] @ w[2]
    ),
    "helpers": lambda w: blur([blur(row) for row in w]) + np.median([w[0, 0], w[1, 1], 7]),
    "rounding": lambda w: (
        np.rint(w[0, 0] * 0.25) + np.ceil(w[0, 1] * 0.5) + np.trunc(w[1, 1] * 0.75)
    ),
    "any and all": lambda w: np.any(w[0] > 100) * 2 + np.all(w[1] > -100) + np.ptp(w[:2].T[0]),
    "in place": in_place,
    "through views": through_views,
    "constant": lambda w: 0 * w[1, 1] + 5,
}


def by_numpy(rule, x, workload):
    cells = np.moveaxis(windows(x, workload).astype(np.int64), (0, 1), (2, 3))
    return np.array([[rule(window) for window in row] for row in cells])


def grid(seed=0, shape=(12, 21)):
    rng = np.random.default_rng(seed)
    return np.where(
        rng.random(shape) < 0.3, rng.choice([-128, 127, 0], shape), rng.integers(-128, 128, shape)
    )


@pytest.mark.parametrize("name", RULES)
def test_rules_mean_what_numpy_does(name):
    problem, x = stencil([12, 21], RULES[name], "stream", "ecp5-85f", dtype="int8"), grid()
    expected = by_numpy(RULES[name], x, problem.spec["workload"])
    for tap_par in (99, 2):
        design = problem.design(par=2, tap_par=tap_par, frac_bits=4)
        np.testing.assert_array_equal(design.simulate(x=x).output, expected)
        np.testing.assert_array_equal(
            problem.task.kernel.reference(design.params, {"x": x}), expected
        )
    np.testing.assert_array_equal(design.simulate(x=x, fidelity="rtl").output, expected)
    again = dse.Problem(**problem.spec).design(frac_bits=4)
    np.testing.assert_array_equal(again.simulate(x=x).output, expected)


@pytest.mark.parametrize("divisor", [3, 7, 9, 25, 60, 1000, 65_537])
def test_division_is_exact_for_every_value(divisor):
    x = np.arange(-(2**17), 2**17)
    design = stencil(x.size, lambda w: w[0] / divisor, dtype="int18", window=1).design()
    np.testing.assert_array_equal(design.simulate(x=x).output, x // divisor)


def test_values_wider_than_64_bits_are_exact():
    def rule(w):
        return (w[0] * w[1] * w[2]) >> 60

    x = np.random.default_rng(0).integers(-(2**39), 2**39, 40)
    design = stencil(40, rule, "stream", dtype="int40", boundary="valid").design(par=1)
    expected = [rule([int(cell) for cell in x[i : i + 3]]) for i in range(38)]
    for fidelity in ("sim", "rtl"):
        assert design.simulate(x=x, fidelity=fidelity).output.tolist() == expected


@pytest.mark.parametrize(
    ("workload", "expected"),
    [
        ({"rule": "sobel"}, "uint11"),
        ({"rule": "life", "steps": 9}, "bool"),
        ({"rule": lambda w: w[1, 1] > 9}, "bool"),
        ({"rule": lambda w: w[1, 1] - w[0, 0]}, "int9"),
        ({"rule": {"taps": [[0.25, 0.5, 0.25]]}}, "uq8.2"),
        ({"rule": {"taps": [[0.1, 0.8, 0.1]]}, "dtype": "q4.12", "steps": 500}, "q4.12"),
        ({"rule": np.sum, "steps": 3}, "uint18"),
    ],
)
def test_the_output_type_holds_every_result(workload, expected):
    assert str(stencil([9, 9], **workload).task.kernel.recipe.out) == expected


def test_a_narrow_output_saturates_and_the_error_shows_it():
    x = np.array([[0, 0, 255, 255]] * 3)
    design = stencil([3, 4], out_dtype="uint8", data=x).design()
    assert design.simulate().output.tolist() == [[0, 255, 255, 0]] * 3
    assert design.evaluate("sim")["max_error"] == 4 * 255 - 255


def test_zero_taps_equal_taps_and_cheap_constants_cost_no_multiplier():
    def dsps(taps):
        return stencil(64, {"taps": taps}).design(par=1).evaluate()["dsp"]

    assert dsps([0, 7, -24, 0, 96]) == 0
    assert dsps([171, -342, 0, 342, 171]) == 1
    assert dsps([171, 85, 0, 683, 171]) == 3


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("1 if w[1, 1] > 0 else 0", "np.where"),
        ("w[0, 0] and w[0, 1]", "write &"),
        ("np.sqrt(w[1, 1])", "np.take"),
        ("math.exp(w[1, 1])", "np.take"),
        ("(1, 2)[w[1, 1] & 1]", "np.take"),
        ("w[0, 0] / w[1, 1]", "division by a constant"),
        ("w[0, 0] // 0", "division by zero"),
        ("np.take([1, 2, 3], w[1, 1])", r"can be 0 to 255, but the table has 3"),
        ("(w[1, 1] * 0.3) & 1", "np.floor"),
        ("w[3, 0]", "out of bounds"),
        ("w[1, 1] + missing", "NameError"),
    ],
)
def test_what_cannot_be_traced_is_named_at_its_line(body, advice, tmp_path):
    (tmp_path / "r.py").write_text(
        f"import math\nimport numpy as np\ndef f(w):\n    return {body}\n"
    )
    with pytest.raises(dse.SpecError, match=rf"workload.rule: .*r\.py:4: .*{advice}"):
        stencil([8, 8], f"{tmp_path}/r.py:f")
