import re

import pytest

from benchmarks.__main__ import run, summaries
from tests.support.programs import ROOT


def test_the_docs_name_only_benchmarks_that_exist():
    pages = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    assert set(re.findall(r"python -m benchmarks\W([a-z_]+)", pages)) <= summaries().keys()


@pytest.mark.parametrize("name", summaries())
def test_each_benchmark_loads_and_explains_itself(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        run(name, "--help")
    assert f"Usage: python -m benchmarks {name}" in capsys.readouterr().out
