// A pick outlives its panel, so it must stay in sight, and removable, when no panel is open.
import { React, mui, recoil, state } from "../app.js";
import { useIsPanelShowingPicks, usePicks } from "../picks.js";
import { Picks } from "./layout.jsx";

const AT_THE_FOOT = { position: "fixed", bottom: 16, right: 32, maxWidth: "60vw", zIndex: 900 };

export function LonePicks() {
  const { picks } = usePicks();
  const isShownElsewhere = useIsPanelShowingPicks();
  const isSampleOpen = recoil.useRecoilValue(state.isModalActive);
  if (isShownElsewhere || isSampleOpen || !Object.keys(picks).length) return null;
  return (
    <mui.Portal>
      <mui.Paper elevation={6} sx={AT_THE_FOOT}>
        <Picks />
      </mui.Paper>
    </mui.Portal>
  );
}
