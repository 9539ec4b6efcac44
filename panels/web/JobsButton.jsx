// The button in the App's header that lists the jobs.
import { React, mui, recoil, state, useShowDialog } from "./app.js";
import { cancelJob, isOver, isRunning, recentJobs, usePolling } from "./jobs.jsx";
import { Icon } from "./parts/Icon.jsx";
import { Muted, PLAIN_BUTTONS } from "./parts/layout.jsx";
import { useAnswer } from "./server.js";
import { dialogOfJob } from "./steps/StepDialog.jsx";

const { Box, Button, CircularProgress, LinearProgress, Popover, Stack, Typography } = mui;
const COLOURS = { failed: "error.main", interrupted: "warning.main" };
const headlineOf = (job) => job.text.split("\n")[0];

// `onGrid` gets the state of the open dataset at each poll.
export function JobsButton({ onGrid }) {
  const jobs = recoil.useRecoilValue(recentJobs);
  const [anchor, setAnchor] = React.useState(null);
  const notify = state.useNotification();
  const showDialog = useShowDialog();

  function open(job) {
    setAnchor(null);
    showDialog(dialogOfJob(job));
  }

  function onEnd(job) {
    notify({
      msg: headlineOf(job),
      variant: job.state === "failed" ? "error" : "info",
      actions: [{ label: "Open", onClick: () => open(job) }],
    });
  }
  usePolling({ onEnd, onGrid });

  const unfinished = jobs.filter((job) => !isOver(job));
  const spinner = <CircularProgress size={14} color="inherit" />;
  return (
    <>
      <Button
        data-cy="agv-jobs"
        size="small"
        startIcon={unfinished.some(isRunning) ? spinner : <Icon name="jobs" />}
        onClick={(event) => setAnchor(event.currentTarget)}
        sx={{
          color: unfinished.length ? "primary.main" : "text.secondary",
          textTransform: "none",
          whiteSpace: "nowrap",
        }}
      >
        {buttonText(unfinished)}
      </Button>
      <Popover
        open={Boolean(anchor)}
        anchorEl={anchor}
        onClose={() => setAnchor(null)}
        anchorOrigin={{ vertical: "bottom", horizontal: "right" }}
        transformOrigin={{ vertical: "top", horizontal: "right" }}
      >
        <Stack spacing={2} sx={{ p: 2, width: 400, maxHeight: "70vh", ...PLAIN_BUTTONS }}>
          <Account />
          {jobs.map((job) => (
            <JobRow key={job.id} job={job} onOpen={() => open(job)} />
          ))}
          {!jobs.length && (
            <Muted>Steps that you start are listed here. They go on when the tab closes.</Muted>
          )}
        </Stack>
      </Popover>
    </>
  );
}

function buttonText(unfinished) {
  if (unfinished.length === 0) return "Jobs";
  if (unfinished.length > 1) return `${unfinished.length} jobs`;
  const [job] = unfinished;
  return isRunning(job) ? `${Math.round(100 * job.share)}%` : "1 waiting";
}

function Account() {
  const { data: user } = useAnswer("header.account", {}, {});
  if (!user) return null;
  return (
    <Stack direction="row" alignItems="center" justifyContent="space-between">
      <Muted noWrap>Signed in as {user}</Muted>
      {/* A form would not do: the App's page hides its origin, and the guard then refuses. */}
      <Button size="small" href="/sign-out" sx={{ flex: "none" }}>
        Sign out
      </Button>
    </Stack>
  );
}

function JobRow({ job, onOpen }) {
  const canCancel = job.state === "running" || job.state === "scheduled";
  return (
    <Box data-cy="agv-job">
      <Stack direction="row" alignItems="center" spacing={1}>
        <Typography fontWeight={600} noWrap title={job.label}>
          {job.label}
        </Typography>
        <Muted color={COLOURS[job.state]} sx={{ flex: "1 0 auto" }}>
          {job.state}
        </Muted>
        {canCancel && (
          <Button size="small" onClick={() => cancelJob(job.id)}>
            Cancel
          </Button>
        )}
        {job.download && (
          <Button size="small" href={job.download} download>
            Download
          </Button>
        )}
        {isOver(job) && (
          <Button size="small" onClick={onOpen}>
            Open
          </Button>
        )}
      </Stack>
      <Muted noWrap>{[job.dataset, job.author].filter(Boolean).join(" · ")}</Muted>
      {isRunning(job) && (
        <LinearProgress variant="determinate" value={100 * job.share} sx={{ my: 0.5 }} />
      )}
      <Typography variant="body2" sx={{ overflowWrap: "anywhere" }}>
        {headlineOf(job)}
      </Typography>
    </Box>
  );
}
