// Finds the frame on which a track changes its object, by looking ever closer between two crops.
import { React } from "../app.js";
import { Muted, Row } from "../parts/layout.jsx";
import { useKeys } from "../parts/useKeys.js";
import { Key } from "../teach/Corrector.jsx";
import { TrackCard } from "./Strip.jsx";
import { useStrips } from "./useStrips.js";

export function Splitter({ sheet, track, strip, length, onSplit, onCancel }) {
  const [zooms, setZooms] = React.useState([]); // Each is a first and a last frame.
  const [wanted, setCut] = React.useState(1);
  const closer = useStrips(sheet, zooms.length ? [track] : [], zooms.at(-1));
  const shown = zooms.length ? closer.stripOf(track) : strip;

  // The best crops may leave out both ends of the track, so a cut can lie outside them too.
  const frames = shown?.crops.map(({ frame }) => frame) ?? [];
  const [first, last] = zooms.at(-1) ?? [track.first_frame, track.last_frame];
  const least = frames[0] > first ? 0 : 1;
  const most = frames.at(-1) < last ? frames.length : frames.length - 1;
  const cut = Math.min(Math.max(wanted, least), most);
  const [before, after] = [frames[cut - 1] ?? first, frames[cut] ?? last];

  function zoomTo(others) {
    setZooms(others);
    setCut(1);
  }

  const isReady = frames.length > 0;
  const canZoom = isReady && after - before > 1 && (before !== first || after !== last);
  const zoomIn = () => canZoom && zoomTo([...zooms, [before, after]]);
  const confirm = () => isReady && onSplit(after);
  useKeys("tracks", {
    arrowleft: () => setCut(cut - 1),
    arrowright: () => setCut(cut + 1),
    arrowdown: zoomIn,
    arrowup: () => zoomTo(zooms.slice(0, -1)),
    s: confirm,
    enter: confirm,
    escape: onCancel,
  });

  return (
    <TrackCard track={track} strip={shown} length={length} isChosen cut={cut} onCut={setCut}>
      <Row spacing={0.5} aria-busy={!isReady}>
        <Key
          name="S"
          text={`Split before frame ${after}`}
          variant="contained"
          disabled={!isReady}
          onClick={confirm}
        />
        <Key name="↓" text={`Look at ${before} to ${after}`} disabled={!canZoom} onClick={zoomIn} />
        <Key name="Esc" text="Cancel" onClick={onCancel} />
        <Muted>{closer.problem ?? "← → move the cut, ↑ looks further again"}</Muted>
      </Row>
    </TrackCard>
  );
}
