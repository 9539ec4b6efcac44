import { React, mui, useChoice, usePrompt } from "../app.js";
import { Empty, Menu, Muted, Panel, Row } from "../parts/layout.jsx";
import { useOpenMoment } from "../parts/useOpenMoment.js";
import { useViewAnswer } from "../server.js";
import { words } from "../text.js";
import { UNDATED } from "./axis.js";
import { FAULT_COLOURS, qualityColour } from "./colours.js";
import { RegionDialog } from "./RegionDialog.jsx";
import { Strip, totalOf } from "./Strip.jsx";

const { Box, Button, Pagination } = mui;

export function CamerasPanel() {
  const [choices, setChoices] = useChoice("choices", {});
  const choose = (name) => (value) => setChoices({ ...choices, [name]: value });
  const answer = useViewAnswer("cameras.day", choices);
  const openMoment = useOpenMoment();
  const [drawnOn, setDrawnOn] = React.useState(null);

  const day = answer.data;
  const slots = day?.strips.flatMap((strip) => Object.values(strip.slots)) ?? [];
  const mostObjects = Math.max(0, ...slots.map(totalOf));
  return (
    <Panel name="cameras" waits={[answer]}>
      {day === null && (
        <Empty title="This view has no samples">
          This panel shows each camera's day, with its quality, its faults and its objects.
        </Empty>
      )}
      {day && <Controls day={day} choose={choose} />}
      {day?.strips.map((strip) => (
        <Strip
          key={strip.camera}
          strip={strip}
          axis={day.axis}
          mostObjects={mostObjects}
          onOpen={({ id, frame }) => openMoment(id, frame)}
          onDraw={() => setDrawnOn(strip)}
        />
      ))}
      {day?.pages > 1 && (
        <Pagination
          size="small"
          count={day.pages}
          page={day.page}
          onChange={(_, page) => choose("page")(page)}
        />
      )}
      {day && <Legend slots={slots} mostObjects={mostObjects} />}
      {drawnOn && <RegionDialog strip={drawnOn} onClose={() => setDrawnOn(null)} />}
    </Panel>
  );
}

function Controls({ day: { days, axis, objects, box_fields, is_checked, is_scored }, choose }) {
  const prompt = usePrompt();
  const isUndated = axis.day === UNDATED;
  const dayOptions = days.map((name) => [name, name === UNDATED ? "No time" : name]);
  return (
    <Row>
      <Menu label="Day" value={axis.day} options={dayOptions} onChange={choose("day")} />
      {objects && (
        <Menu label="Objects" value={objects} options={box_fields} onChange={choose("objects")} />
      )}
      <Muted sx={{ flex: 1 }}>{isUndated ? "In the order of the files" : axis.zone}</Muted>
      {!is_scored && (
        <Button size="small" onClick={() => prompt("score_quality")}>
          Score quality
        </Button>
      )}
      <Button
        size="small"
        variant={is_checked ? "text" : "contained"}
        onClick={() => prompt("check_cameras")}
      >
        Check cameras
      </Button>
    </Row>
  );
}

function Legend({ slots, mostObjects }) {
  const faults = new Set(slots.flatMap((slot) => Object.keys(slot.faults)));
  const scale = `linear-gradient(to right, ${[0, 50, 100].map(qualityColour).join(", ")})`;
  return (
    <Row spacing={2}>
      {slots.some((slot) => slot.quality !== null) && (
        <Key background={scale} width={36}>
          Quality from 0 to 100
        </Key>
      )}
      {[...faults].sort().map((fault) => (
        <Key key={fault} background={FAULT_COLOURS[fault] ?? FAULT_COLOURS.other}>
          {words(fault)}
        </Key>
      ))}
      {mostObjects > 0 && (
        <Muted variant="caption">
          The highest bar is {Number(mostObjects.toFixed(1))} objects in a frame, on average.
        </Muted>
      )}
    </Row>
  );
}

function Key({ background, width = 10, children }) {
  return (
    <Row spacing={0.5}>
      <Box sx={{ width, height: 10, borderRadius: 0.5, background }} />
      <Muted variant="caption">{children}</Muted>
    </Row>
  );
}
