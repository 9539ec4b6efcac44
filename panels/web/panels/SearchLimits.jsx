// The cameras and times to which a search keeps. `limits` are arguments of `agv.search`.
import { React, mui } from "../app.js";
import { Row } from "../parts/layout.jsx";

const { MenuItem, TextField } = mui;
const COMPACT = { "& .MuiInputBase-input": { py: 0.6 }, "& input": { colorScheme: "inherit" } };

export function SearchLimits({ cameras, zone, limits, onChange }) {
  const [firstHour = "", lastHour = ""] = limits.hours?.split("-") ?? [];
  const set = (name) => (value) => onChange({ ...limits, [name]: value });
  const setHours = (first, last) => set("hours")(first || last ? `${first}-${last}` : "");

  return (
    <Row data-cy="agv-search-limits" sx={{ rowGap: 1.5 }}>
      {cameras.length > 0 && (
        <Cameras cameras={cameras} chosen={limits.camera ?? []} onChange={set("camera")} />
      )}
      {zone && (
        <>
          <Time
            label={`From (${limits.timezone ?? zone})`}
            value={firstHour}
            onChange={(hour) => setHours(hour, lastHour)}
          />
          <Time label="To" value={lastHour} onChange={(hour) => setHours(firstHour, hour)} />
          <Time label="Since" withDay value={limits.since} onChange={set("since")} />
          <Time label="Before" withDay value={limits.before} onChange={set("before")} />
        </>
      )}
    </Row>
  );
}

function Cameras({ cameras, chosen, onChange }) {
  return (
    <TextField
      select
      size="small"
      label="Cameras"
      value={chosen}
      onChange={({ target }) => onChange(target.value)}
      InputLabelProps={{ shrink: true }}
      SelectProps={{
        multiple: true,
        displayEmpty: true,
        renderValue: (names) => names.join(", ") || "All",
      }}
      sx={{ ...COMPACT, minWidth: 120, maxWidth: 220 }}
    >
      {cameras.map((camera) => (
        <MenuItem key={camera} value={camera}>
          {camera}
        </MenuItem>
      ))}
    </TextField>
  );
}

function Time({ label, withDay, value = "", onChange }) {
  return (
    <TextField
      size="small"
      type={withDay ? "datetime-local" : "time"}
      label={label}
      value={value}
      onChange={({ target }) => onChange(target.value)}
      InputLabelProps={{ shrink: true }}
      sx={COMPACT}
    />
  );
}
