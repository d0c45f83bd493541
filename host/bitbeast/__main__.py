"""The `bitbeast` command. It imports nothing until Ctrl-C is provided for."""

import gc
import os
import signal
import sys


def main() -> None:
    interrupts: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    # Imports make many lasting objects. Search for no garbage until the command begins, which
    # `cli.options.command` sees to, and then search the old objects less often.
    gc.disable()
    gc.set_threshold(*gc.get_threshold()[:2], 100)
    # pydantic would read the metadata of every installed package, to look for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Once NumPy is imported, each idle thread of its BLAS would spin for 2^28 clocks.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    try:
        from bitbeast.cli import run

        run()
    except BaseException:
        if interrupts:  # a library that is being imported may turn it into any error
            sys.exit(130)
        raise


if __name__ == "__main__":
    main()
