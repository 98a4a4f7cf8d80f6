"""Every claim that a report may make: a question, its answer, and the sentence to quote."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from dentflow.common.methods import Comparison, Method
from dentflow.common.words import decimals_for
from dentflow.evaluation.bootstrap import Scores
from dentflow.evaluation.comparisons import OTHER_METHOD, paired_differences
from dentflow.evaluation.gaps import MEAN, controlled_gaps
from dentflow.evaluation.intervals import INTERVAL, Score, holm, mean_score
from dentflow.evaluation.metrics import OVERALL, direction, metric_of, spoken_name
from dentflow.evaluation.names import Namer, method_name
from dentflow.evaluation.predictions import METHOD, of_method, typed_table
from dentflow.evaluation.scorer import Scorer

Verdict = dict[str, Any]
YES, NO, UNCLEAR = "yes", "no", "unclear"
# These families ask `radiomics_adds`, and any other `beats_<family>`.
_ADDED = {"gain": "radiomics", "drawn_gain": "radiomics of the drawn masks"}
_WHERE = {
    "internal": "In cross-validation",
    "cross_center": "Across centres",
    "holdout": "On the hold-out",
    "external": "On the external data",
}
_DETAILS = ["family", *METHOD, *OTHER_METHOD, "center", "metric"]
_MOST_DIGITS = 5
_UNDEFINED = "The test patients have too few different labels to tell."
_NUMBERS = ["p", *INTERVAL, "reference"]


def verdict_table(verdicts: Sequence[Verdict]) -> pd.DataFrame:
    """Details that a verdict leaves out are blank."""
    names = ["question", "protocol", "answer", "sentence", *_DETAILS]
    blank = dict.fromkeys(names, "") | dict.fromkeys(_NUMBERS, np.nan)
    table = typed_table([blank | verdict for verdict in verdicts], names, _NUMBERS)
    return table[[*names[:3], "p", *names[3:], *_NUMBERS[1:]]]


@dataclass(frozen=True)
class Judge:
    scorer: Scorer
    lead: Method
    name: Namer = method_name

    def table(
        self,
        predictions: pd.DataFrame,
        pooled: Mapping[str, Mapping[Method, Scores]],
        pairs: Sequence[Comparison] = (),
    ) -> pd.DataFrame:
        """`pooled` holds each protocol's scores by method, from one bootstrap."""
        verdicts = []
        for protocol, scores in pooled.items():
            if self.lead in scores:
                rows = of_method(predictions, protocol, self.lead)
                verdicts.append(self.beats_chance(protocol, scores[self.lead]))
                verdicts.append(self.below_chance(rows, scores[self.lead]))
            verdicts += self.comparisons(protocol, scores, pairs)
        if "cross_center" in pooled:
            verdicts += self.center_gaps(predictions)
        return verdict_table(verdicts)

    def beats_chance(self, protocol: str, scores: Scores) -> Verdict:
        score, who = scores[self.scorer.primary], self.name(*self.lead)
        lead = metric_of(self.scorer.target, *self.scorer.primary).lead_over_chance
        tested, sign = (scores[lead, OVERALL], 1) if lead else (score, self.direction)
        p = tested.p_value(tested.chance)
        answer = self.answer(p, sign * (tested.estimate - tested.chance) > 0)
        claim = {
            YES: f"{who} did better than chance",
            NO: f"{who} did not do better than chance",
            UNCLEAR: f"it is unclear whether {who} does better than chance",
        }[answer]
        if np.isnan(p):
            evidence = _UNDEFINED
        else:
            evidence = (
                f"Its {self.metric} was {self.quoted(score)}, and shuffled predictions score "
                f"{_number(score.chance, _digits(score, 2))}"
            )
            evidence += f", a lead of {self.quoted(tested)}." if lead else "."
            if answer == UNCLEAR:
                best = _number(tested.interval(self.scorer.level)["high"], _digits(tested, 2))
                evidence += (
                    f" The data allow no skill at all, and also a {'lead' if lead else 'score'} as "
                    f"high as {best}."
                )
        sentence = f"{place_in_words(protocol)}, {claim}. {evidence}"
        return self.verdict("beats_chance", protocol, answer, p, sentence, score)

    def below_chance(self, rows: pd.DataFrame, scores: Scores) -> Verdict:
        """The alarm for swapped labels, on the lead's rows of one protocol."""
        protocol, who = rows["protocol"].iloc[0], self.name(*self.lead)
        target, ranking = self.scorer.target, self.scorer.ranking
        score, name, place = scores[ranking], spoken_name(target, target.ranking_metric), ""
        measure, columns = name, target.ranked_columns
        if self._below_chance(score) == YES and rows["fold"].nunique() > 1 and columns:
            # Pooling folds pulls the AUC of noise below 0.5. Ranks within each fold do not.
            ranks = rows.groupby(["fold", "seed"])[columns]
            centred = (ranks.rank() - 0.5).div(ranks.transform("size"), axis=0)
            score, measure = (
                self.scorer.pooled(rows.assign(**centred))[ranking],
                f"{name} within folds",
            )
        answer, p = self._below_chance(score), score.p_value(score.chance)
        if answer != YES and (suspect := self._swapped_site(rows)):
            (place, score, p), answer, measure = suspect, YES, f"{name} there"
        at = f" at “{place}”" if place else ""
        claim = {
            YES: f"{who} ranked cases clearly worse than chance{at}",
            NO: f"{who} did not rank cases worse than chance",
            UNCLEAR: f"it is unclear whether {who} ranks cases better or worse than chance",
        }[answer]
        meaning = {
            YES: "Check whether labels are swapped.",
            NO: f"Chance is {_number(score.chance)}.",
            UNCLEAR: "A model without skill can score that, so it is no sign of swapped labels.",
        }[answer]
        evidence = (
            _UNDEFINED if np.isnan(p) else f"Its {measure} was {self.quoted(score)}. {meaning}"
        )
        sentence = f"{place_in_words(protocol)}, {claim}. {evidence}"
        verdict = self.verdict("below_chance", protocol, answer, p, sentence, score)
        return verdict | {"metric": target.ranking_metric, "center": place}

    def comparisons(
        self, protocol: str, scores: Mapping[Method, Scores], pairs: Sequence[Comparison]
    ) -> Iterator[Verdict]:
        primary = self.scorer.primary
        for pair, _, p in paired_differences(pairs, scores, primary):
            _, first, second = pair
            yield self.comparison(
                protocol, pair, scores[first][primary], scores[second][primary], p
            )

    def comparison(
        self,
        protocol: str,
        pair: Comparison,
        ours: Score,
        theirs: Score,
        p: float,
        measure: str = "",
    ) -> Verdict:
        """The scores are paired. `measure` names them, if they are not of the primary metric."""
        (family, first, second), difference = pair, ours.minus(theirs)
        answer = self.answer(p, self.direction * difference.estimate > 0)
        one, other = self.name(*first), self.name(*second)
        if added := _ADDED.get(family):
            claims = {
                YES: f"{added} added to {other}",
                NO: f"{added} did not add to {other}, which did better without them",
                UNCLEAR: f"it is unclear whether {added} add to {other}",
            }
            sides = "{} with them and {} without"
        else:
            claims = {
                YES: f"{one} did better than {other}",
                NO: f"{one} did worse than {other}",
                UNCLEAR: f"it is unclear whether {one} does better or worse than {other}",
            }
            sides = "{} against {}"
        sides = sides.format(*(_number(s.estimate, _digits(difference, 3)) for s in (ours, theirs)))
        evidence = f"The {measure or self.metric} was {sides}, a difference of"
        sentence = f"{place_in_words(protocol)}, {claims[answer]}. " + self.difference_in_words(
            evidence, difference, answer, ("loss", "gain")[:: self.direction]
        )
        question = "radiomics_adds" if added else f"beats_{family}"
        methods = dict(zip([*METHOD, *OTHER_METHOD], [*first, *second], strict=True))
        verdict = self.verdict(question, protocol, answer, p, sentence, difference)
        return verdict | methods | {"family": family}

    def center_gaps(self, predictions: pd.DataFrame) -> Iterator[Verdict]:
        """For each centre, with Holm's correction over them, and for their mean."""
        methods = self._center_methods(predictions[predictions["protocol"] == "cross_center"])
        if not methods:
            return
        gaps = controlled_gaps(self.scorer, predictions, methods)
        adjusted = holm(np.array([gap.p_value(0) for gap in gaps.values()]))
        p_values = dict(zip(gaps, adjusted, strict=True))
        for center, method in methods.items():
            who, where = self.name(*method), f"at centre “{center}”"
            verdict = self._center_gap(who, where, gaps.get(center), p_values.get(center, np.nan))
            yield verdict | dict(zip(METHOD, method, strict=True)) | {"center": center}

        defined = {center: gap for center, gap in gaps.items() if not np.isnan(gap.estimate)}
        mean = mean_score(list(defined.values())) if defined else None
        who = self.name(*self.lead) if set(methods.values()) == {self.lead} else "the chosen model"
        where = "on average over the centres"
        if 0 < len(defined) < len(methods):
            where += f" that could be judged ({len(defined)} of {len(methods)})"
        p = mean.p_value(0) if mean else np.nan
        yield self._center_gap(who, where, mean, p) | {"center": MEAN}

    def _center_gap(self, who: str, where: str, gap: Score | None, p: float) -> Verdict:
        answer = self.answer(p, gap is not None and gap.estimate > 0)
        trained = "When it had learned from other centres only"
        claim = {
            YES: f"{trained}, {who} did worse {where}",
            NO: f"{trained}, {who} did no worse {where}",
            UNCLEAR: f"It is unclear whether {who} does worse {where} when it has learned from "
            "other centres only",
        }[answer]
        control = "that learned from equally many patients of all centres"
        if gap is None:
            evidence = f"There is no control {control}, so any gap may be due to fewer patients."
        else:
            change = "loss" if self.direction > 0 else "rise"
            start = f"Against a control {control}, its {change} in {self.metric} was"
            evidence = self.difference_in_words(start, gap, answer, ("gain", "loss"))
        return self.verdict("centre_gap", "cross_center", answer, p, f"{claim}. {evidence}", gap)

    def _center_methods(self, rows: pd.DataFrame) -> dict[str, Method]:
        """The lead, unless a centre's headline in the lead's arm is another model."""
        methods = {}
        runs = rows.loc[rows["arm"] == self.lead[1], ["fold", "headline", *METHOD]]
        for center, there in runs.drop_duplicates().groupby("fold", sort=False):
            marked = there[there["headline"]] if there["headline"].any() else there
            candidates = list(marked[METHOD].itertuples(index=False, name=None))
            methods[center] = self.lead if self.lead in candidates else candidates[0]
        return methods

    def _swapped_site(self, rows: pd.DataFrame) -> tuple[str, Score, float] | None:
        """One centre's or cohort's labels can be swapped while the pooled AUC looks well."""
        if rows["protocol"].iloc[0] == "internal" or rows["fold"].nunique() == 1:
            return None
        sites = {
            site: self.scorer.fixed(part)[self.scorer.ranking]
            for site, part in rows.groupby("fold")
        }
        adjusted = holm(np.array([score.p_value(score.chance) for score in sites.values()]))
        suspects = [
            (site, score, p)
            for (site, score), p in zip(sites.items(), adjusted, strict=True)
            if self.answer(p, score.estimate < score.chance) == YES
        ]
        return min(suspects, key=lambda suspect: suspect[2], default=None)

    def _below_chance(self, ranking: Score) -> str:
        return self.answer(ranking.p_value(ranking.chance), ranking.estimate < ranking.chance)

    def answer(self, p: float, as_asked: bool) -> str:
        if p < 1 - self.scorer.level:
            return YES if as_asked else NO
        return UNCLEAR

    def difference_in_words(
        self, start: str, difference: Score, answer: str, below_and_above_zero: Sequence[str]
    ) -> str:
        _, low, high = difference.interval(self.scorer.level).values()
        if np.isnan(low):
            return _UNDEFINED
        words = f"{start} {self.quoted(difference, 3)}."
        if answer != UNCLEAR:
            return words
        if not low <= 0 <= high:
            return f"{words} With several comparisons made, that could still be chance."
        (below, above), digits = below_and_above_zero, _digits(difference, 3)
        return (
            f"{words} The data allow anything from a {below} of {_number(abs(low), digits)} "
            f"to a {above} of {_number(high, digits)}."
        )

    def verdict(
        self,
        question: str,
        protocol: str,
        answer: str,
        p: float,
        sentence: str,
        score: Score | None,
    ) -> Verdict:
        verdict = {"question": question, "protocol": protocol, "answer": answer, "p": p}
        verdict |= {"sentence": sentence, "metric": self.scorer.target.primary_metric}
        verdict |= dict(zip(METHOD, self.lead, strict=True))
        if score is not None:
            verdict |= score.interval(self.scorer.level) | {"reference": score.chance}
        return verdict

    def quoted(self, score: Score, digits: int = 2) -> str:
        level, digits = self.scorer.level, _digits(score, digits)
        estimate, low, high = score.interval(level).values()
        # A narrow interval, or one that just clears chance, must not be rounded shut.
        while digits < _MOST_DIGITS and (
            len({round(value, digits) for value in {low, high, score.chance}})
            < len({low, high, score.chance})
        ):
            digits += 1
        limits = f"{_number(low, digits)} to {_number(high, digits)}"
        return f"{_number(estimate, digits)} ({level * 100:g}% interval {limits})"

    @property
    def metric(self) -> str:
        return spoken_name(self.scorer.target, self.scorer.target.primary_metric)

    @property
    def direction(self) -> int:
        return direction(self.scorer.target)


def place_in_words(protocol: str) -> str:
    return _WHERE.get(protocol, f"In the protocol “{protocol}”")


def _digits(score: Score, usual: int) -> int:
    """Decimals that suit the score's unit."""
    return decimals_for(score.unit, usual)


def _number(value: float, digits: int = 2) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")
