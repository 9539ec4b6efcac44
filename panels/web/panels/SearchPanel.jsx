import { React, mui, recoil, state } from "../app.js";
import { useJob } from "../jobs.jsx";
import { ExtractFrames } from "../parts/ExtractFrames.jsx";
import { Columns, Empty, Entry, Menu, Muted, Panel, Row } from "../parts/layout.jsx";
import { Thumbnail } from "../parts/pictures.jsx";
import { useRefresh } from "../refresh.js";
import { useAction, useAnswer, useDatasetContext, useViewContext } from "../server.js";
import { fileName, inBase64 } from "../text.js";
import { useClockAtClip } from "./useClockAtClip.js";
import { useSearch } from "./useSearch.js";

const { Button, Stack, TextField } = mui;
const RESULT_COUNTS = [5, 10, 25, 50, 100];
const LARGEST_PICTURE = 30e6;

const isMoment = (hit) => hit.start !== null;
const clock = (seconds) =>
  `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

export function SearchPanel() {
  const { hits, text: lastText, action, shown, search, clear } = useSearch();
  const index = useAnswer("search.has_index", {}, useDatasetContext());
  const context = useViewContext();
  const saving = useAction(context);
  const tagging = useJob(context);
  const selected = [...recoil.useRecoilValue(state.selectedSamples).keys()];
  const [text, setText] = React.useState("");
  React.useEffect(() => setText((typed) => lastText ?? typed), [lastText]);
  const [count, setCount] = React.useState(25);
  const [problem, setProblem] = React.useState();
  const isDisabled = action.loading || !index.data;
  useClockAtClip();

  function submit(event) {
    event.preventDefault();
    if (text.trim() && !isDisabled) search({ text }, count);
  }

  function searchLikeSelected() {
    const moments = hits?.filter((hit) => isMoment(hit) && selected.includes(hit.id));
    search({ like: selected, moments }, count);
  }

  async function searchLikeFile({ target }) {
    const [file] = target.files;
    if (!file) return;
    target.value = "";
    if (file.size > LARGEST_PICTURE) {
      setProblem(`${file.name} is over ${LARGEST_PICTURE / 1e6} MB; choose a smaller picture.`);
      return;
    }
    setProblem(undefined);
    search({ picture: await inBase64(file) }, count);
  }

  return (
    <Panel
      name="search"
      waits={[index, action, shown, saving, tagging, { problem }]}
      sx={{ gap: 1.5 }}
    >
      <Stack component="form" direction="row" spacing={1} onSubmit={submit}>
        <TextField
          fullWidth
          size="small"
          placeholder="Describe an image, such as “a truck at night”"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <Button
          type="submit"
          variant="contained"
          disabled={isDisabled || !text.trim()}
          sx={{ flex: "none" }}
        >
          Search
        </Button>
      </Stack>
      <Row>
        <Button
          size="small"
          variant="outlined"
          disabled={isDisabled || !selected.length}
          onClick={searchLikeSelected}
        >
          {selected.length > 1
            ? `Like the ${selected.length} selected samples`
            : "Like the selected sample"}
        </Button>
        <Button size="small" variant="outlined" component="label" disabled={isDisabled}>
          Like a picture…
          <input hidden type="file" accept="image/*,.heic,.tif,.tiff" onChange={searchLikeFile} />
        </Button>
        <Menu
          label="Results"
          value={count}
          options={RESULT_COUNTS}
          onChange={setCount}
          width={84}
        />
      </Row>
      {index.data === false && (
        <Empty
          title="This dataset has no search index yet"
          steps={{ "Build index": "build_index" }}
        >
          With one, this panel finds images and moments of videos by a description or by likeness.
        </Empty>
      )}
      {index.data && !hits && !shown.loading && (
        <Muted>
          Searches the current view. The best matches appear here with their scores, and in the
          grid.
        </Muted>
      )}
      {hits && <Keep saving={saving} tagging={tagging} onClear={clear} />}
      {hits && (
        <Columns least={130} gap={1} fill>
          {hits.map((hit) => (
            <Hit key={hit.id} hit={hit} />
          ))}
        </Columns>
      )}
    </Panel>
  );
}

function Keep({ saving, tagging, onClear }) {
  const notify = state.useNotification();
  const refresh = useRefresh();

  async function saveView(name) {
    const answer = await saving.act("search.save_view", { name });
    if (answer !== undefined) {
      notify({ msg: `Saved the view ${name}.`, variant: "success" });
      refresh();
    }
    return answer;
  }

  async function tag(name) {
    const isTagged = await tagging.act("search.tag", { name });
    return isTagged ? name : undefined;
  }

  return (
    <Row sx={{ "& form": { flex: "1 1 170px" } }}>
      <Entry placeholder="View name" action="Save view" onSubmit={saveView} />
      <Entry placeholder="Tag name" action="Tag" disabled={tagging.loading} onSubmit={tag} />
      <Button size="small" onClick={onClear}>
        Clear results
      </Button>
      <ExtractFrames />
    </Row>
  );
}

function Hit({ hit }) {
  const time = isMoment(hit) ? (hit.start + hit.end) / 2 : undefined;
  return (
    <Thumbnail
      data-cy="agv-hit"
      id={hit.id}
      picture={hit.picture}
      time={time}
      name={fileName(hit.filepath)}
      value={hit.score.toFixed(3)}
    >
      {isMoment(hit) && (
        <Muted variant="caption" component="div" align="left">
          {clock(hit.start)} to {clock(hit.end)}
        </Muted>
      )}
    </Thumbnail>
  );
}
