import { mui, recoil, state, useChoice } from "../app.js";
import { CARD, Muted, Section } from "../parts/layout.jsx";
import { useAction, useViewContext } from "../server.js";

const { Alert, Box, Button, Divider, Stack, Typography } = mui;
const STAGE_ID = "agv-problem";

// Runs `check` on request, and keeps its verdict while the grid shows one problem after another.
export function Fitness({ field }) {
  const context = useViewContext();
  const dataset = recoil.useRecoilValue(state.datasetName);
  const [verdict, save] = useChoice(`fitness ${dataset}`, null);
  const setView = state.useSetView();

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
      note={verdict?.headline ?? "Looks for leaks, unfinished labels and missing classes."}
    >
      {action.problem && <Alert severity="error">{action.problem}</Alert>}
      {verdict?.problems.length > 0 && (
        <Stack divider={<Divider />} sx={CARD}>
          {verdict.problems.map((problem) => (
            <Problem key={problem.text} {...problem} onShow={() => show(problem.stages)} />
          ))}
        </Stack>
      )}
    </Section>
  );
}

function Problem({ text, advice, onShow }) {
  return (
    <Stack
      data-cy="agv-fitness-problem"
      direction="row"
      spacing={1}
      alignItems="center"
      sx={{ pl: 1.25, pr: 0.5, py: 0.5 }}
    >
      <Box sx={{ flex: 1, minWidth: 0, overflowWrap: "anywhere" }}>
        <Typography variant="body2">{text}</Typography>
        <Muted>{advice}</Muted>
      </Box>
      <Button size="small" sx={{ flex: "none" }} onClick={onShow}>
        Show
      </Button>
    </Stack>
  );
}
