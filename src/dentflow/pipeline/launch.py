"""What a rule's shell command starts: `launch.py <job's folder> <threads> <gpu or any>`.

It runs the job with this copy of dentflow, in whatever Python started this file. PYTHONPATH would
do that too, but for an installed dentflow it would also show the host's packages to a conda
environment, and hide what the environment lacks.
"""

import json
import os
import socket
import sys

SERVER_VARIABLE = "DENTFLOW_JOB_SERVER"


def hand_to_server(address: str, arguments: list[str]) -> int:
    """See `server.py`. The job writes to this process's own output, and ends if it does."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [json.dumps(arguments).encode()], [1, 2])
        status = connection.recv(1)
    if not status:
        print("dentflow: the job was killed, perhaps for lack of memory", file=sys.stderr)
    return status[0] if status else 1


def import_this_dentflow() -> None:
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec
    from pathlib import Path

    spec = PathFinder.find_spec("dentflow", [str(Path(__file__).parents[2])])
    assert spec and spec.loader
    sys.modules["dentflow"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["dentflow"])


if __name__ == "__main__":
    if SERVER_VARIABLE in os.environ:
        sys.exit(hand_to_server(os.environ[SERVER_VARIABLE], sys.argv[1:]))
    import_this_dentflow()
    if sys.argv[1] == "serve":
        from dentflow.pipeline.server import serve

        serve(socket.socket(fileno=int(sys.argv[2])))
    else:
        from dentflow.pipeline.execute import run_from_arguments

        run_from_arguments(sys.argv[1:])
    sys.stderr.flush()
    os._exit(0)  # every file is closed, and unloading torch would take half a second
