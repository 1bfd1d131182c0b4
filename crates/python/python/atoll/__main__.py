"""The command `atoll`."""

import signal
import sys

from atoll import _native


def main() -> int:
    # Python ignores this one, and the command would take that for its caller's wish.
    if hasattr(signal, "SIGXFSZ"):
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    return _native.main(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
