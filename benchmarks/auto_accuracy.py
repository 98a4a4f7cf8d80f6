"""`auto` as `dentflow init` writes it, beside its peers on the same folds.

The fine-tuned peer takes hours on a CPU. Its predictions are kept in `--peers`, and `--peer-folds`
limits the folds that it is run on; it is compared on all that are there.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from fine_tuning import SIZE, fine_tuned_probabilities
from harness import CORES, arguments, folds_of, one_core, pooled, run_study, show
from PIL import Image
from scipy.stats import gmean
from signature_accuracy import feature_cohorts, nested_lasso

from dentflow.cnn.described import Described
from dentflow.evaluation.areas import auc
from dentflow.images.store import PixelStore

IMAGE_SETS = ["breast-lesions", "periapical", "dhaka-teeth", "ufba-teeth"]
COHORT, STUDY = "teeth", "teeth_cnn"  # as `init` calls them


def dentflow(*words):
    command = [sys.executable, "-c", "from dentflow.commands.cli import main; main()", *words]
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def manifest_of(options, name):
    table = pd.read_csv(options.data / name / "manifest.csv", dtype=str, na_filter=False)
    paths = table.filter(["image", "mask"]).map(lambda path: str(options.data / name / path))
    return table.assign(sample_id=table["image"], **paths)


def run_as_a_user(folder, manifest, cores):
    """`init`, `run` and `predict`, with no setting changed. A finished folder is left as it is."""
    study = folder / "results" / STUDY
    if not (folder / "predictions").exists():
        if not (folder / "study.yaml").exists():
            folder.mkdir(parents=True, exist_ok=True)
            manifest.to_csv(folder / "manifest.csv", index=False)
            dentflow("init", folder)
        dentflow("run", folder / "study.yaml", "--cores", cores)
        manifest.drop(columns="label").head(8).to_csv(folder / "new.csv", index=False)
        dentflow("predict", study / "model", folder / "new.csv", "--output", folder / "predictions")
    return study


def peer_predictions(options, name, study):
    folder, pixels = options.peers / name, study.parent / "cohorts" / COHORT / "pixels"
    folder.mkdir(parents=True, exist_ok=True)
    for number, fold in enumerate(folds_of(study, COHORT)):
        path = folder / f"fine-tuned-{number}.parquet"
        if str(number) in options.peer_folds and not path.exists():
            train, test = pd.concat([fold["train"], fold["validation"]]), fold["test"]
            labels, classes = pd.factorize(train["label"], sort=True)
            images, tested = (
                torch.from_numpy(PixelStore(pixels, SIZE).read(part["key"]))[:, None]
                for part in (train, test)
            )
            torch.set_num_threads(1)
            with one_core():
                started = time.process_time()
                scores = fine_tuned_probabilities(images, torch.tensor(labels), tested)
            table = pd.DataFrame(scores, test["sample_id"], classes)
            table.assign(cpu_seconds=time.process_time() - started).to_parquet(path)
    return [pd.read_parquet(path) for path in sorted(folder.glob("fine-tuned-*.parquet"))]


def cpu_seconds(study):
    """Of all jobs, and of those that lead from the ingested images to the folds' predictions."""
    jobs = pd.DataFrame(json.loads((study / "provenance.json").read_text())["jobs"])
    fitting = jobs["rule"].isin(["pool", "fine_tune", "classify_auto", "extract"])
    records = study.parent.glob("_jobs/*/*/record.json")
    whole = sum(json.loads(path.read_text())["cpu_seconds"] for path in records)
    return whole, jobs.loc[fitting & ~jobs["title"].str.contains("final"), "cpu_seconds"].sum()


def against_peer(study, arm, peer):
    """AUCs are means over folds. Pooling would count against the peer, which is uncalibrated."""
    predictions = pd.read_parquet(study / "predictions.parquet")
    predictions, aucs = predictions[predictions["arm"] == arm].set_index("sample_id"), []
    for fold in peer:
        scores, rows = fold.drop(columns="cpu_seconds"), predictions.loc[fold.index]
        assert rows["fold"].nunique() == 1, "the peer ran on other folds"
        labels = scores.columns.get_indexer(rows["label"])
        aucs.append([auc(labels, p.to_numpy()) for p in (rows["p_" + scores.columns], scores)])
    ours, theirs = np.mean(aucs, axis=0)
    five_folds = 5 * np.mean([fold["cpu_seconds"].iloc[0] for fold in peer])
    whole, folds = cpu_seconds(study)
    return {
        "peer's folds": len(peer),
        "auto there": ours,
        "fine-tuned": theirs,
        "its seconds": five_folds,
        "our folds": folds / five_folds,
        "our whole run": whole / five_folds,
    }


