"""`to-cpu` on generated nests of branches, loops, calls and exchanges, against a simulation of four replicas.

`SEEDS=0:1000` in the environment tries more of them.
"""

import os
import random

import tensorflow as tf
from harness import Case, names, new_graph, session_of, v1
from tensorflow.python.tpu.tpu_replication import outside_compilation

REPLICAS = range(4)
FED = [[0, 1], [2, 3]]
TABLES = {"all": [[0, 1, 2, 3]], "pairs": FED, "strided": [[0, 2], [1, 3]], "alone": [[0], [1], [2], [3]], "fed": FED}
LEAVES = ["add", "own", "shared", "host", "permute", "alone", "all", "strided", "pairs", "pairs", "fed"]
# Replicas that start alike take the same paths, so each kind of group meets inputs on which its members agree.
PATTERNS = [[0, 0, 0, 0], [0, 0, 1, 1], [0, 0, 1, 1], [0, 0, 1, 1], [0, 1, 0, 1], [0, 1, 2, 3]]
MODULUS = 101


def generate(rng, leaves, depth):
    """A list of statements. Each has a kind, a number and the lists inside it, and maps one value to the next."""

    def statement():
        kind = rng.choice(["if", "case", "while", "while", "call"] if depth and rng.random() < 0.7 else leaves)
        count = {"if": 2, "case": 3, "while": 2, "call": 1}.get(kind, 0)
        blocks = [generate(rng, leaves, rng.randrange(depth) if index else depth - 1) for index in range(count)]
        return kind, rng.randrange(1, 9), blocks

    return [statement() for _ in range(rng.choice([0, 1, 1, 1, 2, 2]))]


class PeersPart(Exception):
    """Some of a group come to an exchange, and others do not."""


class Simulation:
    def __init__(self):
        self.own, self.shared, self.host = [0] * 4, [0] * 4, 0

    def run(self, block, values):
        """`values` has that of each replica that comes here."""
        for kind, number, blocks in block:
            values = {r: (y * 3 + number) % MODULUS for r, y in self.step(kind, blocks, values).items()}
        return values

    def step(self, kind, blocks, values):
        if kind in ("if", "case", "call"):
            parts = ({r: y for r, y in values.items() if y % len(blocks) == i} for i in range(len(blocks)))
            return {r: y for block, part in zip(blocks, parts, strict=True) for r, y in self.run(block, part).items()}
        if kind == "while":
            trips, ended = {r: y % 4 for r, y in values.items()}, {}
            for trip in range(4):
                self.run(blocks[1], values)
                ended |= {r: y for r, y in values.items() if trips[r] == trip}
                values = self.run(blocks[0], {r: y for r, y in values.items() if trips[r] > trip})
            return ended
        if kind in ("own", "shared"):
            variables = getattr(self, kind)
            for r, y in values.items():
                variables[r] += y
            return {r: variables[r] for r in values}
        if kind == "host":
            self.host += sum(values.values())
        if kind in ("add", "host"):
            return values
        groups = [group for group in TABLES.get(kind, FED) if set(group) & set(values)]
        if any(set(group) - set(values) for group in groups):
            raise PeersPart
        if kind == "permute":
            return {r: values[r ^ 1] for r in values}
        return {r: sum(values[peer] for peer in group) for group in groups for r in group}


class Tracer:
    def __init__(self):
        self.each, self.shared, self.host = [tf.Variable(0.0) for _ in REPLICAS], tf.Variable(0.0), tf.Variable(0.0)
        self.own = tf.raw_ops.TPUReplicatedInput(inputs=[variable.handle for variable in self.each])
        self.table = v1.placeholder(tf.int32, [2, 2], "table")

    def run(self, block, y):
        for kind, number, blocks in block:
            y = (self.step(kind, blocks, y) * 3 + number) % MODULUS
        return y

    def step(self, kind, blocks, y):
        branches = [lambda block=block: self.run(block, y + 0) for block in blocks]
        if kind == "if":
            return tf.cond(y % 2 < 1, *branches)
        if kind == "case":
            return tf.switch_case(tf.cast(y % 3, tf.int32), branches)
        if kind == "call":
            return tf.function(lambda z: self.run(blocks[0], z), autograph=False)(y)
        if kind == "while":

            def condition(trip, z):
                return trip < y % 4 + 0 * self.run(blocks[1], z)

            def body(trip, z):
                return trip + 1, self.run(blocks[0], z + 0)

            return tf.while_loop(condition, body, [0.0, y])[1]
        if kind in ("own", "shared"):
            handle = self.own if kind == "own" else self.shared.handle
            with tf.control_dependencies([tf.raw_ops.AssignAddVariableOp(resource=handle, value=y)]):
                return tf.reshape(tf.raw_ops.ReadVariableOp(resource=handle, dtype=tf.float32) + 0, [])
        if kind == "host":
            return self.on_host(y)
        if kind == "permute":
            return tf.raw_ops.CollectivePermute(input=y, source_target_pairs=[[r, r ^ 1] for r in REPLICAS])
        return y if kind == "add" else v1.tpu.cross_replica_sum(y, self.table if kind == "fed" else TABLES[kind])

    def on_host(self, y):
        def update(z):
            with tf.control_dependencies([self.host.assign(self.host + z, read_value=False)]):
                return tf.identity(z)

        return outside_compilation(update, y)


class RandomPaths(Case):
    def test_programs(self):
        for seed in range(*map(int, os.environ.get("SEEDS", "0:14").split(":"))):
            rng = random.Random(seed)
            leaves = rng.sample(LEAVES, 4)
            program = generate(rng, leaves, 3) + generate(rng, leaves, 3)
            with self.subTest(seed=seed, program=program):
                self.check(rng, program, control_flow_v2=seed % 2 == 0)

    def check(self, rng, program, control_flow_v2):
        with new_graph(control_flow_v2) as graph:
            tracer, xs = Tracer(), v1.placeholder(tf.float32, [4], "x")
            outputs = v1.tpu.replicate(lambda x: tracer.run(program, x), [[x] for x in tf.unstack(xs)])
            start, variables = v1.global_variables_initializer(), [v + 0 for v in v1.global_variables()]
        with session_of(self.to_cpu(graph)) as session:
            for pattern in PATTERNS * 2:
                drawn = rng.sample(range(MODULUS), 4)
                inputs, simulation = [drawn[index] for index in pattern], Simulation()
                feeds = {"x:0": inputs, "table:0": FED}
                session.run(start.name)
                try:
                    wanted = simulation.run(program, dict(enumerate(inputs)))
                except PeersPart:
                    with self.assertRaisesRegex(tf.errors.InvalidArgumentError, "different paths"):
                        session.run(names(outputs), feeds)
                    continue
                self.assert_close(session.run(names(outputs), feeds), [wanted[r] for r in REPLICAS])
                self.assert_close(
                    session.run(names(variables)), [*simulation.own, simulation.shared[0], simulation.host]
                )
