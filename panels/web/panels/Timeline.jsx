// The quality panel's sections for videos. `panels/timeline.py` answers them.
import { React, mui, state, useChoice, usePrompt } from "../app.js";
import { Chart, Plot } from "../parts/Chart.jsx";
import { Menu, Row, Section } from "../parts/layout.jsx";
import { useAction, useAnswer, useGridContext, useViewAnswer, useViewContext } from "../server.js";
import { words } from "../text.js";
import { useClockAtClip } from "./useClockAtClip.js";

const { Alert, Box, Button } = mui;
const PLAYER = { width: "100%", maxHeight: 260, borderRadius: 1, bgcolor: "#000" };

// A click on the chart shows that moment in a player under it.
export function Timeline() {
  const [chosen, choose] = useChoice("video", null);
  const { data, problem } = useAnswer("timeline.of_video", { video: chosen }, useGridContext());
  const [moment, setMoment] = React.useState(null);
  if (problem) return <Alert severity="error">{problem}</Alert>;
  if (!data) return null;

  const { videos, video, picture, chart } = data;
  return (
    <Section
      title="Timeline"
      note="Tick a video in the grid, or choose it here. Click the chart to see that moment."
      controls={<Menu label="Video" value={video} options={videos} onChange={choose} />}
      data-cy="agv-timeline"
    >
      <Plot chart={chart} onPoint={(point) => setMoment({ video, seconds: point.customdata })} />
      {moment?.video === video && <Player picture={picture} moment={moment} />}
    </Section>
  );
}

function Player({ picture, moment }) {
  const element = React.useRef();
  React.useEffect(() => {
    // A little later, or a rounding would show the frame before.
    element.current.currentTime = moment.seconds + 0.002;
  }, [moment]);
  return (
    <Box
      component="video"
      data-cy="agv-moment"
      ref={element}
      src={state.getSampleSrc(picture)}
      controls
      muted
      sx={PLAYER}
    />
  );
}

export function Stretches() {
  const { data, problem } = useViewAnswer("timeline.stretches");
  const [chosen, choose] = useChoice("stretch", null);
  const making = useAction(useViewContext());
  const setView = state.useSetView();
  const prompt = usePrompt();
  useClockAtClip();
  if (problem) return <Alert severity="error">{problem}</Alert>;
  if (!data) return null;

  const label = data.labels.includes(chosen) ? chosen : data.labels[0];
  const options = data.labels.map((each) => [each, words(each)]);

  const withClips = (use) => async () => {
    const stages = await making.act("timeline.clips", { label });
    if (stages) use(stages);
  };
  const extract = (stages) =>
    prompt("extract_frames", {}, { stages, name: `The stretches of ${words(label)}` });

  return (
    <div data-cy="agv-stretches">
      <Chart chart={data.chart} />
      <Row sx={{ mt: 1 }}>
        <Menu label="Stretches of" value={label} options={options} onChange={choose} />
        <Button size="small" variant="outlined" onClick={withClips(setView)}>
          Show as clips
        </Button>
        <Button size="small" variant="outlined" onClick={withClips(extract)}>
          Extract frames
        </Button>
      </Row>
      {making.problem && <Alert severity="error">{making.problem}</Alert>}
    </div>
  );
}
