import { React } from "../app.js";
import { useRefresh } from "../refresh.js";
import { tryCall, useAnswer, useViewContext } from "../server.js";

// One video's tracks. A verdict shows at once, and is saved after those before it.
export function useSheet(source, place) {
  const context = useViewContext();
  const answer = useAnswer("tracks.sheet", { source, place }, context);
  const refresh = useRefresh();

  const [expected, setExpected] = React.useState({}); // By id, what tracks will be once saved.
  const [unsaved, setUnsaved] = React.useState(0);
  const [problem, setProblem] = React.useState();
  const [undoable, setUndoable] = React.useState([]);
  const queue = React.useRef({ last: Promise.resolve(), length: 0 }).current;

  const isSettled = !unsaved && !answer.loading;
  React.useEffect(() => {
    if (isSettled) setExpected({});
  }, [isSettled]);

  // `send` resolves to the server's reply, and so does this.
  async function enqueue(send) {
    if (!queue.length) setProblem();
    setUnsaved(++queue.length);
    queue.last = queue.last.then(send);

    const reply = await queue.last;
    if (reply.problem) setProblem(reply.problem);
    if (queue.length === 1) refresh();
    setUnsaved(--queue.length);
    return reply;
  }

  // `outcome` is what the first of the tracks will then be like.
  function judge(tracks, args, outcome = {}) {
    const [track] = tracks;
    const at = { source: answer.data.source, place: answer.data.place };
    const all = { ...at, ids: tracks.map(({ id }) => id), ...args };
    setExpected((old) => ({ ...old, [track.id]: { ...old[track.id], ...outcome } }));

    const saved = enqueue(() => tryCall("tracks.judge", all, context));
    setUndoable((old) => [...old, { track, saved }]);
    saved.then((reply) => {
      if (reply.problem) setUndoable((old) => old.filter((entry) => entry.saved !== saved));
    });
  }

  // Gives the track whose verdict is taken back.
  function undo() {
    const last = undoable.at(-1);
    if (!last) return undefined;
    setUndoable((old) => old.slice(0, -1));
    setExpected((old) => ({ ...old, [last.track.id]: last.track }));

    enqueue(async () => {
      const { data: token } = await last.saved;
      return token ? tryCall("tracks.undo", { token }, context) : {};
    });
    return last.track;
  }

  return {
    sheet: answer.data,
    tracks: (answer.data?.tracks ?? []).map((track) => ({ ...track, ...expected[track.id] })),
    judge,
    undo,
    canUndo: undoable.length > 0,
    forgetVerdicts: () => setUndoable([]),
    loading: !isSettled,
    isSaving: unsaved > 0,
    problem: problem ?? answer.problem,
  };
}
