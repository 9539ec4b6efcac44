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
// Each edit has the `old` name, the `new` one or null to remove it, and maybe a `reason`.
// One that `follows` is a merge: it goes wherever the class `new` goes.
// `first` are the names to list first, so that a proposal's classes stand together.
const EMPTY_DRAFT = { edits: [], first: [], proposal: null };

export function ClassNames({ tabs, field, onField }) {
  const answer = useViewAnswer("labels.class_names", { field });
  const { classes = [], fields, field: shownField } = answer.data ?? {};
  const context = useViewContext();
  const proposing = useAction(context);
  const applying = useJob(context);
  const [draft, setDraft] = useChoice(`draft ${context.dataset_name} ${shownField}`, EMPTY_DRAFT);
  const [shownCount, setShownCount] = React.useState(PAGE);

  const edits = resolved(draft.edits);
  const rows = [...classes, ...waitingRows(draft.proposal, classes)];
  const changes = changesIn(edits, rows);
  const { sure = [], doubtful = [], warnings = [] } = draft.proposal ?? {};
  const suggestions = new Map(doubtful.map((change) => [change.old, change]));
  const flawed = classes.filter(({ flaw }) => flaw);
  const isBusy = proposing.loading || applying.loading;
  const addEdits = (added) => setDraft(withEdits(draft, added));

  async function propose() {
    const proposal = await proposing.act("labels.propose", { field: shownField });
    if (!proposal) return;
    const first = [...proposal.sure, ...proposal.doubtful].flatMap((edit) => [edit.old, edit.new]);
    const untyped = proposal.sure.filter(({ old }) => !edits.has(old) || edits.get(old).follows);
    setDraft({ ...withEdits(draft, untyped.map(asMerge)), first, proposal });
  }

  async function apply() {
    const mapping = changes.map((edit) => [edit.old, edit.new?.trim() ?? null]);
    const isApplied = await applying.act("labels.apply", { field: shownField, mapping });
    if (isApplied) setDraft(EMPTY_DRAFT);
  }

  return (
    <Panel name="labels" waits={[answer, proposing, applying]} sx={{ gap: 1.5 }}>
      {tabs}
      {answer.data && (
        <Row>
          {fields.length > 1 && (
            <Menu label="Labels" value={shownField} options={fields} onChange={onField} />
          )}
          {classes.length > 0 && (
            <>
              <Button size="small" variant="outlined" disabled={isBusy} onClick={propose}>
                Propose a mapping
              </Button>
              <Button
                size="small"
                variant="contained"
                disabled={isBusy || !changes.length}
                onClick={apply}
              >
                Apply {changes.length ? counted(changes.length, "change") : ""}
              </Button>
            </>
          )}
        </Row>
      )}
      {answer.data && !classes.length && (
        <Empty
          title="No labels in this view"
          steps={{ "Label objects": "auto_label", "Add data": "ingest" }}
        >
          This tab shows each class with examples, and proposes which names are one class.
        </Empty>
      )}
      {draft.proposal && !sure.length && (
        <Muted>No two names {doubtful.length ? "are surely" : "seem to be"} one class.</Muted>
      )}
      {warnings.map((warning) => (
        <Muted key={warning} color="warning.main">
          {warning}
        </Muted>
      ))}
      {flawed.length > 0 && <FlawedNames flawed={flawed} onEdits={addEdits} />}
      {withFirst(draft.first, rows)
        .slice(0, shownCount)
        .map((row) => (
          <ClassRow
            key={row.name}
            {...row}
            edit={edits.get(row.name)}
            suggestion={suggestions.get(row.name)}
            onAccept={(suggestion) => addEdits([asMerge(suggestion)])}
            onEdit={(name) => addEdits([{ old: row.name, new: name }])}
          />
        ))}
      {classes.length > shownCount && (
        <Button onClick={() => setShownCount(shownCount + PAGE)}>
          Show more of the {classes.length} classes
        </Button>
      )}
    </Panel>
  );
}

function withEdits(draft, edits) {
  const edited = new Set(edits.map((edit) => edit.old));
  const untouched = draft.edits.filter((edit) => !edited.has(edit.old));
  return { ...draft, edits: [...untouched, ...edits] };
}

