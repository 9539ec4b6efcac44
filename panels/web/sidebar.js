// What the App's sidebar needs besides the groups that `storage/sidebar.py` stores.
import { React, recoil, state } from "./app.js";

const APP_WIDTH = 300;
const NARROW_WIDTH = 260;
const NARROW_WINDOW = 1500;

const lastSeen = new Map(); // It outlives the header, which a reload can draw anew.

export function useTidySidebar() {
  useStoredGroups(false);
  useStoredGroups(true);

  const setWidth = recoil.useSetRecoilState(state.sidebarWidth(false));
  React.useEffect(() => {
    if (window.innerWidth >= NARROW_WINDOW) return;
    setWidth((width) => (width === APP_WIDTH ? NARROW_WIDTH : width));
  }, []);
}

// The App reads the stored groups once, and lists all fields that a step adds later in one row.
function useStoredGroups(isModal) {
  const stored = recoil.useRecoilValue(state.datasetAppConfig)?.plugins?.agenticvision_sidebar
    ?.groups;
  const setShown = recoil.useSetRecoilState(state.sidebarGroupsDefinition(isModal));
  const dataset = recoil.useRecoilValue(state.datasetName);
  const key = JSON.stringify(stored);

  React.useEffect(() => {
    const last = lastSeen.get(isModal);
    const hasChanged = last?.dataset === dataset && last?.key !== key;
    lastSeen.set(isModal, { dataset, key });
    if (hasChanged && stored) setShown((shown) => regrouped(shown, stored));
  }, [dataset, key]);
}

// The stored groups, folded as they are now, with the fields that the App has placed by itself.
function regrouped(shown, stored) {
  const placed = new Set(stored.flatMap((group) => group.paths));
  const isUnplaced = (path) => !placed.has(path) && !placed.has(path.split(".")[0]);
  const rest = new Map(
    shown.map((group) => [group.name, { ...group, paths: group.paths.filter(isUnplaced) }]),
  );

  const groups = stored.map(({ name, paths, expanded }) => {
    const present = rest.get(name);
    rest.delete(name);
    return {
      name,
      paths: [...paths, ...(present?.paths ?? [])],
      expanded: present?.expanded ?? expanded,
    };
  });
  const tags = rest.has("tags") ? [rest.get("tags")] : []; // The App fails without this group.
  return [...tags, ...groups, ...[...rest.values()].filter((group) => group.paths.length)];
}
