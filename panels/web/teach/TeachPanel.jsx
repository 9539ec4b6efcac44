import { React, mui, recoil, state, useChoice, usePrompt } from "../app.js";
import { isOver, recentJobs, useJob } from "../jobs.jsx";
import { Chart, PlotlyLoader } from "../parts/Chart.jsx";
import { Columns, Empty, Muted, Panel, Row, Section } from "../parts/layout.jsx";
import { useDatasetContext } from "../server.js";
import { Corrector } from "./Corrector.jsx";
import { COLOURS } from "./Picture.jsx";
import { useBatch } from "./useBatch.js";

const { Alert, Box, Button, ButtonBase, Stack, Typography } = mui;
const JOB_LABEL = "Teach a detector";

export function TeachPanel() {
  const review = useBatch();
  const teaching = useJob(useDatasetContext());
  const prompt = usePrompt();
  const job = useRunningRound();
  const [shownId, show] = useChoice("image", null);
  const { batch, images, correct } = review;

  const waiting = images.filter((image) => !image.is_done);
  const image = images.find(({ id }) => id === shownId) ?? waiting[0] ?? images[0];
  const place = images.indexOf(image);
  const move = (by) => show(images.at((place + by) % images.length).id);

  function showNextWaiting() {
    const others = [...images.slice(place + 1), ...images.slice(0, place)];
    show((others.find((other) => !other.is_done) ?? image).id);
  }

  if (!batch) {
    return (
      <Panel name="teach" waits={[review]}>
        {batch === null && (
          <Empty title="Teach a detector as you label" steps={{ "Start teaching": "teach" }}>
            You correct a few pre-labelled images, it learns from them, and the next ones need fewer
            corrections. It starts from your labels, or from the classes' names.
          </Empty>
        )}
      </Panel>
    );
  }

  const isTeaching = teaching.loading || Boolean(job);
  return (
    <Panel name="teach" waits={[review, teaching]} sx={{ gap: 1.5 }}>
      <PlotlyLoader />
      <Row>
        <Typography data-cy="agv-done" fontWeight={600} sx={{ flex: "none" }}>
          {images.length - waiting.length} of {images.length} done
        </Typography>
        <Muted noWrap title={image?.name} sx={{ flex: "1 1 0" }}>
          {image?.name}
        </Muted>
        <Button size="small" disabled={isTeaching} onClick={() => prompt("teach", batch.arguments)}>
          Settings…
        </Button>
        <Button
          size="small"
          variant={waiting.length ? "outlined" : "contained"}
          disabled={isTeaching || review.isSaving}
          onClick={() => teaching.act("teaching.again", { field: batch.field })}
        >
          Teach again
        </Button>
      </Row>
      {job && <Alert severity="info">{job.text}</Alert>}
      <Progress images={images} shown={image} onShow={show} />
      {image && (
        <Corrector
          key={image.id}
          image={image}
          field={batch.field}
          classes={batch.classes}
          correct={correct}
          onMove={move}
          onDone={showNextWaiting}
        />
      )}
      <Columns least={280}>
        {batch.curve && <Chart chart={batch.curve} />}
        <Section title="The last round" data-cy="agv-notes">
          {batch.notes.map((note) => (
            <Muted key={note}>{note}</Muted>
          ))}
          {!image && <Muted>No image is left to correct.</Muted>}
        </Section>
      </Columns>
    </Panel>
  );
}

// Whichever tab or form started it.
function useRunningRound() {
  const dataset = recoil.useRecoilValue(state.datasetName);
  const jobs = recoil.useRecoilValue(recentJobs);
  return jobs.find((job) => job.label === JOB_LABEL && job.dataset === dataset && !isOver(job));
}

// A bar with a piece for each image.
function Progress({ images, shown, onShow }) {
  return (
    <Stack direction="row" sx={{ gap: images.length > 60 ? 0 : "3px" }}>
      {images.map((image) => (
        <ButtonBase
          key={image.id}
          title={image.name}
          aria-current={image === shown}
          tabIndex={-1}
          onClick={() => onShow(image.id)}
          sx={{ flex: "1 1 0", py: 0.5 }}
        >
          <Box
            sx={{
              width: "100%",
              height: 8,
              borderRadius: 0.5,
              bgcolor: image.is_done ? COLOURS.kept : "action.disabled",
              outline: image === shown ? "2px solid" : "none",
            }}
          />
        </ButtonBase>
      ))}
    </Stack>
  );
}
