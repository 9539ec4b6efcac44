// Edits a workflow's steps, their order, values and selections, and its gates.
import { React, mui } from "../app.js";
import { CARD, Confirm, Muted, PLAIN_BUTTONS, Row, Section } from "../parts/layout.jsx";
import { tryCall, useAction, useDatasetContext } from "../server.js";

const { Alert, Autocomplete, Box, Button, Dialog, DialogActions, DialogContent, DialogTitle } = mui;
const { MenuItem, Stack, TextField, Typography } = mui;

const replaced = (list, index, item) => list.map((old, place) => (place === index ? item : old));
const without = (list, index) => list.filter((_, place) => place !== index);

function moved(list, from, to) {
  const rest = without(list, from);
  return [...rest.slice(0, to), list[from], ...rest.slice(to)];
}

// `name` is null for a new workflow.
export function WorkflowEditor({ name, onClose }) {
  const context = useDatasetContext();
  const action = useAction(context);
  const [opened, setOpened] = React.useState({});
  const [edited, setDraft] = React.useState(null);
  const [isLeaving, setLeaving] = React.useState(false);
  React.useEffect(() => {
    tryCall("workflow_editor.editor", { name }, context).then(setOpened);
  }, []);

  const draft = edited ?? opened.data?.draft;
  const problem = opened.problem ?? action.problem;
  const leave = () => (edited ? setLeaving(true) : onClose());

  async function save(event) {
    event.preventDefault();
    const saved = await action.act("workflow_editor.save", { draft });
    if (saved) onClose();
  }

  return (
    <Dialog
      open
      fullWidth
      maxWidth="md"
      onClose={leave}
      sx={PLAIN_BUTTONS}
      PaperProps={{ component: "form", onSubmit: save, "data-cy": "agv-workflow" }}
    >
      <DialogTitle>{name ? "Edit the workflow" : "New workflow"}</DialogTitle>
      <DialogContent>
        {draft && (
          <Fields
            {...opened.data}
            draft={draft}
            change={(values) => setDraft({ ...draft, ...values })}
          />
        )}
      </DialogContent>
      {problem && (
        <Alert severity="error" sx={{ mx: 3, mt: 1, flex: "none" }}>
          {problem}
        </Alert>
      )}
      <DialogActions>
        <Button onClick={leave}>Cancel</Button>
        <Button type="submit" variant="contained" disabled={!draft || action.loading}>
          Save
        </Button>
      </DialogActions>
      {isLeaving && (
        <Confirm
          title="Discard your changes?"
          action="Discard"
          onConfirm={onClose}
          onClose={() => setLeaving(false)}
        >
          <Muted>The workflow stays as it was last saved.</Muted>
        </Confirm>
      )}
    </Dialog>
  );
}

function Text({ value, onChange, ...props }) {
  return (
    <TextField
      size="small"
      value={value ?? ""}
      onChange={(event) => onChange(event.target.value)}
      {...props}
    />
  );
}

function Fields({ draft, steps: offered, figures, change }) {
  const { steps, gates } = draft;
  const addStep = (action) =>
    change({ steps: [...steps, { action, saved: null, texts: {}, selection: "" }] });
  const addGate = () =>
    change({ gates: [...gates, { figure: "problems", at_least: "", at_most: "0" }] });

  return (
    <Stack spacing={2} sx={{ pt: 1 }}>
      <Row flexWrap="nowrap">
        <Text label="Name" value={draft.name} onChange={(name) => change({ name })} />
        <Text
          fullWidth
          label="Description"
          value={draft.description}
          onChange={(description) => change({ description })}
        />
      </Row>
      <Section title="Steps">
        {steps.map((step, index) => (
          <StepCard
            key={`${index} ${step.action}`}
            step={step}
            offered={offered.find(({ name }) => name === step.action)}
            number={index + 1}
            isLast={index === steps.length - 1}
            onChange={(values) => change({ steps: replaced(steps, index, { ...step, ...values }) })}
            onMove={(by) => change({ steps: moved(steps, index, index + by) })}
            onRemove={() => change({ steps: without(steps, index) })}
          />
        ))}
        <Autocomplete
          key={steps.length}
          size="small"
          autoHighlight
          options={offered}
          onChange={(_, chosen) => chosen && addStep(chosen.name)}
          renderInput={(params) => <TextField {...params} label="Add a step" />}
          sx={{ maxWidth: 320, mt: 1 }}
        />
      </Section>
      <Section
        title="Gates"
        note="The workflow fails if one of these figures is outside its limits after the steps."
        controls={
          <Button size="small" variant="outlined" onClick={addGate}>
            Add a gate
          </Button>
        }
      >
        {gates.map((gate, index) => (
          <GateRow
            key={index}
            gate={gate}
            figures={figures}
            onChange={(values) => change({ gates: replaced(gates, index, { ...gate, ...values }) })}
            onRemove={() => change({ gates: without(gates, index) })}
          />
        ))}
      </Section>
    </Stack>
  );
}

