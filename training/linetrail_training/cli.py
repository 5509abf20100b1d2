"""`linetrail-train`: one seeded command for each model."""

from __future__ import annotations

import logging
import math
import sys
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from linetrail import models
from linetrail.detection import Detector
from linetrail.errors import LinetrailError
from linetrail.options import Method
from linetrail.reading.recogniser import Recognisers
from linetrail.reading.stills import still_detector
from linetrail_training.labels import Example, read_folder
from linetrail_training.views import views

app = typer.Typer(
    help="Train linetrail's models. It needs the package's `train` extra.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

Folders = Annotated[list[Path], typer.Argument(help="Folders of pictures with a labels.jsonl.")]
Out = Annotated[Path, typer.Option(help="The models folder to write to.")]
Seed = Annotated[int, typer.Option(help="Seeds every random choice.")]
Steps = Annotated[int, typer.Option(help="Batches to train on.", min=1)]
Pictures = Annotated[int, typer.Option(help="Pictures to gather cases from.", min=1)]
FineTune = Annotated[bool, typer.Option(help="Start from the shipped weights.")]
Fonts = Annotated[
    list[Path] | None,
    typer.Option(help="A folder of fonts, in place of the installed ones.", exists=True),
]


class SceneKind(StrEnum):
    MIXED = "mixed"
    LOOKALIKES = "lookalikes"
    GREYLESS = "greyless"


class ReaderSize(StrEnum):
    QUICK = "quick"
    CAREFUL = "careful"


def training_part(folder: Path) -> list[Example]:
    return [example for example in read_folder(folder) if not example.held_out]


def held_out_part(folder: Path) -> list[Example]:
    if held_out := [example for example in read_folder(folder) if example.held_out]:
        return held_out
    raise ValueError(f"{folder} is too small: none of its pictures falls in the held-out tenth")


def models_in(out: Path) -> models.Models:
    """The models trained so far, and the shipped ones for the rest."""
    out.mkdir(parents=True, exist_ok=True)
    started = any((out / name).exists() for name in models.FILES)
    return models.Models.load(out if started else None)


def detector_in(out: Path, method: Method = Method.AUTO) -> Detector:
    return still_detector(models_in(out), method)


@app.command()
def synthesise(
    out: Annotated[Path, typer.Option(help="The labelled folder to write.")],
    folders: Annotated[
        list[Path] | None, typer.Argument(help="Labelled folders to draw on.")
    ] = None,
    count: Annotated[int, typer.Option(help="Pictures to draw.")] = 8000,
    seed: Seed = 0,
    kind: Annotated[SceneKind, typer.Option(help="What the scenes hold.")] = SceneKind.MIXED,
    fonts: Fonts = None,
) -> None:
    """Draw text in many scripts on the text-free parts of the folders' pictures."""
    from linetrail_training.synthesis.hard_cases import greyless_scene, lookalike_scene
    from linetrail_training.synthesis.scenes import random_scene, write_scenes
    from linetrail_training.synthesis.stock import installed_stock

    draw = {
        SceneKind.MIXED: random_scene,
        SceneKind.LOOKALIKES: lookalike_scene,
        SceneKind.GREYLESS: greyless_scene,
    }[kind]
    photographs = [example for folder in folders or [] for example in training_part(folder)]
    write_scenes(out, range(count), installed_stock(*fonts or []), photographs, seed, draw)


@app.command()
def text_map(
    folders: Folders,
    out: Out,
    steps: Steps = 57_500,
    seed: Seed = 0,
    fine_tune: FineTune = False,
    rate: Annotated[
        float | None, typer.Option(help="The peak learning rate: 0.003, or 0.0004 to fine-tune.")
    ] = None,
) -> None:
    """Train the network that says where to look. Run it again to resume."""
    from linetrail_training.text_map.train import train_text_map

    out.mkdir(parents=True, exist_ok=True)
    parts = [training_part(folder) for folder in folders]
    train_text_map(parts, out, steps, seed, fine_tune, rate or (4e-4 if fine_tune else 3e-3))


@app.command()
def kit(
    out: Annotated[Path, typer.Option(help="The kit folder to write.")],
    folders: Annotated[
        list[Path] | None, typer.Argument(help="Labelled folders, for real words and scenery.")
    ] = None,
    fonts: Fonts = None,
    words: Annotated[
        list[Path] | None, typer.Option(help="A zip of pictures of words, with a labels.tsv.")
    ] = None,
    scenery: Annotated[int, typer.Option(help="Backgrounds to keep.", min=1)] = 600,
    seed: Seed = 0,
) -> None:
    """Gather the fonts, word lists, scenery and real words that `reader` trains on."""
    from linetrail_training.reader.kit import write_kit

    examples = [example for folder in folders or [] for example in training_part(folder)]
    write_kit(out, fonts or [], examples, words or [], scenery, seed)


@app.command()
def reader(
    kit: Annotated[Path, typer.Argument(help="A folder that `kit` wrote.")],
    out: Out,
    size: Annotated[
        list[ReaderSize] | None, typer.Option(help="The readers to train: quick, unless given.")
    ] = None,
    steps: Steps = 100_000,
    minutes: Annotated[float, typer.Option(help="Finish within this time.", min=0.001)] = math.inf,
    fine_tune: FineTune = False,
    rate: Annotated[
        float | None, typer.Option(help="The peak learning rate: 0.0025, or 0.00025 on a CPU.")
    ] = None,
    batch: Annotated[
        int | None, typer.Option(help="Strips in a step: 1024, or 192 on a CPU.", min=2)
    ] = None,
    seed: Seed = 0,
) -> None:
    """Train the networks that read, on a GPU if there is one. Run it again to resume."""
    import torch

    from linetrail_training.reader.kit import load_kit
    from linetrail_training.reader.train import Plan, Run

    has_gpu = torch.cuda.is_available()
    plan = Plan(
        sizes=[each.value for each in size or [ReaderSize.QUICK]],
        steps=steps,
        seconds=60 * minutes,
        batch=batch or (1024 if has_gpu else 192),
        rate=rate or (2.5e-3 if has_gpu else 2.5e-4),
        fine_tune=fine_tune,
        seed=seed,
        device=torch.device("cuda" if has_gpu else "cpu"),
    )
    loaded = load_kit(kit)
    out.mkdir(parents=True, exist_ok=True)
    Run(loaded, out, plan).train()


@app.command()
def characters(
    folders: Folders,
    out: Out,
    pictures: Pictures = 1500,
    steps: Steps = 6000,
    seed: Seed = 0,
    fine_tune: FineTune = False,
) -> None:
    """Train the network that scores MSER regions."""
    from linetrail_training.characters import train_characters

    parts = [training_part(folder) for folder in folders]
    train_characters(detector_in(out), parts, out, pictures, steps, seed, fine_tune)


@app.command()
def links(folders: Folders, out: Out, pictures: Pictures = 450, seed: Seed = 0) -> None:
    """Fit the costs of the graph's links, on the held-out tenth."""
    from linetrail_training.classifiers import fit_links

    rng = np.random.default_rng(seed)
    cases = views([held_out_part(folder) for folder in folders], pictures, rng)
    models.save(out / models.LINKS_FILE, fit_links(detector_in(out), cases, rng))


@app.command()
def hmm(
    folders: Folders,
    out: Out,
    pictures: Pictures = 2600,
    components: Annotated[int, typer.Option(help="Gaussians in each state.", min=1)] = 8,
    steps: Steps = 4000,
    seed: Seed = 0,
) -> None:
    """Fit the text HMM to the detector's right lines, and the other HMM to its mistakes."""
    from linetrail_training.hmm_cases import gather_cases
    from linetrail_training.hmms import fit_hmms

    rng = np.random.default_rng(seed)
    shown = views([training_part(folder) for folder in folders], pictures, rng)
    cases = list(gather_cases(detector_in(out), shown, rng))
    models.save(out / models.HMM_FILE, fit_hmms(cases, components, steps, rng))


@app.command()
def verdict(
    folders: Folders,
    out: Out,
    method: Method = Method.AUTO,
    pictures: Pictures = 800,
    seed: Seed = 0,
) -> None:
    """Fit one method's line confidence, on the held-out tenth, after its other models."""
    from linetrail_training.classifiers import fit_verdicts, verdict_cases

    rng = np.random.default_rng(seed)
    detector = detector_in(out, method)
    shown = views([held_out_part(folder) for folder in folders], pictures, rng)
    cases = [verdict_cases(detector, *view) for view in shown]
    fitted = detector.models.verdicts | fit_verdicts(method, cases, rng)
    models.save(out / models.VERDICTS_FILE, fitted)


@app.command()
def cascade(folders: Folders, out: Out, pictures: Pictures = 800, seed: Seed = 0) -> None:
    """Train the AdaBoost cascade behind taps and swipes. It needs no other model."""
    from linetrail_training.cascade import fit_cascade

    out.mkdir(parents=True, exist_ok=True)
    parts = [training_part(folder) for folder in folders]
    models.save(
        out / models.CASCADE_FILE, fit_cascade(parts, pictures, np.random.default_rng(seed))
    )


@app.command()
def tracker(
    folders: Folders,
    out: Out,
    films: Annotated[int, typer.Option(help="Films to draw and track.", min=30)] = 1500,
    reader_model: Annotated[str, typer.Option(help="The second opinion, as for `track`.")] = "",
    seed: Seed = 0,
) -> None:
    """Fit the tracker's judgements, on drawn films. Do this after the readers and the detector."""
    from linetrail_training.synthesis.stock import installed_stock
    from linetrail_training.tracking.films import random_film
    from linetrail_training.tracking.fit import fit_tracker

    rng, stock = np.random.default_rng(seed), installed_stock()
    examples = [example for folder in folders for example in read_folder(folder)]
    grounds = [example for example in examples if example.held_out or not example.regions]
    drawn = (random_film(stock, grounds, rng) for _ in range(films))
    trained = models_in(out)
    recogniser = Recognisers(reader_model, trained, threads=1).of(None)
    fitted = fit_tracker(islice(drawn, films // 5), drawn, trained, recogniser, rng)
    models.save(out / models.TRACKER_FILE, fitted)


@app.command()
def subtitles(
    out: Out,
    layouts: Annotated[int, typer.Option(help="Videos to lay out.", min=100)] = 16_000,
    seed: Seed = 0,
) -> None:
    """Fit the judgement of what is a subtitle, on drawn layouts. It needs no other model."""
    from linetrail_training.subtitles.train import train_subtitles

    out.mkdir(parents=True, exist_ok=True)
    train_subtitles(out, layouts, seed)


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    cv2.setNumThreads(0)  # OpenCV's thread pool does not survive the data loader's fork
    try:
        app()
    except (LinetrailError, OSError, ValueError) as error:
        sys.exit(f"linetrail-train: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"linetrail-train: {error.name} is missing; install it with the `train` extra")
