"""`linetrail sample`"""

from pathlib import Path
from typing import Annotated

import typer

from linetrail.errors import OptionError
from linetrail.export.output import writing
from linetrail_cli.sources import WRITTEN_VIDEOS


def sample(
    path: Annotated[Path, typer.Argument(metavar="OUT.mp4", help="The file to write.")],
) -> None:
    """Draw a short video to try linetrail on: signs, subtitles and a ticker."""
    from linetrail_cli.sample_clip import write_sample

    if path.suffix.lower() not in WRITTEN_VIDEOS:
        raise OptionError(f"the sample's name must end in {', '.join(WRITTEN_VIDEOS)}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_sample(path)
