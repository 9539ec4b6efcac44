import { mui, React, state } from "../app.js";
import { usePicks } from "../picks.js";
import { counted } from "../text.js";

// A link to the samples that an answer is about. `place` says which answer of the conversation.
// It narrows the grid by a pick, which leaves the user's view and filters as they are.
export function ShowSamples({ conversation, place, count }) {
  const { pick } = usePicks();
  const setView = state.useSetView();

  async function show() {
    const found = await conversation.act("assistant.found", place);
    if (found?.pick) pick(found.pick);
    else if (found) setView(found.stages);
  }

  if (!count) return null;
  return (
    <mui.Link
      component="button"
      variant="body2"
      underline="always"
      onClick={show}
      sx={{ alignSelf: "start", textAlign: "left" }}
    >
      Show {counted(count, "sample")} in the grid
    </mui.Link>
  );
}
