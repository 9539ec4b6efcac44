// Leads the App's own list of operations to our forms. An operator that is registered in the
// browser goes before the server's of the same name.
import { PLUGIN, operators, usePrompt } from "../app.js";
import { tryCall } from "../server.js";

const BUILT_IN = "@voxel51/operators";

function redirect(plugin, name, step, target) {
  class Redirect extends operators.Operator {
    get config() {
      return new operators.OperatorConfig({ name, unlisted: true });
    }
    useHooks = () => ({ prompt: usePrompt() });
    execute = ({ hooks, params }) => hooks.prompt(step, params, target);
  }
  operators.registerOperator(Redirect, plugin);
}

export async function redirectOperators() {
  // FiftyOne's own would delete without a version to go back to.
  redirect(BUILT_IN, "delete_selected_samples", "remove_samples", { ticked: "samples" });
  redirect(BUILT_IN, "delete_selected_labels", "remove_labels", { ticked: "labels" });

  const { data: steps = [] } = await tryCall("header.steps");
  for (const { name } of steps) redirect(PLUGIN, name, name);
}
