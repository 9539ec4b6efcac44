// The left side: each request, the agent's reasoning, and its steps.
import { React, mui, state } from "../app.js";
import { Icon } from "../parts/Icon.jsx";
import { Confirm, Muted } from "../parts/layout.jsx";
import { call } from "../server.js";

const { Box, Button, ButtonBase, CircularProgress, Link, Stack, TextField, Typography } = mui;
const MARKS = {
  done: ["check", "success.main"],
  failed: ["cross", "error.main"],
  denied: ["cross", "text.secondary"],
  skipped: ["check", "text.disabled"],
};

export function Turns({ conversation, chosen, onChoose }) {
  const end = React.useRef();
  const last = conversation.turns.at(-1);
  React.useEffect(() => {
    end.current.scrollIntoView({ block: "nearest" });
  }, [conversation.turns.length, last?.answer, last?.tasks.length]);
  return (
    <Stack spacing={2} sx={{ overflow: "auto", overflowWrap: "anywhere", minWidth: 0 }}>
      {conversation.turns.map((turn, number) => (
        <Stack key={number} data-cy="agv-turn" spacing={0.75} useFlexGap>
          <Typography variant="body2" sx={{ bgcolor: "action.selected", borderRadius: 1, p: 1 }}>
            {turn.request}
          </Typography>
          {turn.thoughts.map((thought, index) => (
            <Muted key={index} variant="caption" lineHeight={1.3}>
              {thought}
            </Muted>
          ))}
          <div>
            {turn.tasks.map((task, index) => (
              <Step
                key={index}
                {...task}
                isChosen={String(chosen) === String([number, index])}
                isLive={conversation.loading}
                onClick={() => onChoose([number, index])}
              />
            ))}
          </div>
          {turn.answer && (
            <Typography variant="body2" data-cy="agv-answer">
              {turn.answer}
            </Typography>
          )}
          {turn.answer && turn.tasks.length > 0 && (
            <SaveWorkflow conversation={conversation} turn={number} />
          )}
        </Stack>
      ))}
      <Box ref={end}>
        {conversation.job && (
          <Muted variant="caption" component="div">
            {last?.answer === null && last.tasks.length ? conversation.job.text : "Planning…"}
          </Muted>
        )}
        {conversation.job && (
          <Button
            size="small"
            onClick={() => call("header.cancel", { job_id: conversation.job.id })}
          >
            Stop
          </Button>
        )}
        {conversation.state === "interrupted" && !conversation.loading && (
          <>
            <Muted>The server stopped during this step.</Muted>
            <Button size="small" variant="contained" onClick={() => conversation.reply("resume")}>
              Go on
            </Button>
          </>
        )}
      </Box>
    </Stack>
  );
}

function Step({ label, where, status, isChosen, isLive, onClick }) {
  return (
    <ButtonBase
      data-cy="agv-step"
      data-status={status}
      title={status}
      onClick={onClick}
      sx={{
        width: "100%",
        justifyContent: "start",
        alignItems: "start",
        gap: 0.75,
        p: 0.5,
        borderRadius: 1,
        textAlign: "left",
        bgcolor: isChosen ? "action.selected" : undefined,
      }}
    >
      <Box sx={{ width: 16, flex: "none", mt: "2px" }}>
        <Mark status={status} isLive={isLive} />
      </Box>
      <div>
        <Typography
          variant="body2"
          color={["denied", "skipped"].includes(status) ? "text.secondary" : undefined}
        >
          {label}
        </Typography>
        {where && (
          <Muted variant="caption" component="div" lineHeight={1.2}>
            {where}
          </Muted>
        )}
      </div>
    </ButtonBase>
  );
}

function Mark({ status, isLive }) {
  if (status === "running" && isLive) return <CircularProgress size={14} />;
  if (status in MARKS) {
    const [icon, color] = MARKS[status];
    return <Icon name={icon} sx={{ color }} />;
  }
  const fill = status === "waiting" ? { bgcolor: "primary.main", borderColor: "primary.main" } : {};
  return <Box sx={{ width: 10, height: 10, m: "3px", borderRadius: "50%", border: 1, ...fill }} />;
}

function SaveWorkflow({ conversation, turn }) {
  const [name, setName] = React.useState(null);
  const notify = state.useNotification();
  async function save() {
    const saved = await conversation.act("assistant.save_workflow", { turn, name });
    if (saved) notify({ msg: `Saved the workflow ${saved}.`, variant: "success" });
  }
  return (
    <>
      <Link
        component="button"
        variant="caption"
        underline="hover"
        onClick={() => setName("")}
        sx={{ alignSelf: "start" }}
      >
        Save as a workflow
      </Link>
      {name !== null && (
        <Confirm
          title="Save as a workflow"
          action="Save"
          onConfirm={save}
          onClose={() => setName(null)}
        >
          <Muted sx={{ mb: 2 }}>
            It runs these steps again with no planner: from Tools, the command line or CI.
          </Muted>
          <TextField
            autoFocus
            fullWidth
            size="small"
            label="Name"
            value={name}
            onChange={(event) => setName(event.target.value)}
          />
        </Confirm>
      )}
    </>
  );
}
