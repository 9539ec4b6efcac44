// A click on a chart narrows the grid without touching the user's view or filters. Each panel has
// one pick at most; it follows the picks of the others, and marks its own.
import { React, recoil, spaces, state } from "./app.js";

const MATCH = "fiftyone.core.stages.Match";
const FILTER_LABELS = "fiftyone.core.stages.FilterLabels";
const stored = recoil.atom({ key: "agvPicks", default: {} });

function stagesFor(picks) {
  if (!picks.length) return null;
  const stages = { [MATCH]: { filter: { $and: picks.map((pick) => pick.match) } } };
  const [field, filter] = picks.findLast((pick) => pick.labels)?.labels ?? [];
  if (field) stages[FILTER_LABELS] = { field, filter, only_matches: false };
  return stages;
}

// The App drops our stages when it sees fit, and the picks go with them.
const current = recoil.selector({
  key: "agvCurrentPicks",
  get({ get }) {
    const ours = stagesFor(Object.values(get(stored)));
    const shown = get(state.extendedSelectionOverrideStage);
    return JSON.stringify(ours) === JSON.stringify(shown) ? get(stored) : {};
  },
});

export function usePicks() {
  const panel = spaces.usePanelId();
  const picks = recoil.useRecoilValue(current);
  const setPick = recoil.useRecoilCallback(
    ({ snapshot, set }) =>
      (owner, pick) => {
        const { [owner]: old, ...others } = snapshot.getLoadable(current).getValue();
        if (!old && !pick) return;
        const next = pick ? { ...others, [owner]: pick } : others;
        set(stored, next);
        set(state.extendedSelectionOverrideStage, stagesFor(Object.values(next)));
      },
    [],
  );

  const isPicked = (pick) => Boolean(pick) && pick.label === picks[panel]?.label;
  const pick = (chosen) => setPick(panel, chosen);
  const toggle = (chosen) => pick(isPicked(chosen) ? null : chosen);
  return { picks, setPick, isPicked, pick, toggle };
}

export function useDropPickOnClose() {
  const { pick } = usePicks();
  const onClose = spaces.useSetPanelCloseEffect();
  React.useEffect(() => {
    onClose(() => pick(null));
  }, []);
}

// The App's extended stages, as this panel should see them.
export function useExtendedStages() {
  const { [spaces.usePanelId()]: own, ...others } = recoil.useRecoilValue(current);
  const extended = recoil.useRecoilValue(state.extendedStagesNoSort);
  if (!own) return extended;

  const withoutPicks = { ...extended };
  delete withoutPicks[MATCH];
  delete withoutPicks[FILTER_LABELS];
  return { ...stagesFor(Object.values(others)), ...withoutPicks };
}
