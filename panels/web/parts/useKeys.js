import { React } from "../app.js";

const TAKES_KEYS =
  "input, textarea, select, [contenteditable], [role=listbox], [role=menu], [role=dialog]";

// Plain keys for the panel of this name. They are not its own while a field, menu or dialog has
// the focus, or while anything covers it. The App's own use of them is held back.
export function useKeys(panelName, actions) {
  const latest = React.useRef();
  latest.current = actions;
  React.useEffect(() => {
    function press(event) {
      const action = latest.current[event.key?.toLowerCase()];
      const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
      if (!action || hasModifier || event.repeat) return;

      const panel = document.querySelector(`[data-cy=agv-${panelName}]`);
      if (!panel || isForAnother(event, panel) || isCovered(panel)) return;

      event.stopPropagation();
      event.preventDefault(); // An arrow would scroll the panel.
      action();
    }
    window.addEventListener("keydown", press, true);
    return () => window.removeEventListener("keydown", press, true);
  }, [panelName]);
}

// For a box of several lines. Shift makes a new line, and an input method has its own use of Enter.
export const onEnter = (submit) => (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing) submit(event);
};

// The sample view may be a dialog itself, with the panel inside it.
function isForAnother(event, panel) {
  const taker = event.target.closest?.(TAKES_KEYS);
  return Boolean(taker) && !taker.contains(panel);
}

// Menus, dialogs and the sample view lay a backdrop over the page, if only a clear one. The App's
// own pop-outs lay none.
function isCovered(panel) {
  const { x, y, width, height } = panel.getBoundingClientRect();
  const topmost = document.elementFromPoint(x + width / 2, y + height / 2);
  return !panel.contains(topmost) || Boolean(document.querySelector("[data-cy=popout]"));
}
