// Where answers come from: the server, or the HTML file's own store of them.
import { binEdge, binWidth, type Tile, type TileQuestion } from "./tile";
import type { Answers, Run, Series } from "./types";

export type Parameters = Record<string, string | number | undefined>;
export type Progress = { label: string; progress: number | null };

/** Thrown while the server is still making the answer. */
export class Pending extends Error {
  constructor(readonly state: Progress) {
    super(state.label);
  }
}

type Backend = {
  /** False in a file, which has only the whole window and a coarse timeline. */
  live: boolean;
  ask<Name extends keyof Answers>(name: Name, parameters: Parameters): Promise<Answers[Name]>;
  tile(question: TileQuestion): Promise<Tile>;
};

async function get(name: string, parameters: Parameters): Promise<Response> {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) {
    if (value !== undefined && value !== "") query.set(key, String(value));
  }
  const response = await fetch(`${name}?${query}`).catch(() => {
    throw new Error("The server does not answer. Is parallax view still running?");
  });
  if (response.status === 202) throw new Pending((await response.json()) as Progress);
  if (response.ok) return response;
  const body = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Error(body.error ?? `The server refused: ${response.statusText}`);
}

const server: Backend = {
  live: true,
  ask: async (name, parameters) => (await get(name, parameters)).json(),
  async tile({ run, layer, rows, bins }) {
    const list = rows.map(([first, count]) => (count === 1 ? first : `${first}-${count}`));
    const response = await get("tile", { run, of: layer, rows: list.join("_"), ...bins });
    return { layer, rows, bins, words: new Uint32Array(await response.arrayBuffer()) };
  },
};

type FiledTile = Omit<Tile, "words"> & { words: string; decoded?: Tile };
type Filed = {
  runs: { about: Run; answers: Record<string, unknown>; tiles: FiledTile[] }[];
  comparison: Series[] | null;
};

function decode(filed: FiledTile): Tile {
  const bytes = Uint8Array.from(atob(filed.words), (each) => each.charCodeAt(0));
  return { ...filed, words: new Uint32Array(bytes.buffer) };
}

function file(data: Filed): Backend {
  const missing = () => new Error("This file does not hold that. Use parallax view on the run.");
  const whole = { runs: data.runs.map((run) => run.about), comparison: data.comparison };
  return {
    live: false,
    async ask<Name extends keyof Answers>(name: Name, { run = 0, of }: Parameters) {
      const answers: Record<string, unknown> = { ...whole, ...data.runs[Number(run)]?.answers };
      const answer = answers[of === undefined ? name : `${name} ${of}`];
      if (answer === undefined) throw missing();
      return answer as Answers[Name];
    },
    /** The finest that covers the question, or else the whole run's. */
    async tile({ run, layer, rows, bins }) {
      const own = (data.runs[run]?.tiles ?? []).filter(
        (tile) => tile.layer === layer && tile.rows.some((row) => `${row}` === `${rows[0]}`),
      );
      const covers = (tile: FiledTile) =>
        binEdge(tile.bins, 0) <= binEdge(bins, 1) &&
        binEdge(tile.bins, tile.bins.count) >= binEdge(bins, bins.count - 1);
      const best =
        own.filter(covers).sort((a, b) => binWidth(a.bins) - binWidth(b.bins))[0] ?? own[0];
      if (!best) throw missing();
      return (best.decoded ??= decode(best));
    },
  };
}

const embedded = document.getElementById("data")?.textContent;
export const backend = embedded ? file(JSON.parse(embedded) as Filed) : server;
