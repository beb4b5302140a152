"""``evenhand predict``."""

from typing import Any

import click

from evenhand.cli.options import jobs_option, json_option, read_options
from evenhand.cli.running import print_json, progress_bars
from evenhand.errors import InputError


@click.command("predict")
@click.argument("model")
@click.argument("file")
@click.option(
    "--out", required=True, metavar="FILE", help="Where to write: .csv, .tsv, .parquet, .xlsx or -."
)
@click.option("--reasons", is_flag=True, help="Add the four main reasons to each unfavourable decision.")
@jobs_option
@json_option
@read_options
def command(model: str, file: str, out: str, n_jobs: int | None, as_json: bool, **options: Any) -> None:
    """Add a saved MODEL's decision and score to each row of FILE."""
    from evenhand.scoring import predict

    if out == "-" and as_json:
        raise InputError("--json and --out - would both write to standard output.")
    with progress_bars():
        result = predict(model, file, out=out, n_jobs=n_jobs or -1, **options)
    if as_json:
        print_json(result.to_dict())
        return
    for line in (result.favourable_in_words, f"{result.finding[:-1]}; written to {out}", *result.notes):
        click.echo(line, err=out == "-")
