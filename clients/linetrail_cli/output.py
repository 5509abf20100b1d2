"""Decides where each input's results go, and in which formats."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial, reduce
from pathlib import Path
from typing import Self

from linetrail.errors import InputError, OptionError
from linetrail.export import Export, Format
from linetrail.export.escaping import printable
from linetrail.export.files import partial_of
from linetrail.export.output import is_finished
from linetrail.export.rows import Result
from linetrail.options import Field, Options
from linetrail_cli.resume import is_made_from, noting
from linetrail_cli.sources import Source
from linetrail_cli.turns import Turns


def complain(message: str) -> None:
    print(f"linetrail: {printable(message)}", file=sys.stderr)


@dataclass(frozen=True)
class Plan:
    """One output for all inputs together (standard output if `path` is None), or one for each."""

    format: Format
    path: Path | None
    own_paths: dict[Source, Path] = field(default_factory=dict)


class Outputs:
    """All of a command's outputs. With `resume`, those that are finished are left alone."""

    def __init__(
        self,
        sources: list[Source],
        paths: list[str] | None,
        formats: list[Format] | None,
        live: bool = False,
        all_cues: bool = False,
        resume: bool = False,
        has_library: bool = False,
        fields: Iterable[Field] = (),
    ) -> None:
        pairs = [] if has_library and not (paths or formats) else _paired(paths, formats)
        self._plans = [_plan(sources, *pair, resume) for pair in pairs]
        self._resume = resume
        is_camera = any(source.is_camera for source in sources)
        names = [field.name for field in fields]
        self._open = partial(Export, live=live, camera=is_camera, all_cues=all_cues, fields=names)
        shared = [plan for plan in self._plans if not plan.own_paths]
        if sum(plan.path is None for plan in shared) > 1:
            raise OptionError("only one format can go to standard output: give each its own -o")
        if resume and (shared or is_camera):
            raise OptionError("--resume needs outputs of each input's own: give -o FOLDER/")
        self._shared = [
            self._open(plan.path, plan.format, name_sources=len(sources) > 1) for plan in shared
        ]
        self._turns = Turns(sources, self._write_shared)
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        for export in self._shared:
            self._resources.enter_context(export)
        self._resources.callback(self._turns.close)
        return self

    def __exit__(self, *error: object) -> None:
        self._resources.__exit__(*error)  # type: ignore[arg-type]

    @property
    def formats(self) -> list[Format]:
        return [plan.format for plan in self._plans]

    @property
    def paths(self) -> list[Path | None]:
        return [path for plan in self._plans for path in plan.own_paths.values() or [plan.path]]

    @property
    def on_terminal(self) -> Format | None:
        """The format that a person is watching come, if any."""
        printed = (plan.format for plan in self._plans if plan.path is None)
        return next(printed, None) if sys.stdout.isatty() else None

    def needs(self, options: Options) -> Options:
        return reduce(lambda needed, format: format.needs(needed), self.formats, options)

    def are_finished(self, source: Source) -> bool:
        return not (self._shared or self._own(source))

    @contextmanager
    def export(
        self, source: Source, drawn: Path | None = None
    ) -> Iterator[Callable[[Result], None]]:
        """Writes one input's results to all outputs. Each input can have a thread of its own.

        `drawn` is its annotated video, which is written elsewhere meanwhile.
        """
        with ExitStack() as stack:
            own = self._own(source)
            paths = [path for path, _ in own] + ([drawn] if drawn else [])
            stack.enter_context(noting(source, paths, self._resume))
            exports = [stack.enter_context(self._open(*output)) for output in own]
            if self._shared:
                stack.callback(self._turns.end, source)

            def write(result: Result) -> None:
                for export in exports:
                    export.write(source.name, result)
                if self._shared:
                    self._turns.write(source, result)

            try:
                yield write
            except InputError:
                for export in self._shared:
                    export.note_failure()
                raise

    def _own(self, source: Source) -> list[tuple[Path, Format]]:
        outputs = [(plan.own_paths[source], plan.format) for plan in self._plans if plan.own_paths]
        return [
            (path, format)
            for path, format in outputs
            if not (self._resume and is_finished(path, format) and is_made_from(source, path))
        ]

    def _write_shared(self, source: Source, result: Result) -> None:
        for export in self._shared:
            export.write(source.name, result)


