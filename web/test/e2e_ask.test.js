// Expressions and configurations on the page.
import assert from "node:assert/strict";
import { join } from "node:path";
import { root, settled } from "./browser.js";
import { inUrl, legend, numbers, onPage, picture, place, press, spanOf, type } from "./steps.js";

const run = join(root, "tests/e2e/stored/1/whole");
const url = `${(await place.view(run)).url}#panel=ask`;

async function ask(page, text) {
  await type(page, "Expression", text);
  await press(page, "Show");
}

onPage("a cell of an expression's table leads to its bursts", url, async (page) => {
  await ask(page, "count by rank, cal");
  assert.match(await page.locator(".mistake").innerText(), /Did you mean call\?[^]*\^\^\^/);

  await ask(page, "count by rank, call");
  const table = place.json("table", run, "count by rank, call");
  const [call] = table.columns.labels;
  const counts = table.runs[0].values.map((row) => row[0]);
  assert.deepEqual(
    (await numbers(page, "table")).map((row) => row[call]),
    counts,
  );

  const states = await picture(page);
  await press(page, "Show in the timeline");
  assert.ok((await legend(page)).includes(call));
  assert.notEqual(await picture(page), states);

  const row = counts.findIndex((count) => count > 0);
  const cells = page.locator('[data-figure="table"] .cells rect.no-export');
  const { height } = await cells.boundingBox();
  await cells.click({ position: { x: 4, y: ((row + 0.5) * height) / counts.length } });
  await settled(page);
  assert.match(await legend(page), /In the chosen cell/);
  assert.ok((await page.locator(".chosen-cell").innerText()).includes(`: ${counts[row]} burst`));

  await page.locator(".chosen-cell button").first().click();
  const [begin, end] = spanOf(await inUrl(page, "view"));
  const question = `max(duration) by run where rank == ${row} and call == "${call}"`;
  const [longest] = place.json("table", run, question).runs[0].values;
  assert.equal(end - begin, 3 * Math.round(longest * 1e9));
});

onPage("negative values get their cells", url, async (page) => {
  await ask(page, "0 - time by rank, time");
  assert.ok((await page.locator('[data-figure="table"] .cells path').count()) > 0);
  assert.match(await page.locator('[data-figure="table"] .ramp').innerText(), /^-/);
});

onPage("a configuration is opened, and says what it lacks", url, async (page) => {
  const lines = [
    "window_name <b>Calls</b>",
    "window_type single",
    ...Array.from({ length: 200 }, () => "# more than one request can hold"),
    "window_selected_functions { 2, { {thread, Last Evt Val}, {evt_type, =} } }",
    "window_filter_module evt_type 2 50000003 63000001",
  ];
  const buffer = Buffer.from(lines.join("\r\n"));
  await page.locator(".ask [type=file]").setInputFiles({ name: "a.cfg", mimeType: "", buffer });
  assert.equal(await page.locator('[data-figure="table"] h3').innerText(), "<b>Calls</b>");
  assert.match(await page.getByRole("note").innerText(), /63000001/);
  await press(page, "Show in the timeline");
  assert.match(await legend(page), /MPI_Init/);
});
