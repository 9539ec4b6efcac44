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

// What the dialog of a step shows; see `steps/StepDialog.jsx`.
export const stepDialog = recoil.atom({ key: "agvStepDialog", default: null });
let dialogCount = 0;

// Gives `show(content)`, which replaces whatever the dialog showed.
export function useShowDialog() {
  const setDialog = recoil.useSetRecoilState(stepDialog);
  return (content) => setDialog({ ...content, id: ++dialogCount });
}

// Gives `prompt(step, values, target)`, which opens a step's form. Without a target it works on
// what the grid shows or has selected; `steps/targets.js` lists the others.
export function usePrompt() {
  const show = useShowDialog();
  return (step, values, target) => show({ step, values: values ?? {}, target });
}

// Unlike React's state, this outlives a switch of tabs.
export function useChoice(name, initial) {
  const [saved, save] = spaces.usePanelStatePartial(name, undefined, true);
  return [saved ?? initial, save];
}
