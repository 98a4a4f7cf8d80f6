"""The terms that a page explains: where it uses them, and in a list at its end."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from dentflow.report.page import Page


@dataclass(frozen=True)
class Term:
    title: str
    words: str  # a pattern that Python and JavaScript read alike; case is ignored
    text: str

    @property
    def pattern(self) -> str:
        return rf"\b(?:{self.words})(?![\w-])"


# These mean the same on every page. A longer term comes before one that is part of it.
_COMMON = [
    Term(
        "A score's interval",
        "intervals?(?! (?:held|hold|miss|could|width))",
        "The range in which a score on new patients like these lies, at the stated level. It comes "
        "from resampling whole patients. In cross-validation it is widened for the variation from "
        "training.",
    ),
    Term(
        "Unclear", "unclear", "The data neither show an effect nor rule one out. There may be one."
    ),
    Term(
        "Chance",
        "than chance|shuffled predictions",
        "What the same predictions score when they are dealt out to the cases at random.",
    ),
    Term(
        "Cross-validation",
        "cross-validation",
        "The patients are split into groups. Each group is tested by a model that learned from "
        "the others only.",
    ),
    Term("Fold", "folds?", "One group of test patients, with the model that learned without them."),
    Term("Hold-out", "hold-out", "Patients who were set aside at the start, for a final test."),
    Term(
        "Control",
        "(?:a|the) control",
        "A model that learned from equally many patients, but of all centres. It tells a "
        "centre's effect from that of fewer patients.",
    ),
    Term(
        "Seed",
        "seeds?",
        "The start of the random numbers. Another seed repeats the training with other luck.",
    ),
    Term("Headline", "headline", "The one model that the study's claim is about."),
    Term(
        "Plain baseline",
        "plain baseline",
        "A simple, standard model on the same patients, which shows whether more effort paid.",
    ),
    Term(
        "Holm",
        "Holm",
        "A correction that keeps many comparisons from giving a small p by luck. A p is how "
        "often luck alone would give a difference this large.",
    ),
    Term(
        "Shortcut",
        "shortcuts?",
        "A cue that gives the label away without the anatomy, such as the centre or the image's "
        "size.",
    ),
    Term(
        "Radiomics",
        "radiomics|radiomic features?",
        "Measures of a region's shape, brightness and texture.",
    ),
    Term(
        "Learned image feature",
        "learned image features?|embeddings?",
        "One of the numbers (the embedding) that a network reduces an image to. It has no "
        "clinical meaning of its own.",
    ),
    Term(
        "Network",
        r"CNN|backbones?|\w+\.\w*in(?:1|22)k",
        "A neural network that reads images. Its backbone is the part that had learned from "
        "other pictures before.",
    ),
    Term(
        "Frozen features",
        "frozen features",
        "What a network that learned from other pictures makes of an image, with no further "
        "training.",
    ),
    Term(
        "Fine-tuning",
        "fine-tun(?:ed|ing)",
        "Training a ready network a little further, on this study's images.",
    ),
    Term(
        "Events",
        "events are few",
        "The patients of the rarest class. With few of them, a model can fit their quirks.",
    ),
    Term(
        "Classifier",
        "xgboost|random[_ ]forest|SVM|logistic[_ ]regression",
        "A standard way to learn a prediction from a table of features.",
    ),
    Term("kbest", "kbest", "Only the features that are best on their own go on to the classifier."),
    Term(
        "External validation",
        "external (?:validation|cohorts?|data)",
        "A test of the finished model on patients from another source.",
    ),
    Term("Prevalence", "prevalence", "The share of cases that truly have the condition."),
    Term(
        "Predictive value",
        "predictive values?",
        "Of the positive calls, or of the negative ones, the share that is right.",
    ),
    Term(
        "Rad-score",
        "Rad-score",
        "A weighted sum of the signature's features, as one number for each case.",
    ),
    Term(
        "Odds ratio",
        "odds ratios?",
        "The factor by which the odds change with one step of a variable. 1 is no effect.",
    ),
    Term(
        "Nomogram",
        "nomogram",
        "A chart for working out a model's prediction by hand, by adding up points.",
    ),
    Term("Epoch", "epochs?", "One pass of training over the training images."),
    Term(
        "TTA", "TTA", "Test-time augmentation: the mean over slightly altered copies of an image."
    ),
    Term("Grad-CAM", "Grad-CAM", "A coarse map of the regions that raised a network's score."),
    Term("SHAP value", "SHAP", "How far one feature moved one case's score from the usual."),
    Term(
        "Log-odds",
        "log-odds",
        "The scale on which a model adds up evidence. 0 is even odds, and +1 multiplies the odds "
        "by 2.7.",
    ),
    Term("Signature", "signature", "The few features that the selection kept."),
    Term("LASSO", "LASSO", "A regression that drops the features which add little."),
    Term(
        "Bootstrap",
        "bootstraps?",
        "A repeat on patients who were drawn at random, with replacement.",
    ),
    Term(
        "ICC", "ICC", "How well a feature's value repeats when it is measured again. 1 is perfect."
    ),
    Term(
        "Net benefit",
        "decision curves?|net benefit",
        "The cases found less the false alarms, which are weighted by the risk at which one "
        "would act.",
    ),
]
# Those of a way of scoring. On other pages the same words can mean something else.
_OF_SCORES = {
    "case_interval": Term(
        "A case's interval",
        "its 90% intervals?|coverage",
        "The range around an estimate that should hold the true value for nine cases in ten. It "
        "is set on training patients. Coverage is the share for which it did.",
    ),
    "macro_auc": Term(
        "Macro AUC",
        "macro AUC",
        "The mean of the findings' AUCs, so that rare ones count as much as common ones.",
    ),
    "pr_auc": Term("PR-AUC", "PR-AUC", "Precision averaged over all levels of recall."),
    "auc": Term(
        "AUC",
        "(?<!-)AUCs?|ROC",
        "The chance that a case with the class is ranked above one without. 0.5 is a coin toss, "
        "and 1 is perfect. It is the area under the ROC curve, which shows the sensitivity and "
        "specificity at each threshold.",
    ),
    "recall": Term(
        "Recall, or sensitivity",
        "recall|sensitivity",
        "Of the cases that truly have a class, the share that was found.",
    ),
    "precision": Term(
        "Precision", "precision", "Of the cases called a class, the share that truly have it."
    ),
    "specificity": Term(
        "Specificity", "specificity", "Of the cases without a class, the share that was cleared."
    ),
    "accuracy": Term(
        "Accuracy",
        "(?<!balanced )accuracy",
        "The share of calls that were right. It flatters a model where one class is common.",
    ),
    "balanced_accuracy": Term(
        "Balanced accuracy", "balanced accuracy", "The mean of the classes' recalls."
    ),
    "macro_f1": Term(
        "F1",
        "(?:macro-)?F1",
        "A blend of precision and recall, where 1 is perfect. Macro-F1 is its mean over the "
        "classes, so that rare ones count as much as common ones.",
    ),
    "mcc": Term(
        "MCC", "MCC", "The correlation between calls and truth. 0 is guessing, 1 is perfect."
    ),
    "brier": Term(
        "Brier score", "Brier", "The mean squared error of the probabilities. Lower is better."
    ),
    "calibration": Term(
        "Calibration",
        "calibrat(?:ion|ed)|observed to expected",
        "Whether probabilities can be taken at their word. They can if the slope, the intercept, "
        "and observed to expected are 1, 0 and 1. A slope under 1 means that they are too "
        "extreme.",
    ),
    "call": Term(
        "Call",
        "calls?|threshold",
        "The class that a model names. It need not be the likeliest one, since the rule is set "
        "on training patients so that rare classes are found too.",
    ),
    "finding_call": Term(
        "Calling a finding",
        "calls?|thresholds?",
        "A finding is called above a threshold that is set on training patients. For a rare "
        "finding that threshold is often well under 50%.",
    ),
    "kappa": Term(
        "Weighted kappa",
        "weighted kappa",
        "How well calls and true grades agree, where an error costs the square of its size in "
        "grades. 0 is guessing, 1 is perfect.",
    ),
    "cut": Term(
        "Cut",
        "(?:the|each|over) cuts?",
        "A line between two neighbouring grades, which makes two classes of the scale.",
    ),
    "rps": Term(
        "Ranked probability score",
        "ranked probability score|RPS",
        "The squared error of the probabilities, as a mean over the cuts. Lower is better.",
    ),
    "mae": Term(
        "Mean absolute error",
        "mean absolute error|MAE",
        "How far an estimate is from the true value, on average. Lower is better.",
    ),
    "rmse": Term(
        "RMSE", "RMSE", "The root of the mean squared error, in which large errors count for more."
    ),
    "r2": Term(
        "R²",
        "R²",
        "The share of the true values' variance that the estimates explain. 1 is perfect, and "
        "always giving the mean scores 0.",
    ),
    "bias": Term("Bias", "bias", "The mean of the estimates less that of the true values."),
    "rank_correlation": Term(
        "Rank correlation",
        "rank correlation",
        "Spearman's: whether cases come in the right order. 0 is guessing, 1 is perfect.",
    ),
    "agreement": Term(
        "Bland–Altman plot",
        "Bland–Altman|limits of agreement",
        "Each case's error against its size. About 95% of the errors lie between the limits of "
        "agreement.",
    ),
}


def terms_section(page: Page) -> None:
    """It comes last, since it lists the terms that the page has used."""
    text = "\n".join(set(_texts(page)))
    of_scores = [term for name, term in _OF_SCORES.items() if name in page.terms]
    used = [term for term in [*of_scores, *_COMMON] if re.search(term.pattern, text, re.IGNORECASE)]
    if used:
        page.section("Terms")
        page.blocks.append({"kind": "terms", "terms": used})


def _texts(page: Page) -> Iterator[str]:
    for block in page.blocks:
        yield from (block[key] for key in ("text", "caption") if key in block)
        yield from block.get("lines", ())
        if "table" in block:
            yield from map(str, [*block["table"].columns, *block["table"].to_numpy().flat])
        for case in [*block.get("cases", ()), *block.get("details", {}).values()]:
            if case.waterfall:
                yield case.waterfall["caption"]
                yield from (step["name"] for step in case.waterfall["steps"])
        if "data" in block:
            yield from (column["name"] for column in block["data"]["columns"])
