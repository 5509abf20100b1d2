"""A test of a learned part draws a family of cases from seeds, and asks for a pass rate."""

import numpy as np

WORDS = "harbour market window garden silver morning station bridge north ticket summer road"


class Draw:
    """The choices of one case."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.ground = self.between(1, 4)

    def between(self, least, most):
        return int(self.rng.integers(least, most + 1))

    def pick(self, *choices):
        return choices[self.between(0, len(choices) - 1)]

    def phrases(self, count, words=2):
        """No two of them share a word."""
        chosen = self.rng.permutation(WORDS.split())[: count * words].reshape(count, words)
        return [" ".join(row).capitalize() for row in chosen]

    def phrase(self, words=2):
        return self.phrases(1, words)[0]

    def plate(self):
        letters = "".join(self.rng.choice(list("ACEFHKMNPRTX"), 3))
        return f"{letters}-{self.between(234, 987)}"


def family(least, of):
    """At least `least` of the cases that `case(draw)` makes must pass its assertions."""

    def as_test(case):
        def test():
            failures = {}
            for seed in range(of):
                try:
                    case(Draw([seed, *case.__name__.encode()]))
                except AssertionError as failure:
                    failures[seed] = " ".join(str(failure).split("\n")[:1])
            assert of - len(failures) >= least, failures

        return test

    return as_test
