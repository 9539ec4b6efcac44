import { React, mui, runBuiltIn, useChoice } from "../app.js";
import { useHandedRequest } from "../handover.js";
import { PlotlyLoader } from "../parts/Chart.jsx";
import { Icon } from "../parts/Icon.jsx";
import { CARD, Muted, Panel, Row } from "../parts/layout.jsx";
import { onEnter } from "../parts/useKeys.js";
import { useAnswer } from "../server.js";
import { useFixTarget } from "../steps/targets.js";
import { StepDetails } from "./StepDetails.jsx";
import { ToolsDialog } from "./ToolsDialog.jsx";
import { Turns } from "./Turns.jsx";
import { useConversation } from "./useConversation.js";

const { Box, Button, Chip, InputBase, Link, Stack, ToggleButton, Typography } = mui;
const UNFINISHED = ["planned", "running", "waiting"];
const EXAMPLES = [
  "Clean up this dataset",
  "Denoise the images but also check if they can be improved further",
  "Which of these are too dark to use?",
  "Label the boats and swimmers at 40% confidence",
  "What is in this dataset?",
];

export function AssistantPanel() {
  const conversation = useConversation();
  useHandedRequest(conversation);
  const [chosen, setChosen] = React.useState(null);
  const turns = conversation.turns ?? [];
  const latest = [turns.length - 1, latestStepIn(turns.at(-1)?.tasks ?? [])];
  React.useEffect(() => setChosen(null), [String(latest), conversation.id]);
  const [turn, index] = chosen ?? latest;
  const task = turns[turn]?.tasks[index];
  return (
    <Panel name="assistant" waits={conversation.waits} sx={{ gap: 1.5, p: 1.5 }}>
      <PlotlyLoader />
      {conversation.planner && !conversation.id && <Welcome conversation={conversation} />}
      {conversation.id && (
        <>
          <Box
            sx={{
              flex: 1,
              minHeight: 0,
              display: "grid",
              // In a narrow panel the step goes below the conversation, and is taller if it waits.
              gridTemplateColumns: "repeat(auto-fit, minmax(min(270px, 100%), 1fr))",
              gridTemplateRows: "minmax(0, 1fr)",
              gridAutoRows: `minmax(0, ${task?.status === "waiting" ? 3 : 1}fr)`,
              gap: 1.5,
            }}
          >
            <Turns conversation={conversation} chosen={[turn, index]} onChoose={setChosen} />
            {task && (
              <StepDetails conversation={conversation} task={task} turn={turn} index={index} />
            )}
          </Box>
          <Composer
            conversation={conversation}
            placeholder={
              conversation.waiting
                ? "Yes, no, a change, a question, or another request"
                : "Follow up, or ask for something else"
            }
          />
        </>
      )}
    </Panel>
  );
}

// The index of the step whose turn it is, or else of the last that ran.
function latestStepIn(tasks) {
  const current = tasks.findIndex(({ status }) => UNFINISHED.includes(status));
  return current >= 0 ? current : tasks.findLastIndex(({ result }) => result !== "Not run.");
}

function Welcome({ conversation }) {
  const [draft, setDraft] = React.useState({ text: "" });
  return (
    <Stack spacing={2} useFlexGap sx={{ m: "auto", width: "100%", maxWidth: 620, py: 2 }}>
      <Typography variant="h5" align="center">
        What should be done with this data?
      </Typography>
      <Muted align="center">
        It works on what the grid shows or has selected, and asks before it changes anything.
      </Muted>
      <Composer
        conversation={conversation}
        draft={draft}
        placeholder="Say what you want, in your own words"
        rows={2}
      />
      <Row justifyContent="center">
        {EXAMPLES.map((text) => (
          <Chip
            key={text}
            label={text}
            variant="outlined"
            size="small"
            onClick={() => setDraft({ text })}
          />
        ))}
      </Row>
      {conversation.conversations.length > 0 && (
        <Stack alignItems="start" spacing={0.25}>
          <Muted>Earlier</Muted>
          {conversation.conversations.slice(0, 5).map(([id, title]) => (
            <Link
              key={id}
              component="button"
              variant="body2"
              color="inherit"
              underline="hover"
              noWrap
              onClick={() => conversation.open(id)}
              sx={{ maxWidth: "100%" }}
            >
              {title}
            </Link>
          ))}
        </Stack>
      )}
    </Stack>
  );
}

