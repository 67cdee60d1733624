"""The notebook runs from top to bottom in a real kernel, and is stored without its outputs."""

import nbformat
from nbclient import NotebookClient

from tests.docs.manual import ROOT


def test_the_notebook_is_stored_bare_and_draws_its_plots_without_a_warning(tmp_path):
    notebook = nbformat.read(ROOT / "docs/guides/research.ipynb", as_version=4)
    nbformat.validate(notebook)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    code.append(
        nbformat.v4.new_code_cell("print({one.kind for one in results['hush alone'].long_lie.delays} - {None})")
    )
    notebook.cells.append(code[-1])
    NotebookClient(notebook, timeout=240, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in code for output in cell.outputs]
    assert sum("image/png" in output.get("data", ()) for output in outputs) == 3
    assert [output.text for output in outputs if output.output_type == "stream"] == ["{'hush'}\n"]
