// What the panels are built of.
import { React, mui, usePrompt } from "../app.js";
import { usePicks, useShowsPicks } from "../picks.js";

const { Alert, Box, Button, Chip, LinearProgress, MenuItem, Stack, TextField, Typography } = mui;

export const PLAIN_BUTTONS = {
  "& .MuiButton-root, & .MuiToggleButton-root, & .MuiTab-root": { textTransform: "none" },
};
export const CARD = { border: 1, borderColor: "divider", borderRadius: 1 };

// `waits` are the answers and actions whose loading and problems it shows.
export function Panel({ name, waits, children, sx }) {
  useShowsPicks();
  const loading = waits.some((wait) => wait.loading);
  const problems = [...new Set(waits.map((wait) => wait.problem).filter(Boolean))];
  return (
    <Stack
      data-cy={`agv-${name}`}
      aria-busy={loading}
      sx={{ height: "100%", position: "relative", ...PLAIN_BUTTONS }}
    >
      {loading && (
        <LinearProgress sx={{ position: "absolute", inset: "0 0 auto", height: 2, zIndex: 1 }} />
      )}
      {problems.map((problem) => (
        <Alert key={problem} severity="error" sx={{ m: 2, mb: 0 }}>
          {problem}
        </Alert>
      ))}
      <Stack
        spacing={2.5}
        useFlexGap
        sx={{ p: 2, flex: 1, minHeight: 0, overflow: "hidden auto", ...sx }}
      >
        {children}
      </Stack>
      <Picks />
    </Stack>
  );
}

// At the foot, so that a click does not move the chart from under the pointer.
export function Picks() {
  const { picks, setPick } = usePicks();
  if (!Object.keys(picks).length) return null;
  return (
    <Row sx={{ px: 2, py: 1, borderTop: 1, borderColor: "divider" }}>
      <Muted>The grid shows</Muted>
      {Object.entries(picks).map(([owner, { label }]) => (
        <Chip
          key={owner}
          data-cy="agv-pick"
          size="small"
          color="primary"
          label={label}
          onDelete={() => setPick(owner, null)}
        />
      ))}
    </Row>
  );
}

export function Row(props) {
  return (
    <Stack direction="row" spacing={1} useFlexGap flexWrap="wrap" alignItems="center" {...props} />
  );
}

export function Columns({ least = 320, gap = 2.5, fill = false, children }) {
  const columns = `repeat(${fill ? "auto-fill" : "auto-fit"}, minmax(min(${least}px, 100%), 1fr))`;
  return <Box sx={{ display: "grid", gridTemplateColumns: columns, gap }}>{children}</Box>;
}

export function Muted({ color = "text.secondary", ...props }) {
  return <Typography variant="body2" color={color} {...props} />;
}

export function Section({ title, note, controls, children, ...props }) {
  return (
    <Stack component="section" spacing={0.75} useFlexGap sx={{ minWidth: 0 }} {...props}>
      <Row justifyContent="space-between">
        <Typography component="h3" fontWeight={600}>
          {title}
        </Typography>
        {controls && <Row>{controls}</Row>}
      </Row>
      {note && <Muted>{note}</Muted>}
      {children}
    </Stack>
  );
}

// Says what will be here, and offers the steps, by their buttons' text, that compute it.
export function Empty({ title, steps = {}, target, children }) {
  const prompt = usePrompt();
  return (
    <Stack
      data-cy="agv-empty"
      spacing={1.5}
      alignItems="center"
      sx={{ m: "auto", py: 3, maxWidth: 420, textAlign: "center" }}
    >
      <Typography variant="h6">{title}</Typography>
      <Muted>{children}</Muted>
      <Row justifyContent="center">
        {Object.entries(steps).map(([text, step], index) => (
          <Button
            key={step}
            variant={index ? "outlined" : "contained"}
            onClick={() => prompt(step, {}, target)}
          >
            {text}
          </Button>
        ))}
      </Row>
    </Stack>
  );
}

// `options` are values, or pairs of a value and its text.
export function Menu({ label, value, options, onChange, width = 120 }) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  return (
    <TextField
      select
      size="small"
      label={label}
      value={value}
      onChange={(event) => onChange(event.target.value)}
      sx={{ minWidth: width, maxWidth: 260, "& .MuiSelect-select": { py: 0.6 } }}
    >
      {pairs.map(([key, text]) => (
        <MenuItem key={key} value={key}>
          {text}
        </MenuItem>
      ))}
    </TextField>
  );
}

