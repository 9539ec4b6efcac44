import { React, mui, recoil, state, useChoice, usePrompt } from "../app.js";
import { useJob } from "../jobs.jsx";
import { Chart, Plot, PlotlyLoader } from "../parts/Chart.jsx";
import { Columns, Empty, Entry, Menu, Muted, Panel, Row, Section } from "../parts/layout.jsx";
import { Thumbnail } from "../parts/pictures.jsx";
import { usePicks } from "../picks.js";
import { useAction, useAskAgain, useViewAnswer, useViewContext } from "../server.js";
import { counted, figure, fileName } from "../text.js";
import { Stretches, Timeline } from "./Timeline.jsx";

const { Box, Button, Slider, ToggleButton, ToggleButtonGroup } = mui;
const PLOTS = ["Histogram", "Box", "Violin", "Scatter"];

const useNoun = () => (recoil.useRecoilValue(state.isVideoDataset) ? "video" : "image");

export function QualityPanel() {
  const noun = useNoun();
  const [choices, setChoices] = useChoice("choices", { plot: "histogram" });
  const choose = (name) => (value) => {
    if (value) setChoices({ ...choices, [name]: value });
  };
  const degradations = useViewAnswer("quality.degradations");
  const scores = useViewAnswer("quality.metric", choices);
  const breakdown = useViewAnswer("quality.breakdown", { by: choices.by });

  const rated = degradations.data;
  const scored = scores.data;
  const grouper = rated && (
    <Menu
      label="By"
      value={scored?.by ?? choices.by ?? rated.groupings[0]}
      options={rated.groupings}
      onChange={choose("by")}
      width={100}
    />
  );
  const lasting = noun === "video" ? ", each for half of its time or more" : "";
  const isEmpty = rated && !rated.chart && !scores.loading && !scored?.scale;
  return (
    <Panel name="quality" waits={[degradations, scores, breakdown]}>
      <PlotlyLoader />
      {isEmpty && (
        <Empty
          title={`No ${noun} in this view is rated yet`}
          steps={{ "Tag degradations": "tag_degradations", "Score quality": "score_quality" }}
        >
          This panel shows how many {noun}s are noisy, blurred, hazy or dark, how their scores are
          spread, and the worst of them.
        </Empty>
      )}
      {rated && !isEmpty && (
        <>
          {noun === "video" && <Timeline />}
          {noun === "video" && <Stretches />}
          {rated.chart ? (
            <Chart
              chart={{
                ...rated.chart,
                note: `Of ${counted(rated.rated, `rated ${noun}`)}${lasting}. The rest of each are very low.`,
              }}
            />
          ) : (
            <Missing title="Degradations" step="tag_degradations">
              Tag degradations
            </Missing>
          )}
          {scored && <Scores {...scored} plot={choices.plot} choose={choose} grouper={grouper} />}
          {scored === null && (
            <Missing title="Scores" step="score_quality">
              Score quality
            </Missing>
          )}
          {rated.chart && breakdown.data && <Chart chart={breakdown.data} controls={grouper} />}
        </>
      )}
    </Panel>
  );
}

function Missing({ title, step, children }) {
  const prompt = usePrompt();
  const noun = useNoun();
  return (
    <Section title={title} note={`Not computed for the ${noun}s in this view.`}>
      <Row>
        <Button size="small" variant="contained" onClick={() => prompt(step)}>
          {children}
        </Button>
      </Row>
    </Section>
  );
}

