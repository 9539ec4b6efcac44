import { React } from "../app.js";
import { useRefresh } from "../refresh.js";
import { tryCall, useAnswer, useDatasetContext } from "../server.js";

// The batch to correct. A correction shows at once, and is saved after those before it.
export function useBatch() {
  const context = useDatasetContext();
  const answer = useAnswer("teaching.batch", {}, context);
  const refresh = useRefresh();

  const [expected, setExpected] = React.useState({}); // By id, images as they will be once saved.
  const [unsaved, setUnsaved] = React.useState(0);
  const [problem, setProblem] = React.useState();
  const queue = React.useRef({ last: Promise.resolve(), length: 0, failedId: null }).current;

  const isSettled = !unsaved && !answer.loading;
  React.useEffect(() => {
    if (isSettled) setExpected({});
  }, [isSettled]);

  async function save(name, image, args) {
    // What followed a correction that failed, such as "done", was meant for another image.
    if (queue.failedId === image.id) return false;
    const target = { field: answer.data.field, sample_id: image.id };
    const reply = await tryCall(`teaching.${name}`, { ...target, ...args }, context);
    if (reply.problem) {
      queue.failedId = image.id;
      setProblem(`${image.name}: ${reply.problem}`);
    }
    return !reply.problem;
  }

  // `image` is as it will be after the call. Resolves to whether that was saved.
  async function correct(name, image, args) {
    if (!queue.length) {
      queue.failedId = null;
      setProblem();
    }
    setExpected((old) => ({ ...old, [image.id]: image }));
    setUnsaved(++queue.length);

    queue.last = queue.last.then(() => save(name, image, args));
    const isSaved = await queue.last;
    if (queue.length === 1) refresh();
    setUnsaved(--queue.length);
    return isSaved;
  }

  return {
    batch: answer.data,
    images: (answer.data?.images ?? []).map((image) => expected[image.id] ?? image),
    correct,
    loading: !isSettled,
    isSaving: unsaved > 0,
    problem: problem ?? answer.problem,
  };
}
