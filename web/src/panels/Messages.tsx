// Who sends to whom, and how large the messages are.
import { useMemo } from "preact/hooks";
import { usePage, useSetting } from "../context";
import { useAnswer } from "../data/hooks";
import type { Traffic } from "../data/types";
import { amount, bytes, count, counted, seconds } from "../format";
import { Figure } from "../parts/Figure";
import { Await, Bar, Empty, Segments, Status } from "../parts/widgets";
import { update } from "../state";
import { Cells } from "./Cells";
import { SETTLE_MS, type PanelProps } from "./question";

function Matrix({ about, matrix }: PanelProps & { matrix: NonNullable<Traffic["matrix"]> }) {
  const { run, state } = usePage();
  const options = [
    ["count", "Count"] as const,
    ["bytes", "Bytes"] as const,
    ...(run.has_messages ? [["time", "Time"] as const] : []),
  ];
  const by = options.find(([id]) => id === state.matrix)?.[0] ?? "bytes";
  const flights = useAnswer("flights", by === "time" ? about : null, SETTLE_MS);
  const { side, ranks_per_cell: step } = matrix;
  const cells = useMemo(
    () =>
      by === "time"
        ? (flights.value ?? [])
        : matrix.cells.map(
            ([from, to, number, size]) => [from, to, by === "count" ? number : size] as const,
          ),
    [by, matrix, flights.value],
  );
  const values = useMemo(() => {
    const grid = Array.from({ length: side }, () => new Array<number | null>(side).fill(null));
    for (const [from, to, value] of cells) grid[from]?.splice(to, 1, value);
    return grid;
  }, [cells, side]);
  const labels = values.map((_, index) => String(index * step));
  const ranks = (index: number) =>
    step === 1
      ? `rank ${index}`
      : `ranks ${index * step}-${Math.min(run.ranks, (index + 1) * step) - 1}`;
  const text = { count: amount, bytes, time: seconds }[by];
  const table = () => [
    ["from", "to", by === "time" ? "time_s" : by],
    ...cells.map(([from, to, value]) => [from * step, to * step, value]),
  ];
  const controls = (
    <Segments
      label="Matrix by"
      value={by}
      options={options}
      onChoose={(choice) => update({ matrix: choice })}
    />
  );
  return (
    <Figure
      name="matrix"
      title="Matrix"
      note={by === "time" ? "from send to end of receive; rows send" : "rows send, columns receive"}
      controls={controls}
      table={table}
    >
      {(width: number) =>
        by === "time" && !flights.value ? (
          <Status of={flights} />
        ) : (
          <div class="answer" aria-busy={flights.busy}>
            <Cells
              kind="matrix"
              rows={labels}
              columns={labels}
              describe={(from, to) => `From ${ranks(from)} to ${ranks(to)}`}
              {...{ values, text, width }}
            />
          </div>
        )
      }
    </Figure>
  );
}

function Sizes({ traffic, sizes }: { traffic: Traffic; sizes: NonNullable<Traffic["sizes"]> }) {
  const { roles } = useSetting().theme;
  const largest = (key: "count" | "bytes") => Math.max(...sizes.map((size) => size[key]));
  const table = () => [
    ["min_bytes", "count", "bytes"],
    ...sizes.map((size) => [size.min, size.count, size.bytes]),
  ];
  return (
    <Figure
      name="sizes"
      title="Message sizes"
      note={`${counted(traffic.count, "message")}, ${bytes(traffic.bytes)}`}
      table={table}
    >
      <table>
        <thead>
          <tr>
            <th>Size</th>
            <th class="number">Messages</th>
            <th />
            <th class="number">Bytes</th>
            <th />
          </tr>
        </thead>
        <tbody>
          {sizes.map((size) => (
            <tr key={size.min}>
              <td>
                {size.min < 2
                  ? bytes(size.min)
                  : `${bytes(size.min)} to under ${bytes(2 * size.min)}`}
              </td>
              <td class="number">{count(size.count)}</td>
              <td class="bar-cell">
                <Bar share={size.count / largest("count")} colour={roles.mpi} />
              </td>
              <td class="number">{bytes(size.bytes)}</td>
              <td class="bar-cell">
                <Bar share={size.bytes / largest("bytes")} colour={roles.compute} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Figure>
  );
}

export function Messages({ about }: PanelProps) {
  return (
    <Await of={useAnswer("summary", about, SETTLE_MS)}>
      {({ messages }) => {
        if (!messages)
          return (
            <Empty>This run does not hold all its messages, so their number is unknown.</Empty>
          );
        if (messages.count === 0)
          return <Empty>No point-to-point message was sent in this span.</Empty>;
        return (
          <div class="columns">
            {messages.matrix ? (
              <Matrix about={about} matrix={messages.matrix} />
            ) : (
              <Empty>This run does not tell who received the messages.</Empty>
            )}
            {messages.sizes ? (
              <Sizes traffic={messages} sizes={messages.sizes} />
            ) : (
              <Empty>This run does not tell each message's size.</Empty>
            )}
          </div>
        );
      }}
    </Await>
  );
}
