// The App's own copies of these libraries: a second React would break hooks and themes.
export const {
  React,
  recoil,
  __mui__: mui,
  __foo__: operators,
  __fop__: plugins,
  __fos__: state,
  __fosp__: spaces,
  __fou__: utilities,
} = window;

export const PLUGIN = "@agenticvision/plugin";

export function runBuiltIn(name, params = {}) {
  operators.executeOperator(`@voxel51/operators/${name}`, params);
}

export const openSample = (id) => runBuiltIn("open_sample", { id });

// Opens a step's form.
export function usePrompt() {
  const prompt = operators.usePromptOperatorInput();
  return (step, params = {}) => prompt(`${PLUGIN}/${step}`, params);
}

// Unlike React's state, this outlives a switch of tabs.
export function useChoice(name, initial) {
  const [saved, save] = spaces.usePanelStatePartial(name, undefined, true);
  return [saved ?? initial, save];
}
