// Calls to the functions that `panels/operator.py` lists.
import { PLUGIN, React, recoil, state, utilities } from "./app.js";
import { useExtendedStages } from "./picks.js";

const edits = recoil.atom({ key: "agvEdits", default: 0 });
const lastAnswers = new Map();

export async function call(name, args = {}, context = {}) {
  const request = { operator_uri: `${PLUGIN}/panel_call`, params: { call: name, arguments: args } };
  let reply;
  try {
    reply = await utilities.getFetchFunction()("POST", "/operators/execute", {
      ...request,
      ...context,
    });
  } catch {
    throw new Error(
      "The server does not answer. Is it still running, and are you still signed in?",
    );
  }

  if (reply.error) throw new Error("The server could not do this; see its log.");
  if (reply.result.problem) throw new Error(reply.result.problem);
  return JSON.parse(reply.result.answer);
}

// Like `call`, but it resolves to either `{ data }` or `{ problem }`.
export async function tryCall(name, args, context) {
  try {
    return { data: await call(name, args, context) };
  } catch (error) {
    return { problem: error.message };
  }
}

export function useDatasetContext() {
  return { dataset_name: recoil.useRecoilValue(state.datasetName) };
}

export function useViewContext() {
  return {
    ...useDatasetContext(),
    view: recoil.useRecoilValue(state.view),
    filters: recoil.useRecoilValue(state.filters),
    group_slice: recoil.useRecoilValue(state.groupSlice),
    extended: useExtendedStages(),
  };
}

// Exactly what the grid shows and has ticked. Unlike the view's context, it has this panel's pick.
export function useGridContext() {
  return {
    ...useViewContext(),
    extended: withoutHiddenFields(recoil.useRecoilValue(state.extendedStagesNoSort)),
    selected: [...recoil.useRecoilValue(state.selectedSamples).keys()],
  };
}

// A field that is hidden from the sidebar is still there for a step.
function withoutHiddenFields({ "fiftyone.core.stages.ExcludeFields": hidden, ...stages }) {
  return stages;
}

// Asks again whenever the context or the data changes, and keeps the last answer up meanwhile.
export function useAnswer(name, args, context) {
  const revision = [recoil.useRecoilValue(state.refresher), recoil.useRecoilValue(edits)];
  const question = JSON.stringify([name, args, context]);
  const key = question + revision;

  const remembered = lastAnswers.get(name);
  const [result, setResult] = React.useState(
    remembered?.question === question ? { data: remembered.data } : {},
  );

  React.useEffect(() => {
    let isCurrent = true;
    tryCall(name, args, context).then(({ data, problem }) => {
      if (!isCurrent) return;
      if (!problem) lastAnswers.set(name, { question, data });
      setResult({ key, data, problem });
    });
    return () => {
      isCurrent = false;
    };
  }, [key]);
  return { ...result, loading: result.key !== key };
}

export const useViewAnswer = (name, args = {}) => useAnswer(name, args, useViewContext());

// Has every open panel ask again.
export function useAskAgain() {
  const setEdits = recoil.useSetRecoilState(edits);
  return () => setEdits((count) => count + 1);
}

// For what a button does. `act` resolves to undefined if it failed, and `problem` then says why.
export function useAction(context) {
  const [status, setStatus] = React.useState({});
  async function act(name, args) {
    setStatus({ loading: true });
    const { data, problem } = await tryCall(name, args, context);
    setStatus({ problem });
    return data;
  }
  return { ...status, act };
}
