// The state of this tab's upload. It lives outside React, so that no click or switch of tabs can
// lose it, and what has been uploaded outlasts a reload too.
import { React } from "../app.js";
import { watchJob } from "../jobs.jsx";
import { call } from "../server.js";
import { upload } from "./files.js";

const STORAGE_KEY = "agv upload";
const listeners = new Set();

// `waiting` has the `title` and `source` of what is on the server, and in no dataset yet.
// `progress` has the `text` and `share` of what goes on. `problem` and `result` are sentences.
let arrival = { waiting: JSON.parse(sessionStorage.getItem(STORAGE_KEY)) };

function update(next) {
  arrival = next;
  // While it is being added, Jobs has it.
  const isKept = next.waiting && !next.progress;
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify(isKept ? next.waiting : null));
  listeners.forEach((listener) => listener());
}

function subscribe(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useArrival = () => React.useSyncExternalStore(subscribe, () => arrival);
export const discard = () => update({});
export const askForServerFolder = () => update({ waiting: { title: "", source: null } });

// `arriving` is a list of files, or the promise of one.
export async function receive(arriving, context) {
  const { waiting, progress } = arrival;
  if (progress) return;
  if (waiting?.source) {
    update({ waiting, problem: "Add or discard this upload first." });
    return;
  }

  const showShare = (share) => update({ progress: { text: "Uploading…", share } });
  const warn = (event) => event.preventDefault();
  window.addEventListener("beforeunload", warn);
  showShare(0);
  try {
    update({ waiting: await upload(await arriving, showShare, context) });
  } catch (error) {
    update({ problem: error.message });
  } finally {
    window.removeEventListener("beforeunload", warn);
  }
}

// Resolves to the report's text. If it fails, the upload goes on waiting, with the reason.
export async function addToDataset(values, context) {
  const { waiting } = arrival;
  const onProgress = ({ text, share }) => update({ waiting, progress: { text, share } });
  onProgress({ text: "Starting…", share: 0 });
  try {
    const id = await call("upload.add", values, context);
    const job = await watchJob(id, { isReported: true, onProgress });
    if (job.state !== "done") throw new Error(job.text);
    // Where the server keeps an upload means nothing to the user.
    const result = job.text.replaceAll(`${waiting.source}/`, "");
    update({ result });
    return result;
  } catch (error) {
    update({ waiting, problem: error.message });
    return null;
  }
}
