import { React, runBuiltIn, useChoice } from "../app.js";
import { watchJob } from "../jobs.jsx";
import { tryCall, useAction, useDatasetContext, useViewContext } from "../server.js";

const POLL_MS = 600;

// The conversation lives on the server. This only follows it, and passes on what the user says.
export function useConversation() {
  const dataset = useDatasetContext();
  const action = useAction(useViewContext());
  const [id, setId] = useChoice(`conversation ${dataset.dataset_name}`, null);
  const [answer, setAnswer] = React.useState({});
  const [job, setJob] = React.useState(null);
  const isBusy = Boolean(job) || action.loading || answer.data?.state === "running";

  React.useEffect(() => {
    let timer = null;
    let isCurrent = true;

    async function poll() {
      const next = await tryCall("assistant.state", { id }, dataset);
      if (!isCurrent) return;
      setAnswer((old) => ({ data: old.data, ...next, wasBusy: isBusy }));
      if (id === null && next.data?.id) setId(next.data.id);
      if (isBusy) timer = setTimeout(poll, POLL_MS);
    }

    poll();
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [id, isBusy, dataset.dataset_name]);

  async function start(name, args) {
    const started = await action.act(name, { id, ...args });
    if (!started) return undefined;
    setId(started.id);
    setJob({ id: started.job });
    watchJob(started.job, { isReported: true, onProgress: setJob }).then((ended) => {
      setJob(null);
      if (ended.state === "done") runBuiltIn("reload_dataset");
      else setAnswer((old) => ({ ...old, failure: ended.text }));
    });
    return true;
  }

  const loading = isBusy || answer.wasBusy || !(answer.data || answer.problem);
  return {
    ...answer.data,
    job,
    loading,
    waits: [{ loading, problem: answer.problem ?? answer.failure }, action],
    act: (name, args) => action.act(name, { id, ...args }),
    open: setId,
    say: (text, options) => start("assistant.say", { text, ...options }),
    reply: (verdict, text) => start("assistant.reply", { verdict, text }),
  };
}
