// The dialogs that a project's card opens. `project` is that card, and `home` all that is listed.
import { React, mui } from "../app.js";
import { Confirm, Muted, useFields } from "../parts/layout.jsx";
import { useAction, useAskAgain } from "../server.js";
import { counted } from "../text.js";
import { DatasetField, datasetNamesIn } from "./DatasetField.jsx";

const { Alert, Checkbox, FormControlLabel, Stack } = mui;

// Stays open, with the reason, if the call fails.
function Form({ call, args, children, ...props }) {
  const { act, problem } = useAction({});
  const askAgain = useAskAgain();

  async function confirm() {
    const answer = await act(`projects.${call}`, args);
    askAgain();
    return answer !== undefined;
  }

  return (
    <Confirm onConfirm={confirm} {...props}>
      <Stack spacing={2} sx={{ pt: 1 }}>
        {problem && <Alert severity="error">{problem}</Alert>}
        {children}
      </Stack>
    </Confirm>
  );
}

export function EditProject({ project, onClose }) {
  const [values, field] = useFields({ ...project, tags: project.tags.join(", ") });
  const tags = values.tags
    .split(",")
    .map((tag) => tag.trim())
    .filter(Boolean);
  const args = { old_name: project.name, name: values.name, description: values.description, tags };
  return (
    <Form
      title={project.name ? "Edit the project" : "New Project"}
      action="Save"
      call="save"
      args={args}
      onClose={onClose}
    >
      {field("name", "Name", { autoFocus: true })}
      {field("description", "Description", { multiline: true, minRows: 2 })}
      {field("tags", "Tags", { helperText: "Parted by commas" })}
    </Form>
  );
}

export function AddDataset({ project, home, onClose }) {
  const [dataset, setDataset] = React.useState("");
  const others = datasetNamesIn(home).filter((name) => !project.datasets.includes(name));
  return (
    <Form
      title={`Add a dataset to ${project.name}`}
      action="Add"
      call="join"
      args={{ project: project.name, dataset }}
      onClose={onClose}
    >
      <DatasetField
        autoFocus
        names={others}
        value={dataset}
        onChange={setDataset}
        helperText="One that exists moves here, with its versions. A new name makes an empty one."
      />
    </Form>
  );
}

export function DeleteProject({ project: { name, datasets }, home, onClose }) {
  const [withDatasets, setWithDatasets] = React.useState(false);
  const box = (
    <Checkbox checked={withDatasets} onChange={(_, checked) => setWithDatasets(checked)} />
  );
  return (
    <Form
      title={`Delete ${name}?`}
      action="Delete"
      call="delete"
      args={{ name, with_datasets: withDatasets }}
      onClose={onClose}
    >
      <Muted>
        Its ontology, workflows and experience go. Its datasets move to the default project, with
        their models.
      </Muted>
      {home.is_administrator && datasets.length > 0 && (
        <FormControlLabel
          control={box}
          label={`Delete its ${counted(datasets.length, "dataset")} too, for good`}
        />
      )}
    </Form>
  );
}
