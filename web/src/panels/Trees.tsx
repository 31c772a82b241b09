// The call paths, as a flame graph and as a tree.
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import { inkOn, tint } from "../colours";
import { usePage, useSetting } from "../context";
import { useAnswer } from "../data/hooks";
import type { Costs, TreeLine } from "../data/types";
import { count, fitted, percent, place, seconds } from "../format";
import { Figure } from "../parts/Figure";
import { Await, Bar, Empty, Segments, SourceLink } from "../parts/widgets";
import { update } from "../state";
import { SETTLE_MS, type PanelProps } from "./question";

/** `path` names it from one span to the next. `start` is where its box begins, in seconds. */
type Node = TreeLine & { path: string; start: number; parent?: Node; hasChildren?: boolean };

function nodesOf({ lines: measured, outside_s }: Costs): Node[] {
  const outside = { depth: 0, name: "(outside any measured region)", count: null, location: null };
  const lines = outside_s
    ? [{ ...outside, self_s: outside_s, total_s: outside_s }, ...measured]
    : measured;
  const open: Node[] = [];
  const next = [0];
  return lines.map((line) => {
    const parent = open[line.depth - 1];
    const start = next[line.depth] ?? 0;
    if (parent) parent.hasChildren = true;
    next[line.depth] = start + line.total_s;
    next[line.depth + 1] = start;
    const path = `${parent?.path ?? ""}\n${line.name} ${place(line.location)}`;
    return (open[line.depth] = { ...line, path, start, parent });
  });
}

type FrameProps = PanelProps & {
  name: string;
  title: string;
  draw: (nodes: Node[], whole: number, sampled: boolean, width: number) => ComponentChildren;
};

function TreeFigure({ about, name, title, draw }: FrameProps) {
  const { state } = usePage();
  const loaded = useAnswer("tree", about, SETTLE_MS);
  const hasSamples = Boolean(loaded.value?.sampled?.lines.length);
  const sampled = hasSamples && !state.exact;
  const costs = sampled ? loaded.value?.sampled : loaded.value?.exact;
  const nodes = useMemo(() => (costs ? nodesOf(costs) : []), [costs]);
  const table = () => [
    ["depth", "name", "place", sampled ? "samples" : "calls", "self_s", "total_s"],
    ...nodes.map((node) => [
      node.depth,
      node.name,
      place(node.location),
      node.count,
      node.self_s,
      node.total_s,
    ]),
  ];
  const kinds = hasSamples && (
    <Segments
      label="Measured by"
      value={String(state.exact)}
      options={[
        ["false", "Samples"],
        ["true", "Calls"],
      ]}
      onChoose={(exact) => update({ exact: exact === "true" })}
    />
  );
  const note = costs?.left_out
    ? `without the ${count(costs.left_out)} smallest paths`
    : "time on all threads";
  return (
    <Await of={loaded}>
      {() => (
        <Figure name={name} title={title} note={note} controls={kinds} table={table}>
          {(width: number) =>
            costs && nodes.length > 0 ? (
              draw(nodes, costs.whole_s, sampled, width)
            ) : (
              <Empty>No call or sample was timed in this span.</Empty>
            )
          }
        </Figure>
      )}
    </Await>
  );
}

export function FlameGraph({ about }: PanelProps) {
  const { theme } = useSetting();
  const [focus, setFocus] = useState("");
  const draw: FrameProps["draw"] = (nodes, whole, _sampled, width) => {
    const root: Node = {
      depth: -1,
      name: "All threads",
      count: null,
      self_s: null,
      total_s: whole,
      location: null,
      path: "",
      start: 0,
    };
    const { start, total_s: length } = nodes.find((node) => node.path === focus) ?? root;
    const x = (time: number) => Math.max(0, Math.min(width, ((time - start) * width) / length));
    const boxes = [root, ...nodes].filter(
      (node) => x(node.start + node.total_s) - x(node.start) >= 0.5,
    );
    return (
      <svg
        class="flames"
        width={width}
        height={23 * (2 + Math.max(0, ...boxes.map((node) => node.depth)))}
      >
        {boxes.map((node, index) => {
          const size = x(node.start + node.total_s) - x(node.start);
          const fill = node === root ? theme.muted.compute : tint(node.name, theme);
          const share = percent(node.total_s / whole);
          return (
            <g
              key={index}
              transform={`translate(${x(node.start)} ${23 * (node.depth + 1)})`}
              data-tip={`${node.name}\n${seconds(node.total_s)}, ${share}\n${place(node.location)}`.trim()}
              onClick={() => setFocus(node.path)}
            >
              <rect width={Math.max(0.5, size - 1)} height={22} rx={2} fill={fill} />
              <text x={5} y={11} style={{ fill: inkOn(fill) }}>
                {fitted(`${node.name} (${share})`, size - 8)}
              </text>
            </g>
          );
        })}
      </svg>
    );
  };
  return <TreeFigure about={about} name="flame-graph" title="Flame graph" draw={draw} />;
}

export function CallTree({ about }: PanelProps) {
  const { roles } = useSetting().theme;
  const [flipped, setFlipped] = useState(new Set<string>());
  const flip = (path: string) => {
    const next = new Set(flipped);
    if (!next.delete(path)) next.add(path);
    setFlipped(next);
  };
  const draw: FrameProps["draw"] = (nodes, whole, sampled) => {
    const isOpen = (node: Node) => node.total_s > 0.05 * whole !== flipped.has(node.path);
    const isShown = ({ parent }: Node): boolean => !parent || (isOpen(parent) && isShown(parent));
    return (
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              <th>Function</th>
              <th>Place</th>
              <th class="number">{sampled ? "Samples" : "Calls"}</th>
              <th class="number">Self</th>
              <th class="number">Total</th>
              <th class="number">Share</th>
              <th />
            </tr>
          </thead>
          <tbody>
            {nodes.filter(isShown).map((node, index) => (
              <tr key={index}>
                <td
                  class="name"
                  style={{ paddingLeft: `${16 * node.depth}px` }}
                  data-tip={node.name}
                >
                  <button
                    class="twist"
                    disabled={!node.hasChildren}
                    aria-label={`Fold ${node.name}`}
                    aria-expanded={isOpen(node)}
                    onClick={() => flip(node.path)}
                  >
                    {node.hasChildren && (isOpen(node) ? "▾" : "▸")}
                  </button>
                  {node.name}
                </td>
                <td>
                  <SourceLink location={node.location} />
                </td>
                <td class="number">{node.count !== null && count(node.count)}</td>
                <td class="number">{node.self_s !== null && seconds(node.self_s)}</td>
                <td class="number">{seconds(node.total_s)}</td>
                <td class="number">{percent(node.total_s / whole)}</td>
                <td class="bar-cell">
                  <Bar share={node.total_s / whole} colour={roles.compute} />
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    );
  };
  return <TreeFigure about={about} name="call-tree" title="Call tree" draw={draw} />;
}
