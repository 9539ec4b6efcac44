// Keeps the grid true to its dataset. Filters and picks outlive a reload because the server gives
// the dataset a lasting id; see `storage/app_identity.py`.
import { React, recoil, state } from "./app.js";
import { currentPicks, useLastingPicks } from "./picks.js";
import { tryCall, useAskAgain } from "./server.js";
import { useExpectFields } from "./sidebar.js";

const isStale = recoil.atom({ key: "agvGridIsStale", default: false });
const drawnMarks = new Map(); // By dataset, the mark that it had when the grid was last drawn.

// Gives `refresh()`, which has the panels ask again and the grid and its fields reloaded.
export function useRefresh() {
  const askAgain = useAskAgain();
  const setStale = recoil.useSetRecoilState(isStale);
  return () => {
    askAgain();
    setStale(true);
  };
}

// Does what `refresh` asks for, and gives `notice(grid)` for each `GridState` that is polled.
export function useFreshGrid() {
  const dataset = recoil.useRecoilValue(state.datasetName);
  const [isDue, setDue] = recoil.useRecoilState(isStale);
  const refresh = useRefresh();
  const reload = useReload();
  useLastingPicks();
  useConfiguredMediaField(false, "gridMediaField");
  useConfiguredMediaField(true, "modalMediaField");

  // The sample view pages through the grid, and its sample may no longer be in the view.
  const isSampleOpen = recoil.useRecoilValue(state.isModalActive);
  React.useEffect(() => {
    if (!isDue || isSampleOpen) return;
    setDue(false);
    if (dataset) reload(dataset);
  }, [isDue, isSampleOpen]);

  React.useEffect(() => () => drawnMarks.delete(dataset), [dataset]);

  return function notice(grid) {
    if (!dataset) return;
    if (!grid) return goHome();
    const drawn = drawnMarks.get(dataset);
    drawnMarks.set(dataset, grid.mark);
    if (drawn && drawn !== grid.mark) refresh();
  };
}

const goHome = () => window.location.assign("/");

function useReload() {
  const reloadPage = state.useRefresh();
  const isRootView = recoil.useRecoilValue(state.isRootView);
  const [selected, setSelected] = recoil.useRecoilState(state.selectedSamples);
  const dropLostFields = useDropLostFields();
  const expectFields = useExpectFields();

  return async function reload(dataset) {
    // In a view of patches or clips, what is selected is not a sample of the dataset.
    const ids = isRootView ? [...selected.keys()] : [];
    const { data } = await tryCall("header.status", { dataset, selected: ids });
    if (!data) return;
    if (!data.grid) return goHome();

    const { mark, fields, deleted } = data.grid;
    drawnMarks.set(dataset, mark);
    if (deleted.length) {
      const gone = new Set(deleted);
      setSelected((ticked) => new Map([...ticked].filter(([id]) => !gone.has(id))));
    }
    if (isRootView) dropLostFields(fields);
    expectFields(dataset, data.grid);
    reloadPage();
  };
}

// Going back to a version can take away a field that a filter or a pick names.
function useDropLostFields() {
  return recoil.useRecoilCallback(({ snapshot, set }) => (fields) => {
    const exists = (path) => /^(_|frames\.)/.test(path) || fields.includes(path.split(".")[0]);

    function keepOnly(atom, isKept) {
      const entries = Object.entries(snapshot.getLoadable(atom).getValue());
      if (!entries.every(isKept)) set(atom, Object.fromEntries(entries.filter(isKept)));
    }
    keepOnly(state.filters, ([path]) => exists(path));
    keepOnly(currentPicks, ([, pick]) => !pick.labels || exists(pick.labels[0]));
  });
}

// The App reads this setting only when it opens a dataset, but the first TIFF or HEIC changes it.
function useConfiguredMediaField(isModal, setting) {
  const dataset = recoil.useRecoilValue(state.datasetName);
  const field = recoil.useRecoilValue(state.datasetAppConfig)?.[setting];
  const setField = recoil.useSetRecoilState(state.selectedMediaField(isModal));
  const known = React.useRef({ dataset, field });

  React.useEffect(() => {
    const hasChanged = known.current.dataset === dataset && known.current.field !== field;
    known.current = { dataset, field };
    if (hasChanged && field) setField(field);
  }, [dataset, field]);
}
