"""The `bitbeast` command. It imports nothing until Ctrl-C is provided for."""

import signal
import sys


def main() -> None:
    interrupts: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        from bitbeast.cli import run

        run()
    except BaseException:
        if interrupts:  # a library that is being imported may turn it into any error
            sys.exit(130)
        raise


if __name__ == "__main__":
    main()
