"""``evenhand predict``."""

from __future__ import annotations

import click

from evenhand.cli.options import json_option, read_options
from evenhand.cli.output import check_outputs, print_json, progress_bars
from evenhand.errors import InputError
from evenhand.tables import ReadOptions, open_table


@click.command("predict")
@click.argument("model")
@click.argument("file")
@click.option(
    "--out", required=True, metavar="FILE", help="Where to write: .csv, .tsv, .parquet, .xlsx or -."
)
@click.option("--reasons", is_flag=True, help="Add the four main reasons to each unfavourable decision.")
@json_option
@read_options
def command(model: str, file: str, out: str, reasons: bool, as_json: bool, read: ReadOptions) -> None:
    """Add a saved MODEL's decision and score to each row of FILE."""
    from evenhand.scoring import predict_file
    from evenhand.store import load

    inputs = [path for path in (model, file) if path != "-"]
    if out != "-":
        check_outputs(inputs, None, out)
    elif as_json:
        raise InputError("--json and --out - would both write to standard output.")
    with progress_bars(), open_table(file, read) as table:
        summary = predict_file(load(model), table, out, reasons=reasons, inputs=inputs)
    if as_json:
        print_json(summary)
        return
    decided = f"{summary['favourable_decisions']:,} of {summary['rows']:,} decisions are favourable; written to {out}"
    for line in (f"Favourable: the decision is {summary['favourable']!r}.", decided, *summary["notes"]):
        click.echo(line, err=out == "-")
