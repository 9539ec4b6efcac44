import { React, mui, runBuiltIn, state } from "../app.js";
import { Icon } from "../parts/Icon.jsx";
import { CARD, Columns, Confirm, Muted, Panel, Row, Section, useFields } from "../parts/layout.jsx";
import { FRAME } from "../parts/pictures.jsx";
import { useAction, useAnswer, useAskAgain } from "../server.js";
import { counted, when } from "../text.js";

const {
  Alert,
  Autocomplete,
  Box,
  Button,
  ButtonBase,
  Checkbox,
  Chip,
  FormControlLabel,
  Stack,
  TextField,
  Typography,
} = mui;
const openDataset = (dataset) => runBuiltIn("open_dataset", { dataset });

export function ProjectsPanel() {
  const answer = useAnswer("projects.cards", {}, {});
  const [dialog, setDialog] = React.useState(null);
  const show = (Dialog, project) => setDialog({ Dialog, project });
  const creator = (
    <Button
      size="small"
      variant="contained"
      onClick={() => show(Edit, { name: "", description: "", tags: [] })}
    >
      New Project
    </Button>
  );
  return (
    <Panel name="projects" waits={[answer]}>
      <Section
        title="Projects"
        note="Each has its own datasets, models, ontology, workflows and experience."
        controls={creator}
      >
        <Columns least={220} gap={1.5} fill>
          {answer.data?.projects.map((project) => (
            <Card key={project.name} project={project} show={show} />
          ))}
        </Columns>
      </Section>
      {dialog && (
        <dialog.Dialog project={dialog.project} {...answer.data} onClose={() => setDialog(null)} />
      )}
    </Panel>
  );
}

function Card({ project, show }) {
  const {
    name,
    description,
    tags,
    datasets,
    images,
    models,
    edited_at: edited,
    thumbnail,
  } = project;
  const open = () => (datasets.length ? openDataset(datasets[0]) : show(Join, project));
  const cover = { ...FRAME, aspectRatio: "16 / 9", borderRadius: "4px 4px 0 0" };
  return (
    <Stack data-cy="agv-project" sx={{ ...CARD, minWidth: 0, overflowWrap: "anywhere" }}>
      <ButtonBase aria-label={`Open ${name}`} onClick={open}>
        {thumbnail ? (
          <Box component="img" alt="" src={state.getSampleSrc(thumbnail)} sx={cover} />
        ) : (
          <Box sx={{ ...cover, display: "grid", placeItems: "center" }}>
            <Icon name="projects" sx={{ fontSize: 40, color: "text.disabled" }} />
          </Box>
        )}
      </ButtonBase>
      <Stack spacing={0.5} useFlexGap sx={{ p: 1.25, pb: 0.5, flex: 1 }}>
        <Typography fontWeight={600}>{name}</Typography>
        {description && <Muted color="text.primary">{description}</Muted>}
        {tags.length > 0 && <Muted>{tags.map((tag) => `#${tag}`).join(" ")}</Muted>}
        <Muted>
          {counted(images, "image")} · {counted(models, "model")}
        </Muted>
        <Muted>Edited {when(edited)}</Muted>
        <Row spacing={0.5}>
          {datasets.map((dataset) => (
            <Chip key={dataset} size="small" label={dataset} onClick={() => openDataset(dataset)} />
          ))}
        </Row>
        <Row spacing={0} sx={{ mt: "auto", ml: -0.5, "& button": { minWidth: 0, mr: 1 } }}>
          <Button size="small" onClick={() => show(Join, project)}>
            Add a dataset
          </Button>
          <Button size="small" onClick={() => show(Edit, project)}>
            Edit
          </Button>
          {!project.is_default && (
            <Button size="small" color="error" onClick={() => show(Delete, project)}>
              Delete
            </Button>
          )}
        </Row>
      </Stack>
    </Stack>
  );
}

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

function Edit({ project, onClose }) {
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

function Join({ project, projects, onClose }) {
  const [dataset, setDataset] = React.useState("");
  const others = projects
    .filter(({ name }) => name !== project.name)
    .flatMap(({ datasets }) => datasets);
  const input = (props) => (
    <TextField
      {...props}
      autoFocus
      size="small"
      label="Dataset"
      helperText="One that exists moves here, with its versions. A new name makes an empty one."
    />
  );
  return (
    <Form
      title={`Add a dataset to ${project.name}`}
      action="Add"
      call="join"
      args={{ project: project.name, dataset }}
      onClose={onClose}
    >
      <Autocomplete
        freeSolo
        options={others}
        inputValue={dataset}
        onInputChange={(_, text) => setDataset(text)}
        renderInput={input}
      />
    </Form>
  );
}

function Delete({ project: { name, datasets }, is_administrator: isAdministrator, onClose }) {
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
      {isAdministrator && datasets.length > 0 && (
        <FormControlLabel
          control={box}
          label={`Delete its ${counted(datasets.length, "dataset")} too, for good`}
        />
      )}
    </Form>
  );
}
