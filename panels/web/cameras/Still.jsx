import { React, mui, state } from "../app.js";

// The picture of a `Sight` of `curation/cameras/strips.py`: an image, or one moment of a video.
export function Still({ sight: { picture, offset }, sx }) {
  const src = state.getSampleSrc(picture);
  const media =
    offset === null
      ? { component: "img", loading: "lazy", alt: "", draggable: false, src }
      : { component: "video", preload: "metadata", muted: true, src: `${src}#t=${offset}` };
  return <mui.Box key={media.src} {...media} sx={{ display: "block", ...sx }} />;
}
