import { mui, recoil, state, usePrompt } from "../app.js";

// Opens `extract_frames` for what the grid shows or has ticked. Images have no such button.
export function ExtractFrames() {
  const prompt = usePrompt();
  if (!recoil.useRecoilValue(state.isVideoDataset)) return null;
  return (
    <mui.Button size="small" variant="outlined" onClick={() => prompt("extract_frames")}>
      Extract frames
    </mui.Button>
  );
}
