import { React } from "../app.js";

// Plain keys, pressed anywhere but in a field. The App's own use of them is held back.
export function useKeys(actions) {
  const latest = React.useRef();
  latest.current = actions;
  React.useEffect(() => {
    function press(event) {
      const action = latest.current[event.key.toLowerCase()];
      const isTyping = event.target.closest?.("input, textarea, [contenteditable], [role=listbox]");
      const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
      if (!action || isTyping || hasModifier || event.repeat) return;

      event.stopPropagation();
      action();
    }
    window.addEventListener("keydown", press, true);
    return () => window.removeEventListener("keydown", press, true);
  }, []);
}
