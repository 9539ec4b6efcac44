import { recoil, state, useChoice } from "../app.js";
import { useAction, useViewContext } from "../server.js";

const STAGE_ID = "agv-search-results";

// Runs searches, and shows their results in the grid as the last stages of the user's view.
export function useSearch() {
  const context = useViewContext();
  const setView = state.useSetView();
  const ownStages = context.view.filter((stage) => !stage._uuid?.startsWith(STAGE_ID));
  const action = useAction({ ...context, view: ownStages });
  const [result, save] = useChoice(`search ${recoil.useRecoilValue(state.datasetName)}`, {});

  async function search(query, k) {
    const answer = await action.act("search.find_hits", { ...query, k });
    if (!answer) return;

    const { searched, added, hits } = answer;
    const id = `${STAGE_ID}-${Date.now()}-`;
    save({ hits, id, text: query.text });
    const marked = added.map((stage, index) => ({ ...stage, _uuid: id + index }));
    setView([...searched, ...marked]);
  }

  function clear() {
    setView(ownStages);
    save({});
  }

  // Only once the grid has them, since saving and tagging go by the grid.
  const isShown = context.view.some((stage) => stage._uuid?.startsWith(result.id));
  return { ...result, hits: isShown ? result.hits : undefined, action, search, clear };
}
