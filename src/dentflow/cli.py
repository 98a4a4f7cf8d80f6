"""The `dentflow` command. Each subcommand imports what it needs, so that `--help` is quick."""

import json

import typer

from dentflow.console import run_plainly

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def overview() -> None:
    """Leakage-free studies on dental radiographs and CBCT. Research software."""


@app.command()
def schema() -> None:
    """Print the JSON schema of the config file."""
    from dentflow.config.schema import config_schema

    print(json.dumps(config_schema(), indent=1))


def main() -> None:
    run_plainly(app)
