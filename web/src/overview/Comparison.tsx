// Several runs: speed-up, efficiency, the causes of the difference, and the regions that hold it.
import { categories } from "../colours";
import { usePage, useSetting } from "../context";
import { useAnswer } from "../data/hooks";
import type { Series } from "../data/types";
import { capitalised, fitted, percent, seconds, signedSeconds } from "../format";
import { Figure } from "../parts/Figure";
import { Await, Empty, Menu, Remarks, Verdict } from "../parts/widgets";
import { update } from "../state";
import { gradeOf } from "./Overview";
import { grows, Plot } from "./Plot";

type Props = { series: Series };

const colourOf = (lost: number) => (lost > 0 ? "var(--poor)" : "var(--good)");

function Speedup({ series: { runs } }: Props) {
  const { compute: colour, other } = useSetting().theme.roles;
  const table = () => [
    ["run", "threads", "elapsed_s", "speedup", "ideal_speedup"],
    ...runs.map((run) => [run.label, run.threads, run.elapsed_s, run.speedup, run.ideal_speedup]),
  ];
  const scaling = [
    { name: "Ideal", colour: other, values: runs.map((run) => run.ideal_speedup), dashed: true },
    {
      name: "Measured",
      colour,
      values: runs.map((run) => run.speedup),
      intervals: runs.map((run) => run.interval),
    },
  ];
  const times = [{ name: "Elapsed", colour, values: runs.map((run) => run.elapsed_s) }];
  return (
    <Figure name="speedup" title={grows(runs) ? "Speed-up" : "Elapsed time"} table={table}>
      {(width: number) =>
        grows(runs) ? (
          <Plot
            runs={runs}
            lines={scaling}
            kind="doubling"
            text={(value) => `${Number(value.toFixed(2))}×`}
            width={width}
          />
        ) : (
          <Plot runs={runs} lines={times} text={seconds} width={width} kind="bars" />
        )
      }
    </Figure>
  );
}

const factorTable = ({ runs, factors }: Series) => [
  ["factor", ...runs.map((run) => run.label)],
  ...factors.map(({ name, values }) => [name, ...values]),
];

function EfficiencyPlot({ series }: Props) {
  const parts = series.factors.some((factor) => factor.key === "load_balance")
    ? ["load_balance", "communication"]
    : ["openmp_serial", "openmp_load_balance", "openmp_overhead"];
  const shown = ["global", "parallel", ...parts, "computation"];
  const lines = series.factors
    .filter((factor) => shown.includes(factor.key))
    // Tuning can take the two that compare runs far beyond 100%, which would flatten the others.
    .filter((factor) => factor.values.every((value) => (value ?? 0) < 2))
    .map(({ key, name, values }) => ({
      name: name.replace(" efficiency", ""),
      values,
      colour: categories[shown.indexOf(key)] ?? "",
    }));
  return (
    <Figure name="efficiencies" title="Efficiency" table={() => factorTable(series)}>
      {(width: number) =>
        lines.length === 0 ? (
          <Empty>These runs do not tell their useful time.</Empty>
        ) : (
          <Plot
            runs={series.runs}
            lines={lines}
            kind="shares"
            text={(value) => `${Math.round(100 * value)}%`}
            width={width}
          />
        )
      }
    </Figure>
  );
}

function Waterfall({ series: { runs, causes, ideal_s, rest_s, why_no_causes } }: Props) {
  const { roles } = useSetting().theme;
  const [first, last] = [runs[0], runs.at(-1)];
  const steps: { name: string; from: number; to: number; tip?: string; whole?: boolean }[] = [];
  if (ideal_s !== null && first && last) {
    const add = (name: string, by: number, tip?: string) => {
      const from = steps.at(-1)?.to ?? 0;
      steps.push({ name, from, to: from + by, tip });
    };
    steps.push({
      name: first.threads === last.threads ? first.label : "With ideal scaling",
      from: 0,
      to: ideal_s,
      whole: true,
    });
    for (const cause of causes)
      add(
        cause.headline + (cause.within_noise ? " (within noise)" : ""),
        cause.gain_s,
        cause.evidence,
      );
    if (rest_s && Math.abs(rest_s) > last.elapsed_s / 1000) add("Smaller causes", rest_s);
    steps.push({ name: last.label, from: 0, to: last.elapsed_s, whole: true });
  }
  const table = () => [
    ["step", "from_s", "to_s"],
    ...steps.map(({ name, from, to }) => [name, from, to]),
  ];
  const draw = (width: number) => {
    const [left, pitch] = [Math.min(190, 0.4 * width), Math.min(34, 220 / steps.length + 4)];
    const x = (time: number) =>
      left + ((width - left - 66) * Math.max(0, time)) / Math.max(...steps.map((step) => step.to));
    return (
      <svg width={width} height={pitch * steps.length + 6} role="img" aria-label="Causes">
        {steps.map(({ name, from, to, tip, whole }, index) => (
          <g
            key={index}
            transform={`translate(0 ${6 + pitch * index})`}
            data-tip={tip && `${name}\n${tip}`}
          >
            <text x={left - 8} y={pitch / 2} class={whole ? "end ink strong" : "end ink"}>
              {fitted(name, left - 8)}
            </text>
            <rect
              x={x(Math.min(from, to))}
              y={4}
              width={Math.max(1, Math.abs(x(to) - x(from)))}
              height={pitch - 8}
              rx={2}
              style={{ fill: whole ? roles.compute : colourOf(to - from) }}
            />
            {index + 1 < steps.length && <path class="tie" d={`M${x(to)} ${pitch - 4}v8`} />}
            <text x={x(Math.max(from, to)) + 6} y={pitch / 2} class="ink">
              {whole ? seconds(to) : signedSeconds(to - from)}
            </text>
          </g>
        ))}
      </svg>
    );
  };
  return (
    <Figure name="causes" title="Causes" note="of the difference" table={table}>
      {steps.length > 0 ? draw : <Empty>{capitalised(why_no_causes ?? "a run is partial")}.</Empty>}
    </Figure>
  );
}

