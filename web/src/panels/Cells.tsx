// A grid of cells shaded by their values: the matrix, the heat map and the histogram.
import { useMemo, useState } from "preact/hooks";
import { inkOn, ramp, strength } from "../colours";
import { useSetting } from "../context";
import { elided, fitted, widestOf } from "../format";
import { Ramp, Tip } from "../parts/widgets";
import { pointIn } from "../timeline/scale";

type Props = {
  rows: string[];
  columns: string[];
  /** Null is left empty. */
  values: (number | null)[][];
  text: (value: number) => string;
  describe: (row: number, column: number) => string;
  width: number;
  /** "matrix" has square cells, "named" slants its columns' names, "edges" puts them between. */
  kind: "matrix" | "named" | "edges";
  /** Shades a cell by its share of the largest in its column. */
  byColumn?: boolean;
  onChoose?: (row: number, column: number) => void;
};

const SHADES = 48;

export function Cells(props: Props) {
  const { rows, columns, values, text, describe, width, kind, byColumn, onChoose } = props;
  const { theme } = useSetting();
  const colour = kind === "named" ? ramp : strength(theme);
  const [tip, setTip] = useState<{ x: number; y: number; text: string } | null>(null);
  const left = 12 + widestOf(rows);
  const count = values[0]?.length ?? 0;
  const room = width - left - (kind === "named" ? 190 : 24);
  const across =
    kind === "matrix" ? Math.min(64, Math.min(room, 400) / count) : Math.min(150, room / count);
  const down = kind === "matrix" ? across : Math.max(1.5, Math.min(28, 360 / rows.length));
  const slants = kind === "named" && columns.some((name) => fitted(name, across - 6) !== name);
  const top = slants ? 16 + 0.42 * Math.min(280, widestOf(columns)) : 20;
  const gap = Math.min(across, down) > 7 ? 1 : 0;
  // One path for each shade, because a large matrix has too many cells for an element each.
  const { least, most, shades, shade } = useMemo(() => {
    const known = values.flat().filter((value) => value !== null);
    const most = known.reduce((all, value) => Math.max(all, value), 0);
    const floor = kind === "named" && !byColumn ? most : 0;
    const least = known.reduce((all, value) => Math.min(all, value), floor);
    const tops = columns.map((_, column) =>
      byColumn ? Math.max(...values.map((line) => line[column] ?? 0)) : most,
    );
    const shade = (value: number, column: number) =>
      Math.round(((SHADES - 1) * (value - least)) / ((tops[column] ?? most) - least || 1));
    const shades = new Array<string>(SHADES).fill("");
    values.forEach((line, row) =>
      line.forEach((value, column) => {
        if (value !== null)
          shades[shade(value, column)] +=
            `M${column * across} ${row * down}h${across - gap}v${down - gap}h${gap - across}z`;
      }),
    );
    return { least, most, shades, shade };
  }, [values, across, down, byColumn]);
  const onPointerMove = (event: PointerEvent) => {
    const { x, y } = pointIn(event);
    const [row, column] = [Math.floor(y / down), Math.floor(x / across)];
    const value = values[row]?.[column];
    setTip(
      typeof value === "number"
        ? { x: event.clientX, y: event.clientY, text: `${describe(row, column)}\n${text(value)}` }
        : null,
    );
  };
  const onClick = (event: MouseEvent) => {
    const { x, y } = pointIn(event);
    const [row, column] = [Math.floor(y / down), Math.floor(x / across)];
    if (typeof values[row]?.[column] === "number") onChoose?.(row, column);
  };
  const everyColumn = kind === "named" ? 1 : Math.ceil((10 + widestOf(columns)) / across);
  const size = { width: count * across, height: rows.length * down };
  return (
    <>
      <svg class="cells" width={width} height={top + size.height + 6} role="img">
        <g transform={`translate(${left} ${top})`}>
          {rows.map(
            (label, row) =>
              row % Math.ceil(13 / down) === 0 && (
                <text key={row} x={-8} y={(row + 0.5) * down} class="end">
                  {label}
                </text>
              ),
          )}
          {columns.map((name, column) => {
            const x = (column + (kind === "edges" ? 0 : 0.5)) * across;
            if (slants)
              return (
                <text key={column} transform={`translate(${x} -8) rotate(-25)`}>
                  {elided(name, 280)}
                </text>
              );
            return (
              column % everyColumn === 0 && (
                <text key={column} x={x} y={-10} class="middle">
                  {name}
                </text>
              )
            );
          })}
          <rect {...size} fill={theme.empty} />
          {shades.map(
            (d, index) =>
              d && (
                <path
                  key={index}
                  d={d}
                  fill={colour(index / (SHADES - 1))}
                  shape-rendering="crispEdges"
                />
              ),
          )}
          {across >= 48 &&
            down >= 14 &&
            values.flatMap((line, row) =>
              line.map(
                (value, column) =>
                  value !== null && (
                    <text
                      key={`${row} ${column}`}
                      x={(column + 0.5) * across}
                      y={(row + 0.5) * down}
                      class="middle"
                      style={{ fill: inkOn(colour(shade(value, column) / (SHADES - 1))) }}
                    >
                      {text(value)}
                    </text>
                  ),
              ),
            )}
          <rect
            {...size}
            class="no-export"
            fill="transparent"
            style={onChoose && { cursor: "pointer" }}
            onClick={onClick}
            onPointerMove={onPointerMove}
            onPointerLeave={() => setTip(null)}
          />
        </g>
      </svg>
      <div class="legend" style={{ marginLeft: `${left}px` }}>
        <Ramp
          least={byColumn ? "0" : text(least)}
          most={byColumn ? "the column's largest" : text(most)}
          colour={colour}
        />
      </div>
      {tip && (
        <Tip x={tip.x} y={tip.y}>
          {tip.text}
        </Tip>
      )}
    </>
  );
}
