import { React, mui, recoil, state, usePrompt } from "../app.js";
import { DropZone } from "../upload/DropZone.jsx";

export function UploadPanel() {
  const dataset = recoil.useRecoilValue(state.datasetName);
  const prompt = usePrompt();
  return (
    <mui.Box
      sx={{ display: "grid", height: "100%", p: 2, boxSizing: "border-box", overflow: "auto" }}
    >
      <DropZone dataset={dataset} openFullForm={(values) => prompt("ingest", values)} />
    </mui.Box>
  );
}
