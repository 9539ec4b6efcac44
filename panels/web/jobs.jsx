// Follows the jobs on the server, and tells when one of this tab's has ended.
import { React, recoil, state } from "./app.js";
import { useRefresh } from "./refresh.js";
import { call, useAction, useAskAgain } from "./server.js";

const BUSY_POLL_MS = 700;
const IDLE_POLL_MS = 4000;

// By id, the jobs that this tab has started, each with its options.
const awaited = new Map();
const signals = new EventTarget();

export const isRunning = (job) => job.state === "running" || job.state === "cancelling";
export const isOver = (job) => !isRunning(job) && job.state !== "scheduled";

// The latest that is known of each job, newest first.
export const recentJobs = recoil.atom({ key: "agvJobs", default: [] });

// Resolves to the job once it has ended. `onProgress` gets it while it runs. `isReported` if the
// caller shows its end, and `leavesDataset` if the grid need not be drawn anew after it.
export function watchJob(id, { isReported, leavesDataset, onProgress } = {}) {
  awaited.set(id, { isReported, leavesDataset });
  if (onProgress) {
    signals.addEventListener(`${id} progress`, ({ detail }) => onProgress(detail));
  }
  signals.dispatchEvent(new Event("poll"));
  return new Promise((resolve) => {
    signals.addEventListener(id, ({ detail }) => resolve(detail), { once: true });
  });
}

// For a job whose end was to be shown by a dialog that has been closed.
export function notifyOfEnd(id) {
  if (awaited.has(id)) awaited.get(id).isReported = false;
}

export async function cancelJob(id) {
  await call("header.cancel", { job_id: id });
  signals.dispatchEvent(new Event("poll"));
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

// One component calls this. `onEnd` gets each job of this tab whose end nothing else shows.
export function usePolling({ onEnd, onGrid }) {
  const dataset = recoil.useRecoilValue(state.datasetName);
  const setJobs = recoil.useSetRecoilState(recentJobs);
  const askAgain = useAskAgain();
  const refresh = useRefresh();

  function follow(job) {
    if (!isOver(job)) {
      signals.dispatchEvent(new CustomEvent(`${job.id} progress`, { detail: job }));
      return;
    }
    const { isReported, leavesDataset } = awaited.get(job.id);
    if (!isReported) onEnd(job);
    awaited.delete(job.id);
    signals.dispatchEvent(new CustomEvent(job.id, { detail: job }));
    if (leavesDataset || job.dataset !== dataset) askAgain();
    else refresh();
  }

  const onStatus = React.useRef();
  onStatus.current = ({ jobs, grid }) => {
    setJobs(jobs);
    jobs.filter((job) => awaited.has(job.id)).forEach(follow);
    onGrid?.(grid);
  };

  React.useEffect(() => {
    let timer = null;
    let isMounted = true;

    async function poll() {
      const status = await call("header.status", { dataset }).catch(() => null);
      if (!isMounted) return;
      if (status) onStatus.current(status);

      const isBusy = status?.jobs.some((job) => awaited.has(job.id) && isRunning(job));
      clearTimeout(timer);
      timer = setTimeout(poll, isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
    }

    signals.addEventListener("poll", poll);
    poll();
    return () => {
      isMounted = false;
      clearTimeout(timer);
      signals.removeEventListener("poll", poll);
    };
  }, [dataset]);
}
