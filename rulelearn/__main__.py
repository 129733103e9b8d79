"""The command as a process: its start, its streams and its exit status."""

import gc
import os
import signal
import sys
import warnings
from typing import NoReturn

from rulelearn.errors import RulelearnError


def main() -> None:
    """Run the command. Bad input ends it with status 2 and one message."""
    # On a small job, starting BLAS's threads and collecting garbage after each few hundred new
    # objects take longer than the work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000, 20, 100)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(130)
    except RulelearnError as error:
        _fail(str(error))
    except MemoryError:
        _fail("there is not enough memory. Use fewer rows, or --ignore some columns.")
    except OSError as error:
        # Python would try the stream again as it exits, and complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(1)
        _fail(f"{error.filename or 'the output'}: {error.strerror}.")


def _run() -> None:
    from click import Abort, ClickException

    from rulelearn.cli import app

    try:
        app(prog_name="rulelearn", standalone_mode=False)
    except Abort:
        raise KeyboardInterrupt from None
    except ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    finally:
        sys.stdout.flush()
        gc.freeze()  # Spares the exit a search of all that was imported.


def _fail(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


if __name__ == "__main__":
    main()
