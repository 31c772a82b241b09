// The timelines of all runs, one above another, under one axis and one legend.
import { useMemo, useState } from "preact/hooks";
import { makePalette, type Palette } from "../colours";
import { usePage, useSetting } from "../context";
import { backend } from "../data/backend";
import { useLoaded } from "../data/hooks";
import type { Layer } from "../data/types";
import type { Table } from "../export";
import { counted, inUnit, nanos } from "../format";
import { Figure } from "../parts/Figure";
import { Empty, Ramp, Swatch } from "../parts/widgets";
import { update } from "../state";
import { Lanes } from "./Lanes";
import { columnsOf, makeRows } from "./rows";
import { Scale } from "./scale";
import { Axis, Minimap, Parallelism } from "./strips";
import { Toolbar } from "./Toolbar";

const SCROLLBAR = 14;
const LEGEND_NAMES = 12;

function usePalette(layer: string, find: string): Palette | undefined {
  const { runs, theme } = useSetting();
  const { value } = useLoaded(layer, async (of) => {
    const legends = runs.map((run, index) =>
      run.layers.some((each) => each.id === of) ? backend.ask("legend", { run: index, of }) : [],
    );
    return { of, legends: await Promise.all(legends) };
  });
  return useMemo(
    () => value && makePalette(value.of, value.legends, theme, find),
    [value, theme, find],
  );
}

function Legend({ palette, layer, left }: { palette?: Palette; layer: Layer; left: number }) {
  const { find } = usePage().state;
  const [all, setAll] = useState(false);
  const own = palette?.layer === layer.id ? palette : undefined;
  const names = own?.names ?? [];
  const text = inUnit[layer.unit ?? "count"];
  return (
    <div class="legend" aria-label="Legend" style={{ marginLeft: `${left}px` }}>
      {own?.range && <span>{layer.title}</span>}
      {own?.range && <Ramp least={text(own.range[0])} most={text(own.range[1])} />}
      {own && !own.range && names.length === 0 && (
        <span>Nothing was measured for this colouring.</span>
      )}
      {(all ? names : names.slice(0, LEGEND_NAMES)).map(({ name, colour }) => (
        <button
          key={name}
          class="link"
          aria-pressed={find === name}
          onClick={() => update({ find: find === name ? "" : name })}
        >
          <Swatch colour={colour} />
          {name}
        </button>
      ))}
      {names.length > LEGEND_NAMES && (
        <button class="link more" onClick={() => setAll(!all)}>
          {all ? "fewer" : `${names.length - LEGEND_NAMES} more`}
        </button>
      )}
    </div>
  );
}

function Timelines({ layers, layer }: { layers: Layer[]; layer: Layer }) {
  const { runs, run, state } = usePage();
  const [measures, setMeasures] = useState(false);
  const palette = usePalette(layer.id, state.find);
  const states = usePalette("state", "");
  const rows = useMemo(
    () => runs.map((each, index) => makeRows(each, index, state, backend.live)),
    [runs, state.ranks, state.rows, state.toggled],
  );
  const columns = useMemo(() => columnsOf(rows), [rows]);
  const tables = useMemo(() => new Map<number, () => Table>(), []);
  const height = runs.length > 1 ? 260 : 450;
  const most = Math.max(1, ...rows.map((each) => each.length));
  const fitting = Math.min(
    runs.length > 1 ? 28 : 44,
    Math.max(12, Math.floor(260 / most)),
    Math.floor(height / most),
  );
  const rowHeight =
    state.rowHeight > 0
      ? Math.max(2, Math.min(48, state.rowHeight))
      : Math.max(4, Math.min(fitting + 6, Math.floor(height / most)));
  const table = () => [
    ["run", "row", "begin_s", "end_s", layer.id, "share"],
    ...[...tables.values()].flatMap((each) => each()),
  ];
  const draw = (width: number) => {
    const scale = new Scale(
      runs,
      state.view,
      columns.all,
      Math.max(50, width - columns.all - SCROLLBAR),
    );
    return (
      <>
        <Toolbar {...{ scale, layers, layer, rowHeight, measures, setMeasures }} />
        {run.layers.length > 0 && (
          <Minimap run={run} index={state.run} scale={scale} states={states} />
        )}
        <Axis scale={scale} />
        {runs.map((each, index) => (
          <div key={index} class="run">
            {runs.length > 1 && (
              <h4 style={{ marginLeft: `${scale.left}px` }}>
                {each.label}{" "}
                <span class="note">
                  {counted(each.ranks, "rank")}, {nanos(each.window[1] - each.window[0])}
                </span>
              </h4>
            )}
            {each.layers.length > 0 && each.cpus > 1 && (
              <Parallelism run={each} index={index} scale={scale} states={states} />
            )}
            <Lanes
              run={each}
              rows={rows[index] ?? []}
              room={Math.floor(height / rowHeight)}
              {...{ index, rowHeight, columns, scale, layer, palette, measures, tables }}
            />
          </div>
        ))}
        <Legend palette={palette} layer={layer} left={scale.left} />
      </>
    );
  };
  return (
    <Figure
      name="timeline"
      title="Timeline"
      note={runs.length > 1 && "time since each run's window starts"}
      table={table}
    >
      {draw}
    </Figure>
  );
}

export function Timeline() {
  const { runs, state } = usePage();
  const byId = new Map(runs.flatMap((run) => run.layers).map((layer) => [layer.id, layer]));
  byId.delete("path");
  const layer = byId.get(state.colour) ?? byId.get("state");
  return (
    <section class="card" id="timeline" aria-label="Timeline">
      {layer ? (
        <Timelines layers={[...byId.values()]} layer={layer} />
      ) : (
        <Empty>A profile holds no timeline. The panels below show its totals.</Empty>
      )}
    </section>
  );
}