function Scores({ metrics, metric, against, scale, chart, worst, plot, choose, grouper }) {
  const prompt = usePrompt();
  const noun = useNoun();
  const options = metrics.map(({ field, name }) => [field, name]);
  // pyiqa's further metrics are for images.
  const scoreButton = (noun === "image" || !scale) && (
    <Button size="small" onClick={() => prompt("score_quality")}>
      {scale && metrics.some((each) => each.is_judgement) ? "More metrics" : "Score quality"}
    </Button>
  );
  return (
    <>
      <Section title="Scores" controls={scoreButton}>
        <Row sx={{ mt: 0.5 }}>
          <Menu label="Metric" value={metric.field} options={options} onChange={choose("field")} />
          <ToggleButtonGroup
            exclusive
            size="small"
            value={plot}
            onChange={(_, value) => choose("plot")(value)}
          >
            {PLOTS.map((name) => (
              <ToggleButton key={name} value={name.toLowerCase()} sx={{ py: 0.4 }}>
                {name}
              </ToggleButton>
            ))}
          </ToggleButtonGroup>
          {plot === "scatter" && (
            <Menu label="Against" value={against} options={options} onChange={choose("against")} />
          )}
          {(plot === "box" || plot === "violin") && grouper}
        </Row>
        <Muted>{chart ? chart.note : `No ${noun} in this view has this metric.`}</Muted>
        {chart && <Plot chart={chart} />}
      </Section>
      {scale && <Threshold key={metric.field} metric={metric} scale={scale} />}
      {scale && (
        <Section title={`${metric.lower_is_better ? "Highest" : "Lowest"} ${metric.name}`}>
          <Columns least={100} gap={1} fill>
            {worst.map(({ id, picture, filepath, value }) => (
              <Thumbnail
                key={id}
                data-cy="agv-worst"
                id={id}
                picture={picture}
                time={noun === "video" ? 0 : undefined}
                name={fileName(filepath)}
                value={figure(value)}
              />
            ))}
          </Columns>
        </Section>
      )}
    </>
  );
}

// A measure such as brightness says nothing of quality, and neither must its tag.
function tagFor({ is_judgement, lower_is_better, name }) {
  if (is_judgement) return "low_quality";
  return `${lower_is_better ? "high" : "low"}_${name.replaceAll(" ", "_")}`;
}

function Threshold({ metric, scale: { low, high } }) {
  const noun = useNoun();
  const context = useViewContext();
  const askAgain = useAskAgain();
  const picking = useAction(context);
  const tagging = useJob(context);
  const { own, pick } = usePicks();
  // The pick holds the threshold, so that both outlive a switch of tabs.
  const chosen = own?.limit?.field === metric.field ? own.limit : null;
  const [dragged, setDragged] = React.useState(null);
  const threshold = dragged ?? chosen?.threshold ?? (metric.lower_is_better ? high : low);
  const counting = useViewAnswer("quality.past_threshold", chosen ?? {});
  const count = chosen && !counting.loading ? counting.data : null;
  // A round step, so that the number that is shown is the one that is used.
  const step = 10 ** Math.floor(Math.log10((high - low || 1) / 50));
  const rounded = (value) => Number(value.toPrecision(12));

  async function show(_, value) {
    const limit = { field: metric.field, threshold: rounded(value) };
    const found = await picking.act("quality.threshold_pick", limit);
    if (found) pick({ ...found, limit });
    setDragged(null);
  }

  async function tag(name) {
    await tagging.act("quality.tag_past_threshold", { ...chosen, tag: name, count });
    askAgain();
  }

  const note = chosen
    ? `${Number.isInteger(count) ? counted(count, noun) : `Counting the ${noun}s`} with ${own.label}.`
    : `Drag to see the ${noun}s beyond it in the grid, then tag them.`;
  return (
    <Section
      title="Threshold"
      note={picking.problem ?? counting.problem ?? tagging.problem ?? note}
      data-cy="agv-threshold"
    >
      <Row>
        <Box sx={{ flex: "1 1 180px", px: 1.5, display: "flex" }}>
          <Slider
            aria-label="Threshold"
            size="small"
            min={rounded(Math.floor(low / step) * step)}
            max={rounded(Math.ceil(high / step) * step)}
            step={step}
            value={threshold}
            track={metric.lower_is_better ? "inverted" : "normal"}
            valueLabelDisplay="auto"
            valueLabelFormat={figure}
            onChange={(_, value) => setDragged(value)}
            onChangeCommitted={show}
          />
        </Box>
        <Box sx={{ width: 220 }}>
          <Entry
            placeholder="Tag"
            initial={tagFor(metric)}
            action={count ? `Tag ${count}` : "Tag"}
            disabled={!count || dragged !== null || tagging.loading}
            onSubmit={tag}
          />
        </Box>
      </Row>
    </Section>
  );
}
