// What the plugin adds to the App's header. Beside a panel, the grid has no room for its own menu.
import { PLUGIN, React, mui, operators, plugins, recoil, state, usePrompt } from "./app.js";
import { JobsButton, watchJob } from "./jobs.jsx";
import { Icon } from "./parts/Icon.jsx";
import { call } from "./server.js";

function StepsButton() {
  const prompt = usePrompt();
  const [menu, setMenu] = React.useState(null);
  const open = ({ currentTarget: anchor }) => call("header.steps").then((steps) => setMenu({ anchor, steps }));
  const columns = { "& ul": { columns: 3 }, "& li": { breakInside: "avoid" } };
  return (
    <>
      <mui.Button data-cy="agv-steps" size="small" disabled={!recoil.useRecoilValue(state.datasetName)} startIcon={<Icon name="restoration" />} onClick={open} sx={{ color: "text.secondary", textTransform: "none" }}>
        Steps
      </mui.Button>
      <mui.Menu open={Boolean(menu)} anchorEl={menu?.anchor} onClose={() => setMenu(null)} sx={columns}>
        {menu?.steps.map(([name, label, summary]) => (
          <mui.MenuItem key={name} dense title={summary} onClick={() => (setMenu(null), prompt(name))}>{label}</mui.MenuItem>
        ))}
      </mui.Menu>
    </>
  );
}

// Only an operator can have a place in the header.
function place(name, component, execute = () => {}) {
  const { ComponentView, Placement, Places } = operators.types;
  class Placed extends operators.Operator {
    get config() {
      return new operators.OperatorConfig({ name, unlisted: true });
    }
    resolvePlacement = () => new Placement(Places.HEADER_ACTIONS, new ComponentView(`agv_${name}`));
    execute = execute;
  }
  const type = plugins.PluginComponentType.Component;
  plugins.registerComponent({ name: `agv_${name}`, label: name, component, type, activator: () => true });
  operators.registerOperator(Placed, PLUGIN);
}

export function addToHeader() {
  // The App lets tabs run out of a narrow pane, and takes its "+" with them.
  const tabs = "[data-cy^=panel-tab-agv_]";
  const textContent = `${tabs} { min-width: 0 } ${tabs} p { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }`;
  document.head.append(Object.assign(document.createElement("style"), { textContent }));
  place("list_steps", StepsButton);
  place("watch_job", JobsButton, ({ params }) => void watchJob(params.id, true));
}
