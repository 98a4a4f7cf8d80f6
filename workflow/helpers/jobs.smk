"""How a rule runs the script of its name, and what it asks of a cluster."""

import json
import math
import shlex
import time

from snakemake.settings.types import DeploymentMethod

from dentflow.common.digests import PACKAGE, code_digest

STARTED = time.time()
SCRIPTS = ROOT / "workflow" / "scripts"
DATA_ENV, CNN_ENV = (str(ROOT / "envs" / f"{name}.yaml") for name in ("data", "cnn"))

IN_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
# -I keeps PYTHONPATH and the user's own packages out of a conda environment.
PYTHON = '"$CONDA_PREFIX/bin/python" -I' if IN_CONDA else f"{shlex.quote(sys.executable)} -P"
# glibc would hand each large tensor back to the kernel, and the page faults cost a third of a pass.
KEEP_MEMORY = "MALLOC_ARENA_MAX=1 MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=4000000000"
# Jobs start their own threads. More inside BLAS would make results depend on their number.
ONE_BLAS_THREAD = "OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1"
LAUNCH = f"{KEEP_MEMORY} {ONE_BLAS_THREAD} {PYTHON} {shlex.quote(str(PACKAGE / 'pipeline' / 'launch.py'))}"
# `shell`, since `script` reruns jobs when a file is merely touched.
# The job's files go through a pipe, since thousands of them are too long for an argument.
RUN_SCRIPT = "printf %s {params.context:q} | {params.launch} {params.settings:q} {log:q} 2>&1 | tee {log:q}"


def job(script, settings=lambda wildcards: {}):
    """A rule's params. A change to its settings or its code reruns the job."""

    path = SCRIPTS / f"{script}.py"

    # Snakemake does not track a param whose function asks for the job's files.
    def launch(wildcards, output):
        return f"{LAUNCH} {shlex.quote(str(path))}"

    def context(wildcards, input, output, threads):
        files = {
            name: list(map(str, value)) if isinstance(value, list) else str(value)
            for name, value in [*input.items(), *output.items()]
        }
        outputs = list(map(str, output))
        return json.dumps(
            {"files": files, "outputs": outputs, "threads": threads, "require_gpu": CONFIG.require_gpu}
        )

    def tracked(wildcards):
        return json.dumps({**settings(wildcards), "code": code_digest(path)}, sort_keys=True)

    return {"launch": launch, "context": context, "settings": tracked}


def cost(size, megabytes, minutes):
    """A rule's resources. Each is (at least, for each unit of `size`), and doubles on a retry."""

    def growing(least, each):
        def amount(wildcards, attempt):
            return math.ceil(least + each * size(wildcards)) * 2 ** (attempt - 1)

        return amount

    return {"mem_mb": growing(*megabytes), "runtime": growing(*minutes)}


def repeat_problems():
    """End on what the user can fix, which Snakemake's own messages would bury."""
    logs = (path for path in Path("logs").rglob("*.log") if path.stat().st_mtime >= STARTED)
    problems = (path.read_text(encoding="utf-8").partition("dentflow: ")[2] for path in logs)
    for problem in dict.fromkeys(filter(None, problems)):
        print(f"\ndentflow: {problem}", end="", file=sys.stderr)
