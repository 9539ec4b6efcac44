import { React, plugins } from "./app.js";
import { keepFragmentsFresh } from "./fragments.js";
import { addToHeader } from "./header.jsx";
import { showHomeWithoutDataset } from "./home/mount.jsx";
import { AssistantPanel } from "./assistant/AssistantPanel.jsx";
import { CamerasPanel } from "./cameras/CamerasPanel.jsx";
import { ComparePanel } from "./panels/ComparePanel.jsx";
import { LabelsPanel } from "./panels/LabelsPanel.jsx";
import { OverviewPanel } from "./panels/OverviewPanel.jsx";
import { ProjectsPanel } from "./panels/ProjectsPanel.jsx";
import { QualityPanel } from "./panels/QualityPanel.jsx";
import { RestorationPanel } from "./panels/RestorationPanel.jsx";
import { SearchPanel } from "./panels/SearchPanel.jsx";
import { UploadPanel } from "./panels/UploadPanel.jsx";
import { VersionsPanel } from "./panels/VersionsPanel.jsx";
import { Icon } from "./parts/Icon.jsx";
import { onlyForImages } from "./parts/onlyForImages.jsx";
import { TeachPanel } from "./teach/TeachPanel.jsx";
import { TracksPanel } from "./tracks/TracksPanel.jsx";

const PANELS = [
  ["overview", "Overview", OverviewPanel, "analyze"],
  ["quality", "Quality", QualityPanel, "analyze"],
  ["cameras", "Cameras", CamerasPanel, "analyze"],
  ["restoration", "Restoration", RestorationPanel, "analyze"],
  ["compare", "Compare", onlyForImages(ComparePanel), "analyze", "modal"],
  ["assistant", "Assistant", AssistantPanel, "curate"],
  ["search", "Search", SearchPanel, "curate"],
  ["labels", "Labels", LabelsPanel, "curate"],
  ["teach", "Teach", TeachPanel, "curate"],
  ["tracks", "Tracks", TracksPanel, "curate"],
  ["versions", "Versions", VersionsPanel, "curate"],
  ["projects", "Projects", ProjectsPanel, "import"],
  ["upload", "Add data", UploadPanel, "import"],
];

for (const [name, label, component, category, surfaces = "grid"] of PANELS) {
  plugins.registerComponent({
    name: `agv_${name}`,
    label,
    component,
    Icon: () => React.createElement(Icon, { name, sx: { mr: 0.75 } }),
    type: plugins.PluginComponentType.Panel,
    activator: ({ dataset }) => Boolean(dataset),
    panelOptions: { surfaces, category },
  });
}
keepFragmentsFresh();
addToHeader();
showHomeWithoutDataset();
