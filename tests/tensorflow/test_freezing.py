"""`freeze`, on models and checkpoints that TensorFlow writes."""

import shutil

import numpy as np
import tensorflow as tf
import tf_keras as keras
from harness import Case, all_nodes, new_graph, new_session, numbers, session_of, v1

ON_VARIABLES = "Var|Resource|Restore|Assign"


class Freezing(Case):
    def save(self, root, function, *specs):
        signature = tf.function(function, input_signature=specs)
        tf.saved_model.save(root, self.folder / "model", signature)

    def frozen(self, *arguments):
        self.atoll("freeze", *(arguments or ["model"]), "-o", "frozen.pb")
        graph = v1.GraphDef.FromString((self.folder / "frozen.pb").read_bytes())
        for node in all_nodes(graph):
            self.assertNotRegex(node.op, ON_VARIABLES)
        return graph

    def answer(self, graph, fetches="y:0", **feeds):
        feeds = {f"{name}:0": value for name, value in feeds.items()}
        with session_of(graph) as session:
            session.run(fetches, feeds)
            return session.run(fetches, feeds)

    def test_keras_model_with_optimizer_state(self):
        model = keras.Sequential(
            [
                keras.layers.Embedding(20, 4),
                keras.layers.Conv1D(4, 2),
                keras.layers.BatchNormalization(),
                keras.layers.Dropout(0.5),
                keras.layers.LSTM(3),
                keras.layers.Dense(2),
            ]
        )
        ids = np.arange(10, dtype=np.int32).reshape(2, 5)
        model.compile("adam", "mse")
        model.train_on_batch(ids, numbers(2, 2))
        self.save(model, lambda x: {"y": model(x)}, tf.TensorSpec([None, 5], tf.int32, "x"))
        graph = self.frozen()
        self.assert_close(self.answer(graph, x=ids), model(ids))
        self.assertFalse([node.name for node in graph.node if "PartitionedCall" in node.op])
        self.atoll("freeze", "model", "-o", "frozen.mlir")
        self.assertNotIn("tf_type.resource", (self.folder / "frozen.mlir").read_text())

    def test_variables_in_branches_loops_and_compiled_calls(self):
        root = tf.Module()
        root.a, root.b = tf.Variable(numbers(3)), tf.Variable(numbers(4, 3, seed=1))
        compiled = tf.function(lambda x: x * root.a, jit_compile=True)

        def serve(x):
            for i in tf.range(root.b.shape[0]):
                x = x + tf.gather(root.b, i) if i % 2 == 0 else compiled(x)
            branches = [lambda: x + root.a, lambda: root.b.gather_nd([[1]])[0] - x]
            return {"y": tf.switch_case(tf.size(x) % 2, branches), "x": tf.shape(root.b)}

        self.save(root, serve, tf.TensorSpec([3], name="x"))
        got = self.answer(self.frozen(), ["y:0", "x_1:0"], x=numbers(3, seed=2))
        self.assertIn("x_1:0 for `x`", self.notes)
        self.assert_close(got, list(tf.function(serve)(numbers(3, seed=2))[key] for key in "yx"))

    def test_every_type_in_several_shards(self):
        root = tf.Module()
        types = "bool int8 uint16 int64 uint64 float16 bfloat16 float64 complex64 complex128".split()
        root.all = {name: tf.Variable(tf.cast(np.abs(numbers(5, 40)) * 9, name)) for name in types}
        root.all["string"] = tf.Variable(["", "a" * 300, "\0", "é"])
        signature = tf.function(lambda: {name: value.read_value() for name, value in root.all.items()})
        policy = tf.train.experimental.MaxShardSizePolicy(700)
        options = tf.saved_model.SaveOptions(experimental_sharding_callback=policy)
        tf.saved_model.save(root, self.folder / "model", signature.get_concrete_function(), options)
        self.assertGreater(len(list(self.folder.glob("model/variables/*.data-*"))), 5)
        got = self.answer(self.frozen(), {name: f"{name}:0" for name in root.all})
        for name, value in root.all.items():
            np.testing.assert_array_equal(got[name], value.numpy())

    def test_tables_fill_themselves(self):
        (self.folder / "words.txt").write_bytes(b"a\t1.5\t7\r\nb\t-2\t8\r\nc c\t3e1\t9")
        path = str(self.folder / "words.txt")
        text = tf.lookup.TextFileInitializer
        root = tf.Module()
        root.lines = tf.lookup.StaticHashTable(text(path, tf.string, 0, tf.int64, -1, value_index_offset=3), -1)
        root.floats = tf.lookup.StaticHashTable(text(path, tf.string, 0, tf.float32, 1, vocab_size=2), 0)
        root.ints = tf.lookup.StaticHashTable(text(path, tf.string, 0, tf.int32, 2, value_index_offset=10), 0)
        root.longs = tf.lookup.StaticHashTable(text(path, tf.string, 0, tf.int64, 2, value_index_offset=20), 0)
        root.listed = tf.lookup.StaticVocabularyTable(
            tf.lookup.KeyValueTensorInitializer(["b"], tf.constant([0], tf.int64)), 3
        )
        root.mutable = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
        root.mutable.insert(["z"], [5])
        root.layer = keras.layers.StringLookup(vocabulary=["c c", "a"])
        root.asset = tf.saved_model.Asset(path)

        def serve(x):
            names = ("lines", "floats", "ints", "longs", "listed", "mutable")
            tables = {name: getattr(root, name).lookup(x) for name in names}
            looped = tf.map_fn(root.lines.lookup, x, fn_output_signature=tf.int64)
            size = tf.strings.length(tf.io.read_file(root.asset))
            return {**tables, "layer": root.layer(x), "looped": looped, "size": size}

        words = tf.constant(["c c", "z", "b", "a"])
        wanted = serve(words)
        self.save(root, serve, tf.TensorSpec([None], tf.string, "x"))
        graph = self.frozen()
        shutil.rmtree(self.folder / "model")
        (self.folder / "words.txt").unlink()
        self.assert_close(self.answer(graph, {key: f"{key}:0" for key in wanted}, x=words.numpy()), wanted)

    def test_written_state_is_named(self):
        root = tf.Module()
        root.calls = tf.Variable(0, name="calls")
        root.seen = tf.lookup.experimental.MutableHashTable(tf.int32, tf.int32, -1, name="seen")

        def count(x):
            for _ in tf.range(x):
                root.calls.assign_add(1)
            return x

        def remember(x):
            root.seen.insert(x, x)
            return x

        for function, message in ((count, "writes the variable `calls`"), (remember, "writes the table `seen`")):
            self.save(root, function, tf.TensorSpec([], tf.int32))
            self.atoll("freeze", "model", "-o", "frozen.pb", status=1)
            self.assertIn(message, self.notes)
            self.assertFalse((self.folder / "frozen.pb").exists())

    def test_tensorflow_1(self):
        (self.folder / "words.txt").write_text("a\nb\nc\n")
        for is_resource in (False, True):
            with self.subTest(is_resource=is_resource), new_graph(control_flow_v2=False), new_session() as session:
                x = v1.placeholder(tf.string, [None], "x")
                table = tf.lookup.StaticHashTable(
                    tf.lookup.TextFileInitializer(str(self.folder / "words.txt"), tf.string, -2, tf.int64, -1), 150
                )
                parts = v1.fixed_size_partitioner(3)
                w = v1.get_variable("w", [200, 2], partitioner=parts, use_resource=is_resource)
                b = v1.get_variable("b", initializer=numbers(2), use_resource=is_resource)
                local = v1.get_variable(
                    "local", initializer=3.0, collections=[v1.GraphKeys.LOCAL_VARIABLES], use_resource=is_resource
                )
                rows = tf.nn.embedding_lookup(w, table.lookup(x))
                rows = v1.while_loop(lambda i, _: i < 3, lambda i, r, b=b: (i + 1, r * b), [0, rows])[1]
                y = tf.identity(v1.cond(tf.size(x) > 1, lambda r=rows, v=local: r + v, lambda r=rows: r), "y")
                train = v1.train.AdamOptimizer().minimize(tf.reduce_sum(y), var_list=[b])
                init = tf.group(v1.tables_initializer(), v1.local_variables_initializer())
                session.run([v1.global_variables_initializer(), init])
                session.run(train, {x: ["a"]})
                wanted = session.run(y, {x: ["c", "z"]})

                v1.train.Saver(sharded=True).save(session, str(self.folder / "model.ckpt"))
                graph = self.frozen("model.ckpt.meta", "--tf-output-arrays", "y")
                self.assert_close(self.answer(graph, x=["c", "z"]), wanted)

                shutil.rmtree(self.folder / "model", ignore_errors=True)
                builder = v1.saved_model.Builder(str(self.folder / "model"))
                signature = {"predict": v1.saved_model.predict_signature_def({"words": x}, {"x": y})}
                assets = v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS)
                builder.add_meta_graph_and_variables(session, ["train"], assets_collection=assets)
                builder.add_meta_graph(["serve"], signature, assets, main_op=init)
                builder.save()
                graph = self.frozen("model", "--tags", "serve")
                self.assert_close(self.answer(graph, "x:0", words=["c", "z"]), wanted)

    def test_damaged_checkpoint_names_the_tensor(self):
        root = tf.Module()
        root.kernel = tf.Variable(numbers(50))
        self.save(root, lambda: root.kernel * 2)
        [data] = self.folder.glob("model/variables/*.data-*")
        whole = data.read_bytes()
        for content in (b"\1" + whole[1:], whole[:100]):
            data.write_bytes(content)
            self.atoll("freeze", "model", "-o", "frozen.pb", status=1)
            self.assertIn("the tensor `kernel/.ATTRIBUTES/VARIABLE_VALUE`", self.notes)
