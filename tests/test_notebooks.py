from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from dse.ui.lab import copy_examples

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))


@pytest.mark.system
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_it_is_stored_clean_and_runs(path, tmp_path):
    copy_examples(tmp_path)
    notebook = nbformat.read(tmp_path / "notebooks" / path.name, as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, store_widget_state=False).execute(cwd=tmp_path / "notebooks")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert outputs
    warnings = "".join(output["text"] for output in outputs if output.get("name") == "stderr")
    assert not [line for line in warnings.splitlines() if "front is approximate" not in line]


def test_the_users_edits_are_kept(tmp_path):
    copy_examples(tmp_path)
    edited, deleted = tmp_path / "configs/vit_gemm.yaml", tmp_path / "notebooks" / NOTEBOOKS[0].name
    edited.write_text("mine")
    deleted.unlink()
    copy_examples(tmp_path)
    assert edited.read_text() == "mine"
    assert deleted.read_bytes() == NOTEBOOKS[0].read_bytes()
