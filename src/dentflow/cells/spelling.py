"""Telling two spellings of one name from two names that merely look alike."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cache
from itertools import combinations

import pandas as pd

from dentflow.common.tables import plain

YES = frozenset({"yes", "y", "true", "1", "positive", "pos", "+ve", "+"})
NO = frozenset({"no", "n", "false", "0", "negative", "neg", "-ve", "-"})

_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5", "vi": "6", "vii": "7", "viii": "8"}
# HTML, Markdown, terminal colours and invisible marks. One asterisk counts, as in the BPE's `4*`.
_MARKUP = r"</?[a-z]+>|\*\*|\x1b\[[\d;]*m|[\u00ad\u200b]"
_GRADED = r"class|grade|type|stage|group|level|score"
# Words that differ by these alone are opposites or siblings: (a)typical, (micro|macro)dontia.
_CONTRASTS = (
    "", "a", "ab", "an", "bi", "de", "di", "dis", "endo", "ex", "exo", "extra", "fe", "hyper",
    "hypo", "im", "in", "infra", "inter", "intra", "ir", "macro", "micro", "no", "non", "not",
    "para", "peri", "post", "pre", "pro", "re", "retro", "sub", "supra", "tri", "un", "uni",
)  # fmt: skip
_SHORTEST_WORD, _LONG_WORD = 4, 7  # shorter ones are codes, such as MOD; long ones get two slips
_RARER_BY, _STRAY_CASES = 5, 2
_MOST_NAMES = 300  # more are measurements or free text


class Likeness(Enum):
    SAME = "one name in two spellings"
    CLOSE = "a slip of the finger apart, which two real names can be too"


@dataclass(frozen=True)
class Lookalike:
    rarer: str
    commoner: str
    likeness: Likeness
    is_rare: bool  # as a typo would be


def lookalikes(values: pd.Series) -> Iterator[Lookalike]:
    counts = values[values != ""].sort_values().value_counts()
    if len(counts) > _MOST_NAMES:
        return
    for (commoner, many), (rarer, few) in combinations(counts.items(), 2):
        is_stray = few <= _STRAY_CASES < many
        if alike := likeness(rarer, commoner):
            yield Lookalike(rarer, commoner, alike, is_stray or few * _RARER_BY <= many)
        elif is_stray and _is_cut_short(rarer, commoner):
            yield Lookalike(rarer, commoner, Likeness.CLOSE, True)


def likeness(first: str, second: str) -> Likeness | None:
    if any({plain(first), plain(second)} <= answers for answers in (YES, NO)):
        return Likeness.SAME
    ours, theirs = _words(first), _words(second)
    if "".join(ours) == "".join(theirs):
        return Likeness.SAME
    if len(ours) != len(theirs):  # as `rootfiled` and `root filled`
        if list(filter(_is_code, ours)) != list(filter(_is_code, theirs)):
            return None
        return _word_likeness("".join(ours), "".join(theirs))
    verdicts = {_word_likeness(a, b) for a, b in zip(ours, theirs, strict=True) if a != b}
    if None in verdicts:
        return None
    return Likeness.CLOSE if Likeness.CLOSE in verdicts else Likeness.SAME


def _is_cut_short(short: str, full: str) -> bool:
    """As `mod` for `moderate`."""
    ours, theirs = _words(short), _words(full)
    is_one_word = len(ours) == len(theirs) == 1 and not _is_code(ours[0])
    return is_one_word and theirs[0].startswith(ours[0])


@cache
def _words(name: str) -> tuple[str, ...]:
    """Words, numbers and signs, without what only separates or decorates them."""
    text = re.sub(_MARKUP, "", name)
    text = plain(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text))
    text = text.strip("'\"`“”‘’_?!,;: ").rstrip(".")
    text = re.sub(r"(?<=[^\W\d_])([-./](?=[^\W_])|[.,] )|(?<=\d)[-./](?=[^\W\d_])", " ", text)
    text = re.sub(rf"\b({_GRADED})(?=([ivx]+[a-d]?|[a-z])\b)", r"\1 ", text)
    words = re.findall(r"\d+(?:[ _.,]\d+)*|[^\W\d_]+|[^\s_]", text)
    return tuple(
        _ROMAN.get(word, word) if re.fullmatch(_GRADED, before) else re.sub(r"^0+(?=\d)", "", word)
        for before, word in zip(["", *words], words, strict=False)
    )


def _is_code(word: str) -> bool:
    """Whether each character counts: in numbers, signs, initials and scripts without case."""
    is_caseless = word.upper() == word
    return is_caseless or len(word) < 3 or bool(re.fullmatch(r"[ivx]+[a-d]?", word))


def _word_likeness(first: str, second: str) -> Likeness | None:
    if _is_code(first) or _is_code(second) or _stems(first) & _stems(second):
        return None
    length = max(len(first), len(second))
    if length < _SHORTEST_WORD:
        return Likeness.CLOSE if sorted(first) == sorted(second) else None
    if min(len(first), len(second)) >= _SHORTEST_WORD and _sound(first) == _sound(second):
        return Likeness.SAME
    slips = 2 if length >= _LONG_WORD else 1
    if abs(len(first) - len(second)) > slips or _edit_distance(first, second) > slips:
        return None
    return Likeness.CLOSE


def _stems(word: str) -> set[str]:
    return {word.removeprefix(prefix) for prefix in _CONTRASTS}


def _sound(word: str) -> str:
    """A word without accents, doubled letters, a plural, and British or American spelling."""
    word = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word))
    word = re.sub("[ao]e", "e", word).replace("our", "or").replace("z", "s")
    return re.sub(r"(.)\1+", r"\1", word).removesuffix("s")


def _edit_distance(first: str, second: str) -> int:
    """How many letters must be added, dropped, changed, or swapped with their neighbour."""
    table = [list(range(len(second) + 1))]
    for i, ours in enumerate(first, start=1):
        row = [i]
        for j, theirs in enumerate(second, start=1):
            cost = min(table[-1][j] + 1, row[-1] + 1, table[-1][j - 1] + (ours != theirs))
            if i > 1 and j > 1 and (ours, first[i - 2]) == (second[j - 2], theirs):
                cost = min(cost, table[-2][j - 2] + 1)
            row.append(cost)
        table.append(row)
    return table[-1][-1]
