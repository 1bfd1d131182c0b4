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
async function withPage(model, use, status = 0) {
  const file = join(folder, `${basename(model)}.html`);
  const run = spawnSync(atoll, ["view", model, "-o", file], { cwd: inProject(""), encoding: "utf8" });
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
    assert.notEqual(await page.locator(".edge.control").first().evaluate((edge) => getComputedStyle(edge).strokeDasharray), "none");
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

test("a failing pass is shown with the op at fault", () => {
  const model = join(folder, "bad.mlir");
  writeFileSync(model, readFileSync(inProject("examples/linear.mlir"), "utf8").replace("tf.Sub", "tf.UnheardOf"));
  const use = async (page) => {
    assert.match(await page.innerText("#error"), /XLA has no kernel/);
    assert.equal(await page.innerText("#details h2"), "tf.UnheardOf");
  };
  return withPage(model, use, 1);
});

/** A model of 6,000 ops in one block, with a name scope for each layer. */
function writeLargeModel() {
  const [file, type] = [join(folder, "layers.mlir"), "tensor<f32>"];
  const line = (_, at) => `%${at + 1} = "tf.${at % 7 ? "Mul" : "MatMulLike"}"(%${at}, %${at >> 1}) : (${type}, ${type}) -> ${type} loc("layer${Math.floor(at / 500)}/op${at}")`;
  writeFileSync(file, `func.func @main(%0: ${type}) -> ${type} {\n${Array.from({ length: 6000 }, line).join("\n")}\nreturn %6000 : ${type}\n}`);
  return file;
}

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
