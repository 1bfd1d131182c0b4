// Uses the page as a reader would. `run` starts this with the binary, and any large models.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [atoll, ...largeModels] = process.argv.slice(2).map((path) => resolve(path));
const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "atoll-browser-"));
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});
after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Opens the page of `model` for `use`, and fails on any console message, error or request. */
async function withPage(model, use, { status = 0, flags = [] } = {}) {
  const file = join(folder, `${basename(model)}.html`);
  const run = spawnSync(atoll, ["view", model, ...flags, "-o", file], { cwd: inProject(""), encoding: "utf8" });
  assert.equal(run.status, status, run.stderr);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, deviceScaleFactor: process.env.SCREENSHOT ? 1.5 : 1 });
  page.setDefaultTimeout(120_000);
  const problems = [];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  await ready(page);
  await use(page);
  await page.close();
  assert.deepEqual(problems, []);
}

const ready = (page) => page.waitForSelector("body[data-ready]");
const titled = (page, kind, title) => page.locator(kind).filter({ has: page.locator("text.title", { hasText: title }) }).first();
const nodeCount = (page) => page.locator(".node").count();

async function chooseStep(page, name) {
  await page.locator("#steps button:visible", { hasText: name }).first().click();
  await ready(page);
}

async function find(page, query) {
  await page.fill("#search", query);
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
}

test("boxes unfold and fold, and the graph pans and zooms", () =>
  withPage("examples/outside.mlir", async (page) => {
    await page.click("#fit");
    const folded = await nodeCount(page);
    await titled(page, ".folded", "marked for cluster").click();
    assert.ok((await nodeCount(page)) > folded + 50);
    assert.notEqual(await page.locator(".edge.control:not(.loose)").first().evaluate((edge) => getComputedStyle(edge).strokeDasharray), "none");
    const fill = (title) => titled(page, ".node", title).locator(".body").evaluate((body) => getComputedStyle(body).fill);
    assert.notEqual(await fill("MatMul"), await fill("AsString"));
    await page.click("#fit");
    await titled(page, ".heading", "marked for cluster").click();
    assert.equal(await nodeCount(page), folded);

    const camera = () => page.locator("#world").evaluate((world) => (({ a, e }) => ({ scale: a, x: e }))(world.getCTM()));
    const before = await camera();
    await page.mouse.move(600, 500);
    await page.mouse.down();
    await page.mouse.move(700, 520);
    await page.mouse.up();
    assert.equal(Math.round((await camera()).x - before.x), 100);
    await page.mouse.wheel(0, -200);
    await page.waitForFunction((scale) => document.getElementById("world").getCTM().a > scale * 1.1, before.scale);
  }));

test("a search opens the boxes around an op, which shows its attributes and source and is followed", () =>
  withPage("examples/outside.mlir", async (page) => {
    await find(page, "largest feature");
    await page.locator("#details .source", { hasText: '"tf.StringFormat"' }).waitFor();
    assert.match(await page.innerText("#details"), /tf\.StringFormat.*Max.*PrintV2.*largest feature \{\}.*outside\.mlir:104/s);
    await chooseStep(page, "tf-extract-outside-compilation");
    assert.match(await page.innerText("#details"), /tf\.StringFormat.*TPU_REPLICATED_HOST_0.*_XlaRecvAtHost/s);
    await titled(page, ".node", "PrintV2").click();
    assert.equal(await page.innerText("#details h2"), "tf.PrintV2");
    await find(page, "no such thing");
    assert.match(await page.textContent("#matches"), /Nothing/);
  }));