def _paired(
    paths: list[str] | None, formats: list[Format] | None
) -> list[tuple[str, Format | None]]:
    """Formats go with outputs in order. One output takes several, and one format serves all those
    whose extensions name none."""
    paths, formats = paths or ["-"], formats or []
    if len(paths) == 1:
        return [(paths[0], format) for format in formats] or [(paths[0], None)]
    if len(formats) == len(paths):
        return list(zip(paths, formats, strict=True))
    unnamed = [path for path in paths if not Format.of(Path(path))]
    if len(formats) > 1 or (formats and not unnamed):
        raise OptionError("give a --format for each -o, or one for those without an extension")
    return [(path, formats[0] if formats and path in unnamed else None) for path in paths]


def _plan(sources: list[Source], name: str, format: Format | None, resume: bool) -> Plan:
    path = None if name == "-" else Path(name)
    is_batch = len(sources) > 1 or sources[0].is_from_folder
    by_extension = Format.of(path) if path else None
    is_folder = path is not None and (
        path.is_dir() or name.endswith(("/", os.sep)) or (is_batch and not path.suffix)
    )
    if path and not (format or by_extension or is_folder):
        raise OptionError(f"the extension of {name} names no format: give --format, or FOLDER/")
    format = format or (Format.JSONL if is_folder else by_extension or Format.TABLE)
    if path and is_folder and (is_batch or format is not Format.CROPS):
        return Plan(format, path, paths_in(path, sources, format.extension, resume))
    if len(sources) == 1:
        return Plan(format, path, {sources[0]: path} if path else {})
    if not format.holds_several_sources:
        raise OptionError(f"{format} holds one input: name a folder with -o FOLDER/")
    return Plan(format, path)


def paths_in(
    folder: Path, sources: list[Source], extension: str, resume: bool
) -> dict[Source, Path]:
    """`a.mp4` gives `a.srt`; beside `a.mkv` it gives `a.mp4.srt`; a namesake gets a number."""
    stems = Counter(str(source.relative.with_suffix("")).casefold() for source in sources)
    used: Counter[str] = Counter()
    paths = {}
    for source in sources:
        stem = str(source.relative.with_suffix(""))
        name = stem if stems[stem.casefold()] == 1 else str(source.relative)
        used[name.casefold()] += 1
        number = f"-{used[name.casefold()]}" if used[name.casefold()] > 1 else ""
        path = paths[source] = folder / f"{name}{number}{extension}"
        # Nobody named this file, and beside a video it is likely somebody's own work.
        is_replaced = path.is_file() and not (resume or source.is_camera)
        if is_replaced and path.parent.resolve() == Path(source.location).parent.resolve():
            raise OptionError(f"{path} already exists: remove it, or name another folder")
    return paths


def protect(sources: list[Source], outputs: Iterable[Path | None]) -> None:
    """Refuse to write over an input, or to write one file twice."""

    def identity(path: str | Path) -> tuple[int, int]:
        return os.stat(path).st_dev, os.stat(path).st_ino

    inputs = {identity(source.location) for source in sources if os.path.isfile(source.location)}
    written = set()
    for output in filter(None, outputs):
        for path in [output] if output.is_dir() else [output, partial_of(output)]:
            if os.path.isfile(path) and identity(path) in inputs:
                raise OptionError(f"{path} is an input, so it cannot be an output too")
            if path.resolve() in written:
                raise OptionError(f"{path} is named for two outputs")
            written.add(path.resolve())
