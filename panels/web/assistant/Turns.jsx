// The left side: each request, the agent's reasoning, and its steps.
import { React, mui, state } from "../app.js";
import { cancelJob } from "../jobs.jsx";
import { Icon } from "../parts/Icon.jsx";
import { Confirm, Muted } from "../parts/layout.jsx";
import { useAction, useDatasetContext } from "../server.js";
import { ShowSamples } from "./ShowSamples.jsx";

const { Box, Button, ButtonBase, CircularProgress, LinearProgress, Link, Stack } = mui;
const { TextField, Typography } = mui;
const MARKS = {
  done: ["check", "success.main"],
  failed: ["cross", "error.main"],
  denied: ["cross", "text.secondary"],
  skipped: ["check", "text.disabled"],
};

export function Turns({ conversation, chosen, onChoose }) {
  const end = React.useRef();
  const last = conversation.turns.at(-1);
  const growth = [last?.answer, last?.tasks.length, last?.exchanges.length, conversation.job?.id];
  React.useEffect(() => {
    end.current.scrollIntoView({ block: "nearest" });
  }, [conversation.turns.length, ...growth]);
  return (
    <Stack spacing={2} sx={{ overflow: "auto", overflowWrap: "anywhere", minWidth: 0 }}>
      {conversation.turns.map((turn, number) => (
        <Turn
          key={number}
          conversation={conversation}
          turn={turn}
          number={number}
          chosen={chosen[0] === number ? chosen[1] : null}
          onChoose={(index) => onChoose([number, index])}
        />
      ))}
      <Box ref={end}>
        {conversation.job && <Progress job={conversation.job} turn={last} />}
        {conversation.state === "running" && !conversation.job && (
          <Muted>Another program is at work in this conversation.</Muted>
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

function Turn({ conversation, turn, number, chosen, onChoose }) {
  const isAnswered = turn.is_question && turn.answer;
  const finder = turn.tasks.findLastIndex(({ found }) => found);
  return (
    <Stack data-cy="agv-turn" spacing={0.75} useFlexGap>
      <Typed>{turn.request}</Typed>
      {turn.thoughts.map((thought, index) => (
        <Muted key={index} variant="caption" lineHeight={1.3}>
          {thought}
        </Muted>
      ))}
      {!isAnswered && (
        <div>
          {turn.tasks.map((task, index) => (
            <Step
              key={index}
              {...task}
              isChosen={chosen === index}
              isLive={conversation.loading}
              onClick={() => onChoose(index)}
            />
          ))}
        </div>
      )}
      {turn.exchanges.map(({ text, answer, found }, exchange) => (
        <React.Fragment key={exchange}>
          <Typed>{text}</Typed>
          <Said data-cy="agv-remark">{answer}</Said>
          <ShowSamples
            conversation={conversation}
            place={{ turn: number, exchange }}
            count={found}
          />
        </React.Fragment>
      ))}
      {turn.answer && <Said data-cy="agv-answer">{turn.answer}</Said>}
      {isAnswered && finder >= 0 && (
        <ShowSamples
          conversation={conversation}
          place={{ turn: number, task: finder }}
          count={turn.tasks[finder].found}
        />
      )}
      {turn.answer && !turn.is_question && turn.tasks.some(({ status }) => status === "done") && (
        <SaveWorkflow conversation={conversation} turn={number} />
      )}
    </Stack>
  );
}

function Typed({ children }) {
  return (
    <Typography variant="body2" sx={{ bgcolor: "action.selected", borderRadius: 1, p: 1 }}>
      {children}
    </Typography>
  );
}

function Said(props) {
  return <Typography variant="body2" sx={{ whiteSpace: "pre-line" }} {...props} />;
}

function Progress({ job, turn }) {
  const hasPlan = turn?.answer === null && turn.tasks.length > 0;
  return (
    <Stack data-cy="agv-progress" spacing={0.5} alignItems="start">
      <Muted variant="caption">{hasPlan ? job.text : "Planning…"}</Muted>
      <LinearProgress
        variant={job.share ? "determinate" : "indeterminate"}
        value={100 * job.share}
        sx={{ width: "100%" }}
      />
      <Button size="small" onClick={() => cancelJob(job.id)}>
        Stop
      </Button>
    </Stack>
  );
}

function Step({ sentence, status, isChosen, isLive, onClick }) {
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
      <Typography
        variant="body2"
        color={["denied", "skipped"].includes(status) ? "text.secondary" : undefined}
      >
        {sentence}
      </Typography>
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
  const action = useAction(useDatasetContext());
  const notify = state.useNotification();
  async function save() {
    const saved = await action.act("assistant.save_workflow", { id: conversation.id, turn, name });
    if (saved) notify({ msg: `Saved the workflow ${saved}.`, variant: "success" });
    return Boolean(saved);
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
            error={Boolean(action.problem)}
            helperText={action.problem}
            value={name}
            onChange={(event) => setName(event.target.value)}
          />
        </Confirm>
      )}
    </>
  );
}
