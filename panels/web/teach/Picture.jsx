import { React, mui, state } from "../app.js";

const { Box, ButtonBase } = mui;
export const COLOURS = { kept: "#2fb5a0", doubtful: "#ff6d04", rejected: "#d64550" };
const percent = (share) => `${100 * share}%`;
const areaOf = ({ box }) => box[2] * box[3];

// A whole image with its boxes. Only the chosen box, and those of a less usual class, are named.
export function Picture({ image, chosen, onChoose }) {
  const usual = commonestClass(image.boxes);
  const smallestLast = [...image.boxes].sort((a, b) => areaOf(b) - areaOf(a));
  return (
    <Box sx={{ position: "relative", width: "fit-content", mx: "auto", overflow: "hidden" }}>
      <Box
        key={image.id}
        component="img"
        alt={image.name}
        src={state.getSampleSrc(image.picture)}
        sx={{ display: "block", maxWidth: "100%", maxHeight: "58vh", borderRadius: 1 }}
      />
      {smallestLast.map((box) => (
        <Outline
          key={box.id}
          {...box}
          isChosen={box.id === chosen?.id}
          isNamed={image.boxes.length < 6 || box.label !== usual}
          onClick={() => onChoose(box.id)}
        />
      ))}
      {image.boxes.length >= 6 && (
        <Box sx={{ ...NAME, left: 0, bottom: 0, bgcolor: "rgba(0,0,0,0.7)" }}>
          Boxes without a name: {usual}
        </Box>
      )}
    </Box>
  );
}

const NAME = {
  position: "absolute",
  zIndex: 1,
  px: 0.5,
  fontSize: 11,
  lineHeight: 1.3,
  color: "#fff",
  whiteSpace: "nowrap",
  pointerEvents: "none",
};

function Outline({ box: [x, y, across, down], label, status, isChosen, isNamed, onClick }) {
  const colour = COLOURS[status];
  const place = { [y < 0.04 ? "top" : "bottom"]: "100%", [x > 0.85 ? "right" : "left"]: -2 };
  return (
    <ButtonBase
      data-cy="agv-box"
      data-status={status}
      aria-label={`${label}, ${status}`}
      aria-current={isChosen}
      tabIndex={-1}
      disableRipple
      onClick={onClick}
      style={{ left: percent(x), top: percent(y), width: percent(across), height: percent(down) }}
      sx={{
        position: "absolute",
        border: `2px ${status === "rejected" ? "dotted" : "solid"} ${colour}`,
        boxShadow: isChosen ? "0 0 0 2px #fff" : "none",
      }}
    >
      {(isChosen || (isNamed && status !== "rejected")) && (
        <Box component="span" sx={{ ...NAME, ...place, bgcolor: colour }}>
          {label}
        </Box>
      )}
    </ButtonBase>
  );
}

function commonestClass(boxes) {
  const counts = new Map();
  for (const { label } of boxes) counts.set(label, (counts.get(label) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0];
}
