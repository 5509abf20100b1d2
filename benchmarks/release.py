"""The CPU time of the command with reading, against that of another release.

python -m benchmarks release OTHER_LINETRAIL FOLDER...

Both use the LINETRAIL_READER_MODEL that is set. `--reader-model` gives this one another.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.video_runs import decoding, table


def seconds(command: list[str], folder: Path, env: dict[str, str] | None = None) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with tempfile.TemporaryDirectory() as results:
        arguments = [folder, "--read", "--jobs", "1", "-o", f"{results}/all.jsonl"]
        subprocess.run([*command, *arguments], check=True, capture_output=True, env=env)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(other: str, folders: list[Path], reader_model: str = "") -> None:
    ours = [sys.executable, "-m", "linetrail_cli", "track"]
    ours += ["--reader-model", reader_model] if reader_model else []
    without_our_code = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    times = {
        folder.name: [
            seconds(ours, folder),
            seconds([other, "track"], folder, without_our_code),
            sum(decoding(clip)[0] for clip in folder.glob("*.mp4")),
        ]
        for folder in folders
    }
    times["all"] = [sum(column) for column in zip(*times.values(), strict=True)]
    rows = [
        [name, f"{now / then:.2f}", f"{now / decoded:.1f}", f"{then / decoded:.1f}"]
        for name, (now, then, decoded) in times.items()
    ]
    table(["Footage", "Against the other", "Against decoding", "The other, against decoding"], rows)
