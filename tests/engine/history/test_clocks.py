from linetrail.history.clocks import Clocks


def ticks(*texts):
    """Each is seen ten seconds after the one before."""
    clocks = Clocks()
    return [clocks.has_only_ticked(text, 1e9 + 10 * n) for n, text in enumerate(texts)]


def test_a_clock_is_news_only_at_first_and_when_its_other_words_change():
    shown = (
        "Gate 12:59:45",
        "Gate 12:59:56",
        "GATE 01:00:05",
        "Gate 01:00:15 AB12CDE",
        "Gate 01:00:25",
    )
    assert ticks(*shown) == [False, True, True, False, True]


def test_one_changed_character_beside_a_clock_is_news():
    assert not any(ticks("12340 kg 12:00:00", "18340 kg 12:00:10", "18.340 kg 12:00:20"))


def test_times_that_do_not_keep_time_are_all_news():
    assert not any(ticks("Lap 00:01:12", "Lap 00:01:14", "Lap 00:01:09", "AB12CDE", "AB12CDE"))
