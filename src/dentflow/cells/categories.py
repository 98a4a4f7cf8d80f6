"""Columns of categories, with one spelling for each."""

import re
import unicodedata
from collections.abc import Sequence

import pandas as pd

from dentflow.cells.findings import Findings, in_rows
from dentflow.cells.missing import is_missing
from dentflow.cells.spelling import Likeness, likeness, lookalikes
from dentflow.common.errors import quoted
from dentflow.common.tables import plain, unguarded

_SEXES = {
    "female": ("f", "w", "female", "fem", "woman", "women", "girl", "feminine", "weiblich"),
    "male": ("m", "male", "man", "men", "boy", "masculine", "männlich"),
}


def tidy_categories(values: pd.Series) -> pd.Series:
    """Merge values that differ only in case or spacing, under their commonest spelling."""
    tidy = values.map({value: _tidied(value) for value in values.unique()}).astype(str)
    return under_commonest(tidy, tidy.map(plain))


def under_commonest(values: pd.Series, keys: pd.Series) -> pd.Series:
    """Give the values that share a key one spelling."""
    ranked = pd.DataFrame({"key": keys, "value": values}).sort_values("value").value_counts()
    commonest = ranked.index.to_frame(index=False).drop_duplicates("key")
    return keys.map(commonest.set_index("key")["value"]).astype(str)


def merged_categories(
    values: pd.Series, column: str, findings: Findings, is_sex: bool = False
) -> pd.Series:
    """Also merge other spellings of one value, with a note."""
    tidy = tidy_categories(values)
    keys = {value: (is_sex and _sex(value)) or value for value in tidy.unique()}
    for pair in lookalikes(tidy.map(keys)):
        if pair.likeness is Likeness.SAME:
            keys[pair.rarer] = keys.get(pair.commoner, pair.commoner)
        elif pair.is_rare:
            findings.notes.append(
                f"In {column}, {pair.rarer!r} and {pair.commoner!r} count as different values; "
                "correct the table if one is a typo."
            )
    merged = under_commonest(tidy, tidy.map(keys))
    findings.notes += [
        f"In {column}, the spellings {quoted(sorted(set(values[merged == name])))} count as one, "
        f"{name!r}."
        for name in sorted(set(merged[merged != tidy]))
    ]
    return merged


def mixed_sex_codes(values: pd.Series, column: str) -> list[str]:
    """Nothing says which sex a number stands for, so it cannot be merged with a word."""
    coded = values.str.fullmatch("[012]")
    if not coded.any() or not any(map(_sex, values.unique())):
        return []
    return [
        f"{in_rows(coded)}: {column} is {quoted(sorted(set(values[coded])))}, but other rows name "
        "the sex; write all rows in one way"
    ]


def as_known_levels(values: pd.Series, levels: Sequence[str], is_sex: bool) -> pd.Series:
    """Values in a saved model's spelling. Those that it does not know stay as they are."""
    tidy = tidy_categories(values)
    unknown = set(tidy[is_missing(tidy)])

    def respelt(value: str) -> str:
        if exact := [level for level in levels if plain(unguarded(level)) == plain(value)]:
            return exact[0]
        if value in unknown:
            return ""
        for level in levels:
            same_sex = is_sex and _sex(value) and _sex(value) == _sex(level)
            if same_sex or likeness(value, level) is Likeness.SAME:
                return level
        return value

    return tidy.map({value: respelt(value) for value in tidy.unique()})


def _tidied(value: str) -> str:
    spaced = " ".join(unicodedata.normalize("NFC", value).split())
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", spaced)


def _sex(value: str) -> str | None:
    word = plain(value).rstrip(".")
    exact = [sex for sex, spellings in _SEXES.items() if word in spellings]
    return next(iter(exact or [sex for sex in _SEXES if likeness(word, sex)]), None)
