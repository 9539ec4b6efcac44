import { React, mui, recoil, runBuiltIn, state } from "../app.js";
import { Empty, Muted, Panel, Row, Section, Table } from "../parts/layout.jsx";
import { useKeys } from "../parts/useKeys.js";
import { Wipe } from "../parts/Wipe.jsx";
import { useRefresh } from "../refresh.js";
import { useAction, useAnswer, useDatasetContext } from "../server.js";
import { fileName, words } from "../text.js";

const { Box, Button, Stack, Typography } = mui;
const COLOURS = {
  kept: "success.main",
  "rolled back": "warning.main",
  harmful: "error.main",
  crashed: "error.main",
};
const WHY_NOT = {
  clean: "The agent found nothing to treat.",
  "left alone": "No tool made this image better.",
};

export function ComparePanel() {
  const { sample } = recoil.useRecoilValue(state.modalSample);
  const context = useDatasetContext();
  const refresh = useRefresh();
  const id = { sample_id: sample._sample_id ?? sample._id };
  const answer = useAnswer("compare.comparison", id, context);
  const action = useAction(context);
  const { data } = answer;

  // A second press takes the verdict back.
  async function judge(verdict) {
    if (!data?.restored || answer.loading || action.loading) return;
    await action.act("compare.judge", {
      ...id,
      verdict: data.review === verdict ? "undecided" : verdict,
    });
    refresh();
  }
  useKeys("compare", {
    a: () => judge("accepted"),
    r: () => judge("rejected"),
    escape: () => runBuiltIn("close_sample"),
  });

  return (
    <Panel name="compare" waits={[answer, action]} sx={{ flexFlow: "row wrap" }}>
      {data && !data.outcome && (
        <Empty
          title="This image is not restored yet"
          steps={{ "Restore this image": "restore" }}
          target={{ sampleIds: [id.sample_id], name: fileName(sample.filepath) }}
        >
          This panel compares the original with the result, and shows what the agent tried.
        </Empty>
      )}
      {data?.outcome && (
        <>
          <Box
            sx={{
              flex: "100 1 380px",
              height: "100%",
              minHeight: 240,
              minWidth: 0,
              display: "grid",
            }}
          >
            {data.restored ? (
              <Wipe before={data.original} after={data.restored} />
            ) : (
              <Empty title="Left as it is">{WHY_NOT[data.outcome]}</Empty>
            )}
          </Box>
          {/* The padding is for the App's arrow to the next sample. */}
          <Stack
            spacing={2}
            sx={{ flex: "1 1 330px", pr: 4.5, minWidth: 0, maxHeight: "100%", overflow: "auto" }}
          >
            {data.restored && <Verdict review={data.review} judge={judge} />}
            {data.restored && <Ratings {...data} />}
            {data.tree.length > 0 && (
              <Section title="What the agent tried">
                <Branch nodes={data.tree} />
              </Section>
            )}
            <Section title="Its reasoning">
              {data.story.map((line, index) => (
                <Muted key={index}>{line}</Muted>
              ))}
            </Section>
          </Stack>
        </>
      )}
    </Panel>
  );
}

function Verdict({ review, judge }) {
  const button = (verdict, text, color) => (
    <Button
      color={color}
      variant={review === verdict ? "contained" : "outlined"}
      aria-pressed={review === verdict}
      onClick={() => judge(verdict)}
      sx={{ flex: 1 }}
    >
      {text}
    </Button>
  );
  return (
    <Stack spacing={0.75}>
      <Row>
        {button("accepted", "Accept (A)", "success")}
        {button("rejected", "Reject (R)", "error")}
      </Row>
      <Muted>
        {review === "rejected"
          ? "Rejected: the original is used in its place."
          : "The agent learns from your verdict."}
      </Muted>
    </Stack>
  );
}

function Ratings({ score, severities }) {
  const rows = Object.entries(severities).map(([kind, pair]) => ({
    cells: [words(kind), ...pair],
  }));
  const scoreRow = { cells: ["score", ...score.map((value) => value?.toFixed(0))] };
  return <Table head={["", "Before", "After"]} rows={[scoreRow, ...rows]} />;
}

function Branch({ nodes, depth = 0 }) {
  const indent = depth
    ? { ml: 0.5, pl: 1.25, borderLeft: 1, borderColor: "text.disabled" }
    : { m: 0, p: 0 };
  return (
    <Box component="ul" sx={{ listStyle: "none", ...indent }}>
      {nodes.map(({ tool, kind, severity, verdict, children }, index) => (
        <li key={index} data-cy="agv-attempt">
          <Stack direction="row" spacing={1} justifyContent="space-between" sx={{ pt: 0.5 }}>
            <Typography variant="body2" fontWeight={600}>
              {tool}
            </Typography>
            <Muted color={COLOURS[verdict.split(",")[0]]} align="right">
              {verdict}
            </Muted>
          </Stack>
          <Muted>
            {words(kind)}
            {severity && ` → ${severity}`}
          </Muted>
          {children.length > 0 && <Branch nodes={children} depth={depth + 1} />}
        </li>
      ))}
    </Box>
  );
}
