import { React, mui, useChoice } from "../app.js";
import { useJob } from "../jobs.jsx";
import { Icon } from "../parts/Icon.jsx";
import { Empty, Menu, Muted, Panel, Row } from "../parts/layout.jsx";
import { Crop } from "../parts/pictures.jsx";
import { usePicks } from "../picks.js";
import { useAction, useViewAnswer, useViewContext } from "../server.js";
import { counted } from "../text.js";

const { Box, Button, IconButton, Link, Stack, TextField } = mui;
const PAGE = 30;

export function ClassNames({ tabs, field, onField }) {
  const answer = useViewAnswer("labels.class_names", { field });
  const context = useViewContext();
  const [proposing, applying] = [useAction(context), useJob(context)];
  const { classes = [], fields, field: shown } = answer.data ?? {};
  // Each edit has the `old` name, the `new` one or null to remove it, and maybe a `reason`.
  const [draft, setDraft] = useChoice(`draft ${context.dataset_name} ${shown}`, { edits: [], first: [] });
  const [count, setCount] = React.useState(PAGE);
  const editOf = (name) => draft.edits.find((edit) => edit.old === name);
  const changes = draft.edits.filter((edit) => edit.new?.trim() !== "" && edit.new !== edit.old && classes.some(({ name }) => name === edit.old));
  const flawed = classes.filter(({ flaw }) => flaw);
  const withEdits = (edits) => [...draft.edits.filter(({ old }) => !edits.some((edit) => edit.old === old)), ...edits];

  async function propose() {
    const edits = await proposing.act("labels.propose", { field: shown });
    if (edits) setDraft({ edits: withEdits(edits), first: edits.flatMap((edit) => [edit.old, edit.new]), proposed: edits.length });
  }

  async function apply() {
    const mapping = changes.map((edit) => [edit.old, edit.new?.trim() ?? null]);
    if (await applying.act("labels.apply", { field: shown, mapping })) setDraft({ edits: [], first: [] });
  }

  const rank = ({ name }) => (draft.first.includes(name) ? draft.first.indexOf(name) : draft.first.length);
  const busy = proposing.loading || applying.loading;
  return (
    <Panel name="labels" waits={[answer, proposing, applying]} sx={{ gap: 1.5 }}>
      {tabs}
      {answer.data && (
        <Row>
          {fields.length > 1 && <Menu label="Labels" value={shown} options={fields} onChange={onField} />}
          {classes.length > 0 && <Button size="small" variant="outlined" disabled={busy} onClick={propose}>Propose a mapping</Button>}
          {classes.length > 0 && (
            <Button size="small" variant="contained" disabled={busy || !changes.length} onClick={apply}>
              Apply {changes.length ? counted(changes.length, "change") : ""}
            </Button>
          )}
        </Row>
      )}
      {answer.data && !classes.length && (
        <Empty title="No labels in this view" steps={{ "Label objects": "auto_label", "Add data": "ingest" }}>
          This tab shows each class with examples, and proposes which names are one class.
        </Empty>
      )}
      {draft.proposed === 0 && <Muted>No two names seem to be one class.</Muted>}
      {flawed.length > 0 && (
        <Muted>
          {counted(flawed.length, "name")} cannot be a class.{" "}
          <Link component="button" sx={{ font: "inherit", verticalAlign: "baseline" }} onClick={() => setDraft({ ...draft, edits: withEdits(flawed.map(({ name }) => ({ old: name, new: null }))) })}>
            Mark them for removal
          </Link>
        </Muted>
      )}
      {classes.toSorted((a, b) => rank(a) - rank(b)).slice(0, count).map((each) => (
        <ClassRow key={each.name} {...each} edit={editOf(each.name)} onEdit={(to) => setDraft({ ...draft, edits: withEdits([{ old: each.name, new: to }]) })} />
      ))}
      {classes.length > count && <Button onClick={() => setCount(count + PAGE)}>Show more of the {classes.length} classes</Button>}
    </Panel>
  );
}

function ClassRow({ name, count, flaw, examples, pick, edit, onEdit }) {
  const { toggle } = usePicks();
  const isRemoved = edit?.new === null;
  return (
    <Stack data-cy="agv-class" direction="row" spacing={1.25} alignItems="center">
      <Stack direction="row" spacing={0.5} sx={{ flex: "none", width: 176 }}>
        {examples.map((example, index) => <Crop key={index} {...example} width={56} />)}
      </Stack>
      <Box sx={{ flex: "1 1 0", minWidth: 0 }}>
        <Link component="button" color="inherit" underline="hover" title={name} noWrap onClick={() => toggle(pick)} sx={{ font: "inherit", fontWeight: 600, maxWidth: "100%", textDecoration: isRemoved ? "line-through" : undefined }}>
          {name}
        </Link>
        <Muted color={edit?.reason ? "primary.main" : flaw ? "warning.main" : undefined} lineHeight={1.2}>
          {[counted(count, "label"), edit?.reason ?? flaw].filter(Boolean).join("; ")}
        </Muted>
      </Box>
      <TextField
        size="small"
        disabled={isRemoved}
        placeholder={isRemoved ? "Removed" : "New name"}
        value={edit?.new ?? ""}
        onChange={(event) => onEdit(event.target.value)}
        inputProps={{ "aria-label": `New name for ${name}`, sx: { py: 0.6, px: 1 } }}
        sx={{ flex: "0 1 26%", minWidth: 90 }}
      />
      <IconButton size="small" title={isRemoved ? "Keep this class" : "Remove this class"} onClick={() => onEdit(isRemoved ? "" : null)} sx={{ color: isRemoved ? "error.main" : "text.secondary" }}>
        <Icon name="cross" />
      </IconButton>
    </Stack>
  );
}
