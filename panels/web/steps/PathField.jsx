// A path on the server, which can be typed or browsed to.
import { React, mui } from "../app.js";
import { Muted, Row } from "../parts/layout.jsx";
import { useAnswer } from "../server.js";

const { Button, ListItemButton, Popover, Stack, TextField } = mui;
const parentOf = (path) => path.replace(/[\\/][^\\/]*[\\/]?$/, "");

export function PathField({ value, onChange, folders, box }) {
  const [anchor, setAnchor] = React.useState(null);
  const path = value?.absolute_path ?? value ?? "";
  const allowed = folders.length ? ` It must lie in ${folders.join(" or ")}.` : "";
  return (
    <Stack direction="row" spacing={1} alignItems="flex-start">
      <TextField
        {...box}
        value={path}
        helperText={`${box.helperText.replace(/\.?$/, ".")}${allowed}`}
        onChange={({ target }) => onChange(target.value)}
        inputProps={{ autoComplete: "off", spellCheck: false }}
        sx={{ overflowWrap: "anywhere" }}
      />
      <Button variant="outlined" onClick={(event) => setAnchor(event.currentTarget)}>
        Browse
      </Button>
      {anchor && (
        <Browser anchor={anchor} start={path} onChoose={onChange} onClose={() => setAnchor(null)} />
      )}
    </Stack>
  );
}

function Browser({ anchor, start, onChoose, onClose }) {
  const [folder, setFolder] = React.useState(start);
  const { data, problem } = useAnswer("steps.folder", { path: folder }, {});

  function choose(path) {
    onChoose(path);
    onClose();
  }

  return (
    <Popover
      open
      anchorEl={anchor}
      onClose={onClose}
      anchorOrigin={{ vertical: "bottom", horizontal: "right" }}
      transformOrigin={{ vertical: "top", horizontal: "right" }}
    >
      <Stack data-cy="agv-folders" sx={{ width: 480, height: 320 }}>
        <Row sx={{ p: 1, flexWrap: "nowrap" }}>
          <Button
            size="small"
            disabled={!data?.path}
            onClick={() => setFolder(parentOf(data.path))}
          >
            Up
          </Button>
          <Muted noWrap title={data?.path} sx={{ flex: 1 }}>
            {problem ?? data?.path ?? "Data folders"}
          </Muted>
          <Button
            size="small"
            variant="contained"
            disabled={!data?.path}
            onClick={() => choose(data.path)}
          >
            Choose
          </Button>
        </Row>
        <Stack sx={{ overflow: "auto" }}>
          {data?.entries.map(({ name, path, is_folder }) => (
            <ListItemButton
              key={path}
              dense
              onClick={() => (is_folder ? setFolder(path) : choose(path))}
              sx={{ flex: "none", overflowWrap: "anywhere" }}
            >
              {is_folder ? `${name}/` : name}
            </ListItemButton>
          ))}
        </Stack>
      </Stack>
    </Popover>
  );
}
