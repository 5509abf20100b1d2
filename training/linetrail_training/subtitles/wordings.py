"""Made-up text. The judgement sees only its sorts of character, so the words are nonsense."""

from __future__ import annotations

from random import Random
from string import ascii_lowercase, ascii_uppercase

HAN = "".join(map(chr, range(0x4E00, 0x5200))) + "のはをにがですます" * 20
HANGUL = "".join(map(chr, range(0xAC00, 0xAE00)))
HEBREW = "".join(map(chr, range(0x5D0, 0x5EB)))
ALPHABETS = {"latin": ascii_lowercase, "unspaced": HAN, "hangul": HANGUL, "hebrew": HEBREW}


class Wordings:
    """One video's language."""

    def __init__(self, rng: Random, script: str) -> None:
        self._rng, self.script = rng, script

    def words(self, fewest: int, most: int) -> str:
        rng, count = self._rng, self._rng.randint(fewest, most)
        lengths = {"latin": (1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 9), "unspaced": (1, 2, 2)}
        sizes = rng.choices(lengths.get(self.script, (2, 3, 4)), k=count)
        words = ("".join(rng.choices(ALPHABETS[self.script], k=size)) for size in sizes)
        return ("" if self.script == "unspaced" else " ").join(words)

    def sentence(self, fewest: int, most: int, stops: float) -> str:
        """`stops` is the share of sentences that have a capital and punctuation."""
        rng, text = self._rng, self.words(fewest, most)
        if rng.random() < 0.07:
            text = text.replace(" ", f" {self.number()} ", 1)
        if rng.random() < 0.03:
            text = rng.choice(
                ["[{}]", "- {}", '"{}"', "♪ {} ♪", "<i>{}</i> &", "{{\\b1}}{}"]
            ).format(text)
        if rng.random() < stops:
            text = text.replace(" ", rng.choice([" ", " ", ", ", "'"]), 1).capitalize()
            text += rng.choice([".", ".", ".", "?", "!", ",", "...", ""])
        return text

    def title(self, fewest: int = 1, most: int = 3, capitals: float = 0.5) -> str:
        text = self.words(fewest, most)
        text += self.words(1, 1) if len(text) < 3 else ""
        text += f" {self.number()}" if self._rng.random() < 0.12 else ""
        return text.upper() if self._rng.random() < capitals else text.title()

    def number(self) -> str:
        rng = self._rng
        whole = rng.randrange(10 ** rng.randint(1, 4))
        return rng.choice([f"{whole}", f"{whole}", f"{whole}.5", f"{whole % 24}:{whole % 50 + 10}"])

    def plate(self) -> str:
        form = self._rng.choice(
            ["AA11 AAA", "AAA-1111", "11-AAA-1", "AA 11 A 1111", "111111", "A1"]
        )
        sorts = {"A": ascii_uppercase, "1": "0123456789"}
        return "".join(self._rng.choice(sorts.get(sign, sign)) for sign in form)

    def address(self) -> str:
        name = "".join(self._rng.choices(ascii_lowercase, k=self._rng.randint(5, 12)))
        return self._rng.choice(["www.{}.com", "{}.org", "{}.com/news", "@{}", "#{}"]).format(name)

    def code(self) -> str:
        forms = ["$ {} -{} {}", "{}_{} = {}(1)", "{}/{}/{}.py", "{} {} {}", "[12] {}: {} {} {} {}"]
        names = (
            "".join(self._rng.choices(ascii_lowercase, k=self._rng.randint(2, 9))) for _ in "12345"
        )
        return self._rng.choice(forms).format(*names)
