import { React, mui, useChoice, usePrompt } from "../app.js";
import { Chart, PlotlyLoader } from "../parts/Chart.jsx";
import { ExtractFrames } from "../parts/ExtractFrames.jsx";
import { CARD, Columns, Empty, Menu, Panel, Row, Section, Stat } from "../parts/layout.jsx";
import { usePicks } from "../picks.js";
import { useAnswer, useDatasetContext, useViewAnswer } from "../server.js";
import { number } from "../text.js";
import { Fitness } from "./Fitness.jsx";
import { openLabels } from "./LabelsPanel.jsx";
import { Standing } from "./Standing.jsx";

const { Box, Button, Link, Stack, Typography } = mui;
const COLOURS = { leaking: "error.main", unchecked: "text.disabled" };
// These concerns are mended in the labels panel, and the others by a step.
const LABELS_TABS = { names: "names", doubtful: "review" };

export function OverviewPanel() {
  const [field, setField] = useChoice("field", null);
  const answer = useViewAnswer("overview.figures", { field });
  const standing = useAnswer("overview.stages", { field }, useDatasetContext());
  const { data } = answer;
  return (
    <Panel name="overview" waits={[answer, standing]}>
      <PlotlyLoader />
      {standing.data?.length > 0 && <Standing stages={standing.data} />}
      {data?.samples === 0 && (
        <Empty title="No samples in this view" steps={{ "Add data": "ingest" }}>
          This panel counts classes, splits, sizes and batches, and lists what needs attention.
        </Empty>
      )}
      {data?.samples > 0 && <Figures {...data} onField={setField} />}
    </Panel>
  );
}

function Figures({ fields, field, attention, charts, video, onField, ...counts }) {
  const prompt = usePrompt();
  const chooser = fields.length > 1 && (
    <Menu label="Labels" value={field} options={fields} onChange={onField} />
  );
  const labelling = video ? "track" : "auto_label";
  const hasClasses = charts[0]?.name === "classes";
  return (
    <>
      {video ? <VideoCounts {...counts} {...video} /> : <Counts {...counts} />}
      <Section title="Needs attention" note={attention.length ? "" : "Nothing, in this view."}>
        {attention.length > 0 && (
          <Stack divider={<mui.Divider />} sx={CARD}>
            {attention.map((concern) => (
              <Concern key={concern.text} {...concern} />
            ))}
          </Stack>
        )}
      </Section>
      {video ? <ToFrames /> : <Fitness field={field} />}
      {hasClasses ? (
        <Chart chart={charts[0]} controls={chooser} />
      ) : (
        <Section
          title="Classes"
          controls={chooser}
          note={`Class counts ${video ? "" : "and a heat map of the boxes "}appear once there are labels.`}
        >
          <Row>
            <Button size="small" variant="outlined" onClick={() => prompt(labelling)}>
              {video ? "Track objects" : "Label objects"}
            </Button>
          </Row>
        </Section>
      )}
      <Columns>
        {charts.slice(hasClasses ? 1 : 0).map((chart) => (
          <Chart key={chart.name} chart={chart} />
        ))}
      </Columns>
      <Row>
        <Button size="small" variant="outlined" onClick={() => prompt("report")}>
          Write an HTML report
        </Button>
      </Row>
    </>
  );
}

function Counts({ samples, labels, classes }) {
  return (
    <Row>
      <Stat value={number(samples)} label="samples" />
      <Stat value={number(labels)} label="labels" />
      <Stat value={number(classes)} label="classes" />
    </Row>
  );
}

function VideoCounts({ count, noun, seconds, length, cameras, tracks }) {
  const trackCount = Object.values(tracks).reduce((sum, each) => sum + each, 0);
  return (
    <Row>
      <Amount count={count} noun={noun} />
      {seconds > 0 && <Stat value={length.replaceAll(" ", "\u00a0")} label="of footage" />}
      <Amount count={Object.keys(cameras).length} noun="camera" />
      <Amount count={trackCount} noun="track" />
    </Row>
  );
}

function Amount({ count, noun }) {
  return <Stat value={number(count)} label={count === 1 ? noun : `${noun}s`} />;
}

function ToFrames() {
  return (
    <Section
      title="Training frames"
      note="Detectors train on images. Frames keep their video's camera, time, split and tracks."
      controls={<ExtractFrames />}
    />
  );
}

function Concern({ kind, text, remedy, action, params, condition }) {
  const prompt = usePrompt();
  const { toggle } = usePicks();
  const label = text.replace(/^\S+ /, ""); // Without the count that it starts with.

  function mend() {
    if (kind in LABELS_TABS) openLabels({ tab: LABELS_TABS[kind], ...params });
    else prompt(action, params);
  }

  return (
    <Stack
      data-cy="agv-concern"
      direction="row"
      spacing={1}
      alignItems="center"
      sx={{ pl: 1.25, pr: 0.5, py: 0.25 }}
    >
      <Box
        sx={{
          width: 8,
          height: 8,
          flex: "none",
          borderRadius: "50%",
          bgcolor: COLOURS[kind] ?? "warning.main",
        }}
      />
      <Typography variant="body2" sx={{ flex: 1, minWidth: 0, overflowWrap: "anywhere" }}>
        {condition ? (
          <Link
            component="button"
            color="inherit"
            underline="hover"
            sx={{ font: "inherit", textAlign: "left" }}
            onClick={(event) => toggle({ label, match: { $expr: condition } }, event)}
          >
            {text}
          </Link>
        ) : (
          text
        )}
      </Typography>
      <Button size="small" sx={{ flex: "none" }} onClick={mend}>
        {remedy}
      </Button>
    </Stack>
  );
}