// Names the samples that the next request will work on.
function Subject() {
  const { context, choices } = useFixTarget()();
  const { data: samples } = useAnswer("assistant.subject", {}, context);
  const [{ kind, limits }] = choices;
  const words = {
    selected: `the ${samples} selected in the grid`,
    view: `the ${samples} in the grid (${limits?.join("; ")})`,
    dataset: `the whole dataset: ${samples}`,
  };
  const text = samples ? `A request works on ${words[kind]}` : "";
  return (
    <Muted
      data-cy="agv-subject"
      variant="caption"
      component="div"
      noWrap
      title={text}
      minHeight={20}
    >
      {text}
    </Muted>
  );
}

function Composer({ conversation, draft, placeholder, rows = 1 }) {
  const [text, setText] = React.useState("");
  const [options, setOptions] = useChoice("options", { deep: false, outside: false });
  const [showsTools, setShowsTools] = React.useState(false);
  React.useEffect(() => setText(draft?.text ?? ""), [draft]);

  async function submit(event) {
    event.preventDefault();
    if (!text.trim() || conversation.loading) return;
    const isSent = await conversation.say(text, options);
    if (isSent) setText("");
  }

  const quiet = {
    color: "text.secondary",
    border: 0,
    minWidth: 0,
    px: 0.75,
    py: 0.25,
    gap: 0.5,
    fontSize: 12,
  };
  const toggle = (name, icon, label, title) => (
    <ToggleButton
      size="small"
      color="primary"
      value={name}
      title={title}
      selected={options[name]}
      onChange={() => setOptions({ ...options, [name]: !options[name] })}
      sx={quiet}
    >
      <Icon name={icon} />
      {label}
    </ToggleButton>
  );
  return (
    <Box sx={{ flex: "none" }}>
      <Subject />
      <Box component="form" onSubmit={submit} sx={{ ...CARD, borderColor: "text.disabled", p: 1 }}>
        <InputBase
          fullWidth
          multiline
          minRows={rows}
          maxRows={5}
          placeholder={placeholder}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={onEnter(submit)}
          sx={{ px: 0.75 }}
        />
        <Row spacing={0.25}>
          <Button
            sx={quiet}
            onClick={() => runBuiltIn("open_panel", { name: "agv_upload", isActive: true })}
          >
            <Icon name="upload" />
            Upload
          </Button>
          <Button sx={quiet} onClick={() => setShowsTools(true)}>
            <Icon name="tools" />
            Tools
          </Button>
          {toggle("deep", "think", "Deep thinking", "Spends more on planning, and checks more")}
          {toggle("outside", "globe", "Search", "Looks for data on Hugging Face and Kaggle")}
          <Button
            type="submit"
            size="small"
            variant="contained"
            disabled={conversation.loading || !text.trim()}
            sx={{ ml: "auto" }}
          >
            Send
          </Button>
        </Row>
      </Box>
      <Row justifyContent="space-between" sx={{ mt: 0.5 }}>
        <Muted variant="caption" data-cy="agv-planner">
          {conversation.planner === "built-in"
            ? "Planned by the built-in planner"
            : `Planned by ${conversation.planner}`}
        </Muted>
        {conversation.id && (
          <Link
            component="button"
            variant="caption"
            underline="hover"
            onClick={() => conversation.open("")}
          >
            New conversation
          </Link>
        )}
      </Row>
      {showsTools && <ToolsDialog onClose={() => setShowsTools(false)} />}
    </Box>
  );
}
