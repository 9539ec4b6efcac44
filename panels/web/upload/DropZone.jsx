import { React, mui } from "../app.js";
import { Icon } from "../parts/Icon.jsx";
import { Muted, PLAIN_BUTTONS, Row } from "../parts/layout.jsx";
import { useDatasetContext } from "../server.js";
import { askForServerFolder, receive, useArrival } from "./arrival.js";
import { droppedFiles, pickedFiles } from "./files.js";
import { UploadForm } from "./UploadForm.jsx";

const { Alert, Button, LinearProgress, Stack, Typography } = mui;
const hasFiles = (event) => event.dataTransfer.types.includes("Files");

// In a dataset, it gets that one's name, and the function that opens the whole form of `ingest`.
export function DropZone({ dataset, openFullForm }) {
  const context = useDatasetContext();
  const { waiting, progress, problem, result } = useArrival();
  const [isHovered, setIsHovered] = React.useState(false);

  const hover = (isOver) => (event) => {
    event.preventDefault();
    setIsHovered(isOver);
  };

  function drop(event) {
    hover(false)(event);
    receive(droppedFiles(event.dataTransfer), context);
  }

  return (
    <Stack
      data-cy="agv-upload"
      spacing={1.25}
      useFlexGap
      justifyContent="center"
      onDragOver={hover(true)}
      onDragLeave={hover(false)}
      onDrop={drop}
      sx={{
        p: 2,
        minWidth: 0,
        border: "2px dashed",
        borderRadius: 2,
        borderColor: isHovered ? "primary.main" : "text.disabled",
        bgcolor: isHovered ? "action.hover" : "transparent",
        overflowWrap: "anywhere",
        "& .MuiButton-outlined": { borderColor: "text.disabled" },
        ...PLAIN_BUTTONS,
      }}
    >
      {waiting ? (
        <UploadForm {...{ waiting, dataset, openFullForm }} isBusy={Boolean(progress)} />
      ) : (
        <Invitation
          isBusy={Boolean(progress)}
          onFiles={(files) => receive(files, context)}
          onServerFolder={() => (openFullForm ? openFullForm({}) : askForServerFolder())}
        />
      )}
      {progress && (
        <div>
          <LinearProgress variant="determinate" value={100 * progress.share} />
          <Muted align="center">{progress.text}</Muted>
        </div>
      )}
      {(problem || result) && (
        <Alert severity={problem ? "error" : "success"} sx={{ whiteSpace: "pre-line" }}>
          {problem ?? result}
        </Alert>
      )}
    </Stack>
  );
}

// A browser would leave the page to show a file that is dropped beside the zone.
export function useDropsAnywhere() {
  const context = useDatasetContext();
  React.useEffect(() => {
    const allow = (event) => hasFiles(event) && event.preventDefault();
    function drop(event) {
      if (event.defaultPrevented || !hasFiles(event)) return;
      event.preventDefault();
      receive(droppedFiles(event.dataTransfer), context);
    }

    window.addEventListener("dragover", allow);
    window.addEventListener("drop", drop);
    return () => {
      window.removeEventListener("dragover", allow);
      window.removeEventListener("drop", drop);
    };
  }, [context.dataset_name]);
}

function Invitation({ isBusy, onFiles, onServerFolder }) {
  function pick({ target }) {
    onFiles(pickedFiles(target.files));
    target.value = "";
  }

  return (
    <Stack spacing={1} alignItems="center" textAlign="center">
      <Icon name="upload" sx={{ fontSize: 32, color: "primary.main" }} />
      <Typography variant="h6" component="h2">
        Drop files or folders here
      </Typography>
      <Muted>Images, videos, PDFs and zip archives, with their labels</Muted>
      <Row justifyContent="center" sx={{ pt: 1 }}>
        <Button component="label" variant="contained" disabled={isBusy}>
          Choose files
          <input hidden multiple type="file" onChange={pick} />
        </Button>
        <Button component="label" variant="outlined" disabled={isBusy}>
          Choose a folder
          <input hidden webkitdirectory="" type="file" onChange={pick} />
        </Button>
        <Button variant="outlined" disabled={isBusy} onClick={onServerFolder}>
          Folder on the server
        </Button>
      </Row>
    </Stack>
  );
}
