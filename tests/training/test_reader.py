"""Drawing strips, and training the readers on them for a few steps."""

from contextlib import closing
from itertools import islice

import numpy as np
import pytest
from typer.testing import CliRunner

from linetrail.models import QUICK_FILE, SHIPPED
from linetrail.models.network import Network
from linetrail.reading.characters import BORDER, HIDDEN
from linetrail.reading.reader import Reader
from linetrail_training.cli import app

torch = pytest.importorskip("torch", reason="needs the 'train' extra")

from linetrail_training.layers import normalised  # noqa: E402
from linetrail_training.reader import feeds, weights  # noqa: E402
from linetrail_training.reader.kit import load_kit  # noqa: E402
from linetrail_training.reader.loss import ctc_losses  # noqa: E402
from linetrail_training.reader.network import SHAPES, ReaderNetwork  # noqa: E402
from linetrail_training.reader.train import CHECKPOINT_FILE  # noqa: E402
from linetrail_training.synthesis.fonts import font_files  # noqa: E402


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture(scope="module")
def kit_folder(tmp_path_factory):
    fonts, folder = tmp_path_factory.mktemp("fonts"), tmp_path_factory.mktemp("kit")
    installed = [file for file in font_files([]) if file.name == "DejaVuSans.ttf"]
    if not installed:
        pytest.skip("needs the font DejaVu Sans")
    (fonts / installed[0].name).symlink_to(installed[0])
    run("kit", "--fonts", fonts, "--out", folder, "--scenery", 8)
    return folder


@pytest.fixture(scope="module")
def kit(kit_folder):
    return load_kit(kit_folder)


def drawn(kit, count, seed=0):
    return list(islice(feeds.random_strips(kit, (3, 12), np.random.default_rng(seed)), count))


def share_read(path, strips):
    reader = Reader(Network(path))
    plain = [strip for strip in strips if strip.text.isascii() and BORDER not in strip.text]
    return np.mean([reader.read(strip.picture).text() == strip.text for strip in plain])


def test_a_seed_repeats_its_strips(kit):
    for first, second in zip(drawn(kit, 30), drawn(kit, 30), strict=True):
        assert first.text == second.text and np.array_equal(first.picture, second.picture)


def test_strips_show_what_their_labels_say(kit):
    strips = drawn(kit, 300)
    assert share_read(SHIPPED / QUICK_FILE, strips) > 0.75
    assert {BORDER, HIDDEN} < set("".join(strip.text for strip in strips))
    assert any(not strip.text for strip in strips)


def test_the_loss_is_ctc_over_the_whole_alphabet():
    torch.manual_seed(0)
    symbols, present = torch.nn.Linear(8, 20), torch.randn(3, 12, requires_grad=True)
    embeddings = torch.randn(3, 12, 8, requires_grad=True)
    labels, lengths = torch.tensor([[4, 4, 7, 4], [0, 9, 0, 0], [0, 0, 0, 0]]), [4, 2, 0]
    ours = ctc_losses(symbols, present, embeddings, labels, lengths)
    shown = present.sigmoid()[..., None]
    table = torch.cat([1 - shown, shown * symbols(embeddings).softmax(2)], 2).log().log_softmax(2)
    plain = torch.nn.functional.ctc_loss(
        table.transpose(0, 1), labels + 1, [12] * 3, lengths, reduction="none"
    )
    torch.testing.assert_close(ours, plain)
    inputs = present, embeddings, symbols.weight
    gradients = (torch.autograd.grad(losses.sum(), inputs) for losses in (ours, plain))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_the_shipped_file_is_enough_to_train_on_from(kit):
    pictures, _ = feeds.stacked(drawn(kit, 8), feeds.WIDEST, np.random.default_rng(0))
    network, shipped = ReaderNetwork(SHAPES["quick"]), Network(SHIPPED / QUICK_FILE)
    weights.restore_reader(network, SHIPPED / QUICK_FILE)
    weights.settle_norms(network, normalised(pictures))
    expected = np.stack([shipped(picture[None]) for picture in pictures.numpy()])
    with torch.no_grad():
        present, _ = network.train()(normalised(pictures))
    assert np.abs(present.sigmoid().numpy() - expected).mean() < 0.01


def test_fine_tuning_writes_a_reader_and_resumes(kit, kit_folder, tmp_path):
    command = "reader", kit_folder, "--out", tmp_path, "--fine-tune", "--batch", 8
    run(*command, "--steps", 2)
    run(*command, "--steps", 3)
    state = torch.load(tmp_path / CHECKPOINT_FILE)
    assert state["step"] == state["readers"]["quick"]["average"]["n_averaged"] == 3
    assert (tmp_path / "quick.onnx").read_bytes() != (SHIPPED / QUICK_FILE).read_bytes()
    assert share_read(tmp_path / "quick.onnx", drawn(kit, 150, seed=1)) > 0.75


def test_the_careful_reader_learns_from_nothing_on_a_gpus_feed(kit, tmp_path):
    from linetrail_training.reader.train import Plan, Pupil

    torch.manual_seed(0)
    plan = Plan(["careful"], 8, np.inf, 2, 0.02, False, 0, torch.device("cpu"))
    with closing(feeds.PooledFeed(kit, plan.batch, plan.seed, plan.device)) as feed:
        batches = feed.next_step()
    pupil = Pupil("careful", plan, batches[0].strips)
    for step in range(plan.steps):
        pupil.learn(batches, step, 0)
    assert pupil.losses[-1] < pupil.losses[0] / 2
    strips = [strip.picture for strip in drawn(kit, 3)]
    weights.export_reader(pupil.averaged(), tmp_path / "careful.onnx", strips)
    assert Reader(Network(tmp_path / "careful.onnx")).spells("Aж字")


def test_a_folder_that_is_no_kit_is_refused(tmp_path):
    with pytest.raises(ValueError, match="is not a kit"):
        run("reader", tmp_path, "--out", tmp_path / "out")
