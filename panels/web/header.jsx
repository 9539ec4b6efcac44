// What the plugin adds to the App's header. Beside a panel, the grid has no room for its own menu.
import { PLUGIN, React, mui, operators, plugins, recoil, state, usePrompt } from "./app.js";
import { HomeButton } from "./home/HomeButton.jsx";
import { JobsButton } from "./JobsButton.jsx";
import { Icon } from "./parts/Icon.jsx";
import { LonePicks } from "./parts/LonePicks.jsx";
import { useFreshGrid } from "./refresh.js";
import { call } from "./server.js";
import { redirectOperators } from "./steps/redirects.js";
import { StepDialog } from "./steps/StepDialog.jsx";
import { useTidySidebar } from "./sidebar.js";

const THREE_COLUMNS = { "& ul": { columns: 3 }, "& li": { breakInside: "avoid" } };
// The App lets tabs run out of a narrow pane, and takes its "+" with them.
const SHRINKING_TABS = `
  [data-cy^=panel-tab-agv_] { min-width: 0 }
  [data-cy^=panel-tab-agv_] p { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
  @media (max-width: 1700px) {
    button[data-cy^=panel-tab-agv_] { padding-inline: 8px }
    [data-cy^=panel-tab-agv_] > div { display: none }
  }
`;

function StepsButton() {
  const prompt = usePrompt();
  const datasetName = recoil.useRecoilValue(state.datasetName);
  const [menu, setMenu] = React.useState(null);
  useTidySidebar(); // Here, since this button is on every page.

  // It opens before its steps have come, so that no key reaches the panel behind it meanwhile.
  async function open({ currentTarget: anchor }) {
    setMenu({ anchor, steps: [] });
    const steps = await call("header.steps");
    setMenu((shown) => shown && { anchor, steps });
  }

  function choose(step) {
    setMenu(null);
    prompt(step);
  }

  return (
    <>
      <mui.Button
        data-cy="agv-steps"
        size="small"
        disabled={!datasetName}
        startIcon={<Icon name="restoration" />}
        onClick={open}
        sx={{ color: "text.secondary", textTransform: "none" }}
      >
        Steps
      </mui.Button>
      <mui.Menu
        open={Boolean(menu)}
        anchorEl={menu?.anchor}
        onClose={() => setMenu(null)}
        sx={THREE_COLUMNS}
      >
        {menu?.steps.map(({ name, label, summary }) => (
          <mui.MenuItem key={name} dense title={summary} onClick={() => choose(name)}>
            {label}
          </mui.MenuItem>
        ))}
      </mui.Menu>
      <StepDialog />
      <LonePicks />
    </>
  );
}

function JobsOfGrid() {
  return <JobsButton onGrid={useFreshGrid()} />;
}

// Only an operator can have a place in the header.
function addControl(name, component) {
  const { ComponentView, Placement, Places } = operators.types;
  class Placed extends operators.Operator {
    get config() {
      return new operators.OperatorConfig({ name, unlisted: true });
    }
    resolvePlacement = () => new Placement(Places.HEADER_ACTIONS, new ComponentView(`agv_${name}`));
    execute() {}
  }
  const type = plugins.PluginComponentType.Component;
  plugins.registerComponent({
    name: `agv_${name}`,
    label: name,
    component,
    type,
    activator: () => true,
  });
  operators.registerOperator(Placed, PLUGIN);
}

export function addToHeader() {
  const style = document.createElement("style");
  style.textContent = SHRINKING_TABS;
  document.head.append(style);

  addControl("go_home", HomeButton);
  addControl("list_steps", StepsButton);
  addControl("watch_job", JobsOfGrid);
  redirectOperators();
}
