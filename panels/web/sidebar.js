// What the App's sidebar needs besides the groups that `storage/sidebar.py` stores.
import { React, recoil, state } from "./app.js";

const APP_WIDTH = 300;
const NARROW_WIDTH = 260;
const NARROW_WINDOW = 1500;

// Fields that the App is about to load, and the stored groups in which they belong.
const arriving = recoil.atom({ key: "agvArrivingFields", default: null });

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
  return recoil.useRecoilCallback(({ snapshot, set }) => (grid) => {
    const known = namesOf(snapshot.getLoadable(state.sampleFields).valueMaybe() ?? []);
    const fields = grid.fields.filter((name) => !name.startsWith("_") && !known.has(name));
    if (fields.length) set(arriving, { fields, stored: grid.sidebar_groups });
  });
}

function usePlaceArrivedFields() {
  const [expected, setExpected] = recoil.useRecoilState(arriving);
  const known = namesOf(recoil.useRecoilValue(state.sampleFields));
  const setShown = recoil.useSetRecoilState(state.sidebarGroupsDefinition(false));
  const hasArrived = Boolean(expected?.fields.some((name) => known.has(name)));

  React.useEffect(() => {
    if (!hasArrived) return;
    const fields = new Set(expected.fields.filter((name) => known.has(name)));
    setShown((shown) => regrouped(shown, expected.stored, fields));
    setExpected(null);
  }, [hasArrived, expected]);
}

const namesOf = (fields) => new Set(fields.map((field) => field.path));
const fieldOf = (path) => path.split(".")[0];

// Moves the new fields to their stored groups. All others stay as the user has arranged them.
function regrouped(shown, stored, newFields) {
  const placed = new Set(stored.flatMap((group) => group.paths ?? []).map(fieldOf));
  const moves = (path) => newFields.has(fieldOf(path)) && placed.has(fieldOf(path));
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
