import { React, mui, openSample, state } from "../app.js";
import { Muted } from "./layout.jsx";

const { Box, ButtonBase, Stack } = mui;
export const FRAME = {
  width: "100%",
  aspectRatio: "4 / 3",
  objectFit: "cover",
  borderRadius: 1,
  display: "block",
  bgcolor: "action.hover",
};

// A click opens the sample. With a `time`, it is that moment of a video.
export function Thumbnail({ id, picture, time, name, value, children, ...props }) {
  const src = state.getSampleSrc(picture);
  const media =
    time === undefined
      ? { component: "img", loading: "lazy", alt: name, src }
      : { component: "video", preload: "metadata", src: `${src}#t=${time}` };
  return (
    <ButtonBase
      title={name}
      onClick={() => openSample(id)}
      sx={{ display: "block", minWidth: 0, alignSelf: "start" }}
      {...props}
    >
      <Box {...media} sx={FRAME} />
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

// The surroundings of `box`, which is drawn in. `earlier` is a second, dashed box.
export function Crop({ id, picture, box, earlier, ratio = 1, least = 28, width = "100%" }) {
  const src = state.getSampleSrc(picture);
  const size = useSizeOf(src);
  const inPixels = (shares) => shares.map((share, index) => share * size[index % 2]);
  const boxes = size ? [box, earlier].filter((shares) => shares?.length === 4).map(inPixels) : [];
  return (
    <ButtonBase
      data-cy="agv-crop"
      aria-label="Open the sample"
      onClick={() => openSample(id)}
      sx={{ width, flex: "none" }}
    >
      <Box
        component="svg"
        viewBox={size && around(boxes, size, ratio, least).join(" ")}
        sx={{ ...FRAME, aspectRatio: String(ratio) }}
      >
        {size && <image href={src} width={size[0]} height={size[1]} />}
        {boxes.map(([x, y, across, down], index) => (
          <rect
            key={index}
            x={x}
            y={y}
            width={Math.max(across, 1)}
            height={Math.max(down, 1)}
            fill="none"
            stroke={index ? "#fff" : "#ff6d04"}
            strokeDasharray={index ? "4 3" : undefined}
            strokeWidth="1.5"
            vectorEffect="non-scaling-stroke"
          />
        ))}
      </Box>
    </ButtonBase>
  );
}

// A whole image, with named boxes: each is [name, x, y, width, height].
export function Boxed({ picture, boxes = [], alt }) {
  const percent = (share) => `${100 * share}%`;
  return (
    <Box sx={{ position: "relative", alignSelf: "start", minWidth: 0 }}>
      <Box
        component="img"
        alt={alt}
        src={state.getSampleSrc(picture)}
        sx={{ width: "100%", display: "block", borderRadius: 1 }}
      />
      {boxes.map(([name, x, y, across, down], index) => (
        <Box
          key={index}
          title={name}
          style={{
            left: percent(x),
            top: percent(y),
            width: percent(across),
            height: percent(down),
          }}
          sx={{
            position: "absolute",
            border: "1.5px solid #ff6d04",
            overflow: "hidden",
            lineHeight: 1,
          }}
        >
          {boxes.length < 8 && (
            <Box
              component="span"
              sx={{
                position: "absolute",
                px: 0.25,
                fontSize: 11,
                color: "#fff",
                bgcolor: "#ff6d04",
                whiteSpace: "nowrap",
              }}
            >
              {name}
            </Box>
          )}
        </Box>
      ))}
    </Box>
  );
}

// The part of an image to show: its boxes with a margin, moved so as to lie within the image.
function around(boxes, size, ratio, least) {
  if (!boxes.length) return [0, 0, ...size];
  const starts = [0, 1].map((axis) => Math.min(...boxes.map((box) => box[axis])));
  const ends = [0, 1].map((axis) => Math.max(...boxes.map((box) => box[axis] + box[axis + 2])));
  const height = 1.4 * Math.max((ends[0] - starts[0]) / ratio, ends[1] - starts[1], least);
  const extents = [height * ratio, height];

  const corner = extents.map((extent, axis) => {
    const centred = (starts[axis] + ends[axis] - extent) / 2;
    const spare = size[axis] - extent;
    return spare < 0 ? spare / 2 : Math.min(Math.max(centred, 0), spare);
  });
  return [...corner, ...extents];
}

function useSizeOf(src) {
  const [loaded, setLoaded] = React.useState({});
  React.useEffect(() => {
    const image = new Image();
    image.src = src;
    image.onload = () => setLoaded({ src, size: [image.naturalWidth, image.naturalHeight] });
    return () => {
      image.onload = null;
    };
  }, [src]);
  return loaded.src === src ? loaded.size : undefined;
}
