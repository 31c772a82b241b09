// A source file with the time of each line.
import { useLayoutEffect, useRef } from "preact/hooks";
import { usePage } from "../context";
import { useAnswer } from "../data/hooks";
import type { Listing } from "../data/types";
import { fileName, seconds } from "../format";
import { Figure } from "../parts/Figure";
import { Await, Bar, Empty, Menu } from "../parts/widgets";
import { update } from "../state";
import { SETTLE_MS, type PanelProps } from "./question";

const WHY_NO_TEXT = {
  changed: "The file has changed since the run, so its lines may have moved.",
  missing:
    "The file is not on this machine, or not below a source root. Name its folder with --source-root.",
  outside: "The file lies outside your source roots. Name its folder with --source-root to see it.",
  too_large: "The file is too large to show.",
};
const LONGEST_WHOLE = 1500;
const CONTEXT = 8;

function Lines({
  listing: { file, files, state: fileState, text, costs: all },
}: {
  listing: Listing;
}) {
  const costs = all.filter((cost) => cost.self_s + cost.calls_s > 0);
  const { state, theme } = usePage();
  const box = useRef<HTMLDivElement>(null);
  const byLine = new Map(costs.map((cost) => [cost.line, cost]));
  const weight = (cost?: Listing["costs"][0]) => Math.max(cost?.self_s ?? 0, cost?.calls_s ?? 0);
  const hottest = [...costs].sort((a, b) => weight(b) - weight(a))[0];
  const marked = (file === state.file && state.line) || hottest?.line;
  const near = new Set<number>();
  for (const line of [marked ?? 0, ...byLine.keys()])
    for (let step = -CONTEXT; step <= CONTEXT; step++) near.add(line + step);
  const numbers =
    text.length === 0
      ? [...byLine.keys()]
      : text
          .map((_, index) => index + 1)
          .filter((line) => text.length <= LONGEST_WHOLE || near.has(line));
  useLayoutEffect(() => {
    const row = box.current?.querySelector<HTMLElement>(".marked");
    if (box.current && row) box.current.scrollTop = row.offsetTop - box.current.clientHeight / 2;
  }, [file, marked]);
  const table = () => [
    ["line", "sampled_s", "in_calls_s", "text"],
    ...costs.map((cost) => [cost.line, cost.self_s, cost.calls_s, text[cost.line - 1] ?? null]),
  ];
  const menu = (
    <Menu
      label="File"
      value={file}
      options={[...new Set([file, ...files])].map((each) => [each, fileName(each)])}
      onChoose={(each) => update({ file: each, line: 0 })}
    />
  );
  return (
    <Figure name="source" title={fileName(file)} note={file} controls={menu} table={table}>
      {fileState !== "intact" && <p class="warning">{WHY_NO_TEXT[fileState]}</p>}
      <div ref={box} class="scrolls">
        <table class="source">
          <thead>
            <tr>
              <th class="number">Sampled</th>
              <th class="number">In calls</th>
              <th />
              <th class="number">Line</th>
              <th />
            </tr>
          </thead>
          <tbody>
            {numbers.map((line) => {
              const cost = byLine.get(line);
              return (
                <tr key={line} class={line === marked ? "marked" : undefined}>
                  <td class="number">{cost?.self_s ? seconds(cost.self_s) : ""}</td>
                  <td class="number">{cost?.calls_s ? seconds(cost.calls_s) : ""}</td>
                  <td class="bar-cell">
                    {cost && (
                      <Bar
                        share={weight(cost) / weight(hottest)}
                        colour={cost.calls_s ? theme.roles.mpi : theme.roles.compute}
                      />
                    )}
                  </td>
                  <td class="number note">{line}</td>
                  <td class="text">
                    <code>{text[line - 1]}</code>
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </Figure>
  );
}

export function Source({ about }: PanelProps) {
  const { file } = usePage().state;
  return (
    <Await of={useAnswer("source", { ...about, file }, SETTLE_MS)}>
      {(listing) =>
        listing ? (
          <Lines listing={listing} />
        ) : (
          <Empty>
            No source line is known in this span. Lines need a program compiled with -g.
          </Empty>
        )
      }
    </Await>
  );
}
