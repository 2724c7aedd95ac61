import doctest
import re
import subprocess
import sys

import pytest

import monitor.stream.monitor
import monitor.stream.run
import training.encoder
from tests.support import ROOT


@pytest.mark.parametrize("module", [monitor.stream.monitor, monitor.stream.run, training.encoder])
def test_examples_in_docstrings_hold(module):
    result = doctest.testmod(module)
    assert result.attempted and not result.failed


def test_examples_in_the_manual_hold():
    result = doctest.testfile(str(ROOT / "docs" / "python.md"), module_relative=False)
    assert result.attempted and not result.failed


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


def test_troubleshooting_covers_every_state():
    page = (ROOT / "docs" / "troubleshooting.md").read_text("utf-8")
    assert all(f"`{state}`" in page for state in monitor.stream.reading.STATES)


def test_the_live_path_imports_nothing_heavy():
    code = "import sys, monitor.cli.streams, monitor.cli.score; print(*{name.split('.')[0] for name in sys.modules})"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "numba" in imported
    assert not {"training", "sklearn", "pandas", "torch", "matplotlib", "sounddevice"} & set(imported)