const asMerge = (change) => ({ ...change, follows: true });
const isBlank = (edit) => edit.new?.trim() === "";

// The edits by their old names, with each merge led on to what becomes of its target.
function resolved(edits) {
  const byName = new Map(edits.map((edit) => [edit.old, edit]));
  const finalName = (edit, passed) => {
    const next = edit.follows && byName.get(edit.new);
    const goesOn = next && !isBlank(next) && !passed.includes(next);
    return goesOn ? finalName(next, [...passed, edit]) : edit.new;
  };
  return new Map(edits.map((edit) => [edit.old, { ...edit, new: finalName(edit, []) }]));
}

// Rows for the proposed names that only another delivery's waiting labels have.
function waitingRows(proposal, classes) {
  const names = new Set(classes.map(({ name }) => name));
  const changes = proposal ? [...proposal.sure, ...proposal.doubtful] : [];
  return changes
    .filter((change) => change.is_waiting && !names.has(change.old))
    .map((change) => ({ name: change.old, examples: [] }));
}

// The edits that would change a class of this view.
function changesIn(edits, classes) {
  const names = new Set(classes.map(({ name }) => name));
  return [...edits.values()].filter(
    (edit) => names.has(edit.old) && edit.new !== edit.old && !isBlank(edit),
  );
}

function withFirst(first, classes) {
  const places = new Map([...new Set(first)].map((name, place) => [name, place]));
  const rank = ({ name }) => places.get(name) ?? places.size;
  return classes.toSorted((a, b) => rank(a) - rank(b));
}

function FlawedNames({ flawed, onEdits }) {
  const removals = flawed.map(({ name }) => ({ old: name, new: null }));
  return (
    <Muted>
      {counted(flawed.length, "name")} cannot be a class.{" "}
      <Link
        component="button"
        sx={{ font: "inherit", verticalAlign: "baseline" }}
        onClick={() => onEdits(removals)}
      >
        Mark them for removal
      </Link>
    </Muted>
  );
}

function ClassRow({ name, count, flaw, examples, pick, edit, suggestion, onEdit, onAccept }) {
  const { toggle } = usePicks();
  const isRemoved = edit?.new === null;
  const isSuggested = suggestion && (!edit || isBlank(edit));
  const amount = count ? counted(count, "label") : "Waits in another delivery";
  const flawColour = flaw ? "warning.main" : undefined;
  return (
    <Stack data-cy="agv-class" direction="row" spacing={1.25} alignItems="center">
      <Stack direction="row" spacing={0.5} sx={{ flex: "none", width: 176 }}>
        {examples.map((example, index) => (
          <Crop key={index} {...example} width={56} />
        ))}
      </Stack>
      <Box sx={{ flex: "1 1 0", minWidth: 0 }}>
        <Link
          component="button"
          color="inherit"
          underline="hover"
          title={name}
          noWrap
          onClick={(event) => pick && toggle(pick, event)}
          sx={{
            font: "inherit",
            fontWeight: 600,
            maxWidth: "100%",
            textDecoration: isRemoved ? "line-through" : undefined,
          }}
        >
          {name}
        </Link>
        <Muted color={edit?.reason ? "primary.main" : flawColour} lineHeight={1.2}>
          {[amount, edit?.reason ?? flaw].filter(Boolean).join("; ")}
        </Muted>
        {isSuggested && (
          <Muted lineHeight={1.2}>
            <Link
              component="button"
              sx={{ font: "inherit", verticalAlign: "baseline", textAlign: "left" }}
              onClick={() => onAccept(suggestion)}
            >
              Merge into {suggestion.new}?
            </Link>{" "}
            Doubtful: {suggestion.reason}
          </Muted>
        )}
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
      <IconButton
        size="small"
        title={isRemoved ? "Keep this class" : "Remove this class"}
        onClick={() => onEdit(isRemoved ? "" : null)}
        sx={{ color: isRemoved ? "error.main" : "text.secondary" }}
      >
        <Icon name="cross" />
      </IconButton>
    </Stack>
  );
}
