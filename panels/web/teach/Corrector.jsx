// One image of the batch, and the keys that correct it.
import { React, mui, recoil, runBuiltIn, state } from "../app.js";
import { CARD, Menu, Muted, Row } from "../parts/layout.jsx";
import { Crop } from "../parts/pictures.jsx";
import { useKeys } from "../parts/useKeys.js";
import { counted } from "../text.js";
import { COLOURS, Picture } from "./Picture.jsx";

const { Alert, Button, Stack, Typography } = mui;
const CLASS_KEYS = 9;
// The editor sees an image through the grid's view. Any other stage may hide its boxes, or all of it.
const ONLY_PICKS_SAMPLES =
  /\.(Match|MatchTags|Exists|Select|Exclude|Limit|Skip|Take|SortBy|Shuffle)$/;
const isDoubtful = ({ status }) => status === "doubtful";

// `onMove(step)` turns to another image, and `onDone()` to the next that is not done.
export function Corrector({ image, field, classes, correct, onMove, onDone }) {
  const [chosenId, choose] = React.useState(null);
  const [isTooEarly, setTooEarly] = React.useState(false);
  const [wantsEditor, setWantsEditor] = React.useState(false);
  const setView = state.useSetView();
  const stages = recoil.useRecoilValue(state.view);
  const canEdit = stages.every((stage) => ONLY_PICKS_SAMPLES.test(stage._cls));

  const { boxes } = image;
  const doubtful = boxes.filter(isDoubtful);
  const chosen = boxes.find(({ id }) => id === chosenId) ?? doubtful[0] ?? boxes[0];

  const withBoxes = (change) => ({ ...image, boxes: boxes.map(change) });
  const step = (by) => choose(boxes.at((boxes.indexOf(chosen) + by) % boxes.length)?.id);

  function decide(name, values, args) {
    if (!chosen) return;
    const changed = withBoxes((box) => (box === chosen ? { ...box, ...values } : box));
    correct(name, changed, { label_id: chosen.id, ...args });

    const after = changed.boxes.slice(boxes.indexOf(chosen) + 1);
    const next = isDoubtful(chosen) && [...after, ...changed.boxes].find(isDoubtful);
    choose((next || chosen).id);
  }

  const keep = () => decide("judge", { status: "kept" }, { is_right: true });
  const reject = () => decide("judge", { status: "rejected" }, { is_right: false });
  const rename = (name) => decide("rename", { status: "kept", label: name }, { name });
  const allKept = () => withBoxes((box) => (isDoubtful(box) ? { ...box, status: "kept" } : box));
  const acceptAll = () => correct("accept_all", allKept());

  async function edit() {
    if (!canEdit) return setWantsEditor(true);
    if (await correct("take_for_editing", allKept())) {
      runBuiltIn("annotate", { id: image.id, field_path: field });
    }
  }

  function finish() {
    if (doubtful.length) return setTooEarly(true);
    const kept = boxes.filter(({ status }) => status === "kept");
    correct("finish", { ...image, boxes: kept, is_done: true });
    onDone();
  }

  const keyed = classes.slice(0, CLASS_KEYS);
  useKeys("teach", {
    ...Object.fromEntries(keyed.map((name, index) => [index + 1, () => rename(name)])),
    a: acceptAll,
    k: keep,
    r: reject,
    e: edit,
    d: finish,
    arrowdown: () => step(1),
    arrowup: () => step(-1),
    arrowright: () => onMove(1),
    arrowleft: () => onMove(-1),
  });

  return (
    <Stack spacing={1} useFlexGap data-cy="agv-corrector">
      <Picture image={image} chosen={chosen} onChoose={choose} />
      <Row>
        <Key name="A" text="Accept all" disabled={!doubtful.length} onClick={acceptAll} />
        <Key name="E" text="Draw or adjust" onClick={edit} />
        <Key
          name="D"
          text={boxes.some(({ status }) => status !== "rejected") ? "Done" : "Done, and empty"}
          variant="contained"
          onClick={finish}
        />
        <Muted
          data-cy="agv-advice"
          color={isTooEarly && doubtful.length ? "error.main" : "text.secondary"}
        >
          {adviceFor(image, doubtful.length)}
        </Muted>
      </Row>
      {wantsEditor && !canEdit && (
        <Alert
          severity="warning"
          action={
            <Button size="small" onClick={() => setView([])}>
              Clear the view
            </Button>
          }
        >
          The grid's view would hide boxes from the editor.
        </Alert>
      )}
      {chosen && (
        <Stack direction="row" spacing={1.5} sx={{ ...CARD, p: 1 }}>
          <Crop id={image.id} picture={image.picture} box={chosen.box} least={40} width={96} />
          <Stack spacing={0.75} useFlexGap sx={{ minWidth: 0 }}>
            <Row>
              <Typography data-cy="agv-chosen" fontWeight={600} color={COLOURS[chosen.status]}>
                {inWords(chosen)}
              </Typography>
              <Muted>↑ ↓ for another box, ← → for another image</Muted>
            </Row>
            <Row spacing={0.5}>
              <Key name="K" text="Keep" color="success" onClick={keep} />
              <Key name="R" text="Reject" color="error" onClick={reject} />
              {keyed.map((name, index) => (
                <Key key={name} name={index + 1} text={name} onClick={() => rename(name)} />
              ))}
              {classes.length > CLASS_KEYS && (
                <Menu
                  label="Other"
                  value=""
                  options={classes.slice(CLASS_KEYS)}
                  onChange={rename}
                />
              )}
            </Row>
          </Stack>
        </Stack>
      )}
    </Stack>
  );
}

function adviceFor({ is_done: isDone }, doubtful) {
  if (isDone) return "This image is done.";
  if (doubtful) return `Accept or reject ${counted(doubtful, "doubtful box")} first.`;
  return "It is done once every object has a box.";
}

function inWords({ label, confidence, status }) {
  const chance = confidence === null ? "" : ` ${Math.round(100 * confidence)}%`;
  return `${label ?? "No class"}${chance}, ${status}`;
}

export function Key({ name, text, ...props }) {
  return (
    <Button size="small" variant="outlined" sx={{ py: 0.25, minWidth: 0 }} {...props}>
      {text} ({name})
    </Button>
  );
}
