// The right side: the chosen step's previews, charts and approval.
import { React, mui } from "../app.js";
import { Chart } from "../parts/Chart.jsx";
import { Icon } from "../parts/Icon.jsx";
import { CARD, Columns, Entry, Muted, PLAIN_BUTTONS, Row, Table } from "../parts/layout.jsx";
import { Boxed } from "../parts/pictures.jsx";
import { useAnswer, useDatasetContext } from "../server.js";
import { ON_TOP } from "../steps/StepDialog.jsx";
import { ShowSamples } from "./ShowSamples.jsx";

const { Box, Button, Dialog, IconButton, Stack, Typography } = mui;

export function StepDetails(props) {
  const [isLarge, setLarge] = React.useState(false);
  const details = <Details {...props} isLarge={isLarge} onResize={() => setLarge(!isLarge)} />;
  return (
    <Box sx={{ ...CARD, minWidth: 0, minHeight: 0 }}>
      {isLarge ? (
        <Dialog
          open
          fullWidth
          maxWidth="xl"
          onClose={() => setLarge(false)}
          sx={PLAIN_BUTTONS}
          PaperProps={{ sx: { height: "100%" } }}
        >
          <mui.GlobalStyles styles={ON_TOP} />
          {details}
        </Dialog>
      ) : (
        details
      )}
    </Box>
  );
}

function Details({ conversation, task, turn, index, isLarge, onResize }) {
  const { label, sentence, why, status, preview, reason, download } = task;
  const { tasks, is_question: isQuestion } = conversation.turns[turn];
  const isWaiting = status === "waiting" && !conversation.loading;
  const hasPairs = preview?.pictures.some(({ after }) => after);
  const isLast = index === tasks.length - 1;

  // A question's result is its answer, which stands on the left.
  const result = isQuestion && status === "done" ? "" : task.result;
  return (
    <Stack data-cy="agv-details" sx={{ height: "100%" }}>
      <Stack
        spacing={1}
        useFlexGap
        sx={{ p: 1.25, flex: 1, overflow: "hidden auto", overflowWrap: "anywhere" }}
      >
        <Row justifyContent="space-between" flexWrap="nowrap">
          <Typography fontWeight={600}>{label}</Typography>
          <IconButton
            size="small"
            title={isLarge ? "Back to the panel" : "Maximise"}
            onClick={onResize}
          >
            <Icon name={isLarge ? "cross" : "maximise"} />
          </IconButton>
        </Row>
        <Typography variant="body2" data-cy="agv-sentence">
          {sentence}.
        </Typography>
        {why && <Muted>{why}</Muted>}
        {result && (
          <Typography
            variant="body2"
            color={status === "failed" ? "error.main" : undefined}
            sx={{ whiteSpace: "pre-line" }}
          >
            {result}
          </Typography>
        )}
        {preview?.text && !result && <Muted sx={{ whiteSpace: "pre-line" }}>{preview.text}</Muted>}
        {!isQuestion && (
          <ShowSamples
            conversation={conversation}
            place={{ turn, task: index }}
            count={task.found}
          />
        )}
        {download && (
          <Row>
            <Button size="small" variant="outlined" href={download} download>
              Download
            </Button>
          </Row>
        )}
        {status === "done" && <Charts id={conversation.id} turn={turn} task={index} />}
        {preview?.rows.length > 0 && (
          <Table head={preview.rows[0]} rows={preview.rows.slice(1).map((cells) => ({ cells }))} />
        )}
        <Columns least={(isLarge ? 240 : 110) * (hasPairs ? 2 : 1)} gap={1} fill>
          {preview?.pictures.map((picture, number) => (
            <Picture key={number} {...picture} inPairs={hasPairs} />
          ))}
        </Columns>
      </Stack>
      {isWaiting && <Approval conversation={conversation} reason={reason} isLast={isLast} />}
    </Stack>
  );
}

function Approval({ conversation, reason, isLast }) {
  return (
    <Stack
      data-cy="agv-approval"
      spacing={1}
      sx={{ p: 1.25, borderTop: 1, borderColor: "divider" }}
    >
      <Muted>{reason}.</Muted>
      <Row spacing={0.75}>
        <Button size="small" variant="contained" onClick={() => conversation.reply("approve")}>
          Approve
        </Button>
        <Button size="small" variant="outlined" onClick={() => conversation.reply("deny")}>
          Deny
        </Button>
        {!isLast && (
          <Button size="small" onClick={() => conversation.reply("approve_all")}>
            Approve all
          </Button>
        )}
        {!isLast && (
          <Button size="small" onClick={() => conversation.reply("cancel")}>
            Cancel the rest
          </Button>
        )}
      </Row>
      <Entry
        placeholder="Or type a change"
        action="Change"
        onSubmit={(text) => conversation.reply("change", text)}
      />
    </Stack>
  );
}

function Picture({ path, after, boxes, caption, inPairs }) {
  return (
    <Box data-cy="agv-preview" sx={{ minWidth: 0 }}>
      <Box sx={{ display: "grid", gridTemplateColumns: inPairs ? "1fr 1fr" : "1fr", gap: 0.5 }}>
        <Boxed picture={path} boxes={after ? [] : boxes} alt={inPairs ? "Before" : caption} />
        {after && <Boxed picture={after} boxes={boxes} alt="After" />}
      </Box>
      <Muted variant="caption" component="div" noWrap title={caption}>
        {caption}
      </Muted>
    </Box>
  );
}

function Charts(place) {
  const { data, loading } = useAnswer("assistant.charts", place, useDatasetContext());
  return loading ? null : data?.map((chart) => <Chart key={chart.title} chart={chart} />);
}
