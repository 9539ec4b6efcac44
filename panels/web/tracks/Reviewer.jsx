// The tracks of one video, and the keys that judge them.
import { React, mui } from "../app.js";
import { Muted, Row } from "../parts/layout.jsx";
import { useKeys } from "../parts/useKeys.js";
import { Key } from "../teach/Corrector.jsx";
import { Splitter } from "./Splitter.jsx";
import { TrackCard, titleOf } from "./Strip.jsx";

const { Stack, TextField } = mui;
const CLASS_KEYS = 9;

export const isOpen = ({ standing }) => standing === "doubtful" || standing === "unreviewed";

// `page` are the tracks to draw, with `chosen` among them. `keys` are the panel's further keys.
export function Reviewer({ review, strips, page, chosen, onChoose, keys }) {
  const { sheet, tracks, judge } = review;
  const [mode, setMode] = React.useState(null); // "naming", "splitting", or a track to join.
  const joining = mode?.id && tracks.find(({ id }) => id === mode.id);
  const isLocked = chosen.standing === "taken";

  const place = tracks.indexOf(chosen);
  const step = (by) => onChoose(tracks[Math.min(Math.max(place + by, 0), tracks.length - 1)]);

  function decide(args, outcome) {
    setMode(null);
    judge([chosen], args, outcome);
    const others = [...tracks.slice(place + 1), ...tracks.slice(0, place)];
    onChoose(others.find(isOpen) ?? chosen);
  }

  const accept = () => decide({ verdict: "accept" }, { standing: "accepted" });
  const reject = () => decide({ verdict: "reject" }, { standing: "rejected" });
  const rename = (label) =>
    decide({ verdict: "rename", label }, { label, ...(sheet.target && { standing: "accepted" }) });

  function split(frame) {
    setMode(null);
    judge([chosen], { verdict: "split", frame });
  }

  // The first press marks a track, and the second joins the chosen one to it.
  function join() {
    if (!joining) {
      setMode({ id: chosen.id });
      return step(1);
    }
    setMode(null);
    if (joining === chosen) return;
    judge([joining, chosen], { verdict: "join" });
    onChoose(joining);
  }

  const keyed = sheet.classes.slice(0, CLASS_KEYS);
  const verdictKeys = {
    ...Object.fromEntries(keyed.map((name, index) => [index + 1, () => rename(name)])),
    a: accept,
    r: reject,
    n: () => setMode("naming"),
    s: () => chosen.boxes > 1 && setMode("splitting"),
    j: join,
  };
  const otherKeys = {
    ...keys,
    ...(mode && { escape: () => setMode(null) }),
    arrowdown: () => step(1),
    arrowup: () => step(-1),
  };
  useKeys("tracks", mode === "splitting" ? {} : { ...(!isLocked && verdictKeys), ...otherKeys });

  const controls = isLocked ? (
    <Muted>This track is in {sheet.target} now. To change it, choose that field above.</Muted>
  ) : joining ? (
    <Row spacing={0.5}>
      <Key name="J" text={`Join to ${titleOf(joining)}`} variant="contained" onClick={join} />
      <Key name="Esc" text="Cancel" onClick={() => setMode(null)} />
      <Muted>↑ ↓ for the other track of the same object</Muted>
    </Row>
  ) : mode === "naming" ? (
    <NewClass onName={rename} onCancel={() => setMode(null)} />
  ) : (
    <Row spacing={0.5}>
      <Key name="A" text="Accept" color="success" onClick={accept} />
      <Key name="R" text="Reject" color="error" onClick={reject} />
      <Key name="S" text="Split" disabled={chosen.boxes < 2} onClick={verdictKeys.s} />
      <Key name="J" text="Join" disabled={tracks.length < 2} onClick={join} />
      {keyed.map((name, index) => (
        <Key key={name} name={index + 1} text={name} onClick={() => rename(name)} />
      ))}
      <Key name="N" text="Another class" onClick={verdictKeys.n} />
    </Row>
  );

  const length = tracks.reduce((last, track) => Math.max(last, track.last_frame), 1);
  return (
    <Stack spacing={1} useFlexGap sx={{ flex: 1, minHeight: 0, overflow: "hidden auto" }}>
      {page.map((track) =>
        track === chosen && mode === "splitting" ? (
          <Splitter
            key={track.id}
            sheet={sheet}
            track={track}
            strip={strips.stripOf(track)}
            length={length}
            onSplit={split}
            onCancel={() => setMode(null)}
          />
        ) : (
          <TrackCard
            key={track.id}
            track={track}
            strip={strips.stripOf(track)}
            length={length}
            isChosen={track === chosen}
            onChoose={() => mode !== "splitting" && onChoose(track)}
          >
            {track === chosen && <div onClick={(event) => event.stopPropagation()}>{controls}</div>}
          </TrackCard>
        ),
      )}
    </Stack>
  );
}

function NewClass({ onName, onCancel }) {
  function press({ key, target, nativeEvent }) {
    if (key === "Escape") onCancel();
    if (key === "Enter" && !nativeEvent.isComposing && target.value.trim()) {
      onName(target.value.trim());
    }
  }
  return (
    <TextField
      autoFocus
      size="small"
      placeholder="The class, and then Enter"
      onKeyDown={press}
      onBlur={onCancel}
      inputProps={{ "aria-label": "The new class", sx: { py: 0.5 } }}
    />
  );
}
