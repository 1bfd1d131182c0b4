#!/usr/bin/env python3
"""Checks the files that Atoll writes by running them in real TensorFlow, on the CPU.

Needs tensorflow 2.21 and tf-keras; needs no TPU and no network.
"""

from __future__ import annotations

import argparse
import os
import pathlib
import sys
import unittest

HERE = pathlib.Path(__file__).resolve().parent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("atoll", type=pathlib.Path, help="the binary to test")
    parser.add_argument("models", type=pathlib.Path, nargs="?", help="a folder of traced .pb files")
    parser.add_argument("tf_ref", type=pathlib.Path, nargs="?", help="the reference driver, to check those with")
    parser.add_argument("-k", metavar="TEXT", action="append", help="run only the tests with this in their name")
    args = parser.parse_args()
    if args.models and not args.tf_ref:
        parser.error("a folder of models needs the path of tf-ref too")

    for name in ("atoll", "models", "tf_ref"):
        if path := getattr(args, name):
            os.environ[f"ATOLL_TEST_{name.upper()}"] = str(path.absolute())
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    sys.dont_write_bytecode = True
    sys.path.append(str(HERE.parent / "reference"))

    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{text}*" for text in args.k] if args.k else None
    result = unittest.TextTestRunner(verbosity=2, warnings="ignore").run(loader.discover(str(HERE)))
    return 0 if result.wasSuccessful() and result.testsRun else 1


if __name__ == "__main__":
    sys.exit(main())
