import { PLUGIN, React, operators, recoil, spaces, state } from "./app.js";

const STAGE_ID = "agv-search-results";

// Runs searches, and shows their results in the grid as the last stages of the user's view.
export function useSearch() {
  const stages = recoil.useRecoilValue(state.view);
  const dataset = recoil.useRecoilValue(state.datasetName);
  const setView = state.useSetView();
  // Panel state, unlike React's, outlives a switch of tabs.
  const [saved, save] = spaces.usePanelStatePartial("search", {}, true);
  const [busy, setBusy] = React.useState(false);
  const result = saved?.dataset === dataset ? saved : {};
  const ownStages = stages.filter((stage) => !stage._uuid?.startsWith(STAGE_ID));

  function search(query, k) {
    setBusy(true);
    const callback = ({ result: reply, error, errorMessage }) => {
      setBusy(false);
      const failure = error && { error: errorMessage || "The search failed; see the server's log." };
      const { searched, added, ...answer } = failure || reply;
      save({ hits: result.hits, ...answer, dataset, text: query.text });
      if (added) setView([...searched, ...added.map((stage, n) => ({ ...stage, _uuid: STAGE_ID + n }))]);
    };
    const params = { ...query, k, stages: ownStages };
    operators.executeOperator(`${PLUGIN}/search_panel_query`, params, {
      callback,
      skipErrorNotification: true,
    });
  }

  function clear() {
    setView(ownStages);
    save({});
  }

  return { ...result, busy, search, clear };
}
