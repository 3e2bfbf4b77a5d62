"""Documents in any script, however their letters are encoded."""

# ruff: noqa: RUF001

import unicodedata

import numpy as np
import pytest
from numpy.testing import assert_allclose

from skpuot.features import WordMoversFeatures, WordMoversNeighbors

POINTS = [[5, 5], [0, 0], [1, 0], [9, 0]]
# House, water, river and book, or four words that are as hard to read.
SPACED = {
    "Hindi": "घर पानी नदी किताब",
    "Hindi with nukta": "\u095bमीन \u095eर्श ल\u095cका किताब",
    "Bengali": "বাড়ি পানি নদী বই",
    "Tamil": "வீடு தண்ணீர் ஆறு புத்தகம்",
    "Sinhala with a joiner": "ගෙදර වතුර ගඟ ග්\u200dරන්ථය",
    "Arabic with vowels": "بَيْت مَاء نَهْر كِتَاب",
    "Hebrew with points": "בַּיִת מַיִם נָהָר סֵפֶר",
    "Persian with half spaces": "خانه\u200cها آب\u200cها رود\u200cها کتاب\u200cها",
    "Korean": "집 물 강 책",
    "Vietnamese": "nhà nước sông sách",
    "Yoruba": "ilé omi odò ẹ̀kọ́",
    "Hebrew with geresh": "בית מים צה״ל סנדוויץ׳",
    "Ukrainian with apostrophes": "дім вода м'ясо сім’я",
    "Catalan": "casa aigua col·legi il·lusió",
    "Mongolian": "ᠭᠡᠷ ᠤᠰᠤ ᠭᠣᠣᠯ ᠬᠠᠷ\u180eᠠ",
    "Greek": "σπίτι νερό ποτάμι βιβλίο",
}
UNSPACED = {
    "Chinese": "房子 水 河流 书",
    "Japanese": "いえ みず ガンジス ノート",
    "Thai": "บ้าน น้ำ แม่น้ำ หนังสือ",
    "Lao": "ເຮືອນ ນ້ຳ ແມ່ນ້ຳ ປຶ້ມ",
    "Khmer": "ផ្ទះ ទឹក ទន្លេ សៀវភៅ",
    "Burmese": "အိမ် ရေ မြစ် စာအုပ်",
    "Tibetan": "ཁང་པ་ ཆུ་ གཙང་པོ་ དེབ་",
    "Chinese and Latin": "房子 wifi t恤 5g",
}
SCRIPTS = [(words, " ") for words in SPACED.values()]
SCRIPTS += [(words, "") for words in UNSPACED.values()]
each_script = pytest.mark.parametrize(
    ("words", "gap"), SCRIPTS, ids=[*SPACED, *UNSPACED]
)


def spell(form, text):
    return unicodedata.normalize(form, text) if form else text


def distances(vectors, reference, documents, **settings):
    features = WordMoversFeatures(vectors, references=[reference], **settings)
    return features.fit_transform(documents)[:, 0]


@each_script
@pytest.mark.parametrize("of_keys", [None, "NFC", "NFD"])
@pytest.mark.parametrize("of_text", [None, "NFC", "NFD"])
def test_one_word_moves(words, gap, of_keys, of_text):
    vectors = dict(zip(spell(of_keys, words).split(), POINTS, strict=True))
    house, *others = spell(of_text, words).split()
    reference, *documents = (house + gap + word for word in others)
    assert_allclose(distances(vectors, reference, documents), [0.5, 4.5])


@each_script
def test_text_equals_its_list_of_words(words, gap):
    rng, words = np.random.default_rng(0), words.split()
    vectors = dict(zip(words, rng.normal(size=(4, 3)), strict=True))
    lists = [[words[0], words[1], words[0], words[2], words[0], words[3]]]
    lists += [
        [word for k in rng.integers(1, 4, size) for word in (words[0], words[k])]
        for size in range(1, 6)
    ]
    texts = [gap.join(document) + "!" for document in lists]
    found = WordMoversNeighbors(vectors).fit_transform(texts).toarray()
    assert_allclose(found, WordMoversNeighbors(vectors).fit_transform(lists).toarray())


@pytest.mark.parametrize(
    ("keys", "text", "expected"),
    [
        ("研究 研究生 生命 起源", "研究生命起源", "研究 生命 起源"),
        ("北京 大学 北京大学", "我在北京大学读书", "北京大学"),
        ("phone 手机 one", "iPhone手机", "手机"),
        ("کتاب ها", "کتاب\u200cها", "کتاب ها"),
        ("istanbul izmir", "İstanbul", "istanbul"),
        ("ışık kitap", "Işık KİTAP", "ışık kitap"),
        ("sık sik", "sik", "sik"),
        ("l été don t", "l’été don't", "l été don t"),
        ("final café", "ﬁnal CAFE\u0301", "final café"),
        ("transport port", "trans\xadport", "transport"),
        ("ガス cat", "ｶﾞｽ", "ガス"),
        ("cafe café", "cafe\u0301", "café"),
        ("カス ガス", "カ\u3099ス", "ガス"),
    ],
)
def test_words_that_are_read(keys, text, expected):
    vectors = dict(zip(keys.split(), np.eye(4), strict=False))
    assert_allclose(distances(vectors, expected.split(), [text]), 0)


def test_stop_words_in_any_spelling_and_script():
    vectors = {"été": [9.0], "的": [5.0], "猫": [0.0], "确": [3.0]}
    stop_words = ["e\u0301te\u0301", "的", "的确"]
    texts = ["Été 猫", "猫的", "的确猫"]
    assert_allclose(distances(vectors, "猫", texts, stop_words=stop_words), 0)


def test_vectors_that_cannot_be_listed():
    table = {"cafe\u0301": [0.0], "水": [2.0], "河": [4.0]}

    class Lookup:
        def __contains__(self, word):
            return word in table

        def __getitem__(self, word):
            return table[word]

    assert_allclose(distances(Lookup(), "café", ["水河"]), 3)
