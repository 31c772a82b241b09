// Lines or bars over the runs of a series.
import type { Series } from "../data/types";
import { fitted, ticks } from "../format";
import { Swatch } from "../parts/widgets";

export type Line = {
  name: string;
  colour: string;
  values: (number | null)[];
  intervals?: ([number, number] | null)[];
  dashed?: boolean;
};

type Props = {
  runs: Series["runs"];
  lines: Line[];
  text: (value: number) => string;
  width: number;
  /** "doubling" has a logarithmic axis, so that ideal scaling is a straight line. */
  kind: "doubling" | "shares" | "bars";
};

export const grows = (runs: Series["runs"]) =>
  runs.every((run, index) => run.threads > (runs[index - 1]?.threads ?? 0));

function axisOf(values: number[], kind: Props["kind"]) {
  const warp =
    kind === "doubling" ? (value: number) => Math.log2(Math.max(value, 1 / 1024)) : Number;
  const [lowest, highest] = [Math.min(...values.map(warp)), Math.max(...values.map(warp))];
  // Bars start at 0. A small loss of efficiency should be seen, and yet look small.
  const least = kind === "bars" ? 0 : kind === "shares" ? Math.min(lowest, 0.6) : lowest;
  const { step } = ticks(least, highest, 5, kind === "doubling" ? 1 : 0);
  const first = Math.floor(least / step + 1e-6);
  const steps = Math.max(1, Math.ceil(highest / step - 1e-6) - first);
  const marks = Array.from({ length: steps + 1 }, (_, index) => (first + index) * step);
  return {
    values: kind === "doubling" ? marks.map((mark) => 2 ** mark) : marks,
    share: (value: number) => (warp(value) / step - first) / steps,
  };
}

export function Plot({ runs, lines, text, width, kind }: Props) {
  const [left, right, top, bottom] = [50, width - 12, 14, 186];
  const all = lines
    .flatMap((line) => [...line.values, ...(line.intervals ?? []).flat()])
    .filter((value) => value !== null);
  const axis = axisOf(all, kind);
  const y = (value: number) => bottom - (bottom - top) * axis.share(value);
  const bars = kind === "bars";
  const scaled = grows(runs) && !bars;
  const places = runs.map((run, index) => (scaled ? Math.log2(run.threads) : index));
  const slot = (right - left) / runs.length;
  const [first = 0, last = 0] = [places[0], places.at(-1)];
  const x = (index: number) =>
    left +
    slot / 2 +
    ((right - left - slot) * ((places[index] ?? 0) - first)) / (last - first || 1);
  const barWidth = Math.min(64, 0.6 * slot);
  const marks = ({ name, colour, values, intervals, dashed }: Line) =>
    values.map((value, index) => {
      if (value === null || dashed) return null;
      const interval = intervals?.[index];
      return (
        <g key={index} data-tip={`${runs[index]?.label}\n${name}: ${text(value)}`}>
          {bars && (
            <rect
              x={x(index) - barWidth / 2}
              y={y(value)}
              width={barWidth}
              height={bottom - y(value)}
              rx={2}
              fill={colour}
            />
          )}
          {bars && (
            <text x={x(index)} y={y(value) - 7} class="middle ink">
              {text(value)}
            </text>
          )}
          {!bars && <circle cx={x(index)} cy={y(value)} r={3.5} fill={colour} />}
          {interval && (
            <path d={`M${x(index)} ${y(interval[0])}V${y(interval[1])}`} stroke={colour} />
          )}
        </g>
      );
    });
  const points = (line: Line) =>
    line.values.flatMap((value, index) => (value === null ? [] : [x(index), y(value)]));
  return (
    <>
      <svg
        width={width}
        height={bottom + (scaled ? 36 : 24)}
        role="img"
        aria-label={lines.map((line) => line.name).join(", ")}
      >
        {axis.values.map((value) => (
          <g key={value}>
            <path class="rule" d={`M${left} ${y(value)}H${right}`} />
            <text x={left - 6} y={y(value)} class="end">
              {text(value)}
            </text>
          </g>
        ))}
        {runs.map((run, index) => (
          <text key={index} x={x(index)} y={bottom + 13} class="middle">
            {scaled ? run.threads : fitted(run.label, slot)}
          </text>
        ))}
        {scaled && (
          <text x={(left + right) / 2} y={bottom + 29} class="middle">
            threads in all
          </text>
        )}
        {lines.map((line) => (
          <g key={line.name}>
            {!bars && (
              <polyline
                points={points(line).join(" ")}
                fill="none"
                stroke={line.colour}
                stroke-width={line.dashed ? 1.2 : 2}
                stroke-dasharray={line.dashed ? "4 4" : undefined}
              />
            )}
            {marks(line)}
          </g>
        ))}
      </svg>
      {lines.length > 1 && (
        <div class="legend">
          {lines.map(({ name, colour }) => (
            <span key={name}>
              <Swatch colour={colour} />
              {name}
            </span>
          ))}
        </div>
      )}
    </>
  );
}