def pointing(study):
    """How often a map's peak lies in the drawn mask, and how often the image's centre does."""
    rows = pd.read_parquet(study / "predictions.parquet").query("arm == 'auto'")
    samples = pd.read_parquet(study.parent / "cohorts" / COHORT / "samples.parquet")
    cases = rows.merge(samples[["sample_id", "mask"]]).set_index("sample_id")
    classes, hits = sorted(set(rows["label"])), []
    for path in study.parent.glob("_jobs/explain/*/maps.npz"):
        for sample, maps in Described.maps_in(path).items():
            case = cases.loc[sample]
            mask = np.asarray(Image.open(case["mask"]).convert("L")) > 0
            heat = Image.fromarray(maps[classes.index(case["predicted"])])
            peak = np.argmax(heat.resize(mask.shape[::-1], Image.Resampling.BICUBIC))
            centre = mask[tuple(side // 2 for side in mask.shape)]
            hit = {"map": mask.flat[peak], "centre": centre, "any pixel": mask.mean()}
            hits.append(hit | {"call": case["predicted"], "cases": 1})
    table = pd.DataFrame(hits)
    table = pd.concat([table, table.assign(call="all")]).groupby("call")
    return table.mean().assign(cases=table.size())


def images(options):
    table = {}
    for name in options.sets:
        study = run_as_a_user(options.work / name, manifest_of(options, name), options.cores)
        aucs = pooled(study, "auc").set_index("arm")["estimate"]
        show(f"{name}: AUC of each arm", aucs.to_frame().T)
        arm = "image" if "image" in aucs else "auto"  # the peers see no masks
        table[name] = {"auto": aucs[arm], "plain": aucs["plain"]}
        if peer := peer_predictions(options, name, study):
            table[name] |= against_peer(study, arm, peer)
        if "region" in aucs:
            show(f"{name}: share of peaks in the mask", pointing(study))
    table = pd.DataFrame(table).T
    errors = gmean((1 - table["auto"]) / (1 - table["plain"]))
    show(f"AUC on images; auto has {errors:.2f} of plain's error", table)


def tables(options):
    scores = {}
    for name, (cohort, positive) in feature_cohorts(options.data).items():
        settings = {"kind": "auto", "positive": positive}
        study, _ = run_study(options.work / name, cohort, settings)
        scores[name] = pooled(study, "auc").set_index("arm")["estimate"].to_dict()
        scores[name]["nested LASSO"] = nested_lasso(study, positive)["estimate"]
    table = pd.DataFrame(scores).T
    table.loc["mean"] = table.mean()
    show("AUC on tables", table)


def shuffled(options):
    """Each of these cohorts has one case a patient, so rows can exchange their labels."""
    results = {}
    manifest = manifest_of(options, "breast-lesions").drop(columns="mask")
    manifest["label"] = np.random.default_rng(0).permutation(manifest["label"])
    results["breast-lesions"] = run_as_a_user(options.work / "shuffled", manifest, options.cores)
    for seed, (name, (cohort, _)) in enumerate(feature_cohorts(options.data).items()):
        if "table" in cohort:
            table, folder = pd.read_csv(cohort["table"]), options.work / f"shuffled-{name}"
            folder.mkdir(parents=True, exist_ok=True)
            table["Target"] = np.random.default_rng(seed).permutation(table["Target"])
            table.to_csv(folder / "table.csv", index=False)
            settings = {"kind": "auto", "positive": "1"}
            results[name], _ = run_study(folder, cohort | {"table": "table.csv"}, settings)
    rows = {
        name: {
            "auc": pooled(study, "auc").query("headline")["estimate"].item(),
            "beats_chance": pd.read_parquet(study / "verdicts.parquet")
            .query("question == 'beats_chance'")["answer"]
            .item(),
        }
        for name, study in results.items()
    }
    table = pd.DataFrame(rows).T
    show(f"Shuffled labels: mean AUC {table['auc'].mean():.3f}", table)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (images, tables, shuffled)}
    options = arguments(
        __doc__,
        parts=list(parts),
        sets=IMAGE_SETS,
        peers=Path("results/peers"),
        peer_folds="01234",
        cores=CORES,
    )
    for part in options.parts:
        parts[part](options)
