import { React, mui } from "../app.js";

// The last edited first.
export function datasetNamesIn(home) {
  return home.projects
    .flatMap(({ datasets }) => datasets)
    .sort((a, b) => new Date(b.edited_at) - new Date(a.edited_at))
    .map(({ name }) => name);
}

export function freeName(wanted, taken) {
  let name = wanted;
  for (let number = 2; taken.includes(name); number += 1) name = `${wanted} ${number}`;
  return name;
}

// Takes one of `names`, or a new name.
export function DatasetField({ names, value, onChange, sx, ...props }) {
  const isTyping = value && !names.includes(value);
  const matching = names.filter((name) => name.toLowerCase().includes(value.toLowerCase()));
  return (
    <mui.Autocomplete
      freeSolo
      openOnFocus
      disableClearable
      options={isTyping ? matching : names}
      filterOptions={(options) => options}
      value={value}
      inputValue={value}
      onInputChange={(_, text) => onChange(text)}
      renderInput={(input) => <mui.TextField {...input} size="small" label="Dataset" {...props} />}
      sx={sx}
    />
  );
}
