// Asks where an upload should go. It lies in the drop zone, so no click beside it can close it.
import { React, mui } from "../app.js";
import { handOver } from "../handover.js";
import { DatasetField, datasetNamesIn, freeName } from "../home/DatasetField.jsx";
import { openDataset, useHome } from "../home/pages.js";
import { Row, useFields } from "../parts/layout.jsx";
import { useAnswer, useDatasetContext } from "../server.js";
import { fileName } from "../text.js";
import { addToDataset, discard } from "./arrival.js";
import { Contents } from "./Contents.jsx";

const { Alert, Button, Checkbox, FormControlLabel, MenuItem, Stack } = mui;
const RATES = { min: 0.0166, max: 60, step: "any" };

export function UploadForm(props) {
  const { data: home, problem } = useHome(useDatasetContext());
  if (problem) return <Alert severity="error">{problem}</Alert>;
  return home ? <Fields home={home} {...props} /> : null;
}

function Fields({ home, waiting, dataset: openOne, openFullForm, isBusy }) {
  const context = useDatasetContext();
  const names = datasetNamesIn(home);
  const [values, field] = useFields({
    folder: "",
    project: home.current_project,
    fps: "1",
    pattern: "",
    timezone: "",
  });
  const [typedName, setTypedName] = React.useState(null);
  const [wholeVideos, setWholeVideos] = React.useState(false);

  // Unless the user chooses one, an upload never goes into a dataset that only shares its name.
  const source = waiting.source ?? values.folder.trim();
  const title = waiting.title || fileName(source.replace(/\/+$/, ""));
  const dataset = typedName ?? openOne ?? freeName(title, names);
  const isNew = !names.includes(dataset.trim());
  const fps = Number(values.fps) || 1;
  const capture = { pattern: values.pattern.trim(), timezone: values.timezone.trim() };

  async function submit(event) {
    event.preventDefault();
    const target = { dataset, project: values.project };
    const report = await addToDataset(
      { source, fps, whole_videos: wholeVideos, ...capture, ...target },
      context,
    );
    if (!report) return;

    const name = dataset.trim();
    if (name !== openOne || wasEmpty(home, name)) handOver("notice", name, report);
    if (name !== openOne) openDataset(name);
  }

  const videoFields = (
    <Row>
      {field("fps", "Frames a second", {
        type: "number",
        inputProps: RATES,
        disabled: wholeVideos,
        sx: { width: 140 },
      })}
      <FormControlLabel
        label="Keep the videos whole"
        control={<Checkbox checked={wholeVideos} onChange={(_, isOn) => setWholeVideos(isOn)} />}
        sx={{ m: 0 }}
      />
    </Row>
  );
  const captureFields = (
    <Row>
      {field("pattern", "Pattern of the paths", {
        placeholder: "{camera}/%Y-%m-%d/%H%M%S.mp4",
        inputProps: { spellCheck: false },
        sx: { flex: "2 1 180px" },
      })}
      {field("timezone", "Time zone", { placeholder: "UTC", sx: { flex: "1 1 120px" } })}
    </Row>
  );
  const projects = home.projects.map(({ card: { name } }) => (
    <MenuItem key={name} value={name}>
      {name}
    </MenuItem>
  ));

  return (
    <Stack component="form" data-cy="agv-upload-form" spacing={1.5} useFlexGap onSubmit={submit}>
      {waiting.source ? (
        <Contents {...{ source, fps, ...capture, videoFields, captureFields }} />
      ) : (
        field("folder", "Folder on the server", { required: true, autoFocus: true })
      )}
      {!waiting.source && captureFields}
      {!waiting.source && videoFields}
      <Row>
        <DatasetField
          required
          label={isNew ? "New dataset" : "Add to the dataset"}
          names={names}
          value={dataset}
          onChange={(name) => name !== dataset && setTypedName(name)}
          sx={{ flex: "2 1 180px" }}
        />
        {isNew &&
          field("project", "Project", {
            select: true,
            children: projects,
            sx: { flex: "1 1 120px", minWidth: 0 },
          })}
      </Row>
      <Row>
        <Button type="submit" variant="contained" disabled={isBusy}>
          Add
        </Button>
        {openFullForm && waiting.source && !isBusy && (
          <MoreOptions
            source={source}
            onOpen={() => openFullForm({ source, dataset, fps, ...capture })}
          />
        )}
        <Button disabled={isBusy} onClick={discard} sx={{ ml: "auto", color: "text.secondary" }}>
          {waiting.source ? "Discard" : "Cancel"}
        </Button>
      </Row>
    </Stack>
  );
}

// The upload goes on waiting while the whole form is open, and until that has added it.
function MoreOptions({ source, onOpen }) {
  const { data: isAdded } = useAnswer("upload.is_added", { source }, useDatasetContext());
  React.useEffect(() => {
    if (isAdded) discard();
  }, [isAdded]);
  return <Button onClick={onOpen}>More options</Button>;
}

// Then the grid takes the drop zone's place.
function wasEmpty(home, name) {
  const datasets = home.projects.flatMap((project) => project.datasets);
  return datasets.some((dataset) => dataset.name === name && !dataset.sample_count);
}
