"""A process that imports each library once, and forks for each job of a local run.

Importing torch and timm takes longer than many a job does. The server never computes, so a fork
inherits no threads and no CUDA state.
"""

import atexit
import gc
import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from pathlib import Path
from typing import NoReturn

from dentflow.pipeline import launch
from dentflow.pipeline.execute import load_job, load_script, run_from_arguments

_WORTH_IMPORTING = ("imblearn", "matplotlib", "scipy", "sklearn", "xgboost")
_LONGEST_ADDRESS = 107
_WORKFLOW = 0  # standard input, which closes when Snakemake ends, however it does


def start_server(environment: Mapping[str, str]) -> None:
    """Jobs that this process starts from now on are run by a server."""
    folder = tempfile.TemporaryDirectory(prefix="dentflow-")
    address = str(Path(folder.name, "jobs"))
    atexit.register(folder.cleanup)
    if len(os.fsencode(address)) > _LONGEST_ADDRESS:  # each job then starts its own Python
        return
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [sys.executable, "-P", launch.__file__, "serve", str(listener.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env={**os.environ, **environment},
        )
    atexit.register(server.communicate)
    os.environ[launch.SERVER_VARIABLE] = address


def serve(listener: socket.socket) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a job ends when its client does
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that ended jobs need no waiting for
    gc.disable()  # imports make little garbage, and looking for it slows them
    while _WORKFLOW not in wait([listener, _WORKFLOW]):
        with listener.accept()[0] as connection:
            message, streams, *_ = socket.recv_fds(connection, 4096, 2)
            if not streams:  # the client has ended already
                continue
            arguments = json.loads(message)
            with suppress(Exception):  # the job will meet the same error, and report it
                _import_for(Path(arguments[0]))
            if os.fork() == 0:
                listener.close()
                _run_forked(connection, streams, arguments)
            for stream in streams:
                os.close(stream)


def _import_for(folder: Path) -> None:
    job = load_job(folder)
    load_script(job.script_path())
    for name in sorted(job.code.imports):
        if name.startswith(_WORTH_IMPORTING):
            import_module(name)
    if "numba" in job.code.imports:  # it takes most of a second to set itself up for a first kernel
        import_module("numba.core.registry").cpu_target.target_context.refresh()


def _run_forked(connection: socket.socket, streams: list[int], arguments: list[str]) -> NoReturn:
    def end_with_client() -> None:
        wait([connection, _WORKFLOW])
        os._exit(1)

    status = 1
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for number, stream in enumerate(streams, start=1):
            os.dup2(stream, number)
        # The old ones remember what kind of file they wrote to.
        sys.stdout, sys.stderr = (os.fdopen(n, "w", 1, "utf-8", "backslashreplace") for n in (1, 2))
        threading.Thread(target=end_with_client, daemon=True).start()
        gc.freeze()
        gc.enable()
        run_from_arguments(arguments)
        status = 0
    except SystemExit as error:
        print(error.code, file=sys.stderr)
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
            connection.sendall(bytes([status]))
        os._exit(status)
