// Two pictures in one frame, with a divider to drag. The wheel zooms, and dragging pans.
import { React, mui, state } from "../app.js";

const { Box } = mui;
const WHOLE = { zoom: 1, x: 0, y: 0 };
const MOST_ZOOM = 32;
const FILL = { position: "absolute", inset: 0, width: "100%", height: "100%" };
const BADGE = {
  position: "absolute",
  top: 8,
  px: 1,
  borderRadius: 1,
  fontSize: 13,
  color: "#fff",
  bgcolor: "rgba(0,0,0,0.6)",
  pointerEvents: "none",
};
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function Wipe({ before, after }) {
  const frame = React.useRef();
  const [split, setSplit] = React.useState(50);
  const [place, setPlace] = React.useState(WHOLE);
  React.useEffect(() => setPlace(WHOLE), [before]);

  function withinFrame({ zoom, x, y }) {
    const { width, height } = frame.current.getBoundingClientRect();
    return { zoom, x: clamp(x, width * (1 - zoom), 0), y: clamp(y, height * (1 - zoom), 0) };
  }

  React.useEffect(() => {
    function zoomAt(event) {
      event.preventDefault();
      const { left, top } = frame.current.getBoundingClientRect();
      const x = event.clientX - left;
      const y = event.clientY - top;
      setPlace((old) => {
        const zoom = clamp(old.zoom * Math.exp(-event.deltaY / 400), 1, MOST_ZOOM);
        const factor = zoom / old.zoom; // The point under the pointer stays where it is.
        return withinFrame({ zoom, x: x - (x - old.x) * factor, y: y - (y - old.y) * factor });
      });
    }
    // React's own wheel listeners are passive, and could not keep the page from scrolling.
    frame.current.addEventListener("wheel", zoomAt, { passive: false });
  }, []);

  function wipe(event) {
    const { left, width } = frame.current.getBoundingClientRect();
    setSplit(clamp((100 * (event.clientX - left)) / width, 0, 100));
  }

  const pan = ({ movementX, movementY }) =>
    setPlace((old) => withinFrame({ ...old, x: old.x + movementX, y: old.y + movementY }));

  function nudge(event) {
    const step = { ArrowLeft: -5, ArrowRight: 5 }[event.key];
    if (!step) return;
    event.stopPropagation();
    setSplit(clamp(split + step, 0, 100));
  }

  const style = {
    ...FILL,
    objectFit: "contain",
    transformOrigin: "0 0",
    transform: `translate(${place.x}px, ${place.y}px) scale(${place.zoom})`,
    imageRendering: place.zoom > 3 ? "pixelated" : "auto",
  };
  return (
    <Box
      ref={frame}
      data-cy="agv-wipe"
      {...dragging(place.zoom > 1 ? pan : wipe)}
      onDoubleClick={() => setPlace(WHOLE)}
      sx={{
        position: "relative",
        height: "100%",
        overflow: "hidden",
        userSelect: "none",
        touchAction: "none",
        cursor: place.zoom > 1 ? "grab" : "ew-resize",
      }}
    >
      <div style={{ ...FILL, clipPath: `inset(0 0 0 ${split}%)` }}>
        <img alt="Restored" draggable={false} src={state.getSampleSrc(after)} style={style} />
      </div>
      <div style={{ ...FILL, clipPath: `inset(0 ${100 - split}% 0 0)` }}>
        <img alt="Original" draggable={false} src={state.getSampleSrc(before)} style={style} />
      </div>
      <Box
        role="slider"
        tabIndex={0}
        aria-label="Divider"
        aria-valuenow={Math.round(split)}
        {...dragging(wipe)}
        onKeyDown={nudge}
        style={{ left: `${split}%` }}
        sx={{
          position: "absolute",
          top: 0,
          bottom: 0,
          width: 28,
          ml: "-14px",
          cursor: "ew-resize",
          outline: 0,
          display: "grid",
          placeItems: "center",
          background: "linear-gradient(#ff6d04 0 0) center / 2px 100% no-repeat",
        }}
      >
        <Box
          sx={{
            width: 28,
            height: 28,
            borderRadius: "50%",
            bgcolor: "#ff6d04",
            color: "#fff",
            textAlign: "center",
            lineHeight: "26px",
          }}
        >
          ↔
        </Box>
      </Box>
      <Box sx={{ ...BADGE, left: 8 }}>Original</Box>
      <Box sx={{ ...BADGE, right: 8 }}>Restored</Box>
      <Box data-cy="agv-zoom" sx={{ ...BADGE, top: "auto", bottom: 8, left: 8 }}>
        {place.zoom > 1 ? `${place.zoom.toFixed(1)}×; double-click to fit` : "Scroll to zoom"}
      </Box>
    </Box>
  );
}

function dragging(onMove) {
  return {
    onPointerDown(event) {
      event.stopPropagation();
      event.preventDefault();
      event.currentTarget.setPointerCapture(event.pointerId);
    },
    onPointerMove(event) {
      if (event.currentTarget.hasPointerCapture(event.pointerId)) onMove(event);
    },
  };
}
