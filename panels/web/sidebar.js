// What the App's sidebar needs besides the groups that `storage/sidebar.py` stores.
import { React, recoil, state } from "./app.js";

const APP_WIDTH = 300;
const NARROW_WIDTH = 260;
const NARROW_WINDOW = 1500;

// By dataset, the fields that have come since the page was loaded, and the stored groups.
const arrivals = recoil.atomFamily({
  key: "agvArrivedFields",
  default: { fields: [], stored: [] },
});

export function useTidySidebar() {
  usePlaceArrivedFields();

  const setWidth = recoil.useSetRecoilState(state.sidebarWidth(false));
  React.useEffect(() => {
    if (window.innerWidth >= NARROW_WINDOW) return;
    setWidth((width) => (width === APP_WIDTH ? NARROW_WIDTH : width));
  }, []);
}

// The App reads the stored groups once, and would list all fields that come later in one row.
// Gives the function to call, with a `GridState`, before the App reloads its dataset.
export function useExpectFields() {
  return recoil.useRecoilCallback(({ snapshot, set }) => (dataset, grid) => {
    const known = snapshot.getLoadable(state.sampleFields).valueMaybe() ?? [];
    const added = grid.fields.filter((name) => !known.some((field) => field.path === name));
    set(arrivals(dataset), ({ fields }) => ({
      fields: [...new Set([...fields, ...added])],
      stored: grid.sidebar_groups,
    }));
  });
}

// It watches for good, since each reload brings back the App's own places for these fields.
function usePlaceArrivedFields() {
  const dataset = recoil.useRecoilValue(state.datasetName);
  const { fields, stored } = recoil.useRecoilValue(arrivals(dataset));
  const [shown, setShown] = recoil.useRecoilState(state.sidebarGroupsDefinition(false));

  React.useEffect(() => {
    const misplaced = fields.filter((field) => {
      const [present, wanted] = [shown, stored].map((groups) => groupOf(field, groups));
      return wanted && wanted !== present && ["primitives", "other", field].includes(present);
    });
    if (misplaced.length) setShown(regrouped(shown, stored, new Set(misplaced)));
  }, [shown, fields, stored]);
}

const fieldOf = (path) => path.split(".")[0];

function groupOf(field, groups) {
  return groups.find(({ paths = [] }) => paths.some((path) => fieldOf(path) === field))?.name;
}

// Moves the new fields to their stored groups. All others stay as the user has arranged them.
function regrouped(shown, stored, newFields) {
  const moves = (path) => newFields.has(fieldOf(path));
  const groups = shown
    .filter((group) => !(group.paths.length && group.paths.every(moves)))
    .map((group) => ({ ...group, paths: group.paths.filter((path) => !moves(path)) }));

  let place = 0; // That of the stored group before this one.
  for (const { name, paths = [], expanded } of stored) {
    const moving = paths.filter(moves);
    const index = groups.findIndex((group) => group.name === name);
    if (index >= 0) {
      groups[index].paths.push(...moving);
      place = index;
    } else if (moving.length) {
      place += 1;
      groups.splice(place, 0, { name, paths: moving, expanded });
    }
  }
  return groups;
}
