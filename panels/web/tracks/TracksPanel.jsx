import { React, mui, useChoice } from "../app.js";
import { useJob } from "../jobs.jsx";
import { Empty, Menu, Muted, Panel, Row } from "../parts/layout.jsx";
import { useKeys } from "../parts/useKeys.js";
import { useViewContext } from "../server.js";
import { Key } from "../teach/Corrector.jsx";
import { counted, number } from "../text.js";
import { Reviewer, isOpen } from "./Reviewer.jsx";
import { useSheet } from "./useSheet.js";
import { useStrips } from "./useStrips.js";

const { Button } = mui;
const PAGE_SIZE = 6;

export function TracksPanel() {
  const [source, setSource] = useChoice("source", null);
  const [place, setPlace] = useChoice("place", null);
  const [chosenId, setChosenId] = React.useState(null);
  const review = useSheet(source, place);
  const job = useJob(useViewContext());
  const { sheet, tracks } = review;

  // Once the server has chosen a video, the panel stays with it, also after its last verdict.
  React.useEffect(() => {
    if (!review.loading && sheet?.place && sheet.place !== place) setPlace(sheet.place);
  }, [review.loading, sheet?.place]);

  // The strips of the next page are fetched ahead, so that no key waits for them.
  const chosen = tracks.find(({ id }) => id === chosenId) ?? tracks.find(isOpen) ?? tracks[0];
  const pageStart = PAGE_SIZE * Math.floor(Math.max(tracks.indexOf(chosen), 0) / PAGE_SIZE);
  const page = tracks.slice(Math.max(pageStart - 1, 0), pageStart + 2 * PAGE_SIZE);
  const strips = useStrips(sheet ?? {}, page);

  const at = { source: sheet?.source, place: sheet?.place };
  const isBusy = review.isSaving || job.loading;
  const corrections = page.reduce((sum, each) => sum + (strips.stripOf(each)?.corrections ?? 0), 0);

  async function run(name, args) {
    if (isBusy) return;
    review.forgetVerdicts();
    await job.act(`tracks.${name}`, { ...at, ...args });
    strips.renew();
  }

  function turnTo(key) {
    review.forgetVerdicts();
    setChosenId(null);
    setPlace(key);
  }

  function move(by) {
    const keys = sheet.places.map(([key]) => key);
    if (keys.length > 1) turnTo(keys.at((keys.indexOf(sheet.place) + by) % keys.length));
  }

  const undo = () => setChosenId(review.undo()?.id ?? chosenId);
  const carry = () => run("carry");
  const keys = { u: undo, c: carry, arrowright: () => move(1), arrowleft: () => move(-1) };
  useKeys("tracks", sheet?.place && !chosen ? keys : {});

  return (
    <Panel name="tracks" waits={[review, strips, job]} sx={{ gap: 1 }}>
      {sheet?.source && (
        <Row>
          <Menu label="From" value={sheet.source} options={sheet.sources} onChange={setSource} />
          {sheet.place && (
            <Menu label="In" value={sheet.place} options={sheet.places} onChange={turnTo} />
          )}
          {sheet.target && <Apply tracks={tracks} target={sheet.target} {...{ isBusy, run }} />}
          <Button size="small" disabled={!review.canUndo} onClick={undo}>
            Undo (U)
          </Button>
          {corrections > 0 && (
            <Key name="C" text="Carry your corrections" disabled={isBusy} onClick={carry} />
          )}
        </Row>
      )}
      {chosen && <Muted data-cy="agv-waiting">{adviceFor(sheet, tracks)}</Muted>}
      {chosen && (
        <Reviewer
          key={`${sheet.source} ${sheet.place}`}
          {...{ review, strips, page, chosen, keys }}
          onChoose={({ id }) => setChosenId(id)}
        />
      )}
      {sheet && !chosen && (
        <Empty title="No tracks here" steps={{ "Track objects": "track" }}>
          Each object that is followed from frame to frame waits here for one verdict.
        </Empty>
      )}
    </Panel>
  );
}

function Apply({ tracks, target, isBusy, run }) {
  const countOf = (standing) => tracks.filter((track) => track.standing === standing).length;
  const [accepted, confident] = [countOf("accepted"), countOf("unreviewed")];
  const title = `Copies them to ${target}, as a new version`;
  return (
    <>
      <Button
        size="small"
        variant="contained"
        title={title}
        disabled={!accepted || isBusy}
        onClick={() => run("accept", { confident: false })}
      >
        {accepted ? `Apply ${number(accepted)} accepted` : "Nothing to apply"}
      </Button>
      {confident > 0 && (
        <Button
          size="small"
          title={title}
          disabled={isBusy}
          onClick={() => run("accept", { confident: true })}
        >
          {accepted ? "With" : "Apply"} {number(confident)} confident
        </Button>
      )}
    </>
  );
}

function adviceFor({ places }, tracks) {
  const waiting = tracks.filter(isOpen).length;
  const standing = waiting
    ? `${number(waiting)} of ${counted(tracks.length, "track")} without a verdict.`
    : "Every track here has a verdict.";
  return `${standing} ↑ ↓ for another track${places.length > 1 ? ", ← → for another video" : ""}.`;
}
