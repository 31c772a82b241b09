// The verdict, the efficiency tree and the findings of one run.
import { offsetOf, scrollTo, shifted, usePage, type Page } from "../context";
import { useAnswer } from "../data/hooks";
import type { Finding, Overview as Answer } from "../data/types";
import { percent, seconds } from "../format";
import { Figure } from "../parts/Figure";
import { FigureTable } from "../parts/FigureTable";
import { Await, Bar, Empty, Remarks, SourceLink, Verdict } from "../parts/widgets";
import { update } from "../state";

export const gradeOf = (efficiency: number) =>
  efficiency >= 0.8 ? "good" : efficiency >= 0.6 ? "fair" : "poor";

function Efficiency({ overview: { factors, why_no_factors } }: { overview: Answer }) {
  const table = () => [
    ["factor", "depth", "value"],
    ...factors.map((each) => [each.name, each.depth, each.value]),
  ];
  return (
    <Figure name="efficiency" title="Efficiency" table={table}>
      {factors.length === 0 && (
        <Empty>
          {why_no_factors
            ? `Unknown: ${why_no_factors}.`
            : "One thread has no parallel efficiency."}
        </Empty>
      )}
      <div class="factors">
        {factors.map(({ name, depth, value, meaning }, index) => (
          <div
            key={index}
            class={depth === 0 ? "factor strong" : "factor"}
            data-tip={`${name}: ${meaning}`}
          >
            <span style={{ paddingLeft: `${14 * depth}px` }}>{name}</span>
            <Bar share={value ?? 0} colour={`var(--${gradeOf(value ?? 0)})`} />
            <span class="number">{value !== null && percent(value)}</span>
          </div>
        ))}
      </div>
    </Figure>
  );
}

function show({ runs, run }: Page, { instance }: Finding, index: number) {
  if (!instance) return update({ finding: index });
  const view = shifted(instance.context, -offsetOf(runs, run));
  update({ finding: index, view, selection: null, thread: -1, ranks: "", find: "" });
  scrollTo("timeline");
}

function Findings({ overview: { findings, why_undiagnosed } }: { overview: Answer }) {
  const page = usePage();
  const open = Math.max(0, page.state.finding);
  const table = () => [
    ["kind", "gain_s", "file", "line", "text"],
    ...findings.map(({ kind, gain_s, location, headline }) => [
      kind,
      gain_s,
      location?.file ?? null,
      location?.line ?? null,
      headline,
    ]),
  ];
  return (
    <Figure
      name="findings"
      title="Findings"
      note={findings.length > 0 && "what a fix would save"}
      table={table}
    >
      {findings.length === 0 && (
        <Empty>
          {why_undiagnosed
            ? `No diagnosis: ${why_undiagnosed}.`
            : "Nothing was found that is worth fixing."}
        </Empty>
      )}
      {findings.map((finding, index) => (
        <article key={index} class={index === open ? "finding open" : "finding"}>
          <button
            aria-pressed={index === page.state.finding}
            onClick={() => show(page, finding, index)}
          >
            <span class="gain">
              {finding.kind !== "deadlock" && (
                <>
                  <b>{seconds(finding.gain_s)}</b>
                  <span>{percent(finding.share)}</span>
                </>
              )}
            </span>
            <span class="headline">{finding.headline}</span>
            {finding.instance && <span class="action no-export">Show</span>}
          </button>
          {index === open && (
            <p>
              {finding.evidence} <span class="advice">{finding.advice}</span>{" "}
              <SourceLink location={finding.location} />
            </p>
          )}
        </article>
      ))}
    </Figure>
  );
}

function AgainstMachine({ machine }: { machine: NonNullable<Answer["machine"]> }) {
  return (
    <div id="against-machine">
      <p class="eyebrow">Against the machine · {machine.figures}</p>
      <p>{machine.verdict}</p>
      <Remarks remarks={machine.warnings} />
      <div class="columns">
        {machine.tables.map((table, index) => (
          <FigureTable key={index} {...table} />
        ))}
      </div>
    </div>
  );
}

export function Overview() {
  const loaded = useAnswer("overview", { run: usePage().state.run });
  return (
    <section class="card" id="overview" aria-label="Overview">
      <Await of={loaded} by="">
        {(overview) => (
          <>
            <p class="eyebrow">
              {overview.title}
              {overview.elapsed_s !== null &&
                ` · ${seconds(overview.elapsed_s)}, ${overview.window}`}
            </p>
            <Verdict text={overview.verdict} />
            <Remarks remarks={overview.warnings} />
            <div class="columns narrow-first">
              <Efficiency overview={overview} />
              <Findings overview={overview} />
            </div>
            {overview.machine && <AgainstMachine machine={overview.machine} />}
          </>
        )}
      </Await>
    </section>
  );
}
