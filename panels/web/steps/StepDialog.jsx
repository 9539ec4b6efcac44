// The dialog that takes a step from its form, through its progress, to its result.
//
// Its state is in an atom, so that it lasts whatever the App draws anew:
//
//   step, values, target   what `usePrompt` was given; `values` then follows the form
//   context, choices       what it works on, as fixed at its opening; `kind` is the chosen one
//   opening, form          the server's answers; see `panels/steps.py`
//   job                    the job that it follows, if it has started one
//   problem, question      why the form is shown again
import { React, mui, recoil, stepDialog } from "../app.js";
import { isOver, notifyOfEnd, watchJob } from "../jobs.jsx";
import { PLAIN_BUTTONS } from "../parts/layout.jsx";
import { tryCall } from "../server.js";
import { defaultsOf } from "./Fields.jsx";
import { Progress, Result } from "./Outcome.jsx";
import { StepForm } from "./StepForm.jsx";
import { useFixTarget } from "./targets.js";

// The App's theme puts dialogs and their menus under its view bar and its sample view.
export const ON_TOP = (theme) => ({
  "body > .MuiModal-root": { zIndex: theme.zIndex.operatorPalette },
});
const PAPER = { backgroundImage: "none", maxWidth: 720 };
const formsByJob = new Map();

// What to show for a job that has ended. If a form of this tab was refused, that is the form.
export function dialogOfJob(job) {
  const form = formsByJob.get(job.id);
  return form && job.state === "failed" ? { ...form, problem: job.text } : { job };
}

export function StepDialog() {
  const dialog = recoil.useRecoilValue(stepDialog);
  return dialog && <OpenDialog key={dialog.id} dialog={dialog} />;
}

function OpenDialog({ dialog }) {
  const setDialog = recoil.useSetRecoilState(stepDialog);
  const update = (changes) =>
    setDialog((now) => (now?.id === dialog.id ? { ...now, ...changes } : now));
  useOpening(dialog, update);
  const { job } = dialog;

  function close() {
    if (job && !isOver(job)) notifyOfEnd(job.id);
    setDialog(null);
  }

  async function follow({ job: id, prepares }, values) {
    const form = { ...dialog, values, problem: null, question: null };
    formsByJob.set(id, form);
    update({ ...form, job: { id, state: "running", share: 0, text: "Starting…" } });

    const ended = await watchJob(id, {
      isReported: true,
      leavesDataset: !dialog.opening.edits_dataset,
      onProgress: (job) => update({ job }),
    });
    if (ended.state === "failed") update({ job: null, problem: ended.text });
    else if (ended.state !== "done") update({ job: ended });
    else if (prepares) update({ job: null, values: { ...values, is_prepared: true } });
    else update({ job: ended, isFresh: true });
  }

  return (
    <mui.Dialog
      open
      fullWidth
      onClose={(_, reason) => (job || reason !== "backdropClick") && close()}
      onKeyDown={(event) => event.stopPropagation()} // The App behind it has keys of its own.
      PaperProps={{ "data-cy": "agv-form", sx: PAPER }}
      sx={{ "& .MuiDialog-container": { alignItems: "flex-start" }, ...PLAIN_BUTTONS }}
    >
      <mui.GlobalStyles styles={ON_TOP} />
      <mui.DialogTitle sx={{ pb: 0.5 }}>{job?.label ?? dialog.opening?.label}</mui.DialogTitle>
      {!job && <StepForm dialog={dialog} update={update} onStart={follow} onClose={close} />}
      {job && !isOver(job) && <Progress job={job} onClose={close} />}
      {job && isOver(job) && <Result job={job} isFresh={dialog.isFresh} onClose={close} />}
    </mui.Dialog>
  );
}

// Fixes the target, and fetches its counts and the fields.
function useOpening({ step, values: given, target, opening }, update) {
  const fixTarget = useFixTarget();

  async function open() {
    const { context, choices, values: implied } = fixTarget(target);
    const [{ kind }] = choices;
    const values = { ...given, ...implied };
    const kinds = choices.map((choice) => choice.kind);
    const [opened, drawn] = await Promise.all([
      tryCall("steps.opening", { step, kinds }, context),
      tryCall("steps.form", { step, values, kind }, context),
    ]);

    const problem = opened.problem ?? drawn.problem;
    if (problem) return update({ problem });
    const filled = { ...defaultsOf(drawn.data.fields), ...values };
    update({ context, choices, kind, opening: opened.data, form: drawn.data, values: filled });
  }

  React.useEffect(() => {
    if (step && !opening) open();
  }, []);
}
