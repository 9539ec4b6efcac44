import { React, mui, recoil, state, useChoice } from "../app.js";
import { useJob } from "../jobs.jsx";
import { ExtractFrames } from "../parts/ExtractFrames.jsx";
import { Columns, Empty, Entry, Menu, Muted, Panel, Row } from "../parts/layout.jsx";
import { useRefresh } from "../refresh.js";
import { useAction, useAnswer, useDatasetContext, useViewContext } from "../server.js";
import { inBase64 } from "../text.js";
import { SearchHit } from "./SearchHit.jsx";
import { SearchLimits } from "./SearchLimits.jsx";
import { useClockAtClip } from "./useClockAtClip.js";
import { useSearch } from "./useSearch.js";

const { Alert, Button, Stack, TextField } = mui;
const RESULT_COUNTS = [5, 10, 25, 50, 100];
const PARTS = [
  ["all", "Everything"],
  ["frames", "Whole frames"],
  ["tracks", "Tracks"],
];
const LARGEST_PICTURE = 30e6;

export function SearchPanel() {
  const { found, action, shown, search, clear } = useSearch();
  const choices = useAnswer("search.choices", {}, useDatasetContext());
  const context = useViewContext();
  const saving = useAction(context);
  const tagging = useJob(context);
  const selected = [...recoil.useRecoilValue(state.selectedSamples).keys()];
  const form = React.useRef();

  const [text, setText] = React.useState("");
  const [limits, setLimits] = React.useState({});
  const [count, setCount] = useChoice("count", 25);
  const [among, setAmong] = useChoice("among", "all");
  const [problem, setProblem] = React.useState();
  useClockAtClip();

  // Cameras and times that were typed into the text move to their own fields.
  React.useEffect(() => {
    if (!found) return;
    setText((typed) => found.text ?? typed);
    setLimits(found.limits);
  }, [JSON.stringify([found?.text, found?.limits])]);

  const { has_index: hasIndex, cameras, zone, may_have_tracks: mayHaveTracks } = choices.data ?? {};
  const isDisabled = action.loading || !hasIndex;

  function searchFor(query) {
    // A time that is only half filled in has no value, and must not pass for no limit.
    if (form.current.reportValidity()) search({ k: count, among, limits, ...query });
  }

  function submit(event) {
    event.preventDefault();
    if (text.trim() && !isDisabled) searchFor({ text });
  }

  function searchLikeSelected() {
    const example = (id) => found?.hits.find((hit) => hit.id === id)?.like ?? id;
    searchFor({ like: selected.map(example) });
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
    searchFor({ picture: await inBase64(file) });
  }

  const showNearest = () => searchFor({ text: found.text, only_matches: false });

  return (
    <Panel
      name="search"
      waits={[choices, action, shown, saving, tagging, { problem }]}
      sx={{ gap: 1.5 }}
    >
      <Stack component="form" ref={form} spacing={1.5} onSubmit={submit}>
        <Stack direction="row" spacing={1}>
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
        {hasIndex && (cameras.length > 0 || zone) && (
          <SearchLimits cameras={cameras} zone={zone} limits={limits} onChange={setLimits} />
        )}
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
        {mayHaveTracks && (
          <Menu label="Look at" value={among} options={PARTS} onChange={setAmong} />
        )}
        <Menu
          label="Results"
          value={count}
          options={RESULT_COUNTS}
          onChange={setCount}
          width={84}
        />
      </Row>
      {hasIndex === false && (
        <Empty
          title="This dataset has no search index yet"
          steps={{ "Build index": "build_index" }}
        >
          With one, this panel finds images and moments of videos by a description or by likeness.
        </Empty>
      )}
      {hasIndex && !found && !shown.loading && (
        <Muted>
          Searches the current view. The best matches appear here with their scores, and in the
          grid.
        </Muted>
      )}
      {found && <Notice found={found} disabled={isDisabled} onShowNearest={showNearest} />}
      {found && (
        <Keep saving={saving} tagging={tagging} isEmpty={!found.hits.length} onClear={clear} />
      )}
      {found && (
        <Columns least={130} gap={1} fill>
          {found.hits.map((hit) => (
            <SearchHit key={hit.id} hit={hit} />
          ))}
        </Columns>
      )}
    </Panel>
  );
}

function Notice({ found, disabled, onShowNearest }) {
  const button = found.hides_nearest && (
    <Button size="small" disabled={disabled} onClick={onShowNearest} sx={{ flex: "none" }}>
      Show the nearest
    </Button>
  );
  if (found.found_nothing || !found.hits.length) {
    return (
      <Alert data-cy="agv-search-notice" severity="info">
        <div>{found.notice || "Nothing was found."}</div>
        {button}
      </Alert>
    );
  }

  const rest = found.hides_nearest && `Nothing else is like “${found.text}”.`;
  const words = [found.notice, rest].filter(Boolean).join(" ");
  if (!words) return null;
  return (
    <Row data-cy="agv-search-notice">
      <Muted>{words}</Muted>
      {button}
    </Row>
  );
}

function Keep({ saving, tagging, isEmpty, onClear }) {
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
      {!isEmpty && (
        <>
          <Entry placeholder="View name" action="Save view" onSubmit={saveView} />
          <Entry placeholder="Tag name" action="Tag" disabled={tagging.loading} onSubmit={tag} />
        </>
      )}
      <Button size="small" onClick={onClear}>
        Clear results
      </Button>
      {!isEmpty && <ExtractFrames />}
    </Row>
  );
}
