import { React, recoil, state } from "../app.js";
import { tryCall, useDatasetContext } from "../server.js";

const MOST_KEPT = 300;

// A strip holds as long as its track has the same boxes.
const keyOf = (track) => [track.id, track.first_frame, track.last_frame, track.boxes].join();

// Gives `stripOf(track)` for these tracks, which is undefined until its crops have come. With
// `frames`, a first and a last, they are of those frames alone. One request runs at a time.
export function useStrips({ source, place }, tracks, frames) {
  const context = useDatasetContext();
  // Boxes are corrected in the sample view, so the strips are cut anew after it.
  const isSampleOpen = recoil.useRecoilValue(state.isModalActive);
  const [round, setRound] = React.useState(0);
  const renew = () => setRound((count) => count + 1);
  React.useEffect(() => (isSampleOpen ? renew : undefined), [isSampleOpen]);

  const [strips, setStrips] = React.useState({});
  const [isBusy, setBusy] = React.useState(false);
  const [problem, setProblem] = React.useState();

  const nameOf = (track) => [context.dataset_name, source, place, frames, keyOf(track)].join("|");
  const missing = tracks.filter((track) => strips[nameOf(track)]?.round !== round);

  React.useEffect(() => {
    if (isBusy || !missing.length) return;
    setBusy(true);
    const args = { source, place, frames, ids: missing.map(({ id }) => id) };
    tryCall("tracks.strips", args, context).then((reply) => {
      const found = missing.map((track) => [
        nameOf(track),
        { crops: [], corrections: 0, ...reply.data?.[track.id], round },
      ]);
      setStrips((old) => Object.fromEntries([...Object.entries(old).slice(-MOST_KEPT), ...found]));
      setProblem(reply.problem);
      setBusy(false);
    });
  });

  return { stripOf: (track) => strips[nameOf(track)], renew, loading: missing.length > 0, problem };
}
