// A track's card: what it is, when it is there, and its best crops.
import { React, mui, openSample } from "../app.js";
import { CARD, Muted } from "../parts/layout.jsx";
import { COLOURS } from "../teach/Picture.jsx";

const { Box, ButtonBase, Skeleton, Stack, Typography } = mui;
const CROPS = 8;
const percent = (share) => `${100 * share}%`;

export const STANDINGS = {
  doubtful: { text: "doubtful", colour: COLOURS.doubtful },
  unreviewed: { text: "no verdict", colour: "#9e9e9e" },
  accepted: { text: "accepted", colour: COLOURS.kept },
  rejected: { text: "rejected", colour: COLOURS.rejected },
  taken: { text: "applied", colour: COLOURS.kept },
};

export const titleOf = ({ label, number }) => `${label ?? "No class"} ${number ?? ""}`.trim();

// `cut` is the place of the crop before which a split would cut. `length` is the last frame of all.
export function TrackCard({ track, strip, length, isChosen, cut, onChoose, onCut, children }) {
  const card = React.useRef();
  React.useEffect(() => {
    if (isChosen) card.current.scrollIntoView({ block: "nearest" });
  }, [isChosen]);

  const { text, colour } = STANDINGS[track.standing];
  const chance = track.confidence === null ? "" : `${Math.round(100 * track.confidence)}%, `;
  return (
    <Stack
      ref={card}
      data-cy="agv-track"
      data-standing={track.standing}
      aria-current={isChosen}
      spacing={0.5}
      useFlexGap
      onClick={onChoose}
      sx={{ ...CARD, p: 1, flex: "none", ...(isChosen && { borderColor: "primary.main" }) }}
    >
      <Stack direction="row" spacing={1} alignItems="baseline">
        <Typography fontWeight={600} noWrap title={titleOf(track)}>
          {titleOf(track)}
        </Typography>
        <Muted noWrap sx={{ flex: 1 }}>
          {chance}frames {track.first_frame} to {track.last_frame}
        </Muted>
        <Muted color={colour} sx={{ flex: "none" }}>
          {text}
        </Muted>
      </Stack>
      <Span track={track} length={length} colour={colour} />
      <Crops strip={strip} cut={cut} onCut={onCut} />
      {children}
    </Stack>
  );
}

// Tracks to join follow each other, which these bars show at a glance.
function Span({ track, length, colour }) {
  const left = percent((track.first_frame - 1) / length);
  const width = percent((track.last_frame - track.first_frame + 1) / length);
  return (
    <Box sx={{ height: 3, bgcolor: "action.hover" }}>
      <Box style={{ marginLeft: left, width }} sx={{ height: 3, minWidth: 3, bgcolor: colour }} />
    </Box>
  );
}

function Crops({ strip, cut, onCut }) {
  if (!strip) return <Skeleton variant="rounded" animation={false} height={112} />;
  if (!strip.crops.length) return <Muted>Its frames cannot be read.</Muted>;
  return (
    <Box sx={{ display: "grid", gridTemplateColumns: `repeat(${CROPS}, 1fr)`, gap: 0.75 }}>
      {strip.crops.map((crop, place) => (
        <Crop
          key={place}
          crop={crop}
          isAfterCut={place === cut}
          onClick={() => (onCut ? onCut(place) : openSample(crop.sample_id))}
        />
      ))}
    </Box>
  );
}

function Crop({ crop: { picture, box, frame }, isAfterCut, onClick }) {
  const [x, y, across, down] = box;
  return (
    <ButtonBase
      data-cy="agv-track-crop"
      data-frame={frame}
      aria-label={`Frame ${frame}`}
      tabIndex={-1}
      onClick={onClick}
      sx={{
        minWidth: 0,
        height: 112,
        flexDirection: "column",
        justifyContent: "flex-end",
        boxShadow: isAfterCut ? `-4px 0 0 ${COLOURS.doubtful}` : "none",
      }}
    >
      <Box sx={{ position: "relative", overflow: "hidden", borderRadius: 0.5 }}>
        <Box
          component="img"
          alt=""
          src={picture}
          sx={{ display: "block", maxWidth: "100%", maxHeight: 96 }}
        />
        <Box
          style={{
            left: percent(x),
            top: percent(y),
            width: percent(across),
            height: percent(down),
          }}
          sx={{ position: "absolute", border: `1.5px solid ${COLOURS.doubtful}` }}
        />
      </Box>
      <Muted variant="caption" lineHeight="16px">
        {frame}
      </Muted>
    </ButtonBase>
  );
}
