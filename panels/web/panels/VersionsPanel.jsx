import { React, mui, useChoice, usePrompt } from "../app.js";
import { useJob } from "../jobs.jsx";
import {
  CARD,
  Confirm,
  Entry,
  Menu,
  Muted,
  Panel,
  Row,
  Section,
  Stat,
  Table,
} from "../parts/layout.jsx";
import { useAction, useAnswer, useAskAgain, useDatasetContext } from "../server.js";
import { counted, number, when } from "../text.js";

const { Box, Button, Chip, Divider, Stack, Typography } = mui;
const NOW = "now";
const FIELDS_SHOWN = 8;
const NO_VERSIONS =
  "A version keeps the samples and labels as they are, to compare with or go back to.";
const NO_MODELS = "The project's trained detectors appear here, with their scores and data.";

export function VersionsPanel() {
  const context = useDatasetContext();
  const askAgain = useAskAgain();
  const answer = useAnswer("versions.history", {}, context);
  const saving = useAction(context);
  const restoring = useJob(context);
  const [pair, setPair] = useChoice(`pair ${context.dataset_name}`, null);
  const [toRestore, setToRestore] = React.useState(null);

  const { versions, head, models } = answer.data ?? {};
  const save = (message) => saving.act("versions.save", { message }).finally(askAgain);
  const isKnown = (end) => end === NOW || versions?.some((version) => version.number === end);

  return (
    <Panel name="versions" waits={[answer, saving, restoring]}>
      {versions && pair?.every(isKnown) && (
        <Difference pair={pair} versions={versions} onPair={setPair} context={context} />
      )}
      {versions && (
        <Section title="History" note={!versions.length && NO_VERSIONS}>
          <Entry
            placeholder="What the dataset is now"
            action="Save a version"
            disabled={saving.loading}
            onSubmit={save}
          />
          {versions.length > 0 && (
            <Stack divider={<Divider />} sx={CARD}>
              {versions.map((version) => (
                <Version
                  key={version.number}
                  version={version}
                  isHead={version.number === head}
                  onCompare={() => setPair([version.number, NOW])}
                  onRestore={() => setToRestore(version.number)}
                />
              ))}
            </Stack>
          )}
        </Section>
      )}
      {models && <Models models={models} />}
      {toRestore && (
        <Confirm
          title={`Go back to version ${toRestore}?`}
          action="Restore"
          onClose={() => setToRestore(null)}
          onConfirm={() => void restoring.act("versions.restore", { number: toRestore })}
        >
          <Muted>
            The whole dataset goes back. Any unsaved changes are saved as a version first.
          </Muted>
        </Confirm>
      )}
    </Panel>
  );
}

function Version({ version, isHead, onCompare, onRestore }) {
  const maker = version.automatic ? `a step that ${version.author} ran` : version.author;
  const facts = [
    when(version.created_at),
    counted(version.sample_count, "sample"),
    `by ${maker}, through ${version.via}`,
  ];
  if (version.partial) facts.push("half done");

  return (
    <Stack
      data-cy="agv-version"
      direction="row"
      spacing={1}
      useFlexGap
      flexWrap="wrap"
      alignItems="center"
      sx={{ pl: 1.25, pr: 0.5, py: 0.75 }}
    >
      <Chip
        size="small"
        label={version.number}
        color={isHead ? "primary" : "default"}
        title={isHead ? "The dataset comes from this version" : ""}
      />
      <Box sx={{ flex: "1 1 140px", minWidth: 0, overflowWrap: "anywhere" }}>
        <Typography fontWeight={version.automatic ? 400 : 600} lineHeight={1.3}>
          {version.message}
        </Typography>
        <Muted lineHeight={1.3}>{facts.join(" · ")}</Muted>
      </Box>
      <Button size="small" sx={{ flex: "none" }} onClick={onCompare}>
        Compare
      </Button>
      <Button size="small" sx={{ flex: "none" }} onClick={onRestore}>
        Restore
      </Button>
    </Stack>
  );
}

