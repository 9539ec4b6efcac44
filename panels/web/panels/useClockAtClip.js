import { React, recoil, state } from "../app.js";

const MS_FOR_TIMELINE_TO_DRAW = 200;

// The App opens a clip at its first frame, but its clock and timeline stay at 0:00: they are told
// the time before they know the video's length. A step to the next frame tells them again.
export function useClockAtClip() {
  const player = recoil.useRecoilValue(state.modalLooker);
  React.useEffect(() => {
    const firstFrame = player?.state.config.support?.[0];
    if (!firstFrame || firstFrame === 1) return;

    let timer = null;
    function step() {
      const isUntouched = player.frameNumber === firstFrame && !player.state.playing;
      if (isUntouched) player.seekToFrame(firstFrame + 1);
    }
    function stepSoon() {
      timer = setTimeout(step, MS_FOR_TIMELINE_TO_DRAW);
    }

    if (player.state.loaded) stepSoon();
    player.addEventListener("load", stepSoon);
    return () => {
      clearTimeout(timer);
      player.removeEventListener("load", stepSoon);
    };
  }, [player]);
}
