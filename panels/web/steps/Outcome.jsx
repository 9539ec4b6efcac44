// A step's dialog once its job has started: the progress, and then the result as one card.
import { React, mui, recoil, runBuiltIn, state } from "../app.js";
import { cancelJob } from "../jobs.jsx";
import { Muted } from "../parts/layout.jsx";
import { useAnswer } from "../server.js";
import { counted } from "../text.js";
import { useIsNarrowed } from "./targets.js";

const { Alert, Box, Button, DialogActions, DialogContent, LinearProgress, Stack, Typography } = mui;
const ACTIONS = { px: 3, py: 2 };
const LINES_SHOWN = 8;
const LINES = { m: 0, p: 0, listStyle: "none", "& li": { py: 0.25, whiteSpace: "pre-wrap" } };

export function Progress({ job, onClose }) {
  const isWaiting = job.state === "scheduled";
  return (
    <>
      <DialogContent data-cy="agv-progress" sx={{ pt: 1 }}>
        <Stack spacing={1.5}>
          <Typography>{job.state === "cancelling" ? "Stopping…" : job.text}</Typography>
          {!isWaiting && (
            <LinearProgress
              variant={job.share ? "determinate" : "indeterminate"}
              value={100 * job.share}
            />
          )}
          <Muted>It goes on if you hide this or close the tab, and is listed under Jobs.</Muted>
        </Stack>
      </DialogContent>
      <DialogActions sx={ACTIONS}>
        <Button disabled={job.state === "cancelling"} onClick={() => cancelJob(job.id)}>
          Cancel the step
        </Button>
        <Button autoFocus variant="outlined" onClick={onClose}>
          Hide
        </Button>
      </DialogActions>
    </>
  );
}

// `isFresh` if the user has just seen the job end.
export function Result({ job, isFresh, onClose }) {
  const { data: card, loading } = useAnswer("steps.card", { job_id: job.id }, {});
  const lead = useLead(card, isFresh);

  function go() {
    lead.go();
    onClose();
  }

  return (
    <>
      <DialogContent data-cy="agv-result" sx={{ pt: 1, overflowWrap: "anywhere" }}>
        {card ? <Card {...card} /> : loading && <LinearProgress />}
        {(job.state !== "done" || (!card && !loading)) && (
          <Alert
            severity={job.state === "failed" ? "error" : "info"}
            sx={{ whiteSpace: "pre-line" }}
          >
            {job.text}
          </Alert>
        )}
      </DialogContent>
      <DialogActions sx={ACTIONS}>
        {lead && <Button onClick={go}>{lead.text}</Button>}
        {card?.download && (
          <Button variant="contained" href={card.download} download>
            Download
          </Button>
        )}
        <Button autoFocus variant={card?.download ? "outlined" : "contained"} onClick={onClose}>
          Done
        </Button>
      </DialogActions>
    </>
  );
}

function Card({ headline, details, skipped, skipped_count }) {
  // A plain list is all there is to read, and is never folded.
  const shown = headline && details.length > LINES_SHOWN + 2 ? LINES_SHOWN : details.length;
  const unlisted = skipped_count - skipped.length;
  return (
    <Stack spacing={1}>
      {headline && <Typography fontWeight={600}>{headline}</Typography>}
      {details.length > 0 && <Lines lines={details.slice(0, shown)} />}
      {details.length > shown && (
        <Fold title={counted(details.length - shown, "more line")} lines={details.slice(shown)} />
      )}
      {skipped_count > 0 && (
        <Fold
          title={`${counted(skipped_count, "file")} skipped`}
          lines={unlisted ? [...skipped, `And ${unlisted} more.`] : skipped}
          color="warning.main"
          open={skipped_count <= 3}
        />
      )}
    </Stack>
  );
}

function Fold({ title, lines, color, open }) {
  return (
    <details open={open}>
      <Muted component="summary" color={color} sx={{ cursor: "pointer" }}>
        {title}
      </Muted>
      <Lines lines={lines} />
    </details>
  );
}

function Lines({ lines }) {
  return (
    <Box component="ul" sx={LINES}>
      {lines.map((line, index) => (
        <Muted key={index} component="li">
          {line}
        </Muted>
      ))}
    </Box>
  );
}

// The dataset or view that a result leads to. Going there clears the filters, so the grid goes by
// itself only if it has none to lose.
function useLead(card, isFresh) {
  const dataset = recoil.useRecoilValue(state.datasetName);
  const setView = state.useSetView();
  const isNarrowed = useIsNarrowed();
  const [hasGone, setGone] = React.useState(false);

  let lead = null;
  if (card?.dataset && card.dataset !== dataset) {
    const go = () => runBuiltIn("open_dataset", { dataset: card.dataset });
    lead = { text: `Open ${card.dataset}`, go };
  } else if (card?.view) {
    lead = { text: "Show in the grid", go: () => setView(JSON.parse(card.view)) };
  }

  React.useEffect(() => {
    if (!lead || !isFresh || isNarrowed) return;
    lead.go();
    setGone(true);
  }, [Boolean(card)]);
  return hasGone ? null : lead;
}
