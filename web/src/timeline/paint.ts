// Paints tiles. A bin is a column, stacked by its shares; a pixel that holds several is their blend.
import { rgb } from "../colours";
import { binEdge, forEachRun, keyOf, shareOf, WHOLE, type Tile } from "../data/tile";
import type { Threads } from "../data/types";

export type Painted = { tile: Tile; image: OffscreenCanvas; pitch: number };

/** Canvases may be no taller than this in any browser. */
const TALLEST_IMAGE = 4096;

/** Paints one tile after the other in the same memory. New images would pile up as garbage. */
export class Painter {
  private image = new OffscreenCanvas(1, 1);
  private data = new ImageData(1, 1);

  /** The result is valid until the next call. */
  paint(tile: Tile, colourOf: (key: number) => string, empty: string, rowHeight: number): Painted {
    const rows = tile.rows.length;
    const pitch = Math.max(1, Math.min(Math.round(rowHeight), Math.floor(TALLEST_IMAGE / rows)));
    const [width, height] = [tile.bins.count, pitch * rows];
    if (this.data.width < width || this.data.height !== height) {
      this.data = new ImageData(Math.max(this.data.width, (width | 255) + 1), height);
      this.image.width = this.data.width;
      this.image.height = height;
    }
    stackColumns(tile, colourOf, bitsOf(empty), pitch, this.data);
    this.image.getContext("2d")?.putImageData(this.data, 0, 0, 0, 0, width, height);
    return { tile, image: this.image, pitch };
  }
}

function bitsOf(colour: string): number {
  const [red, green, blue] = rgb(colour);
  return (blue << 16) | (green << 8) | red;
}

const OPAQUE = 0xff << 24;

/** Heights are counted in 1023rds of a pixel, as shares are. */
function stackColumns(
  tile: Tile,
  colourOf: (key: number) => string,
  empty: number,
  pitch: number,
  data: ImageData,
) {
  const pixels = new Int32Array(data.data.buffer);
  const { words } = tile;
  const { width } = data;
  const colours: number[] = [];
  forEachRun(tile, (row, bin, repeats, from, to) => {
    let colour = 0;
    let left = 0;
    let at = ((row + 1) * pitch - 1) * width + bin;
    for (let line = 0; line < pitch; line++, at -= width) {
      let pixel = colour;
      if (left >= WHOLE) {
        left -= WHOLE;
      } else {
        let red = 0;
        let green = 0;
        let blue = 0;
        for (let room = WHOLE; room > 0;) {
          if (left === 0) {
            const word = from < to ? (words[from++] ?? 0) : 0;
            colour = word === 0 ? empty : (colours[keyOf(word)] ??= bitsOf(colourOf(keyOf(word))));
            left = (word === 0 ? WHOLE : word & WHOLE) * pitch;
          }
          const part = left < room ? left : room;
          red += part * (colour & 255);
          green += part * ((colour >> 8) & 255);
          blue += part * (colour >> 16);
          left -= part;
          room -= part;
        }
        pixel = ((blue / WHOLE) << 16) | ((green / WHOLE) << 8) | (red / WHOLE);
      }
      for (let column = 0; column < repeats; column++) pixels[at + column] = pixel | OPAQUE;
    }
  });
}

/** Where the rows go, in the canvas's own pixels. */
export type Frame = { rows: Threads[]; pitch: number; gap: number; x: (moment: number) => number };

function placesOf(tile: Tile, frame: Frame): (number | undefined)[] {
  const places = new Map(frame.rows.map((row, index) => [`${row}`, index]));
  return tile.rows.map((row) => places.get(`${row}`));
}

/** A tile of an earlier view is stretched to this one, until its successor arrives. */
export function drawPainted(
  context: CanvasRenderingContext2D,
  { tile, image, pitch }: Painted,
  frame: Frame,
) {
  const { bins } = tile;
  const step = frame.x(binEdge(bins, 1)) - frame.x(binEdge(bins, 0));
  const start = frame.x(binEdge(bins, 0));
  const first = Math.max(0, Math.floor(-start / step));
  const count = Math.min(bins.count, Math.ceil((context.canvas.width - start) / step)) - first;
  if (count <= 0) return;
  context.imageSmoothingEnabled = step < 1;
  context.imageSmoothingQuality = step < 0.5 ? "high" : "low";
  placesOf(tile, frame).forEach((place, row) => {
    if (place === undefined) return;
    const top = Math.round(place * frame.pitch);
    const height = Math.round((place + 1) * frame.pitch) - top - frame.gap;
    context.drawImage(
      image,
      first,
      row * pitch,
      count,
      pitch,
      start + first * step,
      top,
      count * step,
      height,
    );
  });
}

/** A line along the rows that it is on. Where it changes rows within a pixel, it grows thin. */
export function drawPath(
  context: CanvasRenderingContext2D,
  tile: Tile,
  frame: Frame,
  ink: string,
  paper: string,
) {
  const places = placesOf(tile, frame);
  const thickest = Math.min(0.5 * frame.pitch, 3.5 * devicePixelRatio);
  const pieces: { x: number; end: number; y: number; share: number }[] = [];
  forEachRun(tile, (row, bin, repeats, from, to) => {
    const place = places[row];
    if (place === undefined || from === to) return;
    const [x = 0, end = 0] = [bin, bin + repeats].map((edge) => frame.x(binEdge(tile.bins, edge)));
    pieces.push({
      x,
      end,
      y: (place + 0.5) * frame.pitch - frame.gap / 2,
      share: shareOf(tile.words[from] ?? 0),
    });
  });
  const main = pieces.filter((piece) => piece.share > 0.5).sort((a, b) => a.x - b.x);
  const jumps = main.flatMap((piece, index) => {
    const last = main[index - 1];
    return last && last.y !== piece.y && piece.x - last.end < 6
      ? [{ x: piece.x, from: last.y, to: piece.y }]
      : [];
  });
  for (const [colour, halo] of [
    [paper, 1],
    [ink, 0],
  ] as const) {
    context.fillStyle = colour;
    for (const { x, end, y, share } of pieces) {
      const half = share * (thickest / 2 + halo);
      context.fillRect(x, y - half, end - x, 2 * half);
    }
    if (halo || jumps.length > context.canvas.width / 12) continue;
    for (const { x, from, to } of jumps)
      context.fillRect(x - 1, from, 1.5 * devicePixelRatio, to - from);
  }
}
