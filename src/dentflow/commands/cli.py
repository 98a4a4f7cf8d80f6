"""The `dentflow` command. Each subcommand imports what it needs, so that `--help` is quick."""

import atexit
import gc
import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from dentflow.common.console import run_plainly
from dentflow.common.errors import InputError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _all_cores() -> int:
    from joblib import cpu_count

    return cpu_count()


Cores = Annotated[
    int, Option(min=1, default_factory=_all_cores, show_default="all", help="Cores to use.")
]
ConfigFile = Annotated[Path, Argument(metavar="CONFIG", help="A YAML config.")]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="ROLE=NAME",
        help="Your name for a column, as in label=Target. Repeatable.",
    ),
]
PatientPattern = Annotated[
    str | None,
    Option(
        help="A regular expression whose first group is the patient ID in a file's name. By "
        "default DICOM's PatientID."
    ),
]
ClassLevel = Annotated[
    int | None,
    Option(min=1, help="Which level of nested folders names the classes; 1 is the outermost."),
]


@app.callback()
def overview() -> None:
    """Leakage-free studies on dental radiographs and CBCT. Research software."""


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where the project is to be.")],
    images: Annotated[
        Path | None, Option(help="Radiographs in a folder for each class. By default those in DIR.")
    ] = None,
    annotations: Annotated[
        Path | None,
        Option(help="YOLO's data.yaml, a COCO file, or a folder of LabelMe or Pascal VOC files."),
    ] = None,
    patient_pattern: PatientPattern = None,
    each_image_is_a_patient: Annotated[
        bool, Option("--each-image-is-a-patient", help="For annotations, if no patient has two.")
    ] = False,
    class_level: ClassLevel = None,
) -> None:
    """Start a project, on your radiographs or else on phantoms."""
    from dentflow.cohort.scan import CONFIG
    from dentflow.commands.init import init_project

    options = patient_pattern, class_level, annotations, each_image_is_a_patient
    print(*init_project(folder, images, *options), sep="\n")
    print(f"Next: dentflow {'check' if annotations else 'run'} {folder / CONFIG}")


@app.command()
def refresh(
    folder: Annotated[Path, Argument(metavar="DIR", help="A project that `init` started.")],
    images: Annotated[Path | None, Option(help="The class folders. By default as before.")] = None,
    patient_pattern: PatientPattern = None,
    class_level: ClassLevel = None,
) -> None:
    """Bring the manifest up to date with its class folders. Your edits stay."""
    from dentflow.commands.refresh import refresh_manifest

    print(*refresh_manifest(folder, images, patient_pattern, class_level), sep="\n")


@app.command()
def check(config: ConfigFile, cores: Cores) -> None:
    """List all problems, or else the cohorts and the jobs to come."""
    from dentflow.commands.check import check_config
    from dentflow.pipeline.load import load_config

    print(check_config(load_config(config), cores))


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(config: ConfigFile, context: typer.Context) -> None:
    """Run all studies. Options after CONFIG go to Snakemake; -n says what would run, and why."""
    from dentflow.commands.run import DRY_RUN, headlines, run_workflow

    parsed = run_workflow(config, context.args)
    if DRY_RUN.isdisjoint(context.args):
        print(headlines(parsed, config))


@app.command()
def clean(config: ConfigFile, cores: Cores) -> None:
    """Remove the jobs and caches that no current plan uses. Results and folds stay."""
    from dentflow.commands.clean import clean
    from dentflow.pipeline.load import load_config

    print(clean(load_config(config), cores))


@app.command()
def doctor(
    profile: Annotated[
        str | None, Option(help="Also try conda, and one small job with this Slurm profile.")
    ] = None,
) -> None:
    """Check this machine's GPU, and that pretrained weights can be had."""
    from dentflow.commands.doctor import examine

    failed = []
    for name, passed, found in examine(profile):
        print(f"{'ok' if passed else 'FAILED':<7}{name}: {found}", flush=True)
        failed += [] if passed else [name]
    if failed:
        raise InputError(f"these checks failed: {', '.join(failed)}")


@app.command()
def predict(
    model: Annotated[
        Path, Argument(metavar="MODEL", help="A study's model folder, or one fold's.")
    ],
    inputs: Annotated[
        list[Path],
        Argument(metavar="INPUT...", help="Images, folders, annotations, or one table."),
    ],
    output: Annotated[Path, Option(help="The folder for predictions.csv and index.html.")],
    column: Columns = None,
    explain: Annotated[
        bool, Option(help="Show each case with its Grad-CAM and SHAP values.")
    ] = True,
    labels: Annotated[bool, Option(help="Read the input's labels, and validate on them.")] = True,
    *,
    cores: Cores,
) -> None:
    """Apply a model. With labels, validate it."""
    from dentflow.commands.predict import predict

    predict(model, inputs, output, _pairs(column), explain, cores, labels)
    print(f"Wrote {output / 'predictions.csv'} and {output / 'index.html'}")


@app.command()
def extract(
    manifest: Annotated[
        Path, Argument(metavar="MANIFEST", help="A table with the columns image and mask.")
    ],
    output: Annotated[Path, Option(help="The Parquet file to write.")],
    region: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=PARTS",
            help="A region's label values or segments, as in jaws=1,2. Repeatable.",
        ),
    ] = None,
    column: Columns = None,
    parameters: Annotated[Path | None, Option(help="A PyRadiomics parameter file.")] = None,
    bin_count: Annotated[int | None, Option(help="Grey levels; 32 unless set otherwise.")] = None,
    bin_width: Annotated[float | None, Option(help="The width of a grey level.")] = None,
    spacing: Annotated[str, Option(help="common, native, or a voxel size as x,y,z.")] = "common",
    engine: Annotated[str, Option(help="dentflow or pyradiomics.")] = "dentflow",
    icc: Annotated[bool, Option(help="Also write each feature's ICC under changed masks.")] = False,
    *,
    cores: Cores,
) -> None:
    """Compute radiomic features alone."""
    from dentflow.commands.extract import extract_manifest
    from dentflow.config.cohorts import Cohort
    from dentflow.pipeline.load import validated

    radiomics = {
        "engine": engine,
        "parameters": parameters,
        "bin_count": bin_count,
        "bin_width": bin_width,
    }
    cohort = {
        "manifest": manifest,
        "columns": _pairs(column),
        "regions": {name: parts.split(",") for name, parts in _pairs(region).items()},
        "radiomics": radiomics | {"spacing": spacing.split(",") if "," in spacing else spacing},
    }
    extract_manifest(validated(Cohort, cohort, "the options", Path.cwd()), output, icc, cores)


@app.command()
def schema() -> None:
    """Print the JSON schema of the config file."""
    from dentflow.pipeline.schema import config_schema

    print(json.dumps(config_schema(), indent=1))


def _pairs(options: list[str] | None) -> dict[str, str]:
    if odd := [option for option in options or [] if "=" not in option]:
        raise InputError(f"{odd[0]!r} needs the form NAME=VALUE")
    return dict(option.split("=", 1) for option in options or [])


def main() -> None:
    # Python would search all of torch's objects for garbage on its way out.
    atexit.register(gc.freeze)
    run_plainly(app)