// `offered` is missing if the file names a step that does not exist.
function StepCard({ step, offered, number, isLast, onChange, onMove, onRemove }) {
  const [showsAll, setShowsAll] = React.useState(!step.saved);
  const inputs = offered?.inputs ?? [];
  const shown = inputs.filter(({ name }) => showsAll || name in step.texts);
  return (
    <Stack data-cy="agv-workflow-step" spacing={2} useFlexGap sx={{ ...CARD, p: 1.25 }}>
      <Row spacing={0}>
        <Typography fontWeight={600} sx={{ flex: 1 }}>
          {number}. {offered?.label ?? `Unknown step: ${step.action}`}
        </Typography>
        {shown.length < inputs.length && (
          <Button size="small" onClick={() => setShowsAll(true)}>
            All settings
          </Button>
        )}
        <Button size="small" disabled={number === 1} onClick={() => onMove(-1)}>
          Up
        </Button>
        <Button size="small" disabled={isLast} onClick={() => onMove(1)}>
          Down
        </Button>
        <Button size="small" color="error" onClick={onRemove}>
          Remove
        </Button>
      </Row>
      {(offered?.takes_selection || step.selection) && (
        <Text
          label="Works on"
          placeholder="All samples. Or say which: batch vendorB, not the test set"
          InputLabelProps={{ shrink: true }}
          value={step.selection}
          onChange={(selection) => onChange({ selection })}
        />
      )}
      {shown.length > 0 && (
        <Box sx={{ display: "grid", gridTemplateColumns: "repeat(3, 1fr)", gap: 2 }}>
          {shown.map((input) => (
            <Value
              key={input.name}
              input={input}
              value={step.texts[input.name]}
              onChange={(text) => onChange({ texts: { ...step.texts, [input.name]: text } })}
            />
          ))}
        </Box>
      )}
    </Stack>
  );
}

function Value({ input, ...props }) {
  const { label, description, choices, is_list: isList } = input;
  const common = { label, InputLabelProps: { shrink: true }, ...props };
  if (choices.length && !isList) {
    return (
      <Text select SelectProps={{ displayEmpty: true }} helperText={description} {...common}>
        <MenuItem value="">{input.default ? `By default: ${input.default}` : "Not set"}</MenuItem>
        {choices.map((choice) => (
          <MenuItem key={choice} value={choice}>
            {choice.replaceAll("_", " ")}
          </MenuItem>
        ))}
      </Text>
    );
  }

  const listing = isList && `One on each line${choices.length ? `: ${choices.join(", ")}` : ""}`;
  const help = [description, listing].filter(Boolean).join(". ");
  return <Text multiline={isList} placeholder={input.default} helperText={help} {...common} />;
}

function GateRow({ gate, figures, onChange, onRemove }) {
  const limit = (name, label) => (
    <Text
      label={label}
      value={gate[name]}
      onChange={(text) => onChange({ [name]: text })}
      sx={{ width: 110 }}
    />
  );
  return (
    <Row data-cy="agv-workflow-gate" flexWrap="nowrap" sx={{ mt: 1 }}>
      <Text
        select
        label="Figure"
        value={gate.figure}
        onChange={(figure) => onChange({ figure })}
        sx={{ flex: 1 }}
      >
        {Object.entries(figures).map(([figure, text]) => (
          <MenuItem key={figure} value={figure}>
            {text}
          </MenuItem>
        ))}
      </Text>
      {limit("at_least", "At least")}
      {limit("at_most", "At most")}
      <Button size="small" color="error" onClick={onRemove}>
        Remove
      </Button>
    </Row>
  );
}