function Difference({ pair: [a, b], versions, onPair, context }) {
  const ends = { a, b: b === NOW ? null : b };
  const { data, problem, loading } = useAnswer("versions.difference", ends, context);
  const closeButton = React.useRef();
  React.useEffect(() => void closeButton.current.scrollIntoView({ block: "nearest" }), [a, b]);

  const options = versions.map((version) => [version.number, `Version ${version.number}`]);
  const controls = (
    <>
      <Menu label="From" value={a} options={options} onChange={(end) => onPair([end, b])} />
      <Menu
        label="To"
        value={b}
        options={[[NOW, "Now"], ...options]}
        onChange={(end) => onPair([a, end])}
      />
      <Button ref={closeButton} size="small" onClick={() => onPair(null)}>
        Close
      </Button>
    </>
  );
  return (
    <Section
      data-cy="agv-difference"
      title="Difference"
      controls={controls}
      note={loading ? "Comparing…" : problem}
    >
      {data && !loading && <Changes {...data} />}
    </Section>
  );
}

function Changes({ samples, boxes, fields, changed, field, classes }) {
  const changedFields = changed.map(([name, count]) => `${name} (${number(count)})`);
  return (
    <>
      <Row>
        {Object.entries(samples).map(([name, { count, pick }]) => (
          <Stat key={name} value={number(count)} label={name} pick={pick} />
        ))}
      </Row>
      <FieldNames title="New fields" names={fields.added} />
      <FieldNames title="Removed fields" names={fields.removed} />
      <FieldNames title="Changed fields" names={changedFields} />
      <BoxChanges boxes={boxes} />
      <ClassChanges field={field} classes={classes} />
    </>
  );
}

function FieldNames({ title, names }) {
  if (!names.length) return null;

  const shown = names.slice(0, FIELDS_SHOWN).join(", ");
  const more = names.length > FIELDS_SHOWN ? ` and ${names.length - FIELDS_SHOWN} more` : "";
  return <Muted title={names.join(", ")}>{`${title}: ${shown}${more}.`}</Muted>;
}

// A click on a row shows the samples that have those boxes.
function BoxChanges({ boxes }) {
  const rows = Object.entries(boxes)
    .filter(([, { count }]) => count > 0)
    .map(([change, { count, pick }]) => ({ cells: [change, number(count)], pick }));
  if (!rows.length) return null;

  return <Table data-cy="agv-boxes" head={["Boxes", "Count"]} numbers={[1]} rows={rows} />;
}

function ClassChanges({ field, classes }) {
  if (!classes.length) return null;

  const rows = classes.map(([name, before, after]) => {
    const change = `${after > before ? "+" : "−"}${number(Math.abs(after - before))}`;
    return { cells: [name, number(before), number(after), change] };
  });
  return (
    <Box sx={{ maxHeight: 220, overflow: "auto" }}>
      <Table head={[`Class in ${field}`, "From", "To", "Change"]} numbers={[1, 2, 3]} rows={rows} />
    </Box>
  );
}

function Models({ models }) {
  const prompt = usePrompt();
  const score = (value) => value?.toFixed(3) ?? "–";
  const rows = models.map((model) => ({
    cells: [
      model.number,
      `${model.dataset}, version ${model.data_version}`,
      when(model.created_at),
      score(model.scores.val_mAP),
      score(model.scores.test_mAP),
      model.download_url && (
        <Button size="small" href={model.download_url} download>
          Download
        </Button>
      ),
    ],
  }));

  const trainButton = (
    <Button size="small" onClick={() => prompt("train")}>
      Train a detector
    </Button>
  );
  return (
    <Section title="Models" note={!models.length && NO_MODELS} controls={trainButton}>
      {models.length > 0 && (
        <Table
          data-cy="agv-models"
          head={["No.", "Data", "Trained", "Val mAP", "Test mAP", ""]}
          numbers={[3, 4, 5]}
          rows={rows}
        />
      )}
    </Section>
  );
}
