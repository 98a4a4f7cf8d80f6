"""The libraries behind a run's models and statistics."""

from dentflow.common.words import listed
from dentflow.report.results import StudyResults

_TITLES = {
    "python": "Python",
    "numpy": "NumPy",
    "scipy": "SciPy",
    "torch": "PyTorch",
    "simpleitk": "SimpleITK",
    "pyradiomics": "PyRadiomics",
    "xgboost": "XGBoost",
    "xgboost-cpu": "XGBoost",
}


def software_in_words(results: StudyResults) -> str:
    versions = results.provenance["packages"]
    used = (name for name in _used_libraries(results) if name in versions)
    named = (f"{_TITLES.get(name, name)} {versions[name]}" for name in used)
    return f"The models and statistics were computed with {listed(named)}."


def _used_libraries(results: StudyResults) -> list[str]:
    """The provenance lists all that a job's code can import, whether it did or not."""
    used = ["dentflow", "python", "numpy", "scipy", "scikit-learn"]
    if results.provenance["weights"]:
        used += ["torch", "timm"]
    if {"extract", "mask_features"} & {job["rule"] for job in results.provenance["jobs"]}:
        used.append("simpleitk")
        if results.cohort.radiomics.engine == "pyradiomics":
            used.append("pyradiomics")
    if "tuning" in results.tables:
        tuning = results.table("tuning")
        steps = (tuning["model"] + "+" + tuning["variant"]).str.split("+").explode()
        if "xgboost" in set(steps[tuning["inputs"] > 0]):
            used += ["xgboost", "xgboost-cpu"]
        if "smote" in set(steps):
            used.append("imbalanced-learn")
    return used