test("every pass that changed something has a graph, a diff and a time", async () => {
  for (const model of ["examples/outside.mlir", "examples/spmd.mlir", "examples/linear.pb"]) {
    await withPage(model, async (page) => {
      const names = [];
      while (await page.isEnabled("#next")) {
        await page.keyboard.press("ArrowRight");
        await ready(page);
        names.push(await page.innerText("#step-name"));
        assert.ok((await nodeCount(page)) > 0);
        assert.equal(await page.locator('[d*="NaN"], [transform*="NaN"]').count(), 0);
        assert.match(await page.innerText("[aria-current] .time"), /\d ms/);
      }
      assert.ok(names.length > 15 && names.includes("tf-tpu-rewrite"), `${names}`);
      await chooseStep(page, "tf-tpu-cluster-formation");
      await page.click("#show-diff");
      await ready(page);
      assert.ok(await page.locator("#diff .added", { hasText: "tf_device.replicate" }).count());
      assert.ok(await page.locator("#diff .removed", { hasText: "tf.TPUReplicatedInput" }).count());
    });
  }
});

test("names that look like markup stay text, in a dialect that is not known", () =>
  withPage("crates/inspect/tests/inputs/names.mlir", async (page) => {
    assert.ok(await titled(page, ".heading", "@</script><b>f").isVisible());
    assert.ok(await titled(page, ".heading", "layer").isVisible());
    await find(page, "<script>window");
    assert.match(await page.innerText("#details"), /<script>window\.ran = 1<\/script>.*<img src=x/s);
    await page.click("#show-diff");
    await ready(page);
    assert.match(await page.innerText("#diff"), /<img src=x/);
    assert.equal(await page.evaluate(() => window.ran), undefined);
    assert.equal(await page.locator("img, b").count(), 0);
  }));

test("a failing pass is shown with the op at fault, and each error leads to its op", () => {
  const model = join(folder, "bad.mlir");
  writeFileSync(model, readFileSync(inProject("examples/linear.mlir"), "utf8").replace("tf.Sub", "tf.UnheardOf").replace("tf.CrossReplicaSum", "tf.Unknown"));
  const use = async (page) => {
    assert.match(await page.innerText("#error"), /XLA has no kernel/);
    assert.equal(await page.innerText("#details h2"), "tf.UnheardOf");
    await page.locator("#error button", { hasText: "tf.Unknown" }).click();
    assert.equal(await page.innerText("#details h2"), "tf.Unknown");
  };
  return withPage(model, use, { status: 1 });
});

/** Writes a model whose `@main` has these lines, in which `T` stands for a type. */
function writeModel(name, ...lines) {
  const file = join(folder, name);
  writeFileSync(file, lines.join("\n").replaceAll(/\bT\b/g, "tensor<f32>"));
  return file;
}

async function press(page, key) {
  await page.keyboard.press(key);
  await ready(page);
}

test("an op is followed in its own replica, back to the op that it is a copy of, and forth again", () =>
  withPage("examples/linear.mlir", async (page) => {
    const device = () => page.locator("#details h3:text-is('Device') + pre").innerText();
    await page.locator("#steps button:visible").last().click();
    await ready(page);
    await find(page, "TPUExecute TPU:1");
    const own = await device();
    assert.match(own, /TPU:1$/);
    let steps = 0;
    for (; await page.isHidden("#notice"); steps++) {
      assert.equal(await device(), own);
      await press(page, "ArrowLeft");
    }
    assert.ok(steps > 2);
    assert.match(await page.innerText("#notice"), /does not exist yet: tf-replicate-to-island .* from the op that is selected/);
    assert.match(await device(), /TPU_REPLICATED_CORE_0/);
    await press(page, "ArrowRight");
    assert.equal(await device(), own);
  }));

test("an op that is gone is said to be, and nothing else is selected for it", () => {
  const model = writeModel(
    "gone.mlir",
    'func.func @main(%x: T loc("same")) -> T {',
    '  %dead = "tf.Cos"(%x) : (T) -> T loc("same")',
    '  %y = "tf.Sin"(%x) : (T) -> T',
    "  return %y : T",
    "}",
  );
  const use = async (page) => {
    await find(page, "Cos");
    await press(page, "ArrowRight");
    assert.match(await page.innerText("#notice"), /tf\.Cos is gone: canonicalize \(step 1\) removed it/);
    assert.ok((await page.isHidden("#details")) && (await page.locator(".selected").count()) === 0);
    await press(page, "ArrowLeft");
    assert.equal(await page.innerText("#details h2"), "tf.Cos");
  };
  return withPage(model, use, { flags: ["--canonicalize"] });
});

