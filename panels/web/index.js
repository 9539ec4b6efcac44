import { plugins } from "./app.js";
import { SearchIcon, SearchPanel } from "./SearchPanel.jsx";
import { UploadIcon, UploadPanel } from "./UploadPanel.jsx";

const PANELS = [
  { name: "agv_search", label: "Search", component: SearchPanel, Icon: SearchIcon },
  { name: "agv_upload", label: "Add data", component: UploadPanel, Icon: UploadIcon },
];

for (const panel of PANELS) {
  plugins.registerComponent({
    ...panel,
    type: plugins.PluginComponentType.Panel,
    activator: ({ dataset }) => Boolean(dataset),
    panelOptions: { surfaces: "grid" },
  });
}
