"""How long a study's page takes to write and to open, with every case in its browser.

The page has the study's real sections on single cases, over generated predictions, pictures, maps
and SHAP values. Fifteen more figures stand in for the sections whose size does not grow.
"""

import shutil
import time
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
from harness import arguments, show
from playwright.sync_api import sync_playwright
from scipy.ndimage import gaussian_filter
from scipy.special import softmax

from dentflow.common.paths import PIXELS_FOLDER, THUMBNAIL
from dentflow.images.store import PixelStore
from dentflow.report.case_browser import MOST_DETAILED
from dentflow.report.figures import curves
from dentflow.report.glossary import terms_section
from dentflow.report.page import Page
from dentflow.report.results import StudyResults
from dentflow.report.study_cases import StudyCases
from dentflow.targets.multiclass import Multiclass

LEAD = {"model": "m", "arm": "fusion", "variant": ""}
TARGET = Multiclass(["Caries", "Crowned", "Healthy", "Root canal"])
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
FILTER = """async () => {
    const start = performance.now(), select = document.querySelector("[name=Outcome]");
    select.value = "Wrong";
    select.dispatchEvent(new Event("input", {bubbles: true}));
    await PAINTED;
    return performance.now() - start;
}""".replace("PAINTED", PAINTED)


def generated(folder, count, protocols):
    random, classes = np.random.default_rng(0), np.array(TARGET.classes)
    truth = random.integers(len(classes), size=count)
    patients = [f"P{number // 3:06}" for number in range(count)]
    samples = pd.DataFrame({"patient_id": patients, "label": classes[truth]}).assign(
        sample_id=[f"images/{name}_{number % 3}.png" for number, name in enumerate(patients)],
        center=random.choice(["North", "South"], count),
        case_number=1_000_000 + np.arange(count),
        key=(np.arange(count) % MOST_DETAILED).astype(str),
        fingerprint="",
    )
    for key in samples["key"].unique():
        image = gaussian_filter(random.normal(size=(256, 256)), 2)
        PixelStore(folder / PIXELS_FOLDER, THUMBNAIL).add(key, image)
    chances = softmax(2 * np.eye(4)[truth] + random.normal(size=(count, 4)), axis=1)
    rows = samples[["sample_id", "patient_id", "label"]].assign(
        predicted=classes[chances.argmax(axis=1)], fold="0", seed=0, **LEAD
    )
    rows[TARGET.probability_columns] = chances
    shap = samples[["sample_id"]].merge(
        pd.DataFrame({"feature": [f"original_glcm_Feature{n}" for n in range(20)]}), how="cross"
    )
    pushes = random.normal(size=len(shap))
    tables = {
        "predictions": pd.concat(rows.assign(protocol=name) for name in protocols),
        "metrics": pd.DataFrame([LEAD]),
        "shap": shap.assign(
            shap=pushes, value=pushes, base=0.0, unit="log-odds", model="m", **{"class": "Caries"}
        ),
    }
    paths = {name: folder / f"{name}.parquet" for name in tables}
    for name, table in tables.items():
        table.to_parquet(paths[name])
    results = StudyResults(
        paths, TARGET, "internal", LEAD, 0.95, "s", SimpleNamespace(), None, samples,
        by_fold={}, notes=[], other_looks={}, provenance={}, caches=folder,
    )  # fmt: skip
    maps = dict(zip(samples["sample_id"], random.random((count, 4, 7, 7)), strict=True))
    return StudyCases(results, maps, "the network")


def cpu_seconds(action, *given):
    """What all of Chromium's processes spend during an action. Other load hardly changes it."""

    def spent():
        children = psutil.Process().children(recursive=True)
        return {each.pid: sum(each.cpu_times()[:2]) for each in children if "chrom" in each.name()}

    before = spent()
    action(*given)
    return sum(seconds - before.get(pid, 0) for pid, seconds in spent().items())


def main():
    options = arguments(__doc__, cases=50_000, protocols=["internal"], repeats=5)
    options.work.mkdir(parents=True, exist_ok=True)
    cases = generated(options.work, options.cases, options.protocols)
    page, path = Page("A study", ""), options.work / "report.html"
    rows = cases.rows[: options.cases]
    page.figure(
        "f", curves({"c": (rows["label"].eq("Caries").values, rows["p_Caries"].values)}), ""
    )
    page.blocks *= 15
    started = time.process_time()
    cases.section(page)
    terms_section(page)
    page.write(path)
    writing, times = time.process_time() - started, []
    with sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page(
            offline=True
        )
        while cpu_seconds(time.sleep, 1) > 0.05:  # Chromium is still starting
            pass
        for _ in range(options.repeats):
            tab.goto("about:blank")
            cpu = cpu_seconds(tab.goto, path.as_uri())
            opening = tab.evaluate(f"{PAINTED}.then(() => performance.now())") / 1000
            assert f"{options.cases:,} of" in tab.inner_text("#case-count")
            times.append({"open": opening, "open, CPU": cpu, "filter": tab.evaluate(FILTER) / 1000})
    show(
        f"{len(cases.rows):,} rows, {path.stat().st_size / 1e6:.0f} MB, written in {writing:.1f} s "
        "of CPU time. Seconds until it is loaded and painted",
        pd.DataFrame(times).agg(["min", "median", "max"]),
    )


if __name__ == "__main__":
    main()
