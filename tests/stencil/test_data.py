import numpy as np
import pytest
from grids import stencil
from PIL import Image

import dse

GRID = np.array([[1.5, -2, 3], [40, 0.25, 6]])


def loaded(path, shape=None, dtype="q8.8"):
    problem = stencil(shape, lambda w: w.sum(), window=1, dtype=dtype, data=path)
    return problem.design().simulate().output


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2,3\n40,0.25,6\n",
        "\ufeffScan 3\r\n\r\na;b;c\r\n1,5;-2;3;\r\n;;\r\n40;0,25;6;\r\n",
        "# from savetxt\n1.5e0  -2 +3\n  40 .25 6",
        '"1.5"\t"−2"\t"3"\n4E1\t0.25\t6\n\n',
    ],
)
def test_tables_load_as_people_save_them(text, tmp_path):
    (tmp_path / "x.CSV").write_bytes(text.encode())
    np.testing.assert_array_equal(loaded(tmp_path / "x.CSV"), GRID)


@pytest.mark.parametrize(
    "text",
    ["1.200;2,5", "1.200,00;2,50", "1,200;2.5", '"1,200",2.5', "1\xa0200\t2,5", "1200.000 2.500"],
)
def test_one_decimal_mark_serves_a_table(text, tmp_path):
    (tmp_path / "x.csv").write_bytes(f"```\n{text}\n```".encode())
    assert loaded(tmp_path / "x.csv", dtype="q16.8").tolist() == [1200, 2.5]


def test_a_line_may_be_a_row_or_a_column(tmp_path):
    for text in ("1,2,3", "value\n1\n2\n3\n"):
        (tmp_path / "x.csv").write_text(text)
        assert (
            loaded(tmp_path / "x.csv").tolist()
            == loaded(tmp_path / "x.csv", 3).tolist()
            == [1, 2, 3]
        )


def test_arrays_and_images_load(tmp_path):
    grey = np.random.default_rng(0).integers(256, size=(5, 7), dtype=np.uint8)
    np.save(tmp_path / "x.npy", grey)
    Image.fromarray(grey).convert("RGB").save(tmp_path / "x.png")
    Image.fromarray(grey * np.uint16(257)).save(tmp_path / "deep.png")
    for name in ("x.npy", "x.png"):
        np.testing.assert_array_equal(loaded(tmp_path / name, dtype="uint8"), grey)
    np.testing.assert_array_equal(
        loaded(tmp_path / "deep.png", dtype="uint16"), grey * np.uint16(257)
    )
    np.testing.assert_array_equal(loaded(tmp_path / "x.png", dtype="bool"), grey > 127)


def test_nothing_is_lost_silently(tmp_path):
    deep = Image.fromarray(np.full((1, 2), 4000, np.uint16))
    deep.save(tmp_path / "deep.png")
    assert (loaded(tmp_path / "deep.png", [1, 2, 3], "uint16") == 4000).all()
    deep.save(tmp_path / "stack.tif", save_all=True, append_images=[deep])
    np.savez(tmp_path / "twins.npz", x=[1], X=[2])
    (tmp_path / "long.csv").write_text(f"{2**53 + 1},1")
    for name, cause in (("stack.tif", "frames"), ("twins.npz", "one name"), ("long.csv", "exact")):
        with pytest.raises(dse.SpecError, match=cause):
            loaded(tmp_path / name, dtype="int64")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.csv", "1,2,3\n4,5\n", "ragged: line 2 has 2 values"),
        ("x.csv", "\n\n", "empty"),
        ("x.csv", "1,2\n3,x\n", "line 2, column 2: 'x' is not a number"),
        ("x.csv", "#DIV/0!,2,3\n4,5,6\n", "line 1, column 1: '#DIV/0!' is not a number"),
        ("x.csv", "1,2\n,4\n", "line 2, column 1"),
        ("x.csv", "1,2\n3,128\n", r"128.0 at \[1, 1\] does not fit q8.8"),
        ("x.csv", "1,nan\n3,4\n", r"nan at \[0, 1\]"),
        ("x.csv", '"1,200",3', "line 1, column 1: '1,200' may be thousands or a decimal"),
        ("x.csv", "1;2\n3;4.000", "line 2, column 2: '4.000' may be thousands or a decimal"),
        ("x.csv", "1,5;2\n3;4.5", "line 2, column 2: '4.5' is not a number, as the others"),
        ("x.csv", "value\nn/a\n2\n", "line 2, column 1: 'n/a' is not a number"),
        ("x.csv", ",a,b\n0,5,6\n1,7,8\n", "labels of rows or columns"),
        ("x.csv", ",0,1\n0,5,6\n", "labels of rows or columns"),
        ("x.csv", "0,1\n5.0,6.5\n", "labels of rows or columns"),
        ("x.npy", "hello", "x.npy"),
        ("x.png", "hello", "not an image"),
    ],
)
def test_bad_files_are_named(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(dse.SpecError, match=f"workload.data: .*{message}"):
        loaded(tmp_path / name)


@pytest.mark.parametrize(
    ("workload", "message"),
    [
        ({"rule": np.sum, "window": [3, 4]}, "anchor: an even window has no centre"),
        ({"rule": {"taps": [[1, 2], [3]]}}, "rule.taps: it is ragged"),
        ({"rule": {"eca": 30}}, "rule: its window is 1-D, but the grid is 2-D"),
        ({"rule": "sobol"}, "did you mean 'sobel'"),
        ({"rule": {"traced": [["tap", "a b", 0]]}}, "step 0 is damaged"),
        ({"rule": {"traced": [["const", 1], ["exec", 0]]}}, "step 1, 'exec', is damaged"),
        ({"boundary": "valid", "steps": 4, "out_dtype": "uint8"}, "leaves nothing of axis 0"),
        ({"boundary": {"constant": -1}}, "boundary: -1 does not fit uint8"),
        ({"boundary": ["edge"] * 3}, "has 3 entries, but the grid has 2 axes"),
        ({"dtype": "float32"}, "dtype: 'float32' is not a type like"),
        ({"steps": 50}, "out_dtype: no type is sure to hold 50 steps"),
        ({"data": np.full((8, 8), 0.5)}, "whole numbers from 0 to 255"),
        ({"data": np.zeros((8, 9))}, r"has shape \(8, 9\)"),
    ],
)
def test_mistakes_are_named(workload, message):
    with pytest.raises(dse.SpecError, match=message):
        stencil([8, 8], **workload)


def test_a_result_keeps_its_rule_and_its_data(tmp_path):
    (tmp_path / "r.py").write_text("def f(w):\n    return w.max() - w.min()\n")
    x = np.random.default_rng(0).integers(256, size=(9, 9))
    problem = stencil(None, f"{tmp_path}/r.py:f", data=x, spec={"search": {"trials": 3}})
    expected = problem.search(tmp_path / "out").pick().simulate().output
    (tmp_path / "r.py").unlink()
    np.testing.assert_array_equal(dse.open(tmp_path / "out").pick().simulate().output, expected)
