// The times along an `Axis` of `curation/cameras/time_axis.py`.

export const UNDATED = "undated";

const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400];
const MOST_TICKS = 6;

export function clock(axis, seconds, withSeconds = true) {
  return new Date(1000 * seconds).toLocaleTimeString("en-GB", {
    timeZone: axis.zone,
    timeStyle: withSeconds ? "medium" : "short",
  });
}

// Round times, each with its share of the way along the axis.
export function ticksOf(axis) {
  if (axis.day === UNDATED) return [];
  const length = axis.slots * axis.slot_seconds;
  const step = TICK_SECONDS.find((each) => length / each <= MOST_TICKS) ?? TICK_SECONDS.at(-1);

  const [hours, minutes, seconds] = clock(axis, axis.start).split(":").map(Number);
  const sinceMidnight = 3600 * hours + 60 * minutes + seconds;
  const ticks = [];
  for (let after = (step - (sinceMidnight % step)) % step; after < length; after += step) {
    ticks.push({ share: after / length, text: clock(axis, axis.start + after, step < 60) });
  }
  return ticks;
}
