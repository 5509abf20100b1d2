from linetrail_training.scoring import detection_scores, match


def box(x0, y0, x1, y1, ignore=False):
    return {"polygon": [[x0, y0], [x1, y0], [x1, y1], [x0, y1]], "ignore": ignore}


WORDS = [box(0, 0, 50, 20), box(60, 0, 110, 20), box(0, 25, 110, 45)]


def test_a_line_may_join_the_words_of_one_row():
    outcome = match([box(0, 0, 110, 20)], WORDS, "word")
    assert (outcome.right, outcome.wrong, outcome.missed) == ({0: [0, 1]}, [], [2])
    assert detection_scores([outcome])["f"] == 0.8


def test_a_blob_over_two_rows_is_wrong():
    outcome = match([box(0, 0, 110, 45)], WORDS, "word")
    assert (outcome.right, outcome.wrong) == ({}, [0])


def test_a_labelled_line_is_found_once():
    outcome = match([box(0, 0, 80, 20), box(0, 0, 100, 20)], [box(0, 0, 100, 20)], "line")
    assert (outcome.right, outcome.wrong) == ({1: [0]}, [0])


def test_unreadable_text_counts_neither_way():
    outcome = match([box(0, 0, 50, 20)], [box(0, 0, 50, 20, ignore=True)], "word")
    assert (outcome.counted_lines, outcome.counted_labels) == (0, 0)


def test_a_picture_may_have_no_lines_and_no_labels():
    assert match([], WORDS, "word").missed == [0, 1, 2]
    assert match(WORDS, [], "line").wrong == [0, 1, 2]
