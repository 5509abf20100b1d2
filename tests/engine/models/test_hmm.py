import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linetrail.detection.phog import line_strip, phog_windows
from linetrail.geometry.ribbon import Ribbon
from linetrail.models.hmm import MixtureHmm
from tests.engine.detection.drawing import blank, models, write


def reference(hmm):
    from hmmlearn.hmm import GMMHMM  # slow to import

    def normalised(shares):
        return shares.astype(float) / shares.astype(float).sum(-1, keepdims=True)

    model = GMMHMM(*hmm.weights.shape, covariance_type="diag")
    model.startprob_, model.transmat_ = normalised(hmm.start), normalised(hmm.transitions)
    model.weights_ = normalised(hmm.weights)
    model.means_, model.covars_ = hmm.means.astype(float), hmm.variances.astype(float)
    return model


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 6), st.integers(1, 5), st.integers(1, 70))
def test_scores_equal_hmmlearns(seed, states, components, length):
    rng = np.random.default_rng(seed)
    hmm = MixtureHmm(
        rng.dirichlet(np.ones(states)),
        rng.dirichlet(np.ones(states), states),
        rng.dirichlet(np.ones(components), states),
        rng.normal(size=(states, components, 12)),
        rng.uniform(0.01, 2, (states, components, 12)),
    )
    windows = rng.normal(size=(length, 12))
    assert hmm.log_likelihood(windows) == pytest.approx(reference(hmm).score(windows))


def test_the_shipped_hmms_score_a_line_as_hmmlearn_does_and_call_it_text():
    picture = blank()
    x0, y0, x1, y1 = write(picture, "Harbour market", 100, 100).bounds
    ribbon = Ribbon(np.array([[x0, y0], [x1, y0]]), np.array([[x0, y1], [x1, y1]]))
    windows = phog_windows(line_strip(picture, ribbon))
    assert windows.shape[1] == 168
    windows = models().hmms["text"].observations(windows).astype(float)
    scores = {name: hmm.log_likelihood(windows) for name, hmm in models().hmms.items()}
    assert scores == pytest.approx(
        {n: reference(h).score(windows) for n, h in models().hmms.items()}
    )
    assert scores["text"] > scores["other"]
