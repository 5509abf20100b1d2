from dataclasses import replace

import pytest

from linetrail import models
from linetrail.detection import Detector
from linetrail.errors import ModelError
from linetrail.reading.stills import still_detector
from tests.engine.detection import drawing

SHIPPED = [name for name in models.FILES if (models.SHIPPED / name).exists()]


def test_a_folder_replaces_only_the_models_that_it_holds(tmp_path):
    verdicts = drawing.models().verdicts
    doubter = replace(verdicts["auto"], bias=verdicts["auto"].bias - 100)
    models.save(tmp_path / models.VERDICTS_FILE, verdicts | {"auto": doubter})
    picture = drawing.blank()
    drawing.write(picture, "Harbour", 100, 100)
    own = Detector(models.Models.load(tmp_path))
    assert len(own.pieces(picture)) == len(drawing.find(picture)) == 1
    assert own.detect(picture).lines == []


def test_verdicts_from_before_the_reader_had_a_say_stand_alone(tmp_path):
    auto = drawing.models().verdicts["auto"]
    unsure = replace(auto, weights=0 * auto.weights, bias=0 * auto.bias)
    models.save(tmp_path / models.VERDICTS_FILE, {"auto": unsure})
    picture = drawing.blank()
    drawing.write(picture, "Harbour", 100, 100)
    (line,) = still_detector(models.Models.load(tmp_path)).detect(picture).lines
    assert line.confidence == 0.5


def test_a_folder_without_models_is_refused(tmp_path):
    with pytest.raises(ModelError, match="holds no model"):
        models.Models.load(tmp_path)


def test_a_folder_that_holds_only_a_retired_model_opens(tmp_path):
    (tmp_path / "appearance.onnx").touch()
    assert models.Models.load(tmp_path).tracker.keys() == models.Models.load().tracker.keys()


@pytest.mark.parametrize("name", SHIPPED)
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_model_is_named(tmp_path, name, kept):
    whole = (models.SHIPPED / name).read_bytes()
    (tmp_path / name).write_bytes(whole[: int(len(whole) * kept)])
    with pytest.raises(ModelError, match=name):
        models.Models.load(tmp_path)


def test_the_shipped_models_fit_in_sixteen_megabytes():
    assert sum(path.stat().st_size for path in models.SHIPPED.iterdir()) < 16e6
