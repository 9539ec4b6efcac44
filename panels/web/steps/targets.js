// What a form works on. It is read once, when the form opens.
import { recoil, state } from "../app.js";
import { currentPicks, withPicks } from "../picks.js";
import { useGridContext } from "../server.js";
import { counted, words } from "../text.js";

const WHOLE_DATASET = { kind: "dataset", name: "The whole dataset" };

// Gives `fix(target)`, which returns the `context` for the server's calls and the `choices` to
// offer, narrowest first. `operators/targets.py` turns a choice's kind into samples. A target is:
//
//   nothing               what is ticked in the grid, what it shows, or the whole dataset
//   { sampleIds, name }   these samples, whatever the grid shows
//   { stages, name }      this view, whatever the grid shows
//   { pick }              a chart's pick, within what the grid shows
//   { ticked }            only the "samples" or the "labels" that are ticked
export function useFixTarget() {
  const grid = useGridContext();
  const picks = Object.values(recoil.useRecoilValue(currentPicks));
  const labels = recoil.useRecoilValue(state.selectedLabels);
  const dataset = { dataset_name: grid.dataset_name };

  return function fix({ sampleIds, stages, pick, ticked, name } = {}) {
    if (sampleIds) {
      const choice = { kind: "selected", name: name ?? "The chosen samples" };
      return { context: { ...dataset, selected: sampleIds }, choices: [choice] };
    }
    if (stages) {
      const choice = { kind: "view", name: name ?? "The chosen samples" };
      return { context: { ...dataset, view: stages }, choices: [choice] };
    }
    if (pick) {
      const context = { ...grid, extended: withPicks(grid.extended, [...picks, pick]) };
      const limits = limitsOf(grid, [...picks, pick]);
      return { context, choices: [{ kind: "view", name: name ?? "The chosen samples", limits }] };
    }
    if (ticked === "labels" && labels.length) return tickedLabels(grid, labels);
    return { context: grid, choices: choicesIn(grid, picks, Boolean(ticked)) };
  };
}

function choicesIn(grid, picks, isOnlyTicked) {
  const ticked = { kind: "selected", name: "Selected in the grid" };
  if (isOnlyTicked) return [ticked];

  const limits = limitsOf(grid, picks);
  const shown = { kind: "view", name: "Shown in the grid", limits };
  return [grid.selected.length && ticked, limits.length && shown, WHOLE_DATASET].filter(Boolean);
}

// In words, each thing that narrows the grid.
function limitsOf({ view, filters, extended }, picks) {
  const filtered = Object.keys(filters).map((path) =>
    words(path.replace(/\.detections\./, " ")).trim(),
  );
  const others = Object.values(withPicks(extended, [])).filter(Boolean);
  const hasOtherStages = others.length || (!picks.length && Object.values(extended).some(Boolean));
  return [
    view.length && `a view of ${counted(view.length, "stage")}`,
    filtered.length && `filtered by ${filtered.join(", ")}`,
    ...picks.map((pick) => pick.label),
    hasOtherStages && "a search or a plot's selection",
  ].filter(Boolean);
}

// A step works on one field, so the labels of the first one's field are taken.
function tickedLabels(grid, labels) {
  const { field } = labels[0];
  const inField = labels.filter((label) => label.field === field);
  const selected_labels = inField.map(({ labelId, sampleId }) => ({
    field,
    label_id: labelId,
    sample_id: sampleId,
  }));
  const name = `${counted(inField.length, "selected label")} of ${field}`;
  return {
    context: { ...grid, selected_labels },
    choices: [{ kind: "labels", name }],
    values: { field },
  };
}

// Whether the grid has a view, a filter, a pick or ticked samples.
export function useIsNarrowed() {
  const fix = useFixTarget();
  return fix().choices.length > 1;
}
