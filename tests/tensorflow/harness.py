"""Runs the binary on files in a temporary folder, and loads what it writes."""

from __future__ import annotations

import contextlib
import graphlib
import os
import pathlib
import re
import subprocess
import tempfile
import unittest
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

v1 = tf.compat.v1
tf.get_logger().setLevel("ERROR")

TPU_ONLY = re.compile("TPU|Infeed|Outfeed|CrossReplica|AllToAll|CollectivePermute|Xla(Sharding|Replica|Set|AllRed)")


def numbers(*shape: int, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def all_nodes(graph: tf.compat.v1.GraphDef) -> list[Any]:
    return [*graph.node, *(node for function in graph.library.function for node in function.node_def)]


@contextlib.contextmanager
def new_graph(control_flow_v2: bool = True) -> Iterator[tf.Graph]:
    """A graph as TensorFlow 1 builds it, with `If` and `While` or with `Switch` and `Merge`."""
    if not control_flow_v2:
        v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            yield graph
    finally:
        v1.enable_control_flow_v2()


@contextlib.contextmanager
def session_of(graph_def: tf.compat.v1.GraphDef) -> Iterator[tf.compat.v1.Session]:
    with tf.Graph().as_default():
        tf.import_graph_def(graph_def, name="")
        with new_session() as session:
            yield session


def new_session() -> tf.compat.v1.Session:
    """A session that does not move nodes off missing devices, and does not hang."""
    return v1.Session(config=v1.ConfigProto(allow_soft_placement=False, operation_timeout_in_ms=60_000))


def names(fetches: Any) -> Any:
    return tf.nest.map_structure(lambda fetch: fetch.name, fetches)


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.notes = ""

    def atoll(self, *arguments: object, status: int = 0) -> None:
        """Runs the binary, and keeps its standard error in `notes`."""
        command = [os.environ["ATOLL_TEST_ATOLL"], *map(str, arguments)]
        run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
        self.assertEqual(run.returncode, status, run.stderr)
        self.notes = run.stderr

    def through(self, graph: tf.compat.v1.GraphDef, *command: str, output: str = "out.pb") -> tf.compat.v1.GraphDef:
        (self.folder / "in.pb").write_bytes(graph.SerializeToString())
        self.atoll(*command, "in.pb", "-o", output)
        return v1.GraphDef.FromString((self.folder / output).read_bytes())

    def to_cpu(self, graph: tf.Graph, *flags: str) -> tf.compat.v1.GraphDef:
        old = graph.as_graph_def(add_shapes=True)
        new = self.through(old, "to-cpu", *flags)
        self.assert_converted(old, new)
        return new

    def on_cpu(self, step: Callable[[Any], Any], values: Any, v2: bool = True, seed: int | None = None) -> Any:
        """What `step` gives in each replica, of which there is one for each of `values`."""
        with new_graph(v2) as graph:
            v1.set_random_seed(seed)
            inputs = [v1.placeholder(tf.float32, np.shape(value)) for value in values]
            outputs = v1.tpu.replicate(step, [[x] for x in inputs])
        with session_of(self.to_cpu(graph)) as session:
            return session.run(names(outputs), dict(zip(names(inputs), values, strict=True)))

    def listed(self, kind: str) -> list[str]:
        """The tensors that the last run listed for `kind`, which is infeed or outfeed."""
        block = re.search(rf"note: {kind} .*\n((?:  .*\n)+)", self.notes)
        return [line.split()[0] for line in block[1].splitlines()] if block else []

    def assert_converted(self, old: tf.compat.v1.GraphDef, new: tf.compat.v1.GraphDef) -> None:
        self.assertLessEqual({node.name for node in old.node}, {node.name for node in new.node})
        for nodes in (new.node, *(function.node_def for function in new.library.function)):
            sources = {node.name: [name.lstrip("^").split(":")[0] for name in node.input] for node in nodes}
            sources.update({node.name: [] for node in nodes if node.op == "NextIteration"})
            graphlib.TopologicalSorter(sources).prepare()
        for node in all_nodes(new):
            self.assertNotRegex(node.op, TPU_ONLY)
            self.assertNotIn("TPU", node.device)
            self.assertNotIn("_tpu_replicate", node.attr)

    def assert_close(self, got: Any, wanted: Any, tolerance: float = 1e-5) -> None:
        for one, other in zip(tf.nest.flatten(got), tf.nest.flatten(wanted), strict=True):
            self.assertEqual(np.shape(one), np.shape(other))
            np.testing.assert_allclose(np.float64(one), np.float64(other), rtol=tolerance, atol=tolerance)