test("a search finds a device by the name in the legend, and any frame of a call stack", async () => {
  await withPage("examples/linear.mlir", async (page) => {
    await page.locator("#steps button:visible").last().click();
    await ready(page);
    await page.locator("#legend button", { hasText: "TPU:1" }).click();
    assert.equal(await page.inputValue("#search"), "worker/0/TPU:1");
    assert.match(await page.innerText("#matches"), /TPUExecute/);
  });
  const model = writeModel(
    "stack.mlir",
    "func.func @main(%x: T) -> T {",
    '  %y = "tf.Cos"(%x) : (T) -> T loc(callsite("lib.py":7:1 at "src/model.py":130:4))',
    '  %z = "tf.Sin"(%y) : (T) -> T loc(callsite("lib.py":9:1 at "src/model.py":13:4))',
    "  return %z : T",
    "}",
  );
  await withPage(model, async (page) => {
    await page.fill("#search", "model.py:13");
    assert.match(await page.innerText("#matches"), /^1 node.*Sin/s);
  });
});

test("a long line of a diff shows its change", () => {
  const padding = Array.from({ length: 300 }, (_, at) => `a${at} = ${at}`).join(", ");
  const model = writeModel("long.mlir", "func.func @main(%x: T) -> T {", `%y = "tf.Sin"(%x) {${padding}} : (T) -> T`, "return %y : T", "}");
  const use = async (page) => {
    await press(page, "ArrowRight");
    await press(page, "d");
    assert.match(await page.innerText("#diff .added"), /tf\.Sin.* … .*device = "cpu"/s);
  };
  return withPage(model, use, { flags: ["--tf-simple-device-assignment=default-device=cpu"] });
});

test("boxes say what they hold, and no two devices look alike", () =>
  withPage("examples/outside.mlir", async (page) => {
    const cluster = titled(page, ".folded", "marked for cluster");
    assert.match(await cluster.locator(".summary").textContent(), /^\w+, \w+/);
    await page.click("#fit");
    await cluster.click();
    assert.match(await page.innerText("#details"), /Holds.*MatMul\s+\d+/is);
    while (await page.isEnabled("#next")) {
      await press(page, "ArrowRight");
      const colours = await page.locator("#legend .swatch").evaluateAll((all) => all.map((one) => getComputedStyle(one).backgroundColor));
      assert.equal(new Set(colours).size, colours.length);
    }
  }));

test("keys pan, select, fold and scroll the diff", () =>
  withPage("examples/outside.mlir", async (page) => {
    const corner = () => page.locator("#world").evaluate((world) => [world.getCTM().e, world.getCTM().f]);
    const [x, y] = await corner();
    await press(page, "ArrowDown");
    await press(page, "Shift+ArrowRight");
    const [left, up] = await corner();
    assert.ok(left < x && up < y);

    const folded = await nodeCount(page);
    while (!(await page.locator(".folded.selected").count())) await press(page, "j");
    await press(page, "Enter");
    assert.ok((await nodeCount(page)) > folded);
    await press(page, "j");
    await press(page, "Backspace");
    assert.equal(await nodeCount(page), folded);
    await press(page, "]");
    assert.ok((await nodeCount(page)) > folded);

    await press(page, "d");
    await press(page, "PageDown");
    assert.ok((await page.locator("#diff").evaluate((diff) => diff.scrollTop)) > 300);
  }));

test("at 800 pixels, every control is on the screen and the graph has room", () =>
  withPage("examples/outside.mlir", async (page) => {
    await page.setViewportSize({ width: 800, height: 700 });
    await find(page, "AsString");
    for (const id of ["previous", "show-diff", "search", "step-name", "unfold", "constants", "legend", "details"]) {
      const { x, y, width, height } = await page.locator(`#${id}`).boundingBox();
      assert.ok(x >= 0 && width > 10 && x + width <= 800 && y + height <= 700.5, id);
    }
    assert.ok(await page.locator("#step-name").evaluate((name) => name.scrollWidth <= name.clientWidth));
    assert.ok((await page.locator("#graph").boundingBox()).width > 550);
  }));

