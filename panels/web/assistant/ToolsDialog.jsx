import { React, mui, usePrompt } from "../app.js";
import { CARD, Confirm, Muted, PLAIN_BUTTONS, Row, Section, useFields } from "../parts/layout.jsx";
import { useAction, useAnswer, useAskAgain, useDatasetContext } from "../server.js";
import { ON_TOP } from "../steps/StepDialog.jsx";
import { WorkflowEditor } from "./WorkflowEditor.jsx";

const { Alert, Box, Button, Dialog, DialogActions, DialogContent, DialogTitle, Stack, Typography } =
  mui;
const BLANK = { name: "", target: "", variables: [], timeout: 30 };
const LOSSES = {
  server: "The assistant and the project's workflows can then no longer call its tools.",
  workflow: "Its file is deleted for everybody in the project. This cannot be undone.",
};

export function ToolsDialog({ onClose }) {
  const context = useDatasetContext();
  const askAgain = useAskAgain();
  const prompt = usePrompt();
  const { data, problem } = useAnswer("assistant_tools.tools", {}, context);
  const action = useAction(context);
  const [edited, setEdited] = React.useState(null);
  const [workflow, setWorkflow] = React.useState(null);
  const [doomed, setDoomed] = React.useState(null);

  const act = (name, args) => action.act(`assistant_tools.${name}`, args).finally(askAgain);

  async function save(server) {
    const answer = await act("save_server", server);
    if (answer !== undefined) setEdited(null);
  }

  function run(name) {
    onClose();
    prompt("run_workflow", { workflow: name });
  }

  function closeEditor() {
    setWorkflow(null);
    askAgain();
  }

  const adder = data?.can_edit && !edited && (
    <Button size="small" variant="outlined" onClick={() => setEdited(BLANK)}>
      Add a server
    </Button>
  );
  return (
    <Dialog open fullWidth onClose={onClose} sx={PLAIN_BUTTONS}>
      <mui.GlobalStyles styles={ON_TOP} />
      <DialogTitle>Tools</DialogTitle>
      <DialogContent>
        <Stack spacing={2.5}>
          {(problem || action.problem) && (
            <Alert severity="error">{problem ?? action.problem}</Alert>
          )}
          <Section
            title="MCP servers"
            note={`The planner can call their tools, with your approval.${data?.can_edit === false ? " An administrator can add them." : ""}`}
            controls={adder}
          >
            {data?.servers.map((server) => (
              <Item
                key={server.name}
                name={server.name}
                lines={[
                  server.target,
                  server.tools.map(({ name }) => name).join(", ") || "No tools",
                ]}
              >
                {data.can_edit && (
                  <Button size="small" onClick={() => setEdited(server)}>
                    Edit
                  </Button>
                )}
                {data.can_edit && (
                  <Button
                    size="small"
                    color="error"
                    onClick={() => setDoomed({ kind: "server", name: server.name })}
                  >
                    Delete
                  </Button>
                )}
              </Item>
            ))}
            {edited && (
              <ServerForm
                key={edited.name}
                server={edited}
                busy={action.loading}
                onSave={save}
                onCancel={() => setEdited(null)}
              />
            )}
          </Section>
          <Section
            title="Workflows"
            controls={
              <Button size="small" variant="outlined" onClick={() => setWorkflow({ name: null })}>
                New workflow
              </Button>
            }
            note={
              data?.workflows.length === 0 &&
              "Save a finished request as a workflow, and it appears here."
            }
          >
            {data?.workflows.map(({ name, description }) => (
              <Item key={name} name={name} lines={[description]}>
                <Button size="small" onClick={() => run(name)}>
                  Run
                </Button>
                <Button size="small" onClick={() => setWorkflow({ name })}>
                  Edit
                </Button>
                <Button
                  size="small"
                  color="error"
                  onClick={() => setDoomed({ kind: "workflow", name })}
                >
                  Delete
                </Button>
              </Item>
            ))}
          </Section>
        </Stack>
      </DialogContent>
      <DialogActions>
        <Button onClick={onClose}>Close</Button>
      </DialogActions>
      {workflow && <WorkflowEditor name={workflow.name} onClose={closeEditor} />}
      {doomed && (
        <Confirm
          title={`Delete the ${doomed.kind} ${doomed.name}?`}
          action="Delete"
          onConfirm={() => act(`delete_${doomed.kind}`, { name: doomed.name })}
          onClose={() => setDoomed(null)}
        >
          <Muted>{LOSSES[doomed.kind]}</Muted>
        </Confirm>
      )}
    </Dialog>
  );
}

function Item({ name, lines, children }) {
  return (
    <Row data-cy="agv-tool" flexWrap="nowrap" sx={{ ...CARD, p: 1 }}>
      <Box sx={{ flex: 1, minWidth: 0, overflowWrap: "anywhere" }}>
        <Typography fontWeight={600}>{name}</Typography>
        {lines.map((line, index) => (
          <Muted key={index}>{line}</Muted>
        ))}
      </Box>
      {children}
    </Row>
  );
}

function ServerForm({ server, busy, onSave, onCancel }) {
  const [values, field] = useFields({ ...server, variables: server.variables.join(" ") });
  function submit(event) {
    event.preventDefault();
    const { name, target, variables, timeout } = values;
    onSave({
      name,
      target,
      timeout: Number(timeout),
      variables: variables.split(/[\s,]+/).filter(Boolean),
      old_name: server.name,
    });
  }
  return (
    <Stack component="form" spacing={1.5} onSubmit={submit} sx={{ ...CARD, p: 1.5 }}>
      {field("name", "Name", { required: true, autoFocus: true })}
      {field("target", "Address or command", {
        required: true,
        placeholder: "https://example.org/mcp, or: python server.py",
      })}
      {field("variables", "Environment variables", {
        helperText:
          "The names of those that hold its keys. An address gets the first as a bearer token.",
      })}
      {field("timeout", "Time limit in seconds", { type: "number" })}
      <Row>
        <Button type="submit" size="small" variant="contained" disabled={busy}>
          {busy ? "Connecting…" : "Connect and save"}
        </Button>
        <Button size="small" onClick={onCancel}>
          Cancel
        </Button>
      </Row>
    </Stack>
  );
}
