// What the browser tests share: one browser, and the ways to look at the page.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { launch, open, settled, Workplace } from "./browser.js";

export const place = new Workplace();
const browser = await launch();
after(async () => {
  await browser.close();
  place.close();
});

/** A test on a fresh page, which must leave no error in the console. */
export function onPage(name, url, body, options) {
  test(name, async () => {
    const page = await open(browser, url, options);
    await settled(page);
    await body(page);
    assert.deepEqual(page.problems, []);
    await page.close();
  });
}

export async function press(page, name, role = "button") {
  await page.getByRole(role, { name, exact: true }).first().click();
  await settled(page);
}

export async function choose(page, label, option) {
  await page.getByLabel(label, { exact: true }).selectOption({ label: option });
  await settled(page);
}

export async function type(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await settled(page);
}

export async function saved(page, figure, format) {
  const download = page.waitForEvent("download");
  await page.locator(`[data-figure="${figure}"] .saves`).getByText(format).click();
  return readFileSync(await (await download).path());
}

/** A figure's CSV file, as one object for each line. */
export async function numbers(page, figure) {
  const fields = (line) =>
    [...`${line},`.matchAll(/("(?:[^"]|"")*"|[^,]*),/g)].map(([, field]) =>
      field.startsWith('"')
        ? field.slice(1, -1).replaceAll('""', '"')
        : field === ""
          ? null
          : Number(field),
    );
  const [names, ...lines] = (await saved(page, figure, "CSV"))
    .toString()
    .trim()
    .split("\n")
    .map(fields);
  return lines.map((line) => Object.fromEntries(names.map((name, index) => [name, line[index]])));
}

/** A key of the URL, once a gesture has ended and it differs from `before`. */
export async function inUrl(page, key, before = null) {
  const valueIn = (url) => new URLSearchParams(url.hash.slice(1)).get(key);
  await page.waitForURL((url) => valueIn(url) !== before);
  return valueIn(new URL(page.url()));
}

export const spanOf = (text) => text.split("_").map(Number);
export const legend = (page) => page.locator("#timeline .legend").innerText();
export const labels = (page) => page.locator(".labels text").allTextContents();
export const picture = (page) =>
  page
    .locator(".rows canvas")
    .first()
    .evaluate((canvas) => canvas.toDataURL());

/** A point on the first run's rows, by shares of their width and height. */
export async function pointAt(page, across, down) {
  const rows = page.locator(".rows").first();
  await rows.scrollIntoViewIfNeeded();
  const { x, y, width, height } = await rows.boundingBox();
  return [x + across * width, y + down * height];
}

export async function dragAlong(page, from, to) {
  await page.mouse.move(...(await pointAt(page, from, 0.5)));
  await page.mouse.down();
  await page.mouse.move(...(await pointAt(page, to, 0.5)), { steps: 2 });
  await page.mouse.up();
}

export function assertNear(actual, expected, share = 1e-9) {
  assert.ok(
    Math.abs(actual - expected) <= share * Math.abs(expected),
    `${actual} is not ${expected}`,
  );
}

export const sum = (values) => values.reduce((all, value) => all + value, 0);
