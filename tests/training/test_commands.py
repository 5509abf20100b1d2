"""Each training command, for a few steps on synthetic pictures."""

import numpy as np
import pytest
from typer.testing import CliRunner

from linetrail import models
from linetrail.detection import Detector
from linetrail_training.cli import app
from linetrail_training.labels import read_folder
from linetrail_training.scoring import detection_scores, match
from linetrail_training.truth import visible_regions
from tests.engine.detection import drawing

pytest.importorskip("torch", reason="needs the 'train' extra")


def run(*arguments):
    CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    drawing.chinese_font(10)
    folder = tmp_path_factory.mktemp("scenes")
    run("synthesise", "--out", folder, "--count", 100, "--seed", 7)
    return folder


def f_of(loaded, scenes):
    matches = []
    for example in read_folder(scenes)[:6]:
        lines = Detector(loaded).detect(example.picture()).lines
        matches.append(
            match(
                [{"polygon": line.ribbon.polygon} for line in lines],
                visible_regions(example),
                "line",
            )
        )
    return detection_scores(matches)["f"]


def test_a_seed_repeats_its_pictures(scenes, tmp_path):
    run("synthesise", "--out", tmp_path, "--count", 3, "--seed", 7)
    assert (tmp_path / "000002.jpg").read_bytes() == (scenes / "000002.jpg").read_bytes()


def test_the_shipped_models_find_the_lines_of_unseen_scenes(scenes):
    assert f_of(drawing.models(), scenes) > 0.7


@pytest.mark.parametrize(
    ("file", "command"),
    [
        (models.TEXT_MAP_FILE, ["text-map", "--steps", 4, "--fine-tune"]),
        (models.CHARACTERS_FILE, ["characters", "--steps", 6, "--pictures", 6, "--fine-tune"]),
        (models.LINKS_FILE, ["links", "--pictures", 45]),
        (models.HMM_FILE, ["hmm", "--pictures", 30, "--components", 2, "--steps", 60]),
        (models.VERDICTS_FILE, ["verdict", "--pictures", 20]),
    ],
)
def test_a_command_writes_a_new_model_that_works(scenes, tmp_path, file, command):
    run(*command, scenes, "--out", tmp_path)
    assert (tmp_path / file).read_bytes() != (models.SHIPPED / file).read_bytes()
    assert f_of(models.Models.load(tmp_path), scenes) > 0.5


def test_the_trackers_judgements_can_be_fitted(scenes, tmp_path):
    run("tracker", scenes, "--out", tmp_path, "--films", 30)
    fitted, shipped = models.Models.load(tmp_path).tracker, drawing.models().tracker
    assert fitted.keys() == shipped.keys()
    for name, classifier in fitted.items():
        assert np.isfinite(classifier.hidden_weights).all()
        assert not np.array_equal(classifier.hidden_weights, shipped[name].hidden_weights)


def test_the_text_map_learns_from_nothing(scenes):
    import torch

    from linetrail_training.optimiser import Optimiser
    from linetrail_training.text_map.crops import Crops
    from linetrail_training.text_map.network import TextMapNetwork
    from linetrail_training.text_map.targets import map_loss

    torch.manual_seed(0)
    crops = Crops([read_folder(scenes)[:4]], 0)
    crops.size = 96
    pictures, *targets = (
        torch.from_numpy(np.stack(part))
        for part in zip(*map(crops.__getitem__, range(4)), strict=True)
    )
    network = TextMapNetwork().to(memory_format=torch.channels_last)
    optimiser, losses = Optimiser(network, 0.05, 30), []
    for step in range(30):
        loss = map_loss(network(pictures.permute(0, 3, 1, 2).float()), *targets)
        optimiser.step(loss, step)
        losses.append(loss.item())
    assert losses[-1] < losses[0] / 2


def test_greyless_scenes_show_their_text_in_colour_alone(scenes, tmp_path):
    run("synthesise", "--out", tmp_path, "--count", 4, "--kind", "greyless")
    strips = [r.straighten(e.picture(), 16) for e in read_folder(tmp_path) for r in e.ribbons]
    assert strips
    for strip in strips:
        assert strip.std((0, 1)).max() > 2 * (strip @ (0.11, 0.59, 0.3)).std()


def test_the_trained_hmms_score_a_line_as_their_export_does():
    import torch

    from linetrail_training.hmms import LONGEST, HmmPair

    torch.manual_seed(0)
    pair, windows = HmmPair(3), 0.2 * torch.rand(1, LONGEST, 168)
    text, other = pair.exported().values()
    seen = text.observations(windows[0, :9].numpy())
    ratio = (text.log_likelihood(seen) - other.log_likelihood(seen)) / 9
    assert ratio == pytest.approx(pair(windows, torch.tensor([9])).item(), abs=0.01)
