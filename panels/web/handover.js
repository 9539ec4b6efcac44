// What the home page leaves for the dataset that it opens, which is another page of the same tab.
import { React, recoil, state } from "./app.js";

const keyOf = (kind, dataset) => `agv ${kind} for ${dataset}`;

// `kind` is "request", for the assistant, or "notice", for the user.
export function handOver(kind, dataset, text) {
  sessionStorage.setItem(keyOf(kind, dataset), text);
}

export const isWaiting = (kind, dataset) => keyOf(kind, dataset) in sessionStorage;

// Gives the text only once, so that a reload does not repeat it.
export function take(kind, dataset) {
  const text = sessionStorage.getItem(keyOf(kind, dataset));
  sessionStorage.removeItem(keyOf(kind, dataset));
  return text;
}

// Starts a new conversation with the request that was typed on the home page.
export function useHandedRequest(conversation) {
  const dataset = recoil.useRecoilValue(state.datasetName);
  const isReady = Boolean(conversation.planner);
  React.useEffect(() => {
    const text = isReady && take("request", dataset);
    if (text) conversation.say(text, { id: "", deep: false, outside: false });
  }, [isReady, dataset]);
}
