import { React, mui, openSample, state } from "../app.js";
import { Muted } from "../parts/layout.jsx";
import { FRAME, Thumbnail } from "../parts/pictures.jsx";
import { fileName } from "../text.js";

const { Box, ButtonBase, Stack } = mui;
const TILE_RATIO = 4 / 3;
const MARGIN = 1.5;

const isClip = (hit) => hit.start !== null;
const clock = (seconds) =>
  `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

export function SearchHit({ hit }) {
  const Tile = hit.box ? TrackTile : Thumbnail;
  return (
    <Box sx={{ display: "grid", minWidth: 0, opacity: hit.is_match === false ? 0.55 : 1 }}>
      <Tile
        data-cy="agv-hit"
        id={hit.id}
        picture={hit.picture}
        time={isClip(hit) ? (hit.box_at ?? (hit.start + hit.end) / 2) : undefined}
        name={hit.track || fileName(hit.filepath)}
        value={hit.score.toFixed(3)}
        {...(hit.box && { box: hit.box })}
      >
        {isClip(hit) && <Line>{`${clock(hit.start)} to ${clock(hit.end)}`}</Line>}
        {hit.origin && <Line>{hit.origin}</Line>}
        {hit.is_match === false && <Line>No match</Line>}
      </Tile>
    </Box>
  );
}

function Line({ children }) {
  return (
    <Muted variant="caption" component="div" align="left" lineHeight={1.3}>
      {children}
    </Muted>
  );
}

// Like a `Thumbnail`, but zoomed in on the box: a small object is lost in its frame.
function TrackTile({ id, picture, time, box, name, value, children, ...props }) {
  const [frameRatio, setFrameRatio] = React.useState(TILE_RATIO);
  const [left, top, width, height] = box;
  const shownWidth = MARGIN * Math.max(width, (height * TILE_RATIO) / frameRatio);
  const percent = (share) => `${100 * share}%`;

  const src = state.getSampleSrc(picture);
  const measure = ({ target }) =>
    setFrameRatio(
      (target.videoWidth ?? target.naturalWidth) / (target.videoHeight ?? target.naturalHeight),
    );
  const media =
    time === undefined
      ? { component: "img", alt: name, src, onLoad: measure }
      : {
          component: "video",
          preload: "metadata",
          src: `${src}#t=${time}`,
          onLoadedMetadata: measure,
        };

  return (
    <ButtonBase
      title={name}
      onClick={() => openSample(id)}
      sx={{ display: "block", minWidth: 0, alignSelf: "start" }}
      {...props}
    >
      <Box sx={{ ...FRAME, position: "relative", overflow: "hidden" }}>
        <Box
          style={{
            width: percent(1 / shownWidth),
            transform: `translate(${percent(-left - width / 2)}, ${percent(-top - height / 2)})`,
          }}
          sx={{ position: "absolute", left: "50%", top: "50%" }}
        >
          <Box {...media} sx={{ width: "100%", display: "block" }} />
          <Box
            style={{
              left: percent(left),
              top: percent(top),
              width: percent(width),
              height: percent(height),
            }}
            sx={{ position: "absolute", outline: "1.5px solid #ff6d04" }}
          />
        </Box>
      </Box>
      <Stack direction="row" spacing={1} justifyContent="space-between">
        <Muted variant="caption" noWrap>
          {name}
        </Muted>
        <Muted variant="caption" color="text.primary" sx={{ flex: "none" }}>
          {value}
        </Muted>
      </Stack>
      {children}
    </ButtonBase>
  );
}
