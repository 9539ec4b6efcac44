// The left side: each request, the agent's reasoning, and its steps.
import { React, mui, state } from "../app.js";
import { Icon } from "../parts/Icon.jsx";
import { Confirm, Muted } from "../parts/layout.jsx";
import { call } from "../server.js";

const { Box, Button, ButtonBase, CircularProgress, Link, Stack, TextField, Typography } = mui;
const MARKS = { done: ["check", "success.main"], failed: ["cross", "error.main"], denied: ["cross", "text.secondary"], skipped: ["check", "text.disabled"] };

export function Turns({ talk, chosen, onChoose }) {
  const end = React.useRef();
  const last = talk.turns.at(-1);
  React.useEffect(() => void end.current.scrollIntoView({ block: "nearest" }), [talk.turns.length, last?.answer, last?.tasks.length]);
  return (
    <Stack spacing={2} sx={{ overflow: "auto", overflowWrap: "anywhere", minWidth: 0 }}>
      {talk.turns.map((turn, number) => (
        <Stack key={number} data-cy="agv-turn" spacing={0.75} useFlexGap>
          <Typography variant="body2" sx={{ bgcolor: "action.selected", borderRadius: 1, p: 1 }}>{turn.request}</Typography>
          {turn.thoughts.map((thought, index) => <Muted key={index} variant="caption" lineHeight={1.3}>{thought}</Muted>)}
          <div>
            {turn.tasks.map((task, index) => (
              <Step key={index} {...task} isChosen={String(chosen) === String([number, index])} isLive={talk.loading} onClick={() => onChoose([number, index])} />
            ))}
          </div>
          {turn.answer && <Typography variant="body2" data-cy="agv-answer">{turn.answer}</Typography>}
          {turn.answer && turn.tasks.length > 0 && <SaveWorkflow talk={talk} turn={number} />}
        </Stack>
      ))}
      <Box ref={end}>
        {talk.job && <Muted variant="caption" component="div">{last?.answer === null && last.tasks.length ? talk.job.text : "Planning…"}</Muted>}
        {talk.job && <Button size="small" onClick={() => call("header.cancel", { job_id: talk.job.id })}>Stop</Button>}
        {talk.state === "interrupted" && !talk.loading && (
          <>
            <Muted>The server stopped during this step.</Muted>
            <Button size="small" variant="contained" onClick={() => talk.reply("resume")}>Go on</Button>
          </>
        )}
      </Box>
    </Stack>
  );
}

function Step({ label, where, status, isChosen, isLive, onClick }) {
  const [icon, color] = MARKS[status] ?? [];
  const dot = <Box sx={{ width: 10, height: 10, m: "3px", borderRadius: "50%", border: 1, ...(status === "waiting" && { bgcolor: "primary.main", borderColor: "primary.main" }) }} />;
  const mark = status === "running" && isLive ? <CircularProgress size={14} /> : icon ? <Icon name={icon} sx={{ color }} /> : dot;
  return (
    <ButtonBase data-cy="agv-step" data-status={status} title={status} onClick={onClick} sx={{ width: "100%", justifyContent: "start", alignItems: "start", gap: 0.75, p: 0.5, borderRadius: 1, textAlign: "left", bgcolor: isChosen ? "action.selected" : undefined }}>
      <Box sx={{ width: 16, flex: "none", mt: "2px" }}>{mark}</Box>
      <div>
        <Typography variant="body2" color={["denied", "skipped"].includes(status) ? "text.secondary" : undefined}>{label}</Typography>
        {where && <Muted variant="caption" component="div" lineHeight={1.2}>{where}</Muted>}
      </div>
    </ButtonBase>
  );
}

function SaveWorkflow({ talk, turn }) {
  const [name, setName] = React.useState(null);
  const notify = state.useNotification();
  async function save() {
    const saved = await talk.act("assistant.save_workflow", { turn, name });
    if (saved) notify({ msg: `Saved the workflow ${saved}.`, variant: "success" });
  }
  return (
    <>
      <Link component="button" variant="caption" underline="hover" onClick={() => setName("")} sx={{ alignSelf: "start" }}>Save as a workflow</Link>
      {name !== null && (
        <Confirm title="Save as a workflow" action="Save" onConfirm={save} onClose={() => setName(null)}>
          <Muted sx={{ mb: 2 }}>It runs these steps again with no planner: from Tools, the command line or CI.</Muted>
          <TextField autoFocus fullWidth size="small" label="Name" value={name} onChange={(event) => setName(event.target.value)} />
        </Confirm>
      )}
    </>
  );
}
