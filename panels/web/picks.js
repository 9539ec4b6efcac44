// A click on a chart narrows the grid without touching the user's view or filters. Each kind of
// panel has one pick at most, which outlives it; it follows the picks of the others, and marks its
// own. A pick is a `Pick` of `charts/chart.py`, or several that are joined as its `parts`.
import { React, recoil, spaces, state } from "./app.js";

const MATCH = "fiftyone.core.stages.Match";
const FILTER_LABELS = "fiftyone.core.stages.FilterLabels";
const stored = recoil.atom({ key: "agvPicks", default: {} });
const panelsShowing = recoil.atom({ key: "agvPanelsShowingPicks", default: 0 });

function stagesFor(picks) {
  if (!picks.length) return null;
  const stages = { [MATCH]: { filter: { $and: picks.map((pick) => pick.match) } } };
  const [field, filter] = picks.findLast((pick) => pick.labels)?.labels ?? [];
  if (field) stages[FILTER_LABELS] = { field, filter, only_matches: false };
  return stages;
}

const areSame = (stages, others) => JSON.stringify(stages) === JSON.stringify(others);

// The App drops our stages when the view or the dataset changes, and the picks go with them.
export const currentPicks = recoil.selector({
  key: "agvCurrentPicks",
  get({ get }) {
    const ours = stagesFor(Object.values(get(stored)));
    const shown = get(state.extendedSelectionOverrideStage);
    return areSame(ours, shown) ? get(stored) : {};
  },
  set({ set }, picks) {
    set(stored, picks);
    set(state.extendedSelectionOverrideStage, stagesFor(Object.values(picks)));
  },
});

// A reload restores the stages that were last drawn. If it lands between a click and the drawing of
// its pick, that undoes the click, which is then made again.
export function useLastingPicks() {
  const wanted = recoil.useRecoilValue(stored);
  const shown = recoil.useRecoilValue(state.extendedSelectionOverrideStage);
  const setShown = recoil.useSetRecoilState(state.extendedSelectionOverrideStage);
  const drawn = React.useRef(wanted);

  React.useEffect(() => {
    if (drawn.current === wanted) return;
    drawn.current = wanted;
    const stages = stagesFor(Object.values(wanted));
    if (!areSame(stages, shown)) setShown(stages);
  }, [wanted]);
}

const partsOf = (pick) => (pick ? (pick.parts ?? [pick]) : []);
const isAmong = (parts, part) => parts.some(({ label }) => label === part.label);

// The pick of the samples that any of these has.
export function joined(parts) {
  if (parts.length < 2) return parts[0] ?? null;
  const field = parts[0].labels?.[0];
  const isOfOneField = field && parts.every((part) => part.labels?.[0] === field);
  return {
    label: parts.map((part) => part.label).join(" or "),
    match: { $or: parts.map((part) => part.match) },
    labels: isOfOneField ? [field, { $or: parts.map((part) => part.labels[1]) }] : null,
    parts,
  };
}

// What a click on `chosen` makes of the panel's pick. With Shift, it is added or taken out.
function afterClick(own, chosen, isAdding) {
  const had = partsOf(own);
  const clicked = partsOf(chosen);
  const wasPicked = clicked.every((part) => isAmong(had, part));
  if (!isAdding || !own) return wasPicked && had.length === clicked.length ? null : chosen;

  const others = had.filter((part) => !isAmong(clicked, part));
  if (wasPicked) return joined(others);
  const all = joined([...others, ...clicked]);
  return others.length === had.length ? { ...all, label: `${own.label} or ${chosen.label}` } : all;
}

const usePanelKind = () => spaces.usePanelContext()?.node?.type;

export function usePicks() {
  const panel = usePanelKind();
  const [picks, setPicks] = recoil.useRecoilState(currentPicks);
  const own = picks[panel];

  function setPick(owner, pick) {
    if (!pick && !picks[owner]) return;
    setPicks(({ [owner]: old, ...others }) => (pick ? { ...others, [owner]: pick } : others));
  }

  const isPicked = (pick) => Boolean(pick) && isAmong(partsOf(own), pick);
  const pick = (chosen) => setPick(panel, chosen);
  const toggle = (chosen, event) => pick(afterClick(own, chosen, event?.shiftKey));
  return { picks, own, setPick, isPicked, pick, toggle };
}

// For a panel that lists the picks. While none does, `LonePicks` stands in.
export function useShowsPicks() {
  const setCount = recoil.useSetRecoilState(panelsShowing);
  React.useEffect(() => {
    setCount((count) => count + 1);
    return () => setCount((count) => count - 1);
  }, []);
}

export const useIsPanelShowingPicks = () => recoil.useRecoilValue(panelsShowing) > 0;

// Extended stages in which `picks` take the place of ours.
export function withPicks(extended, picks) {
  const { [MATCH]: match, [FILTER_LABELS]: labels, ...others } = extended;
  return { ...stagesFor(picks), ...others };
}

// The App's extended stages, as this panel should see them.
export function useExtendedStages() {
  const { [usePanelKind()]: own, ...others } = recoil.useRecoilValue(currentPicks);
  const extended = recoil.useRecoilValue(state.extendedStagesNoSort);
  return own ? withPicks(extended, Object.values(others)) : extended;
}
