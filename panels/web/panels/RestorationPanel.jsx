import { React, useChoice } from "../app.js";
import { Chart, PlotlyLoader } from "../parts/Chart.jsx";
import { Columns, Empty, Menu, Panel, Row, Section, Stat, Table } from "../parts/layout.jsx";
import { useViewAnswer } from "../server.js";
import { number } from "../text.js";

export function RestorationPanel() {
  const [field, setField] = useChoice("metric", "quality_score");
  const answer = useViewAnswer("restoration.figures");
  const spreads = useViewAnswer("restoration.distributions", { field });
  const { outcomes, changes, severities, metrics, batches } = answer.data ?? {};
  const options = metrics?.map(({ field, name }) => [field, name]);
  return (
    <Panel name="restoration" waits={[answer, spreads]}>
      <PlotlyLoader />
      {outcomes?.length === 0 && (
        <Empty
          title="No image in this view is restored yet"
          steps={{ "Restore images": "restore" }}
        >
          This panel shows each degradation and metric before and after restoring, and the steps
          that each batch got.
        </Empty>
      )}
      {outcomes?.length > 0 && (
        <>
          <Row>
            {outcomes.map(({ count, pick }) => (
              <Stat key={pick.label} value={number(count)} label={pick.label} pick={pick} />
            ))}
          </Row>
          <Charts charts={changes} least={320} />
          <Charts charts={severities} least={220} />
          {metrics.length > 0 && (
            <Section
              title="Restored images"
              controls={<Menu label="Metric" value={field} options={options} onChange={setField} />}
            >
              <Charts charts={spreads.data ?? []} least={220} />
            </Section>
          )}
          {batches.length > 0 && <Batches batches={batches} />}
        </>
      )}
    </Panel>
  );
}

function Charts({ charts, least }) {
  return (
    <Columns least={least}>
      {charts.map((chart) => (
        <Chart key={chart.name} chart={chart} />
      ))}
    </Columns>
  );
}

function Batches({ batches }) {
  const rows = batches.map(({ pick, images, treatments }) => ({
    pick,
    cells: [pick.label, number(images), treatments],
  }));
  return (
    <Section title="Batches" note="Images with the same degradations, and what became of them.">
      <Table
        data-cy="agv-batches"
        head={["Degradations", "Images", "Treatment"]}
        numbers={[1]}
        rows={rows}
      />
    </Section>
  );
}
