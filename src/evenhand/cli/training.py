"""The options that ``fit`` and ``compare`` share."""

import click

from evenhand.cli import options

training_options = options.stacked(
    options.label_option,
    options.sensitive_option,
    click.option(
        "--learner",
        "estimator",
        type=click.Choice(["logistic", "forest", "boosting"]),
        help="By default boosting; for --method coscfair, forest.",
    ),
    options.target_option,
    options.drop_option,
    options.keep_option,
    click.option(
        "--seed",
        "random_state",
        type=click.IntRange(0),
        default=0,
        show_default=True,
        help="The random seed.",
    ),
    options.jobs_option,
    click.option("--out", metavar="MODEL", help="Save the model that was measured."),
    options.json_option,
    options.report_option,
)
