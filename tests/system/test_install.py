import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.system
ROOT = Path(__file__).parents[2]


def test_the_wheel_works_outside_the_checkout(tmp_path):
    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, text=True)

    run(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
    run(sys.executable, "-m", "venv", "venv")
    run(tmp_path / "venv/bin/pip", "install", *tmp_path.glob("dist/*.whl"))
    dse = tmp_path / "venv/bin/dse"
    (tmp_path / "s.yaml").write_text(run(dse, "init", "gemm"))
    assert "equals NumPy's" in run(dse, "run", "s.yaml")
    example = shutil.copytree(ROOT / "examples/rowsum", tmp_path / "rowsum")
    run(tmp_path / "venv/bin/pip", "install", example)
    (tmp_path / "rowsum.yaml").write_text(run(dse, "init", "rowsum"))
    assert "equals NumPy's" in run(dse, "run", "rowsum.yaml")
    run(dse, "lab", "--version")
    assert (tmp_path / "dse-lab/notebooks/01_quick_start.ipynb").exists()
    assert (tmp_path / "dse-lab/configs/vit_gemm.yaml").exists()
