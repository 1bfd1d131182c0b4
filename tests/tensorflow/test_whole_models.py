"""SavedModels of many kinds are imported as TensorFlow does it, and what is made of them runs."""

import os
import pathlib
import re
import shutil
import subprocess
import tempfile
import unittest

import numpy as np
import tensorflow as tf
from harness import Case, all_nodes, new_graph, new_session, session_of, v1
from saved_model_zoo import MODELS, example
from tensorflow.core.protobuf import saved_model_pb2

OBJECTS, SIGNATURES = "--savedmodel-objectgraph-to-mlir", "--savedmodel-signaturedefs-to-mlir"
ON_CPU = [name for name in MODELS if not name.startswith("tpu")]


def meta_graphs(folder):
    return saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs


def served(folder):
    """What each signature of a model gives, when TensorFlow loads it and calls them in turn."""
    loaded = tf.saved_model.load(str(folder), ["serve"])
    results = {}
    for name, signature in sorted(loaded.signatures.items()):
        if name != "sparse":
            specs = signature.structured_input_signature[1]
            results[name] = signature(**{key: example(spec) for key, spec in specs.items()})
    return results


class WholeModels(Case):
    @classmethod
    def setUpClass(cls):
        # A folder that is named keeps the models from one run to the next.
        folder = os.environ.get("ATOLL_TEST_ZOO") or cls.enterClassContext(tempfile.TemporaryDirectory())
        cls.zoo = pathlib.Path(folder)

    def model(self, name):
        if not (self.zoo / name).exists():
            MODELS[name](str(self.zoo / name))
        return self.zoo / name

    def assert_same(self, got, wanted):
        tf.nest.assert_same_structure(got, wanted)
        for one, other in zip(tf.nest.flatten(got), tf.nest.flatten(wanted), strict=True):
            if tf.convert_to_tensor(other).dtype == tf.string:
                np.testing.assert_array_equal(one, other)
            else:
                self.assert_close(one, other)

    def assert_imports_as_tensorflow(self, name, *flags):
        def tf_ref(*arguments):
            command = [os.environ["ATOLL_TEST_TF_REF"], *map(str, arguments)]
            run = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)
            self.assertEqual(run.returncode, 0, run.stderr[-2000:])

        with self.subTest(name, flags=flags):
            tf_ref(self.model(name), *flags, "-o", "theirs.mlir")
            self.atoll("translate", self.model(name), *flags, "-o", "ours.mlir")
            if (self.folder / "ours.mlir").read_text().strip() != (self.folder / "theirs.mlir").read_text().strip():
                tf_ref("theirs.mlir", "--equivalent-to=ours.mlir", "--float-tolerance=1e-4")

    @unittest.skipUnless("ATOLL_TEST_TF_REF" in os.environ, "no reference was given")
    def test_signatures_are_imported_as_tensorflow_does(self):
        # The conditionals and loops of TensorFlow 1 are raised in another way.
        for name in sorted(MODELS.keys() - {"v1_control_flow"}):
            self.assert_imports_as_tensorflow(name, SIGNATURES)
        for name in ("keras_3", "vocabulary", "v1_references", "v1_local_variables"):
            self.assert_imports_as_tensorflow(name, SIGNATURES, "--tf-include-variables-in-initializers")
        self.assert_imports_as_tensorflow("several_signatures", SIGNATURES, "--tf-savedmodel-exported-names=train")
        self.assert_imports_as_tensorflow("v1_several_tags", SIGNATURES, "--tf-savedmodel-tags=gpu,train")

    @unittest.skipUnless("ATOLL_TEST_TF_REF" in os.environ, "no reference was given")
    def test_objects_are_imported_as_tensorflow_does(self):
        refused = {"asset", "keras_2", "keras_2_text", "polymorphic"}
        refused |= {"anonymous_table", "tables", "vocabulary", "vocabulary_alone", "wrapped_v1_vocabulary"}
        for name in sorted(refused):
            self.atoll("translate", self.model(name), OBJECTS, status=1)
            self.assertIn("cannot export the function", self.notes)
        # TensorFlow fails to restore these for itself.
        for name in ("optimizer_slots", "sharded"):
            self.atoll("translate", self.model(name), OBJECTS)
        for name in sorted(MODELS.keys() - refused - {"optimizer_slots", "sharded"}):
            if not name.startswith("v1"):
                self.assert_imports_as_tensorflow(name, OBJECTS)
        self.assert_imports_as_tensorflow("polymorphic", OBJECTS, "--tf-savedmodel-exported-names=single,w")
        self.assert_imports_as_tensorflow("keras_2", OBJECTS, "--tf-savedmodel-exported-names=layer-0.__call__")

    def test_every_signature_and_function_is_imported(self):
        wanted = {
            "several_signatures": {"again", "predict", "serving_default", "train"},
            "polymorphic": {"call", "call_1", "concrete", "serving_default", "single"},
            "nested_objects": {"alias", "nothing"},
            "tables": {"serving_default"},
        }
        for name in MODELS:
            with self.subTest(name):
                self.atoll("translate", self.model(name), "--tags", "serve", "-o", "out.mlir")
                found = set(re.findall(r'exported_names = \["(?!__tf)(.*?)"', (self.folder / "out.mlir").read_text()))
                self.assertTrue(found)
                self.assertEqual(found, wanted.get(name, found))

    def test_exported_functions_have_the_weights(self):
        x = example(tf.TensorSpec([2, 3]))
        for name, function in (("no_signature", "shift"), ("optimizer_slots", "velocity")):
            self.atoll("freeze", self.model(name), "--signature", function, "-o", "out.pb")
            loaded = tf.saved_model.load(str(self.model(name)))
            with session_of(v1.GraphDef.FromString((self.folder / "out.pb").read_bytes())) as session:
                got = session.run("output_0:0", {"x:0": np.asarray(x)})
            self.assert_close(got, getattr(loaded, function)(x))

    def test_frozen_signatures_give_what_python_gets(self):
        for name in ("dense_table", "keras_3_unexported", "v1_mutable_table", "wrapped_v1_vocabulary"):
            with self.subTest(name):
                self.atoll("freeze", self.model(name), "-o", "out.pb")
                inputs = meta_graphs(self.model(name))[0].signature_def["serving_default"].inputs
                feeds = {
                    f"{key}:0": example(tf.TensorSpec(x.tensor_shape, x.dtype)).numpy() for key, x in inputs.items()
                }
                wanted = served(self.model(name))["serving_default"]
                with session_of(v1.GraphDef.FromString((self.folder / "out.pb").read_bytes())) as session:
                    self.assert_close(session.run({key: f"{key}:0" for key in wanted}, feeds), wanted)

    def test_compiled_models_load_and_run(self):
        for name in ON_CPU:
            with self.subTest(name):
                self.atoll("compile", self.model(name), "-o", name)
                old, new = meta_graphs(self.model(name)), meta_graphs(self.folder / name)
                self.assertEqual([meta.signature_def for meta in new], [meta.signature_def for meta in old])
                for meta in new:
                    self.assertEqual("XlaLaunch" in {node.op for node in all_nodes(meta.graph_def)}, "jit" in name)
                # One that has not changed need not be run.
                if list(new) != list(old) or name in ("keras_2", "sharded", "vocabulary"):
                    self.assert_same(served(self.folder / name), served(self.model(name)))

    def test_compiled_functions_share_their_variables(self):
        self.atoll("compile", self.model("jit_compiled"), "-o", "out")
        old, new = (tf.saved_model.load(str(folder)) for folder in (self.model("jit_compiled"), self.folder / "out"))
        x = example(tf.TensorSpec([2, 3]))
        for _ in range(2):
            self.assert_close([new.outer(x), new.direct(x), new.total], [old.outer(x), old.direct(x), old.total])

    def test_compiled_tpu_models_load(self):
        for name, is_compiled in (("tpu_rewrite", True), ("tpu_strategy", True), ("tpu_partitioned_call", False)):
            with self.subTest(name):
                self.atoll("compile", self.model(name), "-o", name)
                ops = {node.op for node in all_nodes(meta_graphs(self.folder / name)[0].graph_def)}
                self.assertEqual(
                    ("_TPUCompileMlir" in ops, "TPUReplicateMetadata" in ops), (is_compiled, not is_compiled)
                )
                self.assertEqual(list(tf.saved_model.load(str(self.folder / name)).signatures), ["serving_default"])
                self.atoll("check", self.model(name), self.folder / name)

    def test_a_graph_is_loaded_as_the_note_says(self):
        calls = (["translate"], ["compile"], ["compile", "--signature", "serving_default"], ["opt"])
        for name in ("jit_compiled", "tables", "vocabulary", "v1_references", "v1_vocabulary"):
            signature = meta_graphs(self.model(name))[0].signature_def["serving_default"]
            (x,) = signature.inputs.values()
            value = example(tf.TensorSpec(x.tensor_shape, x.dtype)).numpy()
            with new_graph(), new_session() as session:
                v1.saved_model.load(session, ["serve"], str(self.model(name)))
                wanted = session.run(signature.outputs["y"].name, {x.name: value})
            shutil.copytree(self.model(name), self.folder / name)
            for command, *flags in calls[: 3 if name == "jit_compiled" else None]:
                with self.subTest(name, command=command, flags=flags):
                    self.atoll(command, name, *flags, "-o", "out.pb")
                    restore, prefix, path = re.search(
                        r"restore op: run `(.*)`, and feed `(.*)` with (.*)", self.notes
                    ).groups()
                    with session_of(v1.GraphDef.FromString((self.folder / "out.pb").read_bytes())) as session:
                        session.run(restore, {prefix: path})
                        session.run(re.findall("init op: run `(.*)`", self.notes))
                        self.assert_close(session.run(signature.outputs["y"].name, {x.name: value}), wanted)

    def test_explain_names_variables_as_their_owner_does(self):
        root = tf.Module()
        root.layer = tf.Module()
        root.layer.scale, root.bias = tf.Variable(2.0), tf.Variable(1.0, name="dense/bias")
        inner = tf.function(lambda x: x * root.layer.scale + root.bias, jit_compile=True)
        root.serve = tf.function(lambda x: inner(x), input_signature=[tf.TensorSpec([2])])
        tf.saved_model.save(root, str(self.folder / "model"))
        self.atoll("explain", "model", "--all", "-o", "report.txt")
        self.assertIn('"layer.scale"', (self.folder / "report.txt").read_text())
        self.assertIn('"dense/bias"', (self.folder / "report.txt").read_text())

    def test_two_names_for_one_function_need_no_choice(self):
        x = example(tf.TensorSpec([2, 3])).numpy()
        wanted = served(self.model("keras_3"))["serving_default"]["output_0"]
        np.savez(self.folder / "inputs.npz", x=x)
        self.atoll("run", self.model("keras_3"), "--inputs", "inputs.npz", "-o", "outputs.npz")
        self.assert_close(np.load(self.folder / "outputs.npz")["output_0"], wanted)
        self.atoll("freeze", self.model("several_signatures"), "-o", "out.pb", status=1)
        self.assertIn("--signature train", self.notes)

    def test_run_has_the_contents_of_tables(self):
        words = np.array([b"c", b"z"])
        np.savez(self.folder / "inputs.npz", x=words)
        for name in ("anonymous_table", "tables", "v1_vocabulary", "vocabulary_alone"):
            with self.subTest(name):
                self.atoll("run", self.model(name), "--inputs", "inputs.npz", "-o", "outputs.npz")
                wanted = served(self.model(name))["serving_default"]["y"]
                self.assert_close(np.load(self.folder / "outputs.npz")["y"], wanted)