// A form's values, and a function that draws the field for one of them.
export function useFields(initial) {
  const [values, setValues] = React.useState(initial);
  const field = (name, label, more) => (
    <TextField
      size="small"
      label={label}
      value={values[name]}
      onChange={({ target }) => setValues({ ...values, [name]: target.value })}
      {...more}
    />
  );
  return [values, field];
}

// A line of text and the button that submits it. The text stays if `onSubmit` gives undefined.
export function Entry({ placeholder, action, initial = "", disabled, onSubmit }) {
  const [text, setText] = React.useState(initial);
  async function submit(event) {
    event.preventDefault();
    if (disabled || !text.trim()) return;
    const answer = await onSubmit(text);
    if (answer !== undefined) setText(initial);
  }
  return (
    <Stack component="form" direction="row" spacing={1} onSubmit={submit} sx={{ flex: "0 1 auto" }}>
      <TextField
        fullWidth
        size="small"
        placeholder={placeholder}
        value={text}
        onChange={(event) => setText(event.target.value)}
        inputProps={{ "aria-label": placeholder, sx: { py: 0.6 } }}
      />
      <Button
        type="submit"
        size="small"
        variant="outlined"
        disabled={disabled || !text.trim()}
        sx={{ flex: "none" }}
      >
        {action}
      </Button>
    </Stack>
  );
}

// A large number with its name. With a `pick`, a click narrows the grid.
export function Stat({ value, label, pick }) {
  const { toggle, isPicked } = usePicks();
  return (
    <mui.ButtonBase
      data-cy="agv-stat"
      disabled={!pick}
      onClick={(event) => toggle(pick, event)}
      sx={{
        ...CARD,
        flex: "1 1 0",
        px: 1.25,
        py: 0.75,
        display: "block",
        textAlign: "left",
        ...(isPicked(pick) && { borderColor: "primary.main" }),
      }}
    >
      <Typography variant="h6" component="div" lineHeight={1.2}>
        {value}
      </Typography>
      <Muted noWrap>{label}</Muted>
    </mui.ButtonBase>
  );
}

// Each of `rows` has `cells`, and may have a `pick`. Columns in `numbers` are set to the right.
export function Table({ head, rows, numbers = [], ...props }) {
  const { toggle, isPicked } = usePicks();
  const cells = (values) =>
    values.map((value, column) => (
      <mui.TableCell key={column} align={numbers.includes(column) ? "right" : "left"}>
        {value}
      </mui.TableCell>
    ));
  const spacing = {
    "& td, & th": { px: 1, borderColor: "divider" },
    "& td": { overflowWrap: "anywhere" },
    "& th": { color: "text.secondary" },
  };
  return (
    <mui.Table size="small" sx={spacing} {...props}>
      <mui.TableHead>
        <mui.TableRow>{cells(head)}</mui.TableRow>
      </mui.TableHead>
      <mui.TableBody>
        {rows.map(({ cells: values, pick }, index) => (
          <mui.TableRow
            key={index}
            hover={Boolean(pick)}
            selected={isPicked(pick)}
            onClick={(event) => pick && toggle(pick, event)}
            sx={{ cursor: pick && "pointer" }}
          >
            {cells(values)}
          </mui.TableRow>
        ))}
      </mui.TableBody>
    </mui.Table>
  );
}

// It stays open if `onConfirm` gives false.
export function Confirm({ title, action, onConfirm, onClose, children }) {
  async function confirm() {
    const answer = await onConfirm();
    if (answer !== false) onClose();
  }

  // A list of suggestions takes Enter for itself, and says so by preventing the default.
  function confirmOnEnter({ key, target, defaultPrevented, nativeEvent }) {
    const isInField = target.tagName === "INPUT" && !nativeEvent.isComposing;
    if (key === "Enter" && isInField && !defaultPrevented) confirm();
  }

  return (
    <mui.Dialog
      open
      onClose={onClose}
      onKeyDown={confirmOnEnter}
      maxWidth="xs"
      fullWidth
      sx={PLAIN_BUTTONS}
    >
      <mui.DialogTitle sx={{ overflowWrap: "anywhere" }}>{title}</mui.DialogTitle>
      <mui.DialogContent>{children}</mui.DialogContent>
      <mui.DialogActions>
        <Button onClick={onClose}>Cancel</Button>
        <Button variant="contained" onClick={confirm}>
          {action}
        </Button>
      </mui.DialogActions>
    </mui.Dialog>
  );
}
