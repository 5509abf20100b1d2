"""The options that several commands share."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from linetrail.errors import OptionError
from linetrail.export import Format
from linetrail.options import Gesture, Method, Options, Region

OUTPUT, SELECTING, ENGINE = "Output", "Selecting", "Engine"
ACCESS = "Set LINETRAIL_TOKEN for its token; for TLS, set LINETRAIL_CA_FILE or write grpcs://."


def option(panel: str | None, help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(
        *names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False
    )


def flag(panel: str | None, help: str, name: str) -> Any:
    return option(panel, help, " ", name)  # typer would show <bool>, as if it took a value


FormatOption = Annotated[
    list[Format] | None,
    option(
        OUTPUT,
        f"One of {', '.join(Format)}. Default: by the extension of -o, or table.",
        "NAME",
        "--format",
    ),
]
OutputOption = Annotated[
    list[str] | None,
    option(
        OUTPUT, "A file, or a folder for one file an input. Repeatable.", "PATH", "--output", "-o"
    ),
]
ReadOption = Annotated[
    bool, flag(OUTPUT, "Give each line's words (default), or only its outline.", "--read/--no-read")
]
PatternOption = Annotated[
    list[str] | None,
    option(OUTPUT, "Name a form of text, such as a plate's. Repeatable.", "NAME=REGEX"),
]
RegionOption = Annotated[
    list[str] | None,
    option(SELECTING, "Search only here: pixels, or 0,70%,100%,100%. Repeatable.", "L,T,R,B"),
]
MaskOption = Annotated[
    list[str] | None, option(SELECTING, "Never search here. Repeatable.", "L,T,R,B")
]
MinConfidenceOption = Annotated[float, option(SELECTING, "Drop less certain lines.", "0..1")]
MinHeightOption = Annotated[float, option(SELECTING, "Drop smaller text.", "PIXELS")]
KeepOption = Annotated[
    list[str] | None, option(SELECTING, "Keep only text that contains this. Repeatable.", "REGEX")
]
DropOption = Annotated[
    list[str] | None, option(SELECTING, "Drop text that contains this. Repeatable.", "REGEX")
]
TapOption = Annotated[str | None, option(SELECTING, "Only the line at this pixel.", "X,Y")]
SwipeOption = Annotated[
    str | None, option(SELECTING, "Only the line along this stroke.", "X0,Y0,X1,Y1")
]
ServerOption = Annotated[
    str | None, option(ENGINE, f"Let this linetrail server do the work. {ACCESS}", "HOST:PORT")
]
MethodOption = Annotated[
    Method,
    option(ENGINE, "auto (default), or one paper's method alone: paths or skeleton.", "NAME"),
]
ThreadsOption = Annotated[int | None, option(ENGINE, "Threads for each network. Default: 1.", "N")]
ModelsOption = Annotated[Path | None, option(ENGINE, "A folder with weights of your own.", "DIR")]
LanguageOption = Annotated[
    str | None,
    option(OUTPUT, "The language, if its script needs it: ar, th, hi, bn and others.", "CODE"),
]
ReaderModelOption = Annotated[
    str | None,
    option(
        ENGINE,
        "The recogniser for second opinions: an .onnx file, a folder, a Hub repository, "
        "`tesseract`, or `linetrail` for our own.",
        "MODEL",
    ),
]


def regions(texts: list[str] | None) -> tuple[Region, ...]:
    return tuple(map(Region.parse, texts or ()))


def named(texts: list[str] | None, flag: str, form: str) -> dict[str, str]:
    """The values of a repeated option that is given as NAME=VALUE."""
    values: dict[str, str] = {}
    for text in texts or ():
        if not (match := re.fullmatch(r"(?s)(\w[\w .-]*)=(.+)", text)):
            raise OptionError(f"{flag} takes NAME={form}, not {text!r}")
        if match[1] in values:
            raise OptionError(f"{flag} names {match[1]} twice")
        values[match[1]] = match[2]
    return values


def check_reading(read: bool, options: Options, reader_model: str | None) -> None:
    if not read and (options.read or reader_model):
        raise OptionError("an output or option that was given needs the words: leave out --no-read")


def gesture(tap: str | None, swipe: str | None, time: float = 0.0) -> Gesture | None:
    if tap and swipe:
        raise OptionError("give either --tap or --swipe, not both")
    if tap:
        return Gesture.parse_tap(tap, time)
    return Gesture.parse_swipe(swipe, time) if swipe else None


def seconds(text: str) -> float:
    """Read `90`, `1:30` or `0:01:30.5`."""
    if not re.fullmatch(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)", text):
        raise OptionError(f"expected seconds or H:MM:SS, not {text!r}")
    return sum(float(part) * 60.0**i for i, part in enumerate(reversed(text.split(":"))))
