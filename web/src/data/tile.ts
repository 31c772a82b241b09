// A tile: for some rows, the share that each key has of each bin. See src/server/layers.h.
import type { Bins, Span, Threads } from "./types";

export type TileQuestion = { run: number; layer: string; rows: Threads[]; bins: Bins };
export type Tile = Omit<TileQuestion, "run"> & { words: Uint32Array };

export const WHOLE = 1023;
export const keyOf = (entry: number) => entry >>> 10;
export const shareOf = (entry: number) => (entry & WHOLE) / WHOLE;

export const binWidth = (bins: Bins) => 2 ** bins.shift;
export const binEdge = (bins: Bins, bin: number) => (bins.first + bin) * binWidth(bins);

/** The finest bins of which about `most` cover the span. */
export function binsFor([begin, end]: Span, most: number): Bins {
  const shift = Math.max(0, Math.ceil(Math.log2((end - begin) / Math.min(most, 4000))));
  const first = Math.floor(begin / 2 ** shift);
  return { shift, first, count: Math.max(1, Math.ceil(end / 2 ** shift) - first) };
}

/** Visits each run of equal bins. Its entries are `tile.words[from]` up to `tile.words[to]`. */
export function forEachRun(
  tile: Tile,
  visit: (row: number, bin: number, repeats: number, from: number, to: number) => void,
) {
  let at = 0;
  for (let row = 0; row < tile.rows.length; row++) {
    for (let bin = 0; bin < tile.bins.count && at < tile.words.length;) {
      const header = tile.words[at++] ?? 0;
      const repeats = header >>> 11;
      visit(row, bin, repeats, at, (at += header & 2047));
      bin += repeats;
    }
  }
}

/** The entries of one row at one moment. */
export function entriesAt(tile: Tile, firstThread: number, moment: number): number[] {
  const wanted = Math.floor(moment / binWidth(tile.bins)) - tile.bins.first;
  let entries: number[] = [];
  forEachRun(tile, (row, bin, repeats, from, to) => {
    if (tile.rows[row]?.[0] === firstThread && bin <= wanted && wanted < bin + repeats)
      entries = [...tile.words.subarray(from, to)];
  });
  return entries;
}