function Factors({ series }: Props) {
  return (
    <Figure name="factors" title="Efficiency factors" table={() => factorTable(series)}>
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              <th />
              {series.runs.map((run, index) => (
                <th key={index} class="number">
                  {run.label}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {series.factors.map(({ key, name, depth, values }) => (
              <tr key={key}>
                <td style={{ paddingLeft: `${14 * depth}px` }}>{name}</td>
                {values.map((value, index) => (
                  <td key={index} class={`number ${value === null ? "" : gradeOf(value)}`}>
                    {value === null ? "–" : percent(value)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Figure>
  );
}

function Regions({ series: { runs, regions } }: Props) {
  const largest = Math.max(...regions.map((region) => Math.abs(region.lost_s ?? 0))) || 1;
  const time = (value?: number | null) => (typeof value === "number" ? seconds(value) : "–");
  const table = () => [
    ["region", "lost_s", ...runs.map((run) => `${run.label}: time_s`)],
    ...regions.map(({ name, lost_s, times_s }) => [name, lost_s, ...times_s]),
  ];
  if (regions.length === 0) return <Empty>No regions could be set side by side.</Empty>;
  return (
    <Figure
      name="regions"
      title="Regions"
      note="computing on all threads, and what the change does to the elapsed time"
      table={table}
    >
      <div class="scrolls short">
        <table>
          <thead>
            <tr>
              <th>Region</th>
              <th class="number">{runs[0]?.label}</th>
              <th class="number">{runs.at(-1)?.label}</th>
              <th class="number">Adds to the run</th>
              <th />
            </tr>
          </thead>
          <tbody>
            {regions.map(({ name, lost_s, times_s }, index) => (
              <tr key={index}>
                <td class="name" data-tip={name}>
                  {name}
                </td>
                <td class="number">{time(times_s[0])}</td>
                <td class="number">{time(times_s.at(-1))}</td>
                <td class="number">{lost_s === null ? "–" : signedSeconds(lost_s)}</td>
                <td>
                  <svg width={90} height={12}>
                    <rect
                      x={45 + (44 * Math.min(0, lost_s ?? 0)) / largest}
                      width={(44 * Math.abs(lost_s ?? 0)) / largest}
                      y={1}
                      height={10}
                      style={{ fill: colourOf(lost_s ?? 0) }}
                    />
                    <path class="tie" d="M45 0v12" />
                  </svg>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Figure>
  );
}

function SeriesView({ series }: Props) {
  const notes = series.notes.map((text) => ({ text, serious: false }));
  return (
    <>
      <p class="eyebrow">{series.title}</p>
      <Verdict text={series.verdict} />
      <Remarks remarks={[...series.warnings, ...notes]} />
      <div class="columns three">
        <Speedup series={series} />
        <EfficiencyPlot series={series} />
        <Waterfall series={series} />
      </div>
      {series.causes.slice(0, 2).map(({ kind, gain_s, headline, places, evidence, advice }) => (
        <p key={kind} class="cause">
          <b>
            {signedSeconds(gain_s)}: {headline}
          </b>
          {places && ` in ${places}`}. {evidence} <span class="advice">{advice}</span>
        </p>
      ))}
      <div class="columns wide-last">
        <Factors series={series} />
        <Regions series={series} />
      </div>
    </>
  );
}

export function Comparison() {
  const { state } = usePage();
  const view = (all: Series[]) => {
    const index = all[state.series] ? state.series : all.length - 1;
    const series = all[index];
    const options = all.map((each, number) => [String(number), each.title] as const);
    return (
      <>
        {all.length > 1 && (
          <Menu
            label="Series"
            value={String(index)}
            options={options}
            onChoose={(number) => update({ series: Number(number) })}
          />
        )}
        {series && <SeriesView series={series} />}
      </>
    );
  };
  return (
    <section class="card" id="comparison" aria-label="Comparison">
      <Await of={useAnswer("comparison", {})} by={state.series}>
        {view}
      </Await>
    </section>
  );
}
