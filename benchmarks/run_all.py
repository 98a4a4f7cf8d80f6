"""Run all benchmarks but the GPU one. On two cores that takes most of a day, for the peers."""

import subprocess
import sys

from harness import ROOT, arguments

if __name__ == "__main__":
    options = arguments(__doc__, rscript="", pictologics="")
    scripts = {
        "radiomics_speed": ["--pictologics", options.pictologics],
        "selection_speed": ["--rscript", options.rscript],
        **{
            name: []
            for name in (
                "cnn_speed",
                "fusion_speed",
                "interfaces",
                "full_size",
                "growth",
                "page_speed",
            )
        },
        **{f"{name}_accuracy": [] for name in ("auto", "cnn", "signature", "fusion", "target")},
    }
    for name, own in scripts.items():
        print(f"\n# {name}", flush=True)
        common = ["--data", options.data, "--work", options.work / name]
        subprocess.run(
            [sys.executable, ROOT / "benchmarks" / f"{name}.py", *common, *own], check=True
        )
    for name in ("interval_coverage", "target_coverage", "review_coverage"):
        subprocess.run([sys.executable, ROOT / "benchmarks" / f"{name}.py"], check=True)
