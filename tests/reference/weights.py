#!/usr/bin/env python3
"""Times the jobs that need a model's weights, beside a TensorFlow that is already loaded.

Usage: weights.py ATOLL FOLDER, with the package installed and the files of large_files.py in FOLDER
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import tensorflow as tf
import timing
from reference import Reference
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

import atoll

RUNS = 5


def main() -> None:
    binary, files = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        translate(binary, files / "resnet50", Path(folder))
        freeze(binary, files / "resnet50", Path(folder))
    random = np.random.default_rng(0)
    for batch in (1, 32):
        run(f"resnet50, batch {batch}", files / "resnet50", {"images": random.random([batch, 224, 224, 3], np.float32)})
    labels = random.integers(10, size=1024, dtype=np.int32)
    run("a step of mlp", files / "mlp", {"images": random.random([1024, 784], np.float32), "labels": labels})


def translate(binary: Path, model: Path, folder: Path) -> None:
    reference, flag = Reference(), "--savedmodel-signaturedefs-to-mlir"
    costs = timing.take_turns(
        lambda: timing.of_reference(reference, folder, model, flag, "-o", "theirs.mlir"),
        lambda: timing.of_process(binary, "translate", model, flag, output=folder / "ours.mlir"),
        3,
    )
    timing.report(flag, *costs)


def freeze(binary: Path, model: Path, folder: Path) -> None:
    def theirs() -> None:
        loaded = tf.saved_model.load(model)
        frozen = convert_variables_to_constants_v2(loaded.signatures["serving_default"])
        (folder / "theirs.pb").write_bytes(frozen.graph.as_graph_def().SerializeToString())

    costs = timing.take_turns(
        lambda: timing.of_call(theirs),
        lambda: timing.of_process(binary, "freeze", model, output=folder / "ours.pb"),
        3,
    )
    size = sum(shard.stat().st_size for shard in model.glob("variables/*.data-*"))
    timing.report(f"freeze, {size / 2**20:.0f} MB of weights", *costs)


def run(name: str, model: Path, inputs: dict[str, np.ndarray]) -> None:
    """TensorFlow's call is warm. Atoll's also reads the model and its weights, as it keeps nothing."""
    loaded = tf.saved_model.load(model)
    signature, tensors = loaded.signatures["serving_default"], {key: tf.constant(x) for key, x in inputs.items()}
    actual = atoll.run(model, inputs).outputs
    for key, expected in signature(**tensors).items():
        np.testing.assert_allclose(actual[key], expected, rtol=1e-3, atol=1e-4)
    signature(**tensors)
    costs = timing.take_turns(
        lambda: timing.of_call(lambda: signature(**tensors)),
        lambda: timing.of_call(lambda: atoll.run(model, inputs)),
        RUNS,
    )
    timing.report(f"run: {name}", *costs)


main()
