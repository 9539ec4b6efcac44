import { plugins } from "./app.js";
import { SearchIcon, SearchPanel } from "./SearchPanel.jsx";

plugins.registerComponent({
  name: "agv_search",
  label: "Image search",
  component: SearchPanel,
  Icon: SearchIcon,
  type: plugins.PluginComponentType.Panel,
  activator: ({ dataset }) => Boolean(dataset),
  panelOptions: { surfaces: "grid" },
});
