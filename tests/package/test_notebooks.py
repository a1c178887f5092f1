import nbformat
import pytest
from nbclient import NotebookClient

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("enhance", ["Boundaries:", "guided by peaks", "boundaries differ", "image/png"]),
        ("train", ["simulated.cool", "reads"]),
        ("predtad", ["conserved", "log2_fold_change"]),
    ],
)
def test_notebook_runs_top_to_bottom(name, shown, pytestconfig, tmp_path):
    notebook = nbformat.read(pytestconfig.rootpath / "notebooks" / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = str([cell.get("outputs") for cell in notebook.cells])
    assert [text for text in shown if text not in outputs] == []
