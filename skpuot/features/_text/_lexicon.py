"""Which words of a text have a vector, in any script and any Unicode spelling."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any
from unicodedata import normalize

import regex

# Anything with ``word in vectors`` and ``vectors[word]``, such as gensim's.
Vectors = Any

# Python's own \w has no combining marks, so it would cut most Indic words apart.
_RUN = r"[\p{L}\p{N}_][\p{L}\p{N}\p{M}_\xad\u200c\u200d\u2060\u0f0b\u180e]*"
_WORD = regex.compile(_RUN)
# Punctuation that Ukrainian, Catalan and Hebrew write inside a word.
_COMPOUND = regex.compile(rf"{_RUN}(?:['\"\u2019\xb7\u05f3\u05f4]{_RUN})*\u05f3?")
# Joiners, soft hyphens, and the dot that lowering a Turkish capital I leaves behind.
_INVISIBLE = regex.compile(r"[\xad\u200c\u200d\u2060\p{VS}]|(?<=i)\u0307")
_OTHER_WIDTH = regex.compile(r"[\uff00-\uffef]+")
# The scripts that put no spaces between words.
_UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Bopomofo}\p{Yi}\p{Tibetan}"
    r"\p{Line_Break=Complex_Context}\p{Javanese}\p{Balinese}"
)
_UNIT = regex.compile(rf"[{_UNSPACED}]\p{{M}}*|[^{_UNSPACED}]+")
_MAX_UNITS = 16


class Lexicon:
    """Splits text into words, and finds the key of each word's vector."""

    def __init__(
        self, vectors: Vectors, stop_words: Collection[str], *, lowercase: bool
    ) -> None:
        self._vectors, self._lowercase = vectors, lowercase
        # gensim's fastText claims to contain any string, but lists its true words.
        self._words: Vectors = getattr(vectors, "key_to_index", vectors)
        self._stop_words = {_plain(word) for word in stop_words}
        self._keys: dict[str, str | None] = {}

    def split(self, text: str) -> Iterator[str]:
        """Yield runs of letters, cut into known words where a script has no spaces."""
        for run in self._runs(text):
            if run.isascii() or self._is_known(run) or self._is_known(_plain(run)):
                yield run
            else:
                for part in run.split("\u200c"):  # Persian's half space.
                    yield from self._segment(_UNIT.findall(_plain(part)))

    def key(self, word: str) -> str | None:
        """Return the key of a word's vector, or `None` if the word is dropped."""
        if word not in self._keys:
            is_stop = any(_plain(x) in self._stop_words for x in self._cases(word))
            self._keys[word] = None if is_stop else self._find(word)
        return self._keys[word]

    def _runs(self, text: str) -> Iterator[str]:
        """Cut at punctuation, but not inside a known word that goes beyond ASCII."""
        for part in [text] if text.isascii() else _COMPOUND.findall(text):
            is_whole = not part.isascii() and self._is_known(_plain(part))
            yield from [part] if is_whole else _WORD.findall(part)

    def _cases(self, word: str) -> tuple[str, ...]:
        if not self._lowercase:
            return (word,)
        return word.lower(), word, word.replace("I", "\u0131").lower()  # As in Turkish.

    def _find(self, word: str) -> str | None:
        spellings = (x for case in self._cases(word) for x in self._spellings(case))
        return next((x for x in spellings if x in self._vectors), None)

    def _spellings(self, word: str) -> Iterator[str]:
        yield normalize("NFC", word)
        if not word.isascii():
            plain = _plain(word)
            yield from (word, plain, normalize("NFD", word), normalize("NFKC", word))
            yield self._variants.get(plain, plain)

    @cached_property
    def _variants(self) -> dict[str, str]:
        """The keys that are not in their plain spelling, under that spelling."""
        listed = self._words if isinstance(self._words, Mapping) else ()
        keys = [key for key in listed if isinstance(key, str) and "\0" not in key]
        # In one string, as there can be millions.
        pairs = zip(_plain("\0".join(keys)).split("\0"), keys, strict=False)
        return {plain: key for plain, key in pairs if plain != key}

    def _is_known(self, word: str) -> bool:
        return any(
            x in self._words or x in self._stop_words or x in self._variants
            for x in self._cases(word)
        )

    def _segment(self, units: list[str]) -> list[str]:
        """Leave the fewest units outside known words, and then use the fewest words."""
        costs, starts = [(0, 0)], [0]
        for stop in range(1, len(units) + 1):
            missed, n_words = costs[-1]
            options = [((missed + 1, n_words), stop - 1)]
            for start in range(max(0, stop - _MAX_UNITS), stop):
                if self._is_known("".join(units[start:stop])):
                    options.append(((costs[start][0], costs[start][1] + 1), start))
            cost, start = min(options)
            costs.append(cost)
            starts.append(start)
        words, stop = [], len(units)
        while stop:
            words.append("".join(units[starts[stop] : stop]))
            stop = starts[stop]
        return words[::-1]


def _plain(text: str) -> str:
    """One spelling for all that read alike: composed, of usual width, all visible."""
    if text.isascii():
        return text
    text = _OTHER_WIDTH.sub(lambda match: normalize("NFKC", match[0]), text)
    return normalize("NFC", _INVISIBLE.sub("", text))
