import { React, mui } from "../app.js";
import { useJob } from "../jobs.jsx";
import { CARD, Columns, Empty, Menu, Muted, Panel, Row } from "../parts/layout.jsx";
import { Crop } from "../parts/pictures.jsx";
import { useKeys } from "../parts/useKeys.js";
import { useRefresh } from "../refresh.js";
import { useAction, useViewAnswer, useViewContext } from "../server.js";
import { counted, number } from "../text.js";

const { Button, Stack, ToggleButton, ToggleButtonGroup, Typography } = mui;
const STEPS = { "Find label issues": "find_label_issues", "Label objects": "auto_label" };

export function ReviewQueue({ tabs, source: chosen, onSource }) {
  const [chosenGroup, setGroup] = React.useState(null);
  const answer = useViewAnswer("review.queue", { source: chosen, group: chosenGroup });
  const context = useViewContext();
  const refresh = useRefresh();
  const judging = useAction(context);
  const accepting = useJob(context);
  const { sources = [], source, target, counts, group, items = [] } = answer.data ?? {};

  // Cards leave at once, without waiting for the server.
  const [judged, setJudged] = React.useState([]);
  const isChangingGroup =
    answer.loading && chosenGroup && chosenGroup !== group && counts?.[chosenGroup];
  const open = isChangingGroup
    ? []
    : items.filter((item) => !judged.some(({ id }) => id === item.id));

  async function judge(item, verdict) {
    if (!item) return;
    const withoutItem = (old) => old.filter(({ id }) => id !== item.id);
    setJudged((old) => (verdict ? [...old, { ...item, source }] : withoutItem(old)));

    const label = { source: item.source ?? source, sample_id: item.sample_id, label_id: item.id };
    const saved = await judging.act("review.judge", { ...label, verdict });
    if (saved === undefined) setJudged(withoutItem);
    refresh();
  }

  const undo = () => judge(judged.at(-1), null);
  useKeys("labels", {
    a: () => judge(open[0], "accepted"),
    r: () => judge(open[0], "rejected"),
    u: undo,
  });

  const toApply = counts && applyInWords(counts);
  // A verdict that is still on its way must not be overtaken.
  const isBusy = judging.loading || answer.loading || accepting.loading;

  async function apply() {
    if (await accepting.act("review.accept", { source })) setJudged([]);
  }

  return (
    <Panel name="labels" waits={[answer, judging, accepting]} sx={{ gap: 1.5 }}>
      {tabs}
      {sources.length > 0 && (
        <Row>
          <Menu label="From" value={source} options={sources} onChange={onSource} />
          <Button
            size="small"
            variant="contained"
            disabled={!toApply || isBusy}
            title={`Changes ${target}, as a new version`}
            onClick={apply}
          >
            {toApply || "Nothing to apply"}
          </Button>
          <Button size="small" disabled={!judged.length} onClick={undo}>
            Undo (U)
          </Button>
        </Row>
      )}
      {counts && !items.length && <NothingToReview isDone={Boolean(toApply)} target={target} />}
      {items.length > 0 && <Groups counts={counts} group={group} onGroup={setGroup} />}
      <Columns least={200} gap={1.5} fill>
        {open.map((item, index) => (
          <Doubt
            key={item.id}
            item={item}
            isFirst={!index}
            judge={(verdict) => judge(item, verdict)}
          />
        ))}
      </Columns>
    </Panel>
  );
}

function applyInWords({ accepted, confident, empty_images: emptyImages }) {
  const parts = [
    accepted && `${number(accepted)} accepted`,
    confident && `${number(confident)} confident`,
  ].filter(Boolean);
  if (parts.length) return `Apply ${parts.join(" and ")}`;
  return emptyImages ? `Mark ${counted(emptyImages, "image")} as empty` : "";
}

function NothingToReview({ isDone, target }) {
  if (isDone) {
    return (
      <Empty title="Every label has a verdict">
        Nothing changes in {target} until you apply them.
      </Empty>
    );
  }
  return (
    <Empty title="Nothing waits for review in this view" steps={STEPS}>
      Suggested fixes and a model's predictions wait here for you to accept or reject.
    </Empty>
  );
}

function Groups({ counts: { doubtful, confident }, group, onGroup }) {
  const advice =
    group === "confident"
      ? `${number(confident)} confident, the least sure first. They are applied unless you reject them.`
      : `${number(doubtful)} waiting, the likeliest first.`;
  return (
    <Row>
      {confident > 0 && (
        <ToggleButtonGroup
          exclusive
          size="small"
          value={group}
          onChange={(_, chosen) => chosen && onGroup(chosen)}
          sx={{ "& button": { py: 0.25 } }}
        >
          <ToggleButton value="doubtful" disabled={!doubtful}>
            Doubtful ({number(doubtful)})
          </ToggleButton>
          <ToggleButton value="confident">Confident ({number(confident)})</ToggleButton>
        </ToggleButtonGroup>
      )}
      <Muted data-cy="agv-waiting">{advice} A and R decide on the first.</Muted>
    </Row>
  );
}

function changeInWords({ fix, label, old_label: oldLabel }) {
  switch (fix) {
    case "relabel":
      return `${oldLabel} → ${label}`;
    case "remove":
      return `Remove this ${label}`;
    case "move":
      return `Move this ${label}`;
    default:
      return `Add ${label}`;
  }
}

function Doubt({ item, isFirst, judge }) {
  const { picture, box, confidence, reason, fix } = item;
  const change = changeInWords(item);
  return (
    <Stack
      data-cy="agv-doubt"
      spacing={0.5}
      useFlexGap
      sx={{ ...CARD, p: 1, ...(isFirst && { borderColor: "primary.main" }) }}
    >
      <Crop
        id={item.sample_id}
        picture={picture}
        box={box}
        earlier={fix === "move" ? item.old_box : null}
        ratio={3 / 2}
        least={72}
      />
      <Stack direction="row" spacing={1} justifyContent="space-between" alignItems="baseline">
        <Typography fontWeight={600} noWrap title={change}>
          {change}
        </Typography>
        {confidence !== null && <Muted>{Math.round(100 * confidence)}%</Muted>}
      </Stack>
      {reason && <Muted lineHeight={1.25}>{reason}.</Muted>}
      <Row sx={{ mt: "auto" }}>
        <Button
          size="small"
          color="success"
          variant="outlined"
          sx={{ flex: 1 }}
          onClick={() => judge("accepted")}
        >
          Accept
        </Button>
        <Button
          size="small"
          color="error"
          variant="outlined"
          sx={{ flex: 1 }}
          onClick={() => judge("rejected")}
        >
          Reject
        </Button>
      </Row>
    </Stack>
  );
}
