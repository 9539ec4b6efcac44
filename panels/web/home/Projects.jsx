// The projects' cards, on the home page and in their panel.
import { React, mui, state } from "../app.js";
import { useJob } from "../jobs.jsx";
import { Icon } from "../parts/Icon.jsx";
import { CARD, Columns, Muted, Row, Section } from "../parts/layout.jsx";
import { useAskAgain } from "../server.js";
import { counted, when } from "../text.js";
import { DownloadLink, LINE } from "./DownloadLink.jsx";
import { datasetPath, openDataset } from "./pages.js";
import { AddDataset, DeleteProject, EditProject } from "./ProjectDialogs.jsx";

const { Alert, Box, Button, ButtonBase, Stack, Typography } = mui;
const NEW_PROJECT = { name: "", description: "", tags: [] };
const PICTURES_ON_COVER = 3;

export function Projects({ home }) {
  const [dialog, setDialog] = React.useState(null);
  const show = (Dialog, project) => setDialog({ Dialog, project });
  const creator = (
    <Button size="small" variant="contained" onClick={() => show(EditProject, NEW_PROJECT)}>
      New Project
    </Button>
  );
  return (
    <Section title="Projects" controls={creator} spacing={1.25}>
      <Columns least={260} gap={2} fill>
        {home.projects.map((project) => (
          <Card key={project.card.name} {...project} mayBackUp={home.may_back_up} show={show} />
        ))}
      </Columns>
      {dialog && (
        <dialog.Dialog project={dialog.project} home={home} onClose={() => setDialog(null)} />
      )}
    </Section>
  );
}

function Card({ card, datasets, downloads, mayBackUp, show }) {
  const backup = useBackup(card.name);
  const open = () => (datasets.length ? openDataset(datasets[0].name) : show(AddDataset, card));
  const action = (text, onClick, props) => (
    <Button size="small" onClick={onClick} sx={{ minWidth: 0, px: 0.75 }} {...props}>
      {text}
    </Button>
  );

  return (
    <Stack
      data-cy="agv-project"
      sx={{ ...CARD, borderRadius: 2, overflow: "hidden", bgcolor: "background.level1" }}
    >
      <ButtonBase aria-label={`Open ${card.name}`} onClick={open}>
        <Cover datasets={datasets} />
      </ButtonBase>
      <Box sx={{ px: 1.5, pt: 1, pb: 0.5, overflowWrap: "anywhere" }}>
        <Typography fontWeight={700}>{card.name}</Typography>
        {card.description && <Muted color="text.primary">{card.description}</Muted>}
        {card.tags.length > 0 && <Muted>{card.tags.map((tag) => `#${tag}`).join(" ")}</Muted>}
        <Muted>
          {counted(card.images, "image")} · {counted(card.models, "model")}
        </Muted>
        <Muted variant="caption">Edited {when(card.edited_at)}</Muted>
      </Box>
      <Stack sx={{ px: 0.75, maxHeight: 200, overflow: "hidden auto" }}>
        {datasets.map((dataset) => (
          <DatasetLink key={dataset.name} dataset={dataset} />
        ))}
      </Stack>
      <Stack sx={{ px: 0.75, maxHeight: 100, overflow: "hidden auto" }}>
        {downloads.map((download) => (
          <DownloadLink key={download.url} download={download} />
        ))}
      </Stack>
      {backup.problem && <Alert severity="error">{backup.problem}</Alert>}
      <Row spacing={0} sx={{ mt: "auto", p: 0.75 }}>
        {action("Add a dataset", () => show(AddDataset, card))}
        {action("Edit", () => show(EditProject, card))}
        {mayBackUp && action("Back up", backup.start, { disabled: backup.loading })}
        {!card.is_default && action("Delete", () => show(DeleteProject, card), { color: "error" })}
      </Row>
    </Stack>
  );
}

// Once it is made, the card lists it as a download.
function useBackup(name) {
  const job = useJob({});
  const askAgain = useAskAgain();
  const [hasFailed, setHasFailed] = React.useState(false);

  async function start() {
    setHasFailed(!(await job.act("projects.back_up", { name })));
    askAgain();
  }

  const problem = job.problem ?? (hasFailed && "No backup was made; Jobs has the reason.");
  return { start, problem, loading: job.loading };
}

function Cover({ datasets }) {
  const [broken, setBroken] = React.useState([]);
  const paths = new Set(datasets.map(({ thumbnail }) => thumbnail));
  const pictures = [...paths].filter((path) => path && !broken.includes(path));
  return (
    <Stack
      direction="row"
      spacing="2px"
      alignItems="center"
      justifyContent="center"
      sx={{ width: "100%", height: 112, bgcolor: "action.hover" }}
    >
      {pictures.slice(0, PICTURES_ON_COVER).map((path) => (
        <Box
          key={path}
          component="img"
          alt=""
          loading="lazy"
          src={state.getSampleSrc(path)}
          onError={() => setBroken((known) => [...known, path])}
          sx={{ flex: 1, minWidth: 0, height: "100%", objectFit: "cover" }}
        />
      ))}
      {!pictures.length && <Icon name="projects" sx={{ fontSize: 36, opacity: 0.35 }} />}
    </Stack>
  );
}

function DatasetLink({ dataset: { name, sample_count: count } }) {
  return (
    <ButtonBase data-cy="agv-dataset" href={datasetPath(name)} title={name} sx={LINE}>
      <Icon name="overview" sx={{ color: "primary.main" }} />
      <Muted color="text.primary" fontWeight={600} noWrap>
        {name}
      </Muted>
      <Muted variant="caption" sx={{ flex: "none", ml: "auto" }}>
        {count ? counted(count, "sample") : "empty"}
      </Muted>
    </ButtonBase>
  );
}
