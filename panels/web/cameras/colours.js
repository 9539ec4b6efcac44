// `other` is for a fault that a user has named.
export const FAULT_COLOURS = {
  no_signal: "#4d8dff",
  frozen: "#5fd3e6",
  blocked: "#b07cf0",
  moved: "#f0508c",
  corrupt: "#8fd14f",
  glare: "#ffd23f",
  other: "#b0b0b0",
};

// From red through amber to green.
export const qualityColour = (score) => `hsl(${Math.round(1.5 * score)}, 55%, 45%)`;
