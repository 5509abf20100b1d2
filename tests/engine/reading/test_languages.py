import sys
from functools import cache
from itertools import product

import cv2
import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

import linetrail
from linetrail import Engine, Options
from linetrail.errors import ModelError, OptionError
from linetrail.events import Sighting, Track
from linetrail.reading.languages import UNREAD_SCRIPTS, Needs, stands_alone
from tests.engine.reading.signs import caption, engine, read, read_caption, spelt
from tests.support.installed import needs_tesseract

# A language's script, a font family for it, and captions.
CAPTIONS = {
    "ru": ("Cyrillic", "NotoSans", "Поезд уходит в 7 часов утра.|Где мы встретимся завтра?"),
    "el": ("Greek", "NotoSans", "Το πλοίο φεύγει αύριο το πρωί.|Η γιαγιά μαγειρεύει στην κουζίνα."),
    "vi": ("Vietnamese", "NotoSans", "Chuyến tàu khởi hành lúc bảy giờ.|Mẹ tôi đã đi chợ rồi."),
    "ko": ("Korean", "NotoSansCJK", "내일 아침에 기차가 출발합니다|열쇠를 어디에 두었어요?"),
    "ar": ("Arabic", "NotoSansArabic", "يغادر القطار في الصباح الباكر|الجدة تطبخ العشاء في المطبخ"),
    "he": ("Hebrew", "NotoSansHebrew", "הרכבת יוצאת מחר בבוקר|איפה שמת את המפתחות"),
    "th": ("Thai", "NotoSansThai", "รถไฟจะออกพรุ่งนี้ตอนเช้า|คุณยายกำลังทำอาหารในครัว"),
    "hi": ("Devanagari", "NotoSansDevanagari", "गाड़ी कल सुबह रवाना होगी|तुमने चाबियाँ कहाँ रखी हैं"),
    "bn": ("Bangla", "NotoSansBengali", "ট্রেন আগামীকাল সকালে ছাড়বে|তুমি চাবি কোথায় রেখেছ"),
}


READ = [code for code, (script, *_) in CAPTIONS.items() if script not in UNREAD_SCRIPTS]
UNREAD = [code for code in CAPTIONS if code not in READ]


@cache
def tesseract():
    return Engine(reader_model="tesseract")


def lines(language, recogniser=None):
    _, family, texts = CAPTIONS[language]
    return [
        (text, read_caption(text, family, weight, recogniser=recogniser, seed=seed))
        for seed, text in enumerate(texts.split("|"))
        for weight in ("Regular", "Bold")
    ]


def share_wrong(pairs):
    errors = sum(Levenshtein.distance(text, line.text or "") for text, line in pairs)
    return errors / sum(len(text) for text, _ in pairs)


@pytest.mark.parametrize("has_second_opinion", [False, True])
@pytest.mark.parametrize("language", READ)
def test_a_script_of_our_alphabet_is_read_with_no_option(language, has_second_opinion):
    assert share_wrong(lines(language, engine().reader() if has_second_opinion else None)) <= 0.05


def test_blurred_korean_is_marked_unread_before_it_is_misspelt():
    found = []
    for text, blur in product(CAPTIONS["ko"][2].split("|"), np.linspace(0.5, 2.4, 12)):
        picture, ribbon = caption(text, "NotoSansCJK")
        found.append((text, read(cv2.GaussianBlur(picture, (0, 0), blur), ribbon)))
    written = [(text, line) for text, line in found if not line.unread]
    assert len(found) / 4 < len(written) < len(found)
    assert share_wrong(written) <= 0.02


@pytest.mark.parametrize(
    ("text", "stands"),
    [
        ("Où est le château", True),
        ("京A 12345 GX", True),
        ("列车明天出发", False),
        ("電車が出ます", False),
        ("기차가 출발", False),
        ("Mẹ tôi đi chợ", False),
    ],
)
def test_the_confidence_that_a_line_needs_depends_on_its_writing(text, stands):
    assert stands_alone(spelt(text, 0.91)) == stands
    assert stands_alone(spelt(text, 0.98))


@pytest.mark.parametrize("language", UNREAD)
def test_a_script_that_is_not_read_well_is_named_and_not_written(language):
    found = {
        (line.text, line.unread, line.script) for _, line in lines(language, engine().reader())
    }
    assert found == {(None, True, CAPTIONS[language][0])}


@pytest.mark.parametrize(
    "text", ["Não há razão para você ficar.", "Où est passé le château ?", "Купи новый iPhone 15"]
)
def test_accents_and_scripts_mix_within_a_line(text):
    assert read_caption(text).text.replace(" ", "") == text.replace(" ", "")


def test_a_language_settles_letters_that_look_alike():
    assert read_caption("ТОРТ", recogniser=engine().reader("ru")).text == "ТОРТ"
    assert read_caption("ТОРТ", recogniser=engine().reader()).text == "TOPT"


@pytest.mark.parametrize("language", CAPTIONS)
def test_tesseract_reads_each_script_in_the_order_typed(language):
    needs_tesseract(Needs.of(language).tesseract)
    assert share_wrong(lines(language, tesseract().reader(language))) <= 0.05


def test_a_video_is_unread_by_default_and_read_in_its_language():
    needs_tesseract("ben")
    picture, _ = caption(text := "তুমি চাবি কোথায় রেখেছ", "NotoSansBengali")

    def tracked(options):
        tracker = linetrail.Tracker(options, engine())
        return [e for i in range(15) for e in tracker.update(picture, i / 25)] + tracker.finish()

    (track,) = [e for e in tracked(Options(read=True)) if isinstance(e, Track | Sighting)]
    assert (track.text, track.unread, track.script) == (None, True, "Bangla")
    found = [e.text for e in tracked(Options(language="bn-BD")) if isinstance(e, Track | Sighting)]
    assert found == [text, text]


@pytest.mark.parametrize(
    ("given", "code", "model", "tesseract_name"),
    [
        ("RU_ru", "ru", None, "rus"),
        ("bg", "bg", None, "bul"),
        ("fa-IR", "fa", "arabic", "fas"),
        ("iw", "he", None, "heb"),
        ("mar", "mr", "devanagari", "mar"),
        ("sr-Latn", "sr-Latn", None, "srp_latn"),
        ("zh-TW", "zh-Hant", None, "chi_tra"),
    ],
)
def test_a_code_chooses_a_recogniser(given, code, model, tesseract_name):
    options = Options(language=given)
    needs = Needs.of(options.language)
    assert (options.language, options.read, needs.tesseract) == (code, True, tesseract_name)
    assert needs.repository == (model and f"PaddlePaddle/{model}_PP-OCRv5_mobile_rec_onnx")


@pytest.mark.parametrize("code", ["", "russian", "xx", "und", "../ru", "ru+eng", "x-a", "a" * 99])
def test_what_is_no_language_code_is_refused(code):
    with pytest.raises(OptionError, match="language"):
        Options(language=code)


def test_languages_that_the_default_recogniser_spells_share_it():
    assert engine().reader("ja").second is engine().reader("ru").second is engine().reader().second


def test_missing_tesseract_data_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    with pytest.raises(ModelError, match=r"ka cannot be read: .* tesseract-ocr-kat"):
        Engine().reader("ka")


def test_a_missing_extra_is_named(monkeypatch):
    needs_tesseract("ben")
    monkeypatch.setitem(sys.modules, "tesserocr", None)
    with pytest.raises(ModelError, match=r"linetrail\[tesseract\]"):
        Engine().reader("bn")
