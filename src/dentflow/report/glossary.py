"""The terms that a report explains at its end."""

from collections.abc import Iterable

_TERMS = {
    "interval": "Interval: the range in which the final model's score on new patients like these "
    "lies, at the stated level. It comes from resampling whole patients, and in cross-validation "
    "it is widened for the variation from training.",
    "unclear": "Unclear: the data neither show an effect nor rule one out. There may be one.",
    "recall": "Recall, or sensitivity: of the cases that truly have a class, the share that was "
    "found.",
    "precision": "Precision: of the cases called a class, the share that truly have it.",
    "specificity": "Specificity: of the cases without a class, the share that was cleared.",
    "macro_f1": "Macro-F1: a blend of precision and recall, averaged so that rare classes count as "
    "much as common ones. 1 is perfect.",
    "auc": "AUC: the chance that a case with the class is ranked above one without. 0.5 is a coin "
    "toss.",
    "macro_auc": "Macro AUC: the mean of the findings' AUCs, so that rare ones count as much as "
    "common ones.",
    "pr_auc": "PR-AUC: precision averaged over all levels of recall.",
    "mcc": "MCC: the correlation between calls and truth. 0 is guessing, 1 is perfect.",
    "brier": "Brier score: the mean squared error of the probabilities. Lower is better.",
    "calibration": "Calibration slope, intercept, and observed to expected: 1, 0 and 1 mean that "
    "probabilities can be taken at their word. A slope under 1 means that they are too extreme.",
    "call": "Call: with two classes, a case is called positive above a threshold that is set on "
    "training patients. For a rare class that threshold is often well under 50%.",
    "finding_call": "Call: a finding is called above a threshold that is set on training patients. "
    "For a rare finding that threshold is often well under 50%.",
    "kappa": "Weighted kappa: how well calls and true grades agree, where an error costs the "
    "square of its size in grades. 0 is guessing, 1 is perfect.",
    "cut": "Cut: a line between two neighbouring grades, which makes two classes of the scale.",
    "rps": "Ranked probability score: the squared error of the probabilities, as a mean over the "
    "cuts. Lower is better.",
    "mae": "Mean absolute error: how far an estimate is from the true value, on average. Lower is "
    "better.",
    "rmse": "RMSE: the root of the mean squared error, in which large errors count for more.",
    "r2": "R²: the share of the true values' variance that the estimates explain. 1 is perfect, "
    "and always giving the mean scores 0.",
    "bias": "Bias: the mean of the estimates less that of the true values.",
    "rank_correlation": "Rank correlation (Spearman's): whether cases come in the right order. 0 "
    "is guessing, 1 is perfect.",
    "case_interval": "A case's interval: the range around its estimate that should hold the true "
    "value for nine cases in ten. It is set on training patients.",
    "radiomics": "Radiomics: measures of a region's shape, brightness and texture.",
    "embedding": "Embedding: the numbers that a network reduces an image to, before it decides.",
    "shap": "SHAP value: how far one feature moved one case's score from the usual.",
}


def glossary(of_scores: Iterable[str]) -> list[str]:
    names = ["interval", "unclear", *of_scores, "radiomics", "embedding", "shap"]
    return [_TERMS[name] for name in names]
