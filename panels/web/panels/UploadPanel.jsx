import { React, mui, usePrompt } from "../app.js";
import { useDatasetContext } from "../server.js";
import { droppedFiles, pickedFiles, upload } from "./upload.js";

const { Alert, Button, LinearProgress, Stack, Typography } = mui;

export function UploadPanel() {
  const prompt = usePrompt();
  const context = useDatasetContext();
  const [progress, setProgress] = React.useState(null);
  const [error, setError] = React.useState(null);
  const [hovering, setHovering] = React.useState(false);
  const busy = progress !== null;

  async function take(arriving) {
    setError(null);
    setProgress(0);
    try {
      const files = await arriving;
      if (!files.length) throw new Error("There are no files in what was dropped.");
      const source = await upload(files, setProgress, context);
      prompt("ingest", { source: { absolute_path: source } });
    } catch (problem) {
      setError(problem.message);
    } finally {
      setProgress(null);
    }
  }

  const hover = (over) => (event) => {
    event.preventDefault();
    setHovering(over);
  };

  function drop(event) {
    hover(false)(event);
    if (!busy) take(droppedFiles(event.dataTransfer));
  }

  function pick({ target }) {
    take(pickedFiles(target.files));
    target.value = "";
  }

  return (
    <Stack
      data-cy="agv-upload"
      spacing={2}
      alignItems="center"
      justifyContent="center"
      onDragOver={hover(true)}
      onDragLeave={hover(false)}
      onDrop={drop}
      sx={{
        "& .MuiButton-root": { textTransform: "none" },
        m: 2,
        p: 2,
        height: "calc(100% - 32px)",
        border: "2px dashed",
        borderRadius: 2,
        borderColor: hovering ? "primary.main" : "divider",
      }}
    >
      <Typography variant="h6">Drop files or folders here</Typography>
      <Typography color="text.secondary" align="center">
        Images, videos, PDFs and zip archives, with their labels
      </Typography>
      <Stack direction="row" spacing={1} useFlexGap flexWrap="wrap" justifyContent="center">
        <Button component="label" variant="outlined" disabled={busy}>
          Choose files
          <input hidden multiple type="file" onChange={pick} />
        </Button>
        <Button component="label" variant="outlined" disabled={busy}>
          Choose a folder
          <input hidden webkitdirectory="" type="file" onChange={pick} />
        </Button>
        <Button variant="outlined" disabled={busy} onClick={() => prompt("ingest")}>
          Folder on the server
        </Button>
      </Stack>
      {busy && (
        <LinearProgress variant="determinate" value={100 * progress} sx={{ width: "80%" }} />
      )}
      {error && <Alert severity="error">{error}</Alert>}
    </Stack>
  );
}
