import { React, openSample, recoil, state } from "../app.js";

const MS_BETWEEN_LOOKS = 200;
const LOOKS_UNTIL_SETTLED = 15;

// Gives `open(id, frame)`, which opens a sample. A video opens at that frame, counted from 1.
export function useOpenMoment() {
  const player = recoil.useRecoilValue(state.modalLooker);
  const [wanted, setWanted] = React.useState(null);

  React.useEffect(() => {
    // The App remembers its last player, which may be of this very video, until the next is made.
    const isNew = player && player !== wanted?.earlierPlayer;
    if (!wanted || !isNew || player.state.config.sampleId !== wanted.id) return;

    // While it loads, the App ignores a seek or goes back to the start, and no event marks the end.
    let steadyLooks = 0;
    function look() {
      if (player.frameNumber === 1 && !player.state.playing) {
        steadyLooks = 0;
        if (player.state.loaded) player.seekToFrame(wanted.frame);
      } else if (++steadyLooks === LOOKS_UNTIL_SETTLED) {
        setWanted(null);
      }
    }

    const timer = setInterval(look, MS_BETWEEN_LOOKS);
    return () => clearInterval(timer);
  }, [player, wanted]);

  return (id, frame) => {
    setWanted(frame > 1 ? { id, frame, earlierPlayer: player } : null);
    openSample(id);
  };
}
