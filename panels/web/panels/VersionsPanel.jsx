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

export function VersionsPanel() {
  const [context, askAgain] = [useDatasetContext(), useAskAgain()];
  const answer = useAnswer("versions.history", {}, context);
  const [saving, restoring] = [useAction(context), useJob(context)];
  const [pair, setPair] = useChoice(`pair ${context.dataset_name}`, null);
  const [wanted, setWanted] = React.useState(null);
  const { versions, head, models } = answer.data ?? {};
  const save = (message) => saving.act("versions.save", { message }).finally(askAgain);
  const isKnown = (end) => end === NOW || versions?.some((version) => version.number === end);
  return (
    <Panel name="versions" waits={[answer, saving, restoring]}>
      {versions && pair?.every(isKnown) && (
        <Difference pair={pair} versions={versions} onPair={setPair} context={context} />
      )}
      {versions && (
        <Section
          title="History"
          note={
            !versions.length &&
            "A version keeps the samples and labels as they are, to compare with or go back to."
          }
        >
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
                  {...version}
                  isHead={version.number === head}
                  onCompare={() => setPair([version.number, NOW])}
                  onRestore={() => setWanted(version.number)}
                />
              ))}
            </Stack>
          )}
        </Section>
      )}
      {models && <Models models={models} />}
      {wanted && (
        <Confirm
          title={`Go back to version ${wanted}?`}
          action="Restore"
          onClose={() => setWanted(null)}
          onConfirm={() => void restoring.act("versions.restore", { number: wanted })}
        >
          <Muted>
            The whole dataset goes back. Any unsaved changes are saved as a version first.
          </Muted>
        </Confirm>
      )}
    </Panel>
  );
}

function Version({
  number: own,
  message,
  created_at: time,
  sample_count: count,
  automatic,
  author,
  via,
  isHead,
  onCompare,
  onRestore,
}) {
  const maker = automatic ? `a step that ${author} ran` : author;
  return (
    <Stack
      data-cy="agv-version"
      direction="row"
      spacing={1}
      alignItems="center"
      sx={{ pl: 1.25, pr: 0.5, py: 0.75 }}
    >
      <Chip
        size="small"
        label={own}
        color={isHead ? "primary" : "default"}
        title={isHead ? "The dataset comes from this version" : ""}
      />
      <Box sx={{ flex: 1, minWidth: 0, overflowWrap: "anywhere" }}>
        <Typography fontWeight={automatic ? 400 : 600} lineHeight={1.3}>
          {message}
        </Typography>
        <Muted lineHeight={1.3}>
          {when(time)} · {counted(count, "sample")} · by {maker}, through {via}
        </Muted>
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
  const { data, problem, loading } = useAnswer(
    "versions.difference",
    { a, b: b === NOW ? null : b },
    context,
  );
  const options = versions.map((version) => [version.number, `Version ${version.number}`]);
  const top = React.useRef();
  React.useEffect(() => void top.current.scrollIntoView({ block: "nearest" }), [a, b]);
  const controls = (
    <>
      <Menu label="From" value={a} options={options} onChange={(end) => onPair([end, b])} />
      <Menu
        label="To"
        value={b}
        options={[[NOW, "Now"], ...options]}
        onChange={(end) => onPair([a, end])}
      />
      <Button ref={top} size="small" onClick={() => onPair(null)}>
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

function Changes({ samples, fields, changed, field, classes }) {
  const lists = {
    "New fields": fields.added,
    "Removed fields": fields.removed,
    "Changed fields": changed.map(([name, count]) => `${name} (${number(count)})`),
  };
  const rows = classes.map(([name, before, after]) => ({
    cells: [
      name,
      number(before),
      number(after),
      `${after > before ? "+" : "−"}${number(Math.abs(after - before))}`,
    ],
  }));
  return (
    <>
      <Row>
        {Object.entries(samples).map(([name, { count, pick }]) => (
          <Stat key={name} value={number(count)} label={name} pick={pick} />
        ))}
      </Row>
      {Object.entries(lists)
        .filter(([, names]) => names.length)
        .map(([title, names]) => (
          <Muted key={title} title={names.join(", ")}>
            {title}: {names.slice(0, 8).join(", ")}
            {names.length > 8 && ` and ${names.length - 8} more`}.
          </Muted>
        ))}
      {rows.length > 0 && (
        <Box sx={{ maxHeight: 220, overflow: "auto" }}>
          <Table
            head={[`Class in ${field}`, "From", "To", "Change"]}
            numbers={[1, 2, 3]}
            rows={rows}
          />
        </Box>
      )}
    </>
  );
}

function Models({ models }) {
  const prompt = usePrompt();
  const score = (value) => value?.toFixed(3) ?? "–";
  const rows = models.map(
    ({ number: own, dataset, data_version: version, scores, created_at: time }) => ({
      cells: [
        own,
        `${dataset}, version ${version}`,
        when(time),
        score(scores.val_mAP),
        score(scores.test_mAP),
      ],
    }),
  );
  return (
    <Section
      title="Models"
      note={
        !models.length && "The project's trained detectors appear here, with their scores and data."
      }
      controls={
        <Button size="small" onClick={() => prompt("train")}>
          Train a detector
        </Button>
      }
    >
      {models.length > 0 && (
        <Table
          data-cy="agv-models"
          head={["No.", "Data", "Trained", "Val mAP", "Test mAP"]}
          numbers={[3, 4]}
          rows={rows}
        />
      )}
    </Section>
  );
}
