import { React, mui, runBuiltIn, useChoice } from "../app.js";
import { ClassNames } from "./ClassNames.jsx";
import { ReviewQueue } from "./ReviewQueue.jsx";

let requested = null;

// Opens this panel on a `tab`, and on a `field` or `source`.
export function openLabels(choices) {
  requested = choices;
  runBuiltIn("open_panel", { name: "agv_labels", isActive: true });
}

export function LabelsPanel() {
  const [choices, setChoices] = useChoice("choices", { tab: "names" });
  const choose = (name) => (value) => setChoices({ ...choices, [name]: value });
  React.useEffect(() => {
    if (requested) setChoices(requested);
    requested = null;
  });
  const tabs = (
    <mui.Tabs
      value={choices.tab}
      onChange={(_, tab) => choose("tab")(tab)}
      sx={{ flex: "none", mt: -1.5, minHeight: 40 }}
    >
      <mui.Tab value="names" label="Class names" sx={{ minHeight: 40 }} />
      <mui.Tab value="review" label="Doubtful labels" sx={{ minHeight: 40 }} />
    </mui.Tabs>
  );
  return choices.tab === "names" ? (
    <ClassNames tabs={tabs} field={choices.field} onField={choose("field")} />
  ) : (
    <ReviewQueue tabs={tabs} source={choices.source} onSource={choose("source")} />
  );
}
