// FiftyOne shows no panels beside a dataset without samples, so this page holds them itself.
import { React, mui, spaces } from "../app.js";
import { isWaiting } from "../handover.js";
import { UploadPanel } from "../panels/UploadPanel.jsx";
import { PLAIN_BUTTONS } from "../parts/layout.jsx";
import { useDropsAnywhere } from "../upload/DropZone.jsx";

const { Box, Portal, Stack, Tab, Tabs } = mui;
const pageOfDataset = () => document.querySelector("[data-cy=dataset-page]");

export function EmptyDataset({ dataset }) {
  const [panel, setPanel] = React.useState(
    isWaiting("request", dataset) ? "assistant" : "versions",
  );
  useDropsAnywhere();

  return (
    <Portal container={pageOfDataset}>
      <Box
        data-cy="agv-empty-dataset"
        sx={{
          position: "absolute",
          inset: 0,
          display: "grid",
          gridTemplate: "minmax(0, 1fr) / minmax(0, 2fr) minmax(0, 3fr)",
          fontWeight: 400,
          bgcolor: "background.level2",
          ...PLAIN_BUTTONS,
        }}
      >
        <UploadPanel />
        <Stack sx={{ borderLeft: 1, borderColor: "divider" }}>
          <Tabs value={panel} onChange={(_, chosen) => setPanel(chosen)} sx={{ flex: "none" }}>
            <Tab value="versions" label="Versions" />
            <Tab value="assistant" label="Assistant" />
          </Tabs>
          <Box sx={{ flex: 1, minHeight: 0 }}>
            <spaces.PanelRenderer key={panel} name={`agv_${panel}`} id={`agv-empty-${panel}`} />
          </Box>
        </Stack>
      </Box>
    </Portal>
  );
}
