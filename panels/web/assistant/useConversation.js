import { React, useChoice } from "../app.js";
import { watchJob } from "../jobs.jsx";
import { tryCall, useAction, useDatasetContext, useGridContext } from "../server.js";

const POLL_MS = 600;

// The conversation and its job live on the server, so a reload loses neither. This only follows
// them, and passes on what the user says.
export function useConversation() {
  const dataset = useDatasetContext();
  const action = useAction(useGridContext());
  const [id, setId] = useChoice(`conversation ${dataset.dataset_name}`, null);
  const [answer, setAnswer] = React.useState({});
  const [sent, setSent] = React.useState(0);
  const job = answer.data?.job;

  React.useEffect(() => {
    let timer = null;
    let isCurrent = true;

    async function poll() {
      const next = await tryCall("assistant.state", { id }, dataset);
      if (!isCurrent) return;
      setAnswer((old) => ({ data: old.data, ...next, count: sent }));
      if (id === null && next.data?.id) setId(next.data.id);
      if (next.data?.state === "running") timer = setTimeout(poll, POLL_MS);
    }

    poll();
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [id, sent, dataset.dataset_name]);

  // The grid is refreshed when a job that is watched ends.
  React.useEffect(() => {
    if (job) watchJob(job.id, { isReported: true });
  }, [job?.id]);

  async function start(name, args) {
    const started = await action.act(name, { id, ...args });
    if (started) {
      setId(started.id);
      watchJob(started.job, { isReported: true });
    }
    setSent((count) => count + 1);
    return started && true;
  }

  const isAwaited = answer.count !== sent;
  const isRunning = answer.data?.state === "running" && !answer.problem;
  const loading = action.loading || isAwaited || isRunning;
  const last = answer.data?.turns.at(-1);
  const waiting = last?.tasks.find(({ status }) => status === "waiting");
  return {
    ...answer.data,
    loading,
    waiting,
    waits: [{ loading, problem: answer.problem ?? answer.data?.failure }, action],
    act: (name, args) => action.act(name, { id, ...args }),
    open: setId,
    say: (text, options) => start("assistant.say", { text, seen: waiting?.digest, ...options }),
    reply: (verdict, text) => start("assistant.reply", { verdict, text, seen: waiting?.digest }),
  };
}
