import { mui, recoil, state, useChoice, usePrompt } from "../app.js";
import { CARD, Muted, Row, Section } from "../parts/layout.jsx";
import { useAction, useAnswer, useDatasetContext, useViewContext } from "../server.js";

const { Alert, Button, Divider, Stack, Typography } = mui;
const STAGE_ID = "agv-problem";
const PURPOSE = "Looks for leaks, unfinished labels and missing classes.";
const OUTDATED = "The dataset has changed since the last check.";

// Runs `check` on request, and keeps its verdict while the grid shows one problem after another.
export function Fitness({ field }) {
  const context = useViewContext();
  const dataset = recoil.useRecoilValue(state.datasetName);
  const [verdict, save] = useChoice(`fitness ${dataset}`, null);
  const setView = state.useSetView();
  const change = useAnswer("fitness.has_changed", { mark: verdict?.mark }, useDatasetContext());
  const isOutdated = change.data === true;

  // While the grid shows a problem, "again" means the view that was checked.
  const showsProblem = verdict && context.view.some((stage) => stage._uuid?.startsWith(STAGE_ID));
  const action = useAction(showsProblem ? { ...context, view: verdict.checked } : context);

  async function run() {
    save(await action.act("fitness.verdict", { field }));
  }

  function show(stages) {
    setView(stages.map((stage, index) => ({ ...stage, _uuid: `${STAGE_ID}-${index}` })));
  }

  const controls = (
    <Stack direction="row" spacing={1}>
      {showsProblem && (
        <Button size="small" onClick={() => setView(verdict.checked)}>
          Show all
        </Button>
      )}
      <Button size="small" variant="outlined" disabled={action.loading} onClick={run}>
        {action.loading ? "Checking…" : "Check fitness"}
      </Button>
    </Stack>
  );
  return (
    <Section
      title="Fit to train on?"
      controls={controls}
      note={isOutdated ? OUTDATED : (verdict?.headline ?? PURPOSE)}
    >
      {action.problem && <Alert severity="error">{action.problem}</Alert>}
      {!isOutdated && verdict?.problems.length > 0 && (
        <Stack divider={<Divider />} sx={CARD}>
          {verdict.problems.map((problem) => (
            <Problem key={problem.text} {...problem} onShow={() => show(problem.stages)} />
          ))}
        </Stack>
      )}
    </Section>
  );
}

function Problem({ text, advice, remedy, onShow }) {
  const prompt = usePrompt();
  const target = { stages: remedy.stages, name: remedy.target };
  return (
    <Stack data-cy="agv-fitness-problem" sx={{ px: 1.25, py: 0.75, overflowWrap: "anywhere" }}>
      <Typography variant="body2">{text}</Typography>
      <Muted>{advice}</Muted>
      <Row justifyContent="end" sx={{ mt: 0.5 }}>
        <Button size="small" onClick={onShow}>
          Show
        </Button>
        <Button
          size="small"
          variant="outlined"
          onClick={() => prompt(remedy.step, remedy.params, target)}
        >
          {remedy.label}
        </Button>
      </Row>
    </Stack>
  );
}
