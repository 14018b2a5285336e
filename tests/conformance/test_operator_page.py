from pathlib import Path

from tests.harness import run_python

PAGE = Path(__file__).parents[2] / "docs" / "operators.md"
INTRODUCTION = """# Operators

What `onnx-import ops` prints. Each operator is translated at every listed opset and with
every attribute, apart from its limits. A model that needs anything else is refused by name.
The [last table](#not-translated) gives the reason for each operator of onnxruntime's that is left out.

"""


def test_the_page_is_current(request):
    """`pytest --snapshot-update` rewrites it."""
    # In a fresh interpreter, since other tests register operators of their own.
    code = "from onnx_import.cli.operator_table import operator_table as t; print(t(), end='')"
    page = INTRODUCTION + run_python(code)
    if request.config.option.update_snapshots:
        PAGE.write_text(page, encoding="utf-8")
    assert PAGE.read_text(encoding="utf-8") == page
