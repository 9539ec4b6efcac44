import { React, mui } from "../app.js";
import { useJob } from "../jobs.jsx";
import { Muted, PLAIN_BUTTONS } from "../parts/layout.jsx";
import { useDatasetContext } from "../server.js";
import { Still } from "./Still.jsx";
import { nameOf } from "./Strip.jsx";

const { Alert, Box, Button, Dialog, DialogActions, DialogContent, DialogTitle } = mui;
const ORANGE = "#ff6d04";
const LEAST_DRAG = 0.015; // Of the picture. Anything shorter is a click.
const CLOSING_REACH = 0.025;

// Draws a camera's region to ignore: a drag makes a box, and clicks make a polygon.
export function RegionDialog({ strip, onClose }) {
  const saving = useJob(useDatasetContext());
  const [polygons, setPolygons] = React.useState(strip.region);
  const [corners, setCorners] = React.useState([]); // Of the polygon that is still open.

  function add(polygon) {
    setPolygons([...polygons, polygon]);
    setCorners([]);
  }

  function addCorner(point) {
    const isAt = (corner) => corner && distance(point, corner) < CLOSING_REACH;
    const closes = isAt(corners[0]) || isAt(corners.at(-1));
    if (!closes) setCorners([...corners, point]);
    else if (corners.length >= 3) add(corners);
  }

  function undo() {
    if (corners.length) setCorners(corners.slice(0, -1));
    else setPolygons(polygons.slice(0, -1));
  }

  function clear() {
    setPolygons([]);
    setCorners([]);
  }

  async function save() {
    const all = corners.length >= 3 ? [...polygons, corners] : polygons;
    const isSaved = await saving.act("cameras.set_region", { camera: strip.camera, polygons: all });
    if (isSaved) onClose();
  }

  const isEmpty = !polygons.length && !corners.length;
  return (
    <Dialog open onClose={onClose} maxWidth="md" sx={PLAIN_BUTTONS}>
      <DialogTitle sx={{ overflowWrap: "anywhere" }}>Region to ignore: {nameOf(strip)}</DialogTitle>
      <DialogContent>
        <Muted sx={{ mb: 1, maxWidth: 720 }}>
          Drag a box, or click a polygon's corners and then its first one again. Labelling drops the
          objects that lie at least half in the region, and changes there do not count.
        </Muted>
        <Canvas
          sight={clearestSight(strip)}
          polygons={polygons}
          corners={corners}
          onBox={add}
          onCorner={addCorner}
        />
        {saving.problem && (
          <Alert severity="error" sx={{ mt: 1 }}>
            {saving.problem}
          </Alert>
        )}
      </DialogContent>
      <DialogActions>
        <Button disabled={isEmpty} onClick={undo}>
          Undo
        </Button>
        <Button disabled={isEmpty} onClick={clear} sx={{ mr: "auto" }}>
          Clear
        </Button>
        <Button onClick={onClose}>Cancel</Button>
        <Button variant="contained" disabled={saving.loading} onClick={save}>
          Save
        </Button>
      </DialogActions>
    </Dialog>
  );
}

function Canvas({ sight, polygons, corners, onBox, onCorner }) {
  const [drag, setDrag] = React.useState(null);

  function press(event) {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId); // A box may be pulled past the edge.
    setDrag({ from: pointOf(event), to: pointOf(event) });
  }

  function release(event) {
    if (!drag) return;
    const to = pointOf(event);
    const isBox = to.every((share, axis) => Math.abs(share - drag.from[axis]) >= LEAST_DRAG);
    if (isBox) onBox(boxBetween(drag.from, to));
    else onCorner(to);
    setDrag(null);
  }

  const shapes = drag ? [...polygons, boxBetween(drag.from, drag.to)] : polygons;
  const line = { stroke: ORANGE, strokeWidth: 2, vectorEffect: "non-scaling-stroke" };
  return (
    <Box sx={{ position: "relative", width: "fit-content", mx: "auto", userSelect: "none" }}>
      {/* It is stretched if need be, so that it always fills the very box that is drawn in. */}
      <Still
        sight={sight}
        sx={{ height: "min(60vh, 480px)", maxWidth: "100%", objectFit: "fill" }}
      />
      <Box
        component="svg"
        data-cy="agv-region"
        viewBox="0 0 1 1"
        preserveAspectRatio="none"
        onPointerDown={press}
        onPointerMove={(event) => drag && setDrag({ ...drag, to: pointOf(event) })}
        onPointerUp={release}
        onPointerCancel={() => setDrag(null)}
        sx={{
          position: "absolute",
          inset: 0,
          width: "100%",
          height: "100%",
          cursor: "crosshair",
          touchAction: "none",
        }}
      >
        {shapes.map((shape, index) => (
          <polygon
            key={index}
            points={shape.join(" ")}
            fill={ORANGE}
            fillOpacity={0.35}
            {...line}
          />
        ))}
        <polyline points={corners.join(" ")} fill="none" {...line} />
        {corners.map((corner, index) => (
          <path key={index} d={`M${corner}h0`} {...line} strokeWidth={9} strokeLinecap="round" />
        ))}
      </Box>
    </Box>
  );
}

// A sound picture: the best if they are scored, and else one from the middle of the day.
function clearestSight(strip) {
  const all = Object.values(strip.slots);
  const sound = all.filter((slot) => !slot.sight.fault);
  const slots = sound.length ? sound : all;
  const better = (best, slot) => (slot.quality > best.quality ? slot : best);
  return slots.reduce(better, slots[Math.floor(slots.length / 2)]).sight;
}

function pointOf({ clientX, clientY, currentTarget }) {
  const { left, top, width, height } = currentTarget.getBoundingClientRect();
  const shares = [(clientX - left) / width, (clientY - top) / height];
  return shares.map((share) => Math.min(Math.max(share, 0), 1));
}

const distance = ([x, y], [otherX, otherY]) => Math.hypot(x - otherX, y - otherY);

function boxBetween([x, y], [otherX, otherY]) {
  return [
    [x, y],
    [otherX, y],
    [otherX, otherY],
    [x, otherY],
  ];
}
