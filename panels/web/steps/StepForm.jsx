// A step's form. `StepDialog.jsx` describes `dialog`.
import { React, mui } from "../app.js";
import { Muted } from "../parts/layout.jsx";
import { tryCall } from "../server.js";
import { Fields } from "./Fields.jsx";

const { Alert, Box, Button, DialogActions, DialogContent, LinearProgress, Stack } = mui;
const { FormControlLabel, Radio, RadioGroup, Typography } = mui;
const PAUSE_BEFORE_PREVIEW_MS = 400;
const FILLING = { display: "flex", flexDirection: "column", minHeight: 0, outline: 0 };
const NOTE = { mx: 3, mt: 1.5, flex: "none", overflowWrap: "anywhere", whiteSpace: "pre-line" };

export function StepForm(props) {
  const { opening, problem } = props.dialog;
  if (opening) return <LoadedForm {...props} />;
  return (
    <>
      <DialogContent>
        {problem ? <Alert severity="error">{problem}</Alert> : <LinearProgress sx={{ my: 3 }} />}
      </DialogContent>
      <DialogActions>
        <Button onClick={props.onClose}>Cancel</Button>
      </DialogActions>
    </>
  );
}

function LoadedForm({ dialog, update, onStart, onClose }) {
  const { step, values, context, kind, opening, form, problem, question } = dialog;
  const target = opening.targets.find((each) => each.kind === kind);
  const [isStarting, setStarting] = React.useState(false);
  const isPreviewDue = usePreview(dialog, update);
  // The button of such a form may be about to say something else.
  const isWaiting = isStarting || (isPreviewDue && Boolean(target));
  const canStart = target?.count !== 0 && !isWaiting;

  // Without a text box, the form itself takes the keys.
  const element = React.useRef();
  React.useEffect(() => {
    if (!element.current.contains(document.activeElement)) element.current.focus();
  }, []);

  async function submit(event) {
    event.preventDefault();
    if (!canStart) return;
    const is_scheduled = event.nativeEvent.submitter?.name === "schedule";

    setStarting(true);
    const args = { step, values, kind, mark: target?.mark, is_scheduled };
    const { data, problem } = await tryCall("steps.start", args, context);
    setStarting(false);

    if (problem) update({ problem, question: null });
    else if (data.changed) ask(data.changed);
    else onStart(data, values);
  }

  function ask(changed) {
    const targets = opening.targets.map((each) => (each === target ? changed : each));
    update({
      opening: { ...opening, targets },
      problem: null,
      question: questionAbout(target, changed),
    });
  }

  return (
    <Box
      component="form"
      onSubmit={submit}
      ref={element}
      tabIndex={-1}
      onKeyDown={submitOnEnter}
      sx={FILLING}
    >
      <DialogContent sx={{ pt: 0 }}>
        <Stack spacing={2.5}>
          <Muted>{opening.summary.replaceAll("`", "")}</Muted>
          <Targets dialog={dialog} onChoose={(kind) => update({ kind, question: null })} />
          <Fields
            fields={form.fields}
            values={values}
            suggestions={opening.suggestions}
            folders={opening.folders}
            onChange={(name, value) => update({ values: { ...values, [name]: value } })}
          />
        </Stack>
      </DialogContent>
      {problem && (
        <Alert data-cy="agv-problem" severity="error" sx={NOTE}>
          {problem}
        </Alert>
      )}
      {question && (
        <Alert data-cy="agv-question" severity="warning" sx={NOTE}>
          {question}
        </Alert>
      )}
      {/* Enter presses the first submit button, so that one comes first and is shown last. */}
      <DialogActions
        disableSpacing
        sx={{ flexDirection: "row-reverse", justifyContent: "flex-start", gap: 1, px: 3, py: 2 }}
      >
        <Button data-cy="agv-submit" type="submit" variant="contained" disabled={!canStart}>
          {form.button.replace("{}", target?.amount)}
        </Button>
        {opening.can_schedule && (
          <Button type="submit" name="schedule" title="Leave it to a worker" disabled={!canStart}>
            Schedule
          </Button>
        )}
        <Button onClick={onClose}>Cancel</Button>
      </DialogActions>
    </Box>
  );
}

// A held key must not answer a question that has not been read.
function submitOnEnter(event) {
  if (event.key !== "Enter") return;
  if (event.repeat) event.preventDefault();
  else if (event.target === event.currentTarget) event.target.requestSubmit();
}

function questionAbout(shown, now) {
  const amounts =
    now.count === shown.count
      ? `it still has ${now.amount}, but not the same ones`
      : `it has ${now.amount} now, not ${shown.amount}`;
  const next = now.count ? " Go on with these?" : "";
  return `The selection has changed since this form opened: ${amounts}. Nothing has been done.${next}`;
}

// Fetches the fields again when the values change. Returns whether that is still to come.
function usePreview({ step, values, kind, context, opening }, update) {
  const wanted = JSON.stringify([values, kind]);
  const [shown, setShown] = React.useState(values.is_prepared ? null : wanted);
  const isDue = opening.has_preview && shown !== wanted;

  React.useEffect(() => {
    if (!isDue) return;
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const { data } = await tryCall("steps.form", { step, values, kind }, context);
      if (!isCurrent) return;
      if (data) update({ form: data });
      setShown(wanted);
    }, PAUSE_BEFORE_PREVIEW_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [wanted]);
  return isDue;
}

function Targets({ dialog: { opening, choices, kind }, onChoose }) {
  if (opening.subject === "dataset" && choices[0].kind !== "dataset") {
    return <Alert severity="info">This works on the whole dataset, whatever the grid shows.</Alert>;
  }
  if (!opening.targets.length) return null;

  const rows = opening.targets.map((target, index) => ({ ...choices[index], ...target }));
  return (
    <Box data-cy="agv-target" sx={{ px: 1.5, py: 1, borderRadius: 1, bgcolor: "action.hover" }}>
      {rows.length === 1 ? (
        <TargetName {...rows[0]} />
      ) : (
        <RadioGroup value={kind} onChange={(_, chosen) => onChoose(chosen)}>
          {rows.map((row) => (
            <FormControlLabel
              key={row.kind}
              value={row.kind}
              control={<Radio size="small" sx={{ py: 0.5 }} />}
              label={<TargetName {...row} />}
            />
          ))}
        </RadioGroup>
      )}
    </Box>
  );
}

function TargetName({ name, amount, limits = [] }) {
  return (
    <Typography component="span" sx={{ overflowWrap: "anywhere" }}>
      {name}: <b>{amount}</b>{" "}
      {limits.length > 0 && <Muted component="span">({limits.join("; ")})</Muted>}
    </Typography>
  );
}
