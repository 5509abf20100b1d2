"""Expands the command line's files and folders into a list of inputs."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from linetrail.errors import InputError
from linetrail.export.files import is_stream
from linetrail.sources.files import listed_files

PICTURES = r"\.(jpe?g|jfif|png|webp|tiff?|bmp|gif|avif|hei[cf]|jp2|p[bgp]m)"
VIDEOS = (
    r"\.(mp4|m4v|mov|3gp|mkv|webm|ts|m2?ts|mpe?g|vob|flv|avi|wmv|asf|mxf|ogv|nut|rm|rmvb|dv|dav"
    r"|wtv|ivf|y4m|h?26[45]|hevc|m2v|mjpe?g|gif|m3u8)"
)


@dataclass(frozen=True, eq=False)  # a file that is named twice is two inputs
class Source:
    location: str  # as the engine takes it
    name: str  # safe to show: a camera's has no password
    relative: Path  # its place in a folder of outputs
    is_camera: bool = False
    is_from_folder: bool = False

    @property
    def is_stream(self) -> bool:
        """Whether it can be read only once, and only by this process."""
        return self.is_camera or self.location == "-" or is_stream(Path(self.location))


def expand(arguments: list[str], extensions: str, skip: list[Path]) -> list[Source]:
    """Folders are searched to any depth, leaving out hidden files, strays, and `skip`."""
    sources = []
    for argument in arguments:
        if Path(argument).is_dir():
            found = _search(Path(argument), extensions, skip)
            if not found:
                kind = "pictures" if extensions == PICTURES else "videos"
                raise InputError(f"{argument}: there are no {kind} in this folder")
            sources += found
        else:
            sources.append(single(argument))
    return sources


def single(argument: str) -> Source:
    if not Path(argument).is_file():
        from linetrail.sources.camera import Camera, is_camera

        if is_camera(argument):
            return Source(argument, str(Camera(argument)), Path("camera"), is_camera=True)
    return Source(argument, argument, Path("stdin" if argument == "-" else Path(argument).name))


def _search(folder: Path, extensions: str, skip: list[Path]) -> list[Source]:
    # An earlier run's outputs may lie inside the folder, and must not become inputs.
    skipped = [path.resolve() for path in skip if folder.resolve() in path.resolve().parents]
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if re.fullmatch(extensions, path.suffix.lower())
        and (path.is_file() or not path.exists())  # a broken link deserves its error
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not any(path.resolve().is_relative_to(output) for output in skipped)
    ]
    parts = {
        part for path in found if path.suffix.lower() == ".m3u8" for part in listed_files(path)
    }
    return [
        Source(str(path), str(path), path.relative_to(folder), is_from_folder=True)
        for path in found
        if not parts or path.resolve() not in parts  # its playlist stands for it
    ]
