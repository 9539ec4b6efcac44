import { React, mui, recoil, state } from "../app.js";
import { Muted, Row } from "../parts/layout.jsx";
import { counted, number, words } from "../text.js";
import { UNDATED, clock, ticksOf } from "./axis.js";
import { FAULT_COLOURS, qualityColour } from "./colours.js";
import { Still } from "./Still.jsx";

const { Box, Button, ButtonBase, Chip, Stack, Tooltip, Typography } = mui;
const PICTURES = 12;
const LANES = { Quality: 10, Faults: 10, Objects: 26 }; // Their heights.
const LANE_GAP = 3;
const NAMES_WIDTH = 48;

export const nameOf = (strip) => strip.camera || "No camera";
export const totalOf = (slot) => Object.values(slot.objects ?? {}).reduce((a, b) => a + b, 0);
const colourOf = (fault) => FAULT_COLOURS[fault] ?? FAULT_COLOURS.other;

// One camera's day: pictures, and under them a column for each slot in which it recorded.
export function Strip({ strip, axis, mostObjects, onOpen, onDraw }) {
  const noun = recoil.useRecoilValue(state.isVideoDataset) ? "video" : "image";
  const columns = { display: "grid", gridTemplateColumns: `repeat(${axis.slots}, 1fr)` };
  return (
    <Stack
      component="section"
      spacing={0.5}
      useFlexGap
      data-cy="agv-strip"
      aria-label={nameOf(strip)}
    >
      <Row>
        <Typography component="h3" fontWeight={600} sx={{ overflowWrap: "anywhere" }}>
          {nameOf(strip)}
        </Typography>
        <Muted>{counted(strip.samples, noun)}</Muted>
        {Object.entries(strip.faults).map(([fault, count]) => (
          <Chip
            key={fault}
            size="small"
            variant="outlined"
            label={`${number(count)} ${words(fault)}`}
            sx={{ borderColor: colourOf(fault) }}
          />
        ))}
        <Button size="small" onClick={onDraw} sx={{ ml: "auto", py: 0 }}>
          {strip.region.length ? "Change the ignored region" : "Ignore a region"}
        </Button>
      </Row>
      <Pictures strip={strip} axis={axis} onOpen={onOpen} />
      <Stack direction="row">
        <LaneNames />
        <Box sx={{ ...columns, flex: 1, columnGap: "1px", bgcolor: "action.hover" }}>
          {Object.entries(strip.slots).map(([place, slot]) => (
            <Column
              key={place}
              place={Number(place)}
              slot={slot}
              lines={linesOf(slot, axis, noun)}
              mostObjects={mostObjects}
              onClick={() => onOpen(slot.sight)}
            />
          ))}
        </Box>
      </Stack>
      <Ticks axis={axis} />
    </Stack>
  );
}

// Each picture stands above its part of the axis, and shows a fault if that part has one.
function Pictures({ strip, axis, onOpen }) {
  const count = Math.min(PICTURES, axis.slots);
  const sights = new Map();
  for (const [place, { sight }] of Object.entries(strip.slots)) {
    const part = Math.floor((place * count) / axis.slots);
    if (!sights.has(part) || (sight.fault && !sights.get(part).fault)) sights.set(part, sight);
  }

  const columns = `repeat(${count}, minmax(0, 1fr))`;
  return (
    <Box sx={{ display: "grid", gridTemplateColumns: columns, gap: "2px", ml: `${NAMES_WIDTH}px` }}>
      {[...sights].map(([part, sight]) => (
        <ButtonBase
          key={part}
          data-cy="agv-sight"
          tabIndex={-1}
          title={[timeOf(sight, axis), sight.fault && words(sight.fault)]
            .filter(Boolean)
            .join(": ")}
          onClick={() => onOpen(sight)}
          sx={{
            gridColumn: part + 1,
            maxWidth: 140,
            outline: sight.fault && `2px solid ${colourOf(sight.fault)}`,
            outlineOffset: -2,
          }}
        >
          <Still sight={sight} sx={{ width: "100%", aspectRatio: "4 / 3", objectFit: "cover" }} />
        </ButtonBase>
      ))}
    </Box>
  );
}

function LaneNames() {
  return (
    <Stack spacing={`${LANE_GAP}px`} sx={{ width: NAMES_WIDTH, flex: "none" }}>
      {Object.entries(LANES).map(([name, height]) => (
        <Muted key={name} sx={{ fontSize: 10, lineHeight: `${height}px` }}>
          {name}
        </Muted>
      ))}
    </Stack>
  );
}

function Column({ place, slot, lines, mostObjects, onClick }) {
  const { fault } = slot.sight;
  const quality = slot.quality === null ? "gray" : qualityColour(slot.quality);
  const bar = mostObjects ? Math.ceil((LANES.Objects * totalOf(slot)) / mostObjects) : 0;
  return (
    <Tooltip
      disableInteractive
      title={<Box sx={{ whiteSpace: "pre-line" }}>{lines.join("\n")}</Box>}
    >
      <ButtonBase
        data-cy="agv-slot"
        data-fault={fault ?? undefined}
        aria-label={lines.join(". ")}
        onClick={onClick}
        style={{ gridColumn: place + 1 }}
        sx={{
          display: "grid",
          gridTemplate: `${Object.values(LANES).join("px ")}px / 1fr`,
          rowGap: `${LANE_GAP}px`,
          alignItems: "end",
          "&:hover, &:focus-visible": { outline: "1px solid", outlineColor: "text.primary" },
        }}
      >
        <span style={{ height: "100%", background: quality }} />
        <span style={{ height: "100%", background: fault ? colourOf(fault) : "none" }} />
        <span style={{ height: bar, background: "#8a9bb0" }} />
      </ButtonBase>
    </Tooltip>
  );
}

function Ticks({ axis }) {
  return (
    <Box sx={{ position: "relative", height: 12, ml: `${NAMES_WIDTH}px`, overflow: "hidden" }}>
      {ticksOf(axis).map(({ share, text }) => (
        <Muted
          key={share}
          style={{ left: `${100 * share}%` }}
          sx={{ position: "absolute", fontSize: 10, lineHeight: 1.2, pl: 0.25, borderLeft: 1 }}
        >
          {text}
        </Muted>
      ))}
    </Box>
  );
}

const timeOf = (sight, axis) => (axis.day === UNDATED ? "" : clock(axis, sight.time));

function linesOf(slot, axis, noun) {
  const lines = [
    [timeOf(slot.sight, axis), counted(slot.samples, noun)].filter(Boolean).join(", "),
  ];
  if (slot.quality !== null) lines.push(`Quality ${Math.round(slot.quality)}`);
  for (const [fault, count] of Object.entries(slot.faults)) {
    lines.push(`Fault: ${words(fault)} (${number(count)})`);
  }

  if (slot.objects) {
    const classes = Object.entries(slot.objects).slice(0, 6);
    const counts = classes.map(([name, mean]) => `${Number(mean.toFixed(1))} ${name}`);
    lines.push(`In a frame: ${counts.join(", ") || "nothing"}`);
  }
  return lines;
}
