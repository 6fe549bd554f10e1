"""The examples in the guides run, and print what the guides show."""

import doctest
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
PYTHON_PAGES = sorted(page.name for page in DOCS.glob("*.md") if "```python" in page.read_text(encoding="utf-8"))
PYTHON_PAGES.remove("dask.md")  # test_dask.py runs it, on a cluster and a store


def blocks(page, language):
    found = re.findall(
        rf"^```{language}\n(.*?)^```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )
    assert found
    return "".join(found)


@pytest.mark.parametrize("page", PYTHON_PAGES)
def test_python_guide(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = doctest.DocTestParser().get_doctest(blocks(page, "python"), {}, page, None, 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(examples)
    assert results.attempted > 0
    assert results.failed == 0


def test_command_line_guide(tmp_path):
    prelude = f'colonnade() {{ {shlex.quote(sys.executable)} -m colonnade "$@"; }}; '
    for example in re.split(r"^\$ ", blocks("cli.md", "console"), flags=re.MULTILINE)[1:]:
        command, _, shown = example.partition("\n")
        printed = subprocess.check_output(prelude + command, shell=True, cwd=tmp_path, text=True)
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE), (
            printed
        )
