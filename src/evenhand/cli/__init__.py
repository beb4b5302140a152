"""The command line. Each command is the ``command`` of the module with its name, loaded when called."""

import atexit
import gc
import importlib
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import click

from evenhand._version import __version__
from evenhand.errors import EvenhandWarning, InputError

COMMANDS = ("audit", "fit", "predict", "compare", "examine", "explain", "guide")
BAD_INPUT = 2
INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"evenhand.cli.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, prog_name="evenhand")
def evenhand() -> None:
    """Audit yes/no decisions for bias across intersecting groups, and train models that remove it."""


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run a command. Exit status: 0 done, 1 a failed --check, 2 bad input, 130 interrupted."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that temporary files are removed
    # Loading the libraries makes many objects and no garbage. Searching them for it, then and again at
    # exit, would take over a tenth of a short command's time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        # Results carry these warnings as notes.
        with warnings.catch_warnings(action="ignore", category=EvenhandWarning):
            sys.exit(evenhand.main(arguments, "evenhand", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except click.ClickException as error:
        _stop(error.format_message(), BAD_INPUT)
    except InputError as error:
        _stop(error.in_shell, BAD_INPUT)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # standard output may be what failed
        _stop(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.", BAD_INPUT)
    except MemoryError:
        _stop("There is not enough memory for this input.", BAD_INPUT)
    except (click.Abort, KeyboardInterrupt):
        _stop("Interrupted.", INTERRUPTED)
    except Exception as error:
        if not isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):  # as C libraries wrap it
            raise
        _stop("Interrupted.", INTERRUPTED)


def _stop(message: str, status: int) -> NoReturn:
    line = "".join(c if c.isprintable() else " " for c in message)
    click.echo(f"evenhand: {' '.join(filter(None, line.split(' ')))}", err=True)
    sys.exit(status)
