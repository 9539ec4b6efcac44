import { React, mui } from "../app.js";

const STROKES = {
  overview: "M4 4h7v9H4zM15 4h5v5h-5zM4 17h7v3H4zM15 13h5v7h-5z",
  quality: "M5 20v-7M12 20V4M19 20V9",
  restoration: "M4 20L15 9M17 3v4M15 5h4M20 11v4M18 13h4M9 3v4M7 5h4",
  cameras: "M3 7h12v10H3zM15 11l6-3v8l-6-3",
  compare: "M3 5h18v14H3zM12 2v20",
  search: "M15 15l6 6M10 3a7 7 0 100 14 7 7 0 000-14",
  labels: "M3 6h13l5 6-5 6H3z",
  teach: "M2 9l10-5 10 5-10 5zM6 12v5c3 3 9 3 12 0v-5",
  tracks: "M3 14h7v7H3zM14 3h7v7h-7zM10 14l4-4",
  versions: "M12 3a9 9 0 100 18 9 9 0 000-18M12 7v5l4 2",
  upload: "M12 17V4M6 10l6-6 6 6M4 21h16",
  assistant: "M3 4h18v13H10l-5 4v-4H3z",
  projects: "M3 5h7l2 3h9v11H3z",
  home: "M3 11l9-8 9 8M5 10v11h5v-6h4v6h5V10",
  download: "M12 3v13M6 10l6 6 6-6M4 21h16",
  theme: "M12 3a9 9 0 109 9 7 7 0 01-9-9",
  jobs: "M4 6h16M4 12h16M4 18h9",
  tools: "M4 7h16M4 17h16M9 4v6M15 14v6",
  think: "M9 21h6M9 17c0-4-4-4-4-8a7 7 0 0114 0c0 4-4 4-4 8z",
  globe: "M12 3a9 9 0 100 18 9 9 0 000-18M3 12h18M12 3c5 5 5 13 0 18M12 3c-5 5-5 13 0 18",
  maximise: "M4 10V4h6M20 14v6h-6M4 4l6 6M20 20l-6-6",
  check: "M4 13l5 5L20 7",
  cross: "M6 6l12 12M18 6L6 18",
};

export function Icon({ name, sx }) {
  return (
    <mui.SvgIcon sx={{ fontSize: "1rem", ...sx }}>
      <path
        d={STROKES[name]}
        fill="none"
        stroke="currentColor"
        strokeWidth="2.2"
        strokeLinecap="round"
        strokeLinejoin="round"
      />
    </mui.SvgIcon>
  );
}
