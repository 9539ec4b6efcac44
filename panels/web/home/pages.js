// Where the App's pages are, and what the home page lists.
import { useAnswer } from "../server.js";

export const datasetPath = (name) =>
  `/datasets/${encodeURIComponent(name)}?workspace=agenticvision`;
export const openDataset = (name) => location.assign(datasetPath(name));

export const useHome = (context = {}) => useAnswer("home.contents", {}, context);
