// Draws the fields of `operators/forms.py`. What is not for input, such as a preview, is left to
// the App's own components.
import { React, mui, operators } from "../app.js";
import { splitList } from "./lists.js";
import { PathField } from "./PathField.jsx";

const { Autocomplete, Box, Checkbox, FormControlLabel, FormHelperText, MenuItem, TextField } = mui;
const TWO_COLUMNS = {
  display: "grid",
  gridTemplateColumns: "repeat(2, minmax(0, 1fr))",
  gap: 2,
  "& .MuiFormHelperText-root": { mx: 0.5, lineHeight: 1.3 },
};
// As wide as its field, a list of suggestions would cover the form's button.
const NARROW_MENU = { placement: "bottom-start", style: { minWidth: 180, maxWidth: 320 } };
const WIDE = { gridColumn: "1 / -1" };

// The values that a form starts with.
export function defaultsOf(fields) {
  const inputs = Object.entries(fields).filter(([, field]) => inputFor(field));
  return Object.fromEntries(inputs.map(([name, field]) => [name, field.default]));
}

export function Fields({ fields, values, onChange, suggestions, folders }) {
  const entries = Object.entries(fields);
  const inputs = entries.filter(([, field]) => inputFor(field));
  return (
    <Box sx={TWO_COLUMNS}>
      {entries.map(([name, field]) => {
        const Input = inputFor(field);
        const isWide = !Input || Input === PathField || inputs.length === 1;
        return (
          <Box key={name} sx={isWide ? WIDE : {}}>
            {Input ? (
              <Input
                field={field}
                value={values[name]}
                onChange={(value) => onChange(name, value)}
                suggestions={suggestions[name] ?? []}
                folders={folders}
                box={boxFor(field, name === inputs[0][0])}
              />
            ) : (
              <Shown key={JSON.stringify(field)} name={name} field={field} />
            )}
          </Box>
        );
      })}
    </Box>
  );
}

function inputFor({ type, view }) {
  if (view?.name === "FileExplorerView") return PathField;
  if (view?.name === "AutocompleteView") return ListField;
  if (view?.name === "DropdownView") return ChoiceField;
  if (view?.name !== "View") return null;
  return { String: TypedField, Number: TypedField, Boolean: SwitchField }[type.name] ?? null;
}

// What every kind of field gives to its text box.
function boxFor({ view, required }, isFirst) {
  return {
    size: "small",
    fullWidth: true,
    autoFocus: isFirst,
    required,
    label: view.label,
    helperText: view.description,
    InputLabelProps: { shrink: true },
  };
}

function TypedField({ field, value, onChange, box }) {
  const isNumber = field.type.name === "Number";
  const [text, setText] = React.useState(String(value ?? ""));
  function type({ target }) {
    setText(target.value);
    onChange(isNumber && target.value ? Number(target.value) : target.value);
  }
  return (
    <TextField
      {...box}
      type={isNumber ? "number" : "text"}
      value={text}
      placeholder={String(field.default ?? "")}
      onChange={type}
      inputProps={{ step: field.type.int ? 1 : "any", autoComplete: "off" }}
    />
  );
}

function SwitchField({ value, onChange, box }) {
  const tick = (
    <Checkbox size="small" checked={Boolean(value)} onChange={(_, on) => onChange(on)} />
  );
  return (
    <>
      <FormControlLabel control={tick} label={box.label} sx={{ ml: -0.5 }} />
      <FormHelperText sx={{ mt: -0.5 }}>{box.helperText}</FormHelperText>
    </>
  );
}

function ChoiceField({ field, value, onChange, box }) {
  const isOptional = !field.required && field.default === null;
  const choices = [...(isOptional ? [{ value: "", label: "—" }] : []), ...field.view.choices];
  return (
    <TextField
      {...box}
      select
      autoFocus={false}
      value={value ?? ""}
      onChange={({ target }) => onChange(target.value)}
      SelectProps={{ displayEmpty: true }}
    >
      {choices.map((choice) => (
        <MenuItem key={String(choice.value)} value={choice.value}>
          {choice.label}
        </MenuItem>
      ))}
    </TextField>
  );
}

// What is typed counts at once. Enter turns it into chips, and only then submits the form.
function ListField({ field, value, onChange, suggestions, box }) {
  const [chips, setChips] = React.useState([value ?? []].flat());
  const [text, setText] = React.useState("");
  const known = [...field.view.choices.map((choice) => choice.value), ...suggestions];
  const withTyped = (typed) => [...new Set([...chips, ...splitList(typed, known)])];

  function update(nextChips, nextText = "") {
    setChips(nextChips);
    setText(nextText);
    onChange([...new Set([...nextChips, ...splitList(nextText, known)])]);
  }

  function leave({ relatedTarget }) {
    // New chips could move the button from under the pointer that is pressing it.
    if (text && relatedTarget?.tagName !== "BUTTON") update(withTyped(text));
  }

  return (
    <Autocomplete
      multiple
      freeSolo
      filterSelectedOptions
      forcePopupIcon={known.length > 0}
      size="small"
      options={known}
      componentsProps={{ popper: NARROW_MENU }}
      value={chips}
      inputValue={text}
      onInputChange={(_, typed, reason) => reason === "input" && update(chips, typed)}
      onChange={(_, next, reason) => update(reason === "createOption" ? withTyped(text) : next)}
      onBlur={leave}
      renderInput={(props) => (
        <TextField {...props} {...box} required={box.required && !chips.length} />
      )}
    />
  );
}

function Shown({ name, field }) {
  const { Property } = operators.types;
  const wrapped = { type: { name: "Object", properties: { [name]: field } }, view: {} };
  const schema = React.useMemo(() => Property.fromJSON(wrapped).toProps(), []);
  return <operators.OperatorIO id={`agv-${name}`} schema={schema} data={{}} onChange={() => {}} />;
}
