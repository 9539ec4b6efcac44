// The button in the App's header that lists jobs, and tells when one has ended.
import { React, mui, recoil, runBuiltIn, state } from "./app.js";
import { Icon } from "./parts/Icon.jsx";
import { Muted } from "./parts/layout.jsx";
import { call, useAction, useAnswer } from "./server.js";

const { Box, Button, CircularProgress, LinearProgress, Popover, Stack, Typography } = mui;
const BUSY_POLL_MS = 700;
const IDLE_POLL_MS = 8000;
const COLOURS = { failed: "error.main", interrupted: "warning.main" };

// By id, the jobs whose end is awaited: true for those that a form of this tab reports itself.
const awaited = new Map();
const signals = new EventTarget();
const isRunning = (job) => job.state === "running" || job.state === "cancelling";

// Resolves to the job once it has ended. `onProgress` gets it while it runs.
export function watchJob(id, { isReported = false, onProgress } = {}) {
  awaited.set(id, isReported);
  if (onProgress) {
    signals.addEventListener(`${id} progress`, ({ detail }) => onProgress(detail));
  }
  signals.dispatchEvent(new Event("started"));
  return new Promise((resolve) => {
    signals.addEventListener(id, ({ detail }) => resolve(detail), { once: true });
  });
}

// Like `useAction`, for calls that start a job: it is loading until that has ended.
export function useJob(context) {
  const action = useAction(context);
  const [running, setRunning] = React.useState(false);
  async function act(name, args) {
    const id = await action.act(name, args);
    if (!id) return false;
    setRunning(true);
    const job = await watchJob(id);
    setRunning(false);
    return job.state === "done";
  }
  return { ...action, act, loading: action.loading || running };
}

function useJobs() {
  const [jobs, setJobs] = React.useState([]);
  const notify = state.useNotification();
  const dataset = recoil.useRecoilValue(state.datasetName);

  function announce(job) {
    const isReported = awaited.get(job.id);
    awaited.delete(job.id);
    signals.dispatchEvent(new CustomEvent(job.id, { detail: job }));

    if (job.dataset !== dataset || (isReported && job.state === "done")) return;
    if (!isReported) {
      const [headline] = job.text.split("\n");
      notify({ msg: headline, variant: job.state === "failed" ? "error" : "info" });
    }
    runBuiltIn("reload_dataset");
  }

  function follow(job) {
    if (isRunning(job)) {
      if (!awaited.has(job.id)) awaited.set(job.id, false);
      signals.dispatchEvent(new CustomEvent(`${job.id} progress`, { detail: job }));
    } else if (awaited.has(job.id)) {
      announce(job);
    }
  }

  React.useEffect(() => {
    let timer = null;
    let isMounted = true;

    async function poll() {
      const latest = await call("header.recent_jobs").catch(() => null);
      if (!isMounted) return;
      if (latest) {
        latest.forEach(follow);
        setJobs(latest);
      }
      clearTimeout(timer);
      timer = setTimeout(poll, awaited.size ? BUSY_POLL_MS : IDLE_POLL_MS);
    }

    signals.addEventListener("started", poll);
    poll();
    return () => {
      isMounted = false;
      clearTimeout(timer);
      signals.removeEventListener("started", poll);
    };
  }, [dataset]);
  return jobs;
}

export function JobsButton() {
  const jobs = useJobs();
  const [anchor, setAnchor] = React.useState(null);
  const running = jobs.filter(isRunning);
  const spinner = <CircularProgress size={14} color="inherit" />;
  return (
    <>
      <Button
        data-cy="agv-jobs"
        size="small"
        startIcon={running.length ? spinner : <Icon name="jobs" />}
        onClick={(event) => setAnchor(event.currentTarget)}
        sx={{ color: running.length ? "primary.main" : "text.secondary", textTransform: "none" }}
      >
        {buttonText(running)}
      </Button>
      <Popover
        open={Boolean(anchor)}
        anchorEl={anchor}
        onClose={() => setAnchor(null)}
        anchorOrigin={{ vertical: "bottom", horizontal: "right" }}
        transformOrigin={{ vertical: "top", horizontal: "right" }}
      >
        <Stack spacing={2} sx={{ p: 2, width: 400, maxHeight: "70vh" }}>
          <Account />
          {jobs.map((job) => (
            <JobRow key={job.id} job={job} />
          ))}
          {!jobs.length && (
            <Muted>Steps that you start are listed here. They go on when the tab closes.</Muted>
          )}
        </Stack>
      </Popover>
    </>
  );
}

function buttonText(running) {
  if (running.length === 0) return "Jobs";
  if (running.length === 1) return `${Math.round(100 * running[0].share)}%`;
  return `${running.length} jobs`;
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

function JobRow({ job }) {
  return (
    <Box data-cy="agv-job">
      <Stack direction="row" alignItems="center" justifyContent="space-between" spacing={1}>
        <Typography fontWeight={600} noWrap title={job.label}>
          {job.label}
        </Typography>
        {job.state === "running" ? (
          <Button size="small" onClick={() => call("header.cancel", { job_id: job.id })}>
            Cancel
          </Button>
        ) : (
          <Muted color={COLOURS[job.state]} sx={{ flex: "none" }}>
            {job.state}
          </Muted>
        )}
      </Stack>
      <Muted noWrap>{[job.dataset, job.author].filter(Boolean).join(" · ")}</Muted>
      {isRunning(job) && (
        <LinearProgress variant="determinate" value={100 * job.share} sx={{ my: 0.5 }} />
      )}
      <Typography
        variant="body2"
        sx={{ whiteSpace: "pre-line", overflowWrap: "anywhere", maxHeight: 80, overflow: "auto" }}
      >
        {job.text}
      </Typography>
    </Box>
  );
}
