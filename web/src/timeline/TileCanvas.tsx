// Rows of tiles on a canvas.
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Palette } from "../colours";
import { useSetting } from "../context";
import type { Tile } from "../data/tile";
import type { Span, Threads } from "../data/types";
import { drawPainted, drawPath, Painter } from "./paint";

type Props = {
  run: number;
  /** On the run's clock. */
  span: Span;
  rows: Threads[];
  rowHeight: number;
  width: number;
  palette?: Palette;
  tile?: Tile;
  /** Coarser, and shown where `tile` does not reach. */
  backdrop?: Tile;
  path?: Tile;
};

export function TileCanvas({
  run,
  span,
  rows,
  rowHeight,
  width,
  palette,
  tile,
  backdrop,
  path,
}: Props) {
  const { theme } = useSetting();
  const canvas = useRef<HTMLCanvasElement>(null);
  const density = devicePixelRatio;
  const gap =
    rows.length === 1 || rowHeight < 5 ? 0 : Math.round(density * (rowHeight < 16 ? 1 : 2));
  const pitch = rowHeight * density;
  const usePainted = (of?: Tile) => {
    const painter = useMemo(() => new Painter(), []);
    return useMemo(() => {
      if (!of || palette?.layer !== of.layer) return undefined;
      const colourOf = (key: number) => palette.keys[run]?.get(key)?.colour ?? palette.rest;
      return painter.paint(of, colourOf, palette.empty, pitch - gap);
    }, [of, palette, pitch, gap]);
  };
  const layers = [usePainted(backdrop), usePainted(tile)];
  const size = { width: Math.round(width * density), height: Math.round(rows.length * pitch) };
  useLayoutEffect(() => {
    const context = canvas.current?.getContext("2d");
    if (!context) return;
    const x = (moment: number) => ((moment - span[0]) * size.width) / (span[1] - span[0]);
    const frame = { rows, pitch, gap, x };
    context.clearRect(0, 0, size.width, size.height);
    for (const painted of layers) if (painted) drawPainted(context, painted, frame);
    if (path) drawPath(context, path, frame, theme.ink, theme.paper);
  }, [...layers, path, theme, ...span, size.width, size.height, `${rows}`]);
  return (
    <canvas
      ref={canvas}
      {...size}
      style={{ width: `${width}px`, height: `${rows.length * rowHeight}px` }}
    />
  );
}
