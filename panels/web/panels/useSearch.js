import { state } from "../app.js";
import { useAction, useViewAnswer, useViewContext } from "../server.js";

// Runs searches, and shows their results in the grid as the last stages of the user's view. The
// view carries the scores (see `storage/search_record.py`), so nothing is kept here.
export function useSearch() {
  const context = useViewContext();
  const setView = state.useSetView();
  const ownStages = withoutSearch(context.view);
  const action = useAction({ ...context, view: ownStages });
  const shown = useViewAnswer("search.shown_hits");

  async function search(query) {
    const stages = await action.act("search.find_hits", query);
    if (stages) setView(stages);
  }

  const found = ownStages === context.view ? undefined : shown.data;
  return { found, action, shown, search, clear: () => setView(ownStages) };
}

function withoutSearch(view) {
  const end = view.findLastIndex(recordIn) + 1;
  if (!end) return view;

  const start = Math.max(end - recordIn(view[end - 1]).stages, 0);
  return [...view.slice(0, start), ...view.slice(end)];
}

const recordIn = (stage) => Object.fromEntries(stage.kwargs).filter?.$comment?.agv_search;
