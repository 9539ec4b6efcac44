// Reads the values that were typed into a field for a list.
const SEPARATORS = ",，、";
const OPENING = "([{";
const CLOSING = ")]}";

// Commas part values, unless they stand in brackets, in double quotes, or in one of `known`. So
// `Rotate(limit=(-20, 20))` and `"ship, cargo"` are one value each.
export function splitList(text, known = []) {
  const pieces = cutAtCommas(text);
  const values = [];
  while (pieces.length) {
    const length = lengthOfKnown(pieces, known);
    values.push(pieces.splice(0, length).join(",").trim());
  }
  return values.filter(Boolean);
}

// How many of the first pieces make up a known value; 1 if none do.
function lengthOfKnown(pieces, known) {
  for (let length = pieces.length; length > 1; length--) {
    if (known.includes(pieces.slice(0, length).join(",").trim())) return length;
  }
  return 1;
}

function cutAtCommas(text) {
  const pieces = [""];
  const hasPairedQuotes = text.split('"').length % 2 === 1; // A lone one may mean inches.
  let depth = 0;
  let isQuoted = false;

  for (const character of text) {
    if (character === '"' && hasPairedQuotes) {
      isQuoted = !isQuoted;
      if (!depth) continue;
    } else if (!isQuoted && OPENING.includes(character)) {
      depth += 1;
    } else if (!isQuoted && CLOSING.includes(character)) {
      depth = Math.max(depth - 1, 0);
    }

    if (SEPARATORS.includes(character) && !depth && !isQuoted) pieces.push("");
    else pieces[pieces.length - 1] += character;
  }
  return pieces;
}
