import { React, openSample, recoil, state } from "../app.js";

const MS_FOR_TIMELINE_TO_DRAW = 200;

// Gives `open(id, frame)`, which opens a sample. A video opens at that frame, counted from 1.
export function useOpenMoment() {
  const player = recoil.useRecoilValue(state.modalLooker);
  const [wanted, setWanted] = React.useState(null);

  React.useEffect(() => {
    // The App remembers its last player, which may be of this very video, until the next is made.
    const isNew = player && player !== wanted?.earlierPlayer;
    if (!wanted || !isNew || player.state.config.sampleId !== wanted.id) return;

    let timer = null;
    function seek() {
      player.seekToFrame(wanted.frame);
      setWanted(null);
    }
    function seekSoon() {
      timer = setTimeout(seek, MS_FOR_TIMELINE_TO_DRAW);
    }

    if (player.state.loaded) seekSoon();
    player.addEventListener("load", seekSoon);
    return () => {
      clearTimeout(timer);
      player.removeEventListener("load", seekSoon);
    };
  }, [player, wanted]);

  return (id, frame) => {
    setWanted(frame > 1 ? { id, frame, earlierPlayer: player } : null);
    openSample(id);
  };
}
