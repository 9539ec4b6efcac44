// The way home from a dataset. It is in the header of every dataset's page, so it also sees to
// what a dataset opens with: our workspace, what the home page has handed over, or the drop zone.
import { React, mui, recoil, runBuiltIn, state } from "../app.js";
import { isWaiting, take } from "../handover.js";
import { Icon } from "../parts/Icon.jsx";
import { tryCall } from "../server.js";
import { EmptyDataset } from "./EmptyDataset.jsx";

const NOTICE_MS = 12000;

// The App makes its header anew now and then, which is no new arrival.
let lastOpened = null;

export function HomeButton() {
  const dataset = recoil.useRecoilValue(state.datasetName);
  const isEmpty = recoil.useRecoilValue(state.datasetSampleCount) === 0;
  useOurWorkspace(dataset);

  React.useEffect(() => {
    if (!isEmpty && isWaiting("request", dataset)) {
      runBuiltIn("open_panel", { name: "agv_assistant", isActive: true });
    }
  }, [dataset]);

  return (
    <>
      <mui.Button
        data-cy="agv-go-home"
        size="small"
        href="/"
        startIcon={<Icon name="home" />}
        sx={{ color: "text.secondary", textTransform: "none" }}
      >
        Home
      </mui.Button>
      {dataset && isEmpty && <EmptyDataset key={dataset} dataset={dataset} />}
      <Notice dataset={dataset} isEmpty={isEmpty} />
    </>
  );
}

// The server does this for a link. FiftyOne's picker and `open_dataset` give a bare grid.
function useOurWorkspace(dataset) {
  const [layout, setLayout] = recoil.useRecoilState(state.sessionSpaces);
  React.useEffect(() => {
    if (!dataset || dataset === lastOpened) return;
    lastOpened = dataset;
    if (!isBareGrid(layout)) return;

    tryCall("home.workspace", {}, { dataset_name: dataset }).then(({ data }) => {
      if (data && dataset === lastOpened) setLayout(data);
    });
  }, [dataset]);
}

function isBareGrid(layout) {
  return !layout._name && layout.children.every(({ type }) => type === "Samples");
}

// Says how an upload went, whose drop zone is no longer there to say it.
function Notice({ dataset, isEmpty }) {
  const [text, setText] = React.useState(null);
  React.useEffect(() => setText(take("notice", dataset)), [dataset, isEmpty]);
  if (!text) return null;

  const close = (_, reason) => reason !== "clickaway" && setText(null);
  return (
    <mui.Portal>
      <mui.Snackbar open autoHideDuration={NOTICE_MS} onClose={close}>
        <mui.Alert
          data-cy="agv-notice"
          severity="info"
          onClose={close}
          sx={{ maxWidth: 480, whiteSpace: "pre-line", overflowWrap: "anywhere" }}
        >
          {text}
        </mui.Alert>
      </mui.Snackbar>
    </mui.Portal>
  );
}
