// Starts the built program and Chromium, for the tests and for bench/viewer.mjs.
// PARALLAX_BUILD names the build folder, and CHROMIUM the browser if it is not on PATH.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));
export const build = resolve(process.env.PARALLAX_BUILD ?? join(root, "build/dev"));
const program = join(build, "bin/parallax");

/** A folder with a cache of its own, in which commands run. */
export class Workplace {
  folder = mkdtempSync(join(tmpdir(), "parallax-"));
  servers = [];
  options = {
    cwd: this.folder,
    env: {
      ...process.env,
      XDG_CACHE_HOME: join(this.folder, "cache"),
      OMPI_ALLOW_RUN_AS_ROOT: "1",
      OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
      OMPI_MCA_rmaps_base_oversubscribe: "1",
      OMPI_MCA_pml: "ob1",
      OMPI_MCA_btl: "self,vader",
    },
  };

  run(command, ...words) {
    return execFileSync(command, words, {
      ...this.options,
      stdio: "pipe",
      maxBuffer: 1 << 28,
    }).toString();
  }
  parallax(...words) {
    return this.run(program, ...words);
  }
  json(...words) {
    return JSON.parse(this.parallax(...words, "--json"));
  }
  async view(...words) {
    const server = spawn(program, ["view", "--no-browser", ...words], {
      ...this.options,
      stdio: ["ignore", "pipe", "ignore"],
    });
    this.servers.push(server);
    for await (const url of createInterface({ input: server.stdout }))
      return { url, pid: server.pid, stop: () => (server.kill(), once(server, "exit")) };
    throw new Error(`parallax view ${words.join(" ")} gave no address`);
  }
  close() {
    for (const server of this.servers) server.kill("SIGKILL");
    rmSync(this.folder, { recursive: true, maxRetries: 3 });
  }
}

export const chromium = {
  executablePath:
    process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim(),
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
};

export function launch() {
  return createRequire(join(build, "web/package.json"))("playwright-core").chromium.launch(
    chromium,
  );
}

/** `page.problems` collects what the console complains of, and any request to another address. */
export async function open(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 1000 }, ...options });
  page.setDefaultTimeout(20_000);
  page.problems = [];
  page.on("pageerror", (error) => page.problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && page.problems.push(message.text()));
  const home = url.split("#")[0];
  page.on("request", (request) => {
    if (![home, "blob:", "data:"].some((start) => request.url().startsWith(start)))
      page.problems.push(request.url());
  });
  await page.goto(url);
  return page;
}

/** Waits until every part shows its newest answer. */
export async function settled(page) {
  await page.waitForFunction(async () => {
    for (let frame = 0; frame < 2; frame++) await new Promise(requestAnimationFrame);
  });
  await page.waitForFunction(
    () => document.querySelector("main") && !document.querySelector('[aria-busy="true"]'),
  );
}
