import { PLUGIN, React, mui, operators, recoil, state } from "./app.js";
import { useSearch } from "./useSearch.js";

const { Alert, Box, Button, ButtonBase, LinearProgress, MenuItem, Stack, SvgIcon } = mui;
const { TextField, Typography } = mui;
const RESULT_COUNTS = [5, 10, 25, 50, 100];

const isMoment = (hit) => hit.start !== null;
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

export function SearchIcon() {
  return (
    <SvgIcon sx={{ fontSize: "1rem", mr: 0.75 }}>
      <path d="M15 15l6 6M10 3a7 7 0 100 14 7 7 0 000-14" fill="none" stroke="currentColor" strokeWidth="2.5" />
    </SvgIcon>
  );
}

export function SearchPanel() {
  const { hits, error, needs_index: needsIndex, text: lastText, busy, search, clear } = useSearch();
  const selected = [...recoil.useRecoilValue(state.selectedSamples).keys()];
  const prompt = operators.usePromptOperatorInput();
  const [text, setText] = React.useState(lastText ?? "");
  const [count, setCount] = React.useState(25);

  function submit(event) {
    event.preventDefault();
    if (text.trim() && !busy) search({ text }, count);
  }

  function searchLikeSelected() {
    const moments = hits?.filter((hit) => isMoment(hit) && selected.includes(hit.id));
    search({ like: selected, moments }, count);
  }

  const buildIndex = (
    <Button color="inherit" size="small" onClick={() => prompt(`${PLUGIN}/build_index`)}>
      Build index
    </Button>
  );

  return (
    <Stack spacing={1.5} sx={{ p: 2, height: "100%", overflow: "auto" }} data-cy="agv-search">
      <Stack component="form" direction="row" spacing={1} onSubmit={submit}>
        <TextField
          fullWidth
          size="small"
          placeholder="Describe an image, such as “a truck at night”"
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <TextField
          select
          size="small"
          label="Results"
          value={count}
          onChange={(event) => setCount(event.target.value)}
          sx={{ minWidth: 84 }}
        >
          {RESULT_COUNTS.map((each) => (
            <MenuItem key={each} value={each}>{each}</MenuItem>
          ))}
        </TextField>
        <Button type="submit" variant="contained" disabled={busy || !text.trim()}>Search</Button>
      </Stack>
      <Stack direction="row" spacing={1}>
        <Button
          variant="outlined"
          disabled={busy || !selected.length}
          onClick={searchLikeSelected}
        >
          {selected.length > 1 ? `Like the ${selected.length} selected samples` : "Like the selected sample"}
        </Button>
        {hits && <Button onClick={clear}>Clear results</Button>}
      </Stack>
      {busy && <LinearProgress />}
      {error && <Alert severity="error">{error}</Alert>}
      {needsIndex && <Alert severity="info" action={buildIndex}>This dataset has no search index yet.</Alert>}
      {hits ? <Hits hits={hits} /> : <Hint />}
    </Stack>
  );
}

function Hint() {
  return (
    <Typography color="text.secondary">
      Searches the current view. The best matches appear here with their scores, and in the grid.
    </Typography>
  );
}

function Hits({ hits }) {
  const columns = "repeat(auto-fill, minmax(140px, 1fr))";
  return (
    <Box sx={{ display: "grid", gridTemplateColumns: columns, gap: 1 }}>
      {hits.map((hit) => <Hit key={hit.id} hit={hit} />)}
    </Box>
  );
}

function Hit({ hit }) {
  const name = hit.filepath.split(/[\\/]/).pop();
  const open = () => operators.executeOperator("@voxel51/operators/open_sample", { id: hit.id });
  const src = state.getSampleSrc(hit.picture);
  const media = isMoment(hit)
    ? { component: "video", preload: "metadata", src: `${src}#t=${(hit.start + hit.end) / 2}` }
    : { component: "img", loading: "lazy", alt: name, src };
  return (
    <ButtonBase data-cy="agv-hit" title={name} onClick={open} sx={{ display: "block", minWidth: 0 }}>
      <Box
        {...media}
        sx={{ width: "100%", aspectRatio: "4 / 3", objectFit: "cover", borderRadius: 1 }}
      />
      <Stack direction="row" spacing={1} justifyContent="space-between">
        <Typography variant="caption" color="text.secondary" noWrap>{name}</Typography>
        <Typography variant="caption">{hit.score.toFixed(3)}</Typography>
      </Stack>
      {isMoment(hit) && (
        <Typography variant="caption" component="div" align="left">
          {clock(hit.start)} to {clock(hit.end)}
        </Typography>
      )}
    </ButtonBase>
  );
}
