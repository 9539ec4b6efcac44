import { React, recoil, spaces, state } from "../app.js";

const SAMPLE_VIEW = "fiftyone-modal-spaces";
const SAMPLE_TAB = "fo-sample-modal-plugin";

// The sample view opens on the tab that was used last, in any dataset. A tab that is made by this
// gives way to the sample itself where that is a video.
export function onlyForImages(Tab) {
  return function OnlyForImages(props) {
    const isVideo = recoil.useRecoilValue(state.isVideoDataset);
    return isVideo ? <ShowSample /> : <Tab {...props} />;
  };
}

function ShowSample() {
  const { spaces: layout } = spaces.useSpaces(SAMPLE_VIEW);
  React.useEffect(() => {
    const sampleTab = nodesIn(layout.root).find((node) => node.type === SAMPLE_TAB);
    if (sampleTab && !sampleTab.isActive()) layout.setNodeActive(sampleTab);
  });
  return null;
}

const nodesIn = (node) => [node, ...node.children.flatMap(nodesIn)];
