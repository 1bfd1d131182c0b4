"""`to-cpu` on traced models: TensorFlow makes of the result what `atoll run` makes of the original."""

import os
import pathlib
import unittest

import numpy as np
import tensorflow as tf
from harness import Case, all_nodes, new_graph, new_session, v1

STEPS = 2
LARGEST = 100_000  # Bytes of a graph. The larger models take too long.


def drawn(dtype, shape, seed):
    """Positive, so that a variance is valid, and small, so that an index is."""
    generator, dtype = np.random.default_rng(seed), tf.as_dtype(dtype)
    shape = tf.TensorShape(shape).as_list()
    if dtype == tf.string:
        return generator.integers(10, size=shape).astype(bytes)
    if dtype.is_integer:
        return generator.integers(1, STEPS + 1, size=shape).astype(dtype.as_numpy_dtype)
    return (generator.uniform(0.1, 1, size=shape) / max(shape, default=100)).astype(dtype.as_numpy_dtype)


def by_index(graph_def, op):
    return sorted((node for node in graph_def.node if node.op == op), key=lambda node: node.attr["index"].i)


def element_of(graph_def):
    """The types and shapes of what the model's iterators give."""
    (node, *_) = [node for node in all_nodes(graph_def) if node.op == "IteratorGetNext"]
    return list(zip(node.attr["output_types"].list.type, node.attr["output_shapes"].list.shape, strict=True))


@unittest.skipUnless("ATOLL_TEST_MODELS" in os.environ, "no folder of models was given")
class TracedSteps(Case):
    def test_converted_steps_compute_the_same(self):
        models = sorted(pathlib.Path(os.environ["ATOLL_TEST_MODELS"]).glob("*.pb"))
        self.assertTrue(models, "the folder has no .pb files")
        for model in (model for model in models if model.stat().st_size < LARGEST):
            with self.subTest(model.name):
                old = v1.GraphDef.FromString(model.read_bytes())
                new = self.through(old, "to-cpu")
                self.assert_converted(old, new)
                inputs, got = self.run_step(new)
                np.savez(self.folder / "inputs.npz", **inputs)
                self.atoll("run", "in.pb", "--inputs", "inputs.npz", "-o", "wanted.npz")
                wanted = {**inputs, **np.load(self.folder / "wanted.npz")}
                for name, value in got.items():
                    np.testing.assert_allclose(value, wanted[name], rtol=1e-3, atol=1e-6, err_msg=name)

    def run_step(self, graph_def):
        """Returns what it gave the step, and the results and variables afterwards."""
        inputs, bound, outputs, setup = {}, {}, {}, []
        with new_graph(), new_session() as session:
            for index, node in enumerate(by_index(graph_def, "_Arg")):
                dtype = node.attr["T"].type
                if "_handle_dtypes" in node.attr:
                    shape = node.attr["_handle_shapes"].list.shape[0]
                    value = drawn(node.attr["_handle_dtypes"].list.type[0], shape, 0)
                    inputs[node.name], variable = value, tf.Variable(value)
                    bound[node.name], outputs[node.name] = variable.handle, variable.read_value()
                    setup.append(variable.initializer)
                elif dtype != tf.resource:
                    inputs[node.name] = drawn(dtype, node.attr["_output_shapes"].list.shape[0], index)
                    bound[node.name] = tf.constant(inputs[node.name])
                elif "writer" in node.name:
                    writer = tf.summary.create_file_writer(str(self.folder))
                    bound[node.name] = writer._resource
                    setup.append(writer.init())
                else:
                    rows = tuple(np.stack([drawn(*one, index)] * STEPS) for one in element_of(graph_def))
                    inputs.update({f"{node.name}/{at}": one for at, one in enumerate(rows)})
                    iterator = v1.data.make_initializable_iterator(tf.data.Dataset.from_tensor_slices(rows))
                    bound[node.name] = iterator._iterator_resource
                    setup.append(iterator.initializer)
                node.op = "Placeholder"
                node.ClearField("attr")
                node.attr["dtype"].type = dtype
            results = by_index(graph_def, "_Retval")
            for node in results:
                node.op = "Identity"
                del node.attr["index"]
            ops = [node.name for node in graph_def.node if node.name not in bound]
            ops = tf.import_graph_def(graph_def, bound, ops, name="step")
            session.run(setup)
            _, got = session.run([ops, {node.name: f"step/{node.name}:0" for node in results}])
            return inputs, {**got, **session.run(outputs)}