test("a reload keeps the pass and the selection", () =>
  withPage("examples/outside.mlir", async (page) => {
    await chooseStep(page, "tf-tpu-cluster-formation");
    await find(page, "AsString");
    await page.reload();
    await ready(page);
    assert.equal(await page.innerText("#step-name"), "tf-tpu-cluster-formation");
    assert.equal(await page.innerText("#details h2"), "tf.AsString");
  }));

/** A model of 6,000 ops in one block, with a name scope for each layer. */
function writeLargeModel() {
  const [file, type] = [join(folder, "layers.mlir"), "tensor<f32>"];
  const line = (_, at) => `%${at + 1} = "tf.${at % 7 ? "Mul" : "MatMulLike"}"(%${at}, %${at >> 1}) : (${type}, ${type}) -> ${type} loc("layer${Math.floor(at / 500)}/op${at}")`;
  writeFileSync(file, `func.func @main(%0: ${type}) -> ${type} {\n${Array.from({ length: 6000 }, line).join("\n")}\nreturn %6000 : ${type}\n}`);
  return file;
}

/** Clicks, and returns the milliseconds until the result has been painted. */
const timeClick = (page, selector) =>
  page.locator(selector).evaluate(async (button) => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    await frame();
    const start = performance.now();
    button.click();
    while (!document.body.dataset.ready) await new Promise((done) => setTimeout(done));
    await frame();
    return performance.now() - start;
  });

for (const model of [writeLargeModel(), ...largeModels]) {
  test(`${basename(model)} opens folded, and a search unfolds little of it`, (context) =>
    withPage(model, async (page) => {
      const opened = await page.evaluate(() => performance.now());
      assert.ok((await nodeCount(page)) <= 200 && (await page.locator(".folded").count()) > 0);
      const start = performance.now();
      await find(page, "MatMul");
      assert.equal(await page.locator(".node.selected").count(), 1);
      assert.ok((await nodeCount(page)) <= 600);
      context.diagnostic(`opened in ${opened.toFixed(0)} ms; searched and unfolded in ${(performance.now() - start).toFixed(0)} ms`);
    }));

  test(`${basename(model)} unfolds to its last op, at a scale that can be read, and draws what is in sight`, (context) =>
    withPage(model, async (page) => {
      const times = [];
      const isAnyFolded = () => page.evaluate(() => openFrames(state.layout).some((frame) => isBox(frame.node) && !frame.isOpen));
      while (await isAnyFolded()) {
        // Seeing all first gives each press the most to do.
        await page.keyboard.press("f");
        times.push(await timeClick(page, "#unfold"));
        assert.ok((await page.locator("#world").evaluate((world) => world.getCTM().a)) >= 0.8);
        const drawn = await nodeCount(page);
        assert.ok(drawn > 0 && drawn <= 400, `${drawn} nodes`);
      }
      await press(page, "End");
      await page.waitForFunction(() => !isPictureStale());
      for (const id of ["#fit", "#fold", "#next", "#next", "#show-diff", "#show-graph", "#steps li:last-child button"]) times.push(await timeClick(page, id));
      times.sort((a, b) => a - b);
      context.diagnostic(`${times.length} clicks: median ${times[times.length >> 1].toFixed(0)} ms, slowest ${times.at(-1).toFixed(0)} ms`);
    }));
}

if (process.env.SCREENSHOT) {
  test("the README's picture", () =>
    withPage("examples/outside.mlir", async (page) => {
      await chooseStep(page, "tf-device-cluster-outlining");
      await find(page, "AsString");
      await page.fill("#search", "");
      await page.keyboard.press("Escape");
      await page.mouse.move(720, 300);
      await page.mouse.wheel(0, 110);
      await page.mouse.down();
      await page.mouse.move(756, 372);
      await page.mouse.up();
      await page.screenshot({ path: process.env.SCREENSHOT });
    }));
}
