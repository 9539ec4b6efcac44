// Where the dataset stands on its way to a training set, and the step that comes next.
import { mui, usePrompt } from "../app.js";
import { Icon } from "../parts/Icon.jsx";
import { CARD, Muted } from "../parts/layout.jsx";
import { openLabels } from "./LabelsPanel.jsx";

const { Box, Button, ButtonBase, Stack, Tooltip, Typography } = mui;
const MATCH = "fiftyone.core.stages.Match";

export function Standing({ stages }) {
  const start = useStart();
  const next = stages.find((stage) => !stage.is_done);
  return (
    <Stack data-cy="agv-standing" sx={{ ...CARD, flex: "none" }}>
      <Stack direction="row" sx={{ p: 0.5 }}>
        {stages.map((stage, index) => (
          <Stage
            key={stage.name}
            {...stage}
            number={index + 1}
            isNext={stage === next}
            onClick={() => start(stage)}
          />
        ))}
      </Stack>
      <Stack
        data-cy="agv-next-step"
        direction="row"
        spacing={1}
        alignItems="center"
        sx={{ px: 1.25, py: 1, borderTop: 1, borderColor: "divider" }}
      >
        <Muted sx={{ flex: 1 }}>{(next ?? stages.at(-1)).detail}.</Muted>
        {next && (
          <Button
            size="small"
            variant="contained"
            sx={{ flex: "none" }}
            onClick={() => start(next)}
          >
            {next.action.text}
          </Button>
        )}
      </Stack>
    </Stack>
  );
}

// The stages are of the whole dataset, so their steps do not follow the grid's filters.
function useStart() {
  const prompt = usePrompt();
  return ({ action: { step, params, condition } }) => {
    if (step === "accept_labels") return openLabels({ tab: "review" });
    if (step === "ingest") return prompt(step, params);
    if (!condition) return prompt(step, params, { stages: [], name: "The whole dataset" });

    const stages = [{ _cls: MATCH, kwargs: [["filter", { $expr: condition }]] }];
    return prompt(step, params, { stages, name: "Not yet labelled" });
  };
}

function Stage({ name, is_done: isDone, detail, number, isNext, onClick }) {
  const title = name[0].toUpperCase() + name.slice(1);
  const colour = isNext ? "primary.main" : "text.secondary";
  const mark = isDone
    ? { bgcolor: "success.main", color: "common.white" }
    : { border: isNext ? 2 : 1, borderColor: colour, color: colour };
  return (
    <Tooltip describeChild disableInteractive title={detail}>
      <ButtonBase
        data-cy={`agv-stage-${name}`}
        data-done={isDone}
        aria-label={`${title}: ${isDone ? "done" : "not yet"}`}
        aria-current={isNext ? "step" : undefined}
        onClick={onClick}
        sx={{
          flex: "1 1 0",
          minWidth: 0,
          flexDirection: "column",
          gap: 0.25,
          py: 0.5,
          borderRadius: 1,
          "&:hover, &:focus-visible": { bgcolor: "action.hover" },
        }}
      >
        <Box
          sx={{
            ...mark,
            width: 22,
            height: 22,
            display: "grid",
            placeItems: "center",
            borderRadius: "50%",
            font: "600 12px/1 sans-serif",
          }}
        >
          {isDone ? <Icon name="check" sx={{ fontSize: 14 }} /> : number}
        </Box>
        <Typography variant="body2" color={isDone || isNext ? "text.primary" : "text.secondary"}>
          {title}
        </Typography>
      </ButtonBase>
    </Tooltip>
  );
}
