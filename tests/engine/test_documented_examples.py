import re
from pathlib import Path

import pysubs2

from linetrail_cli import sample_clip

PAGE = Path(__file__).parents[2] / "docs" / "python.md"


def test_the_python_examples_run_in_order(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sample_clip, "FRAMES", 30)
    sample_clip.write_sample(Path("harbour.mp4"))
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)), {})
    assert "FISH MARKET" in capsys.readouterr().out
    cues = pysubs2.load("first-second.srt")
    assert [cue.text for cue in cues] == ["The last ferry leaves at nine."]
