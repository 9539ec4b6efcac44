(() => {
  // app.js
  var {
    React,
    recoil,
    __mui__: mui,
    __foo__: operators,
    __fop__: plugins,
    __fos__: state,
    __fosp__: spaces
  } = window;
  var PLUGIN = "@agenticvision/plugin";

  // useSearch.js
  var STAGE_ID = "agv-search-results";
  function useSearch() {
    const stages = recoil.useRecoilValue(state.view);
    const dataset = recoil.useRecoilValue(state.datasetName);
    const setView = state.useSetView();
    const [saved, save] = spaces.usePanelStatePartial("search", {}, true);
    const [busy, setBusy] = React.useState(false);
    const result = saved?.dataset === dataset ? saved : {};
    const ownStages = stages.filter((stage) => !stage._uuid?.startsWith(STAGE_ID));
    function search(query, k) {
      setBusy(true);
      const callback = ({ result: reply, error, errorMessage }) => {
        setBusy(false);
        const failure = error && { error: errorMessage || "The search failed; see the server's log." };
        const { searched, added, ...answer } = failure || reply;
        save({ hits: result.hits, ...answer, dataset, text: query.text });
        if (added) setView([...searched, ...added.map((stage, n) => ({ ...stage, _uuid: STAGE_ID + n }))]);
      };
      const params = { ...query, k, stages: ownStages };
      operators.executeOperator(`${PLUGIN}/search_panel_query`, params, {
        callback,
        skipErrorNotification: true
      });
    }
    function clear() {
      setView(ownStages);
      save({});
    }
    return { ...result, busy, search, clear };
  }

  // SearchPanel.jsx
  var { Alert, Box, Button, ButtonBase, LinearProgress, MenuItem, Stack, SvgIcon } = mui;
  var { TextField, Typography } = mui;
  var RESULT_COUNTS = [5, 10, 25, 50, 100];
  var isMoment = (hit) => hit.start !== null;
  var clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
  function SearchIcon() {
    return /* @__PURE__ */ React.createElement(SvgIcon, { sx: { fontSize: "1rem", mr: 0.75 } }, /* @__PURE__ */ React.createElement("path", { d: "M15 15l6 6M10 3a7 7 0 100 14 7 7 0 000-14", fill: "none", stroke: "currentColor", strokeWidth: "2.5" }));
  }
  function SearchPanel() {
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
    const buildIndex = /* @__PURE__ */ React.createElement(Button, { color: "inherit", size: "small", onClick: () => prompt(`${PLUGIN}/build_index`) }, "Build index");
    return /* @__PURE__ */ React.createElement(Stack, { spacing: 1.5, sx: { p: 2, height: "100%", overflow: "auto" }, "data-cy": "agv-search" }, /* @__PURE__ */ React.createElement(Stack, { component: "form", direction: "row", spacing: 1, onSubmit: submit }, /* @__PURE__ */ React.createElement(
      TextField,
      {
        fullWidth: true,
        size: "small",
        placeholder: "Describe an image, such as \u201Ca truck at night\u201D",
        value: text,
        onChange: (event) => setText(event.target.value)
      }
    ), /* @__PURE__ */ React.createElement(
      TextField,
      {
        select: true,
        size: "small",
        label: "Results",
        value: count,
        onChange: (event) => setCount(event.target.value),
        sx: { minWidth: 84 }
      },
      RESULT_COUNTS.map((each) => /* @__PURE__ */ React.createElement(MenuItem, { key: each, value: each }, each))
    ), /* @__PURE__ */ React.createElement(Button, { type: "submit", variant: "contained", disabled: busy || !text.trim() }, "Search")), /* @__PURE__ */ React.createElement(Stack, { direction: "row", spacing: 1 }, /* @__PURE__ */ React.createElement(
      Button,
      {
        variant: "outlined",
        disabled: busy || !selected.length,
        onClick: searchLikeSelected
      },
      selected.length > 1 ? `Like the ${selected.length} selected samples` : "Like the selected sample"
    ), hits && /* @__PURE__ */ React.createElement(Button, { onClick: clear }, "Clear results")), busy && /* @__PURE__ */ React.createElement(LinearProgress, null), error && /* @__PURE__ */ React.createElement(Alert, { severity: "error" }, error), needsIndex && /* @__PURE__ */ React.createElement(Alert, { severity: "info", action: buildIndex }, "This dataset has no search index yet."), hits ? /* @__PURE__ */ React.createElement(Hits, { hits }) : /* @__PURE__ */ React.createElement(Hint, null));
  }
  function Hint() {
    return /* @__PURE__ */ React.createElement(Typography, { color: "text.secondary" }, "Searches the current view. The best matches appear here with their scores, and in the grid.");
  }
  function Hits({ hits }) {
    const columns = "repeat(auto-fill, minmax(140px, 1fr))";
    return /* @__PURE__ */ React.createElement(Box, { sx: { display: "grid", gridTemplateColumns: columns, gap: 1 } }, hits.map((hit) => /* @__PURE__ */ React.createElement(Hit, { key: hit.id, hit })));
  }
  function Hit({ hit }) {
    const name = hit.filepath.split(/[\\/]/).pop();
    const open = () => operators.executeOperator("@voxel51/operators/open_sample", { id: hit.id });
    const src = state.getSampleSrc(hit.picture);
    const media = isMoment(hit) ? { component: "video", preload: "metadata", src: `${src}#t=${(hit.start + hit.end) / 2}` } : { component: "img", loading: "lazy", alt: name, src };
    return /* @__PURE__ */ React.createElement(ButtonBase, { "data-cy": "agv-hit", title: name, onClick: open, sx: { display: "block", minWidth: 0 } }, /* @__PURE__ */ React.createElement(
      Box,
      {
        ...media,
        sx: { width: "100%", aspectRatio: "4 / 3", objectFit: "cover", borderRadius: 1 }
      }
    ), /* @__PURE__ */ React.createElement(Stack, { direction: "row", spacing: 1, justifyContent: "space-between" }, /* @__PURE__ */ React.createElement(Typography, { variant: "caption", color: "text.secondary", noWrap: true }, name), /* @__PURE__ */ React.createElement(Typography, { variant: "caption" }, hit.score.toFixed(3))), isMoment(hit) && /* @__PURE__ */ React.createElement(Typography, { variant: "caption", component: "div", align: "left" }, clock(hit.start), " to ", clock(hit.end)));
  }

  // upload.js
  var REQUEST_BYTES = 4 << 20;
  async function droppedFiles(transfer) {
    const dropped = [...transfer.items].filter((item) => item.kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    const found = dropped.map(([entry, file]) => entry ? filesIn(entry) : [{ name: file.name, file }]);
    return (await Promise.all(found)).flat();
  }
  function pickedFiles(list) {
    return [...list].map((file) => ({ name: file.webkitRelativePath || file.name, file }));
  }
  async function filesIn(entry) {
    if (entry.isFile) {
      const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
      return [{ name: entry.fullPath.slice(1), file }];
    }
    const reader = entry.createReader();
    const files = [];
    for (; ; ) {
      const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
      if (!some.length) return files;
      for (const each of await Promise.all(some.map(filesIn))) files.push(...each);
    }
  }
  async function upload(files, onProgress) {
    const stamp = (/* @__PURE__ */ new Date()).toISOString().slice(0, 10);
    const name = `upload-${stamp}-${Math.random().toString(36).slice(2, 10)}`;
    const total = files.reduce((sum, { file }) => sum + file.size, 0);
    let [pieces, held, sent, source] = [[], 0, 0, null];
    async function send() {
      ({ source } = await request({ upload: name, pieces }));
      onProgress((sent += held) / Math.max(total, 1));
      [pieces, held] = [[], 0];
    }
    for (const { name: path, file } of files) {
      for (let offset = 0; offset === 0 || offset < file.size; offset += REQUEST_BYTES) {
        const piece = file.slice(offset, offset + REQUEST_BYTES);
        pieces.push({ name: path, size: file.size, offset, data: await inBase64(piece) });
        if ((held += piece.size) >= REQUEST_BYTES) await send();
      }
    }
    if (pieces.length) await send();
    return source;
  }
  function inBase64(blob) {
    return new Promise((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
      reader.onerror = () => reject(reader.error);
      reader.readAsDataURL(blob);
    });
  }
  function request(params) {
    return new Promise((resolve, reject) => {
      const callback = ({ result, error }) => {
        const problem = error ? "The upload failed; see the server's log." : result.error;
        return problem ? reject(new Error(problem)) : resolve(result);
      };
      operators.executeOperator(`${PLUGIN}/upload_piece`, params, { callback, skipErrorNotification: true });
    });
  }

  // UploadPanel.jsx
  var { Alert: Alert2, Button: Button2, LinearProgress: LinearProgress2, Stack: Stack2, SvgIcon: SvgIcon2, Typography: Typography2 } = mui;
  function UploadIcon() {
    return /* @__PURE__ */ React.createElement(SvgIcon2, { sx: { fontSize: "1rem", mr: 0.75 } }, /* @__PURE__ */ React.createElement("path", { d: "M12 17V4M6 10l6-6 6 6M4 21h16", fill: "none", stroke: "currentColor", strokeWidth: "2.5" }));
  }
  function UploadPanel() {
    const prompt = operators.usePromptOperatorInput();
    const [progress, setProgress] = React.useState(null);
    const [error, setError] = React.useState(null);
    const [hovering, setHovering] = React.useState(false);
    const busy = progress !== null;
    async function take(arriving) {
      setError(null);
      setProgress(0);
      try {
        const files = await arriving;
        if (!files.length) throw new Error("There are no files in what was dropped.");
        const source = await upload(files, setProgress);
        prompt(`${PLUGIN}/ingest`, { source: { absolute_path: source } });
      } catch (problem) {
        setError(problem.message);
      } finally {
        setProgress(null);
      }
    }
    const hover = (over) => (event) => {
      event.preventDefault();
      setHovering(over);
    };
    function drop(event) {
      hover(false)(event);
      if (!busy) take(droppedFiles(event.dataTransfer));
    }
    function pick({ target }) {
      take(pickedFiles(target.files));
      target.value = "";
    }
    return /* @__PURE__ */ React.createElement(
      Stack2,
      {
        "data-cy": "agv-upload",
        spacing: 2,
        alignItems: "center",
        justifyContent: "center",
        onDragOver: hover(true),
        onDragLeave: hover(false),
        onDrop: drop,
        sx: {
          m: 2,
          p: 2,
          height: "calc(100% - 32px)",
          border: "2px dashed",
          borderRadius: 2,
          borderColor: hovering ? "primary.main" : "divider"
        }
      },
      /* @__PURE__ */ React.createElement(Typography2, { variant: "h6" }, "Drop files or folders here"),
      /* @__PURE__ */ React.createElement(Typography2, { color: "text.secondary", align: "center" }, "Images, videos, PDFs and zip archives, with their labels"),
      /* @__PURE__ */ React.createElement(Stack2, { direction: "row", spacing: 1, useFlexGap: true, flexWrap: "wrap", justifyContent: "center" }, /* @__PURE__ */ React.createElement(Button2, { component: "label", variant: "outlined", disabled: busy }, "Choose files", /* @__PURE__ */ React.createElement("input", { hidden: true, multiple: true, type: "file", onChange: pick })), /* @__PURE__ */ React.createElement(Button2, { component: "label", variant: "outlined", disabled: busy }, "Choose a folder", /* @__PURE__ */ React.createElement("input", { hidden: true, webkitdirectory: "", type: "file", onChange: pick })), /* @__PURE__ */ React.createElement(Button2, { variant: "outlined", disabled: busy, onClick: () => prompt(`${PLUGIN}/ingest`) }, "Folder on the server")),
      busy && /* @__PURE__ */ React.createElement(LinearProgress2, { variant: "determinate", value: 100 * progress, sx: { width: "80%" } }),
      error && /* @__PURE__ */ React.createElement(Alert2, { severity: "error" }, error)
    );
  }

  // index.js
  var PANELS = [
    { name: "agv_search", label: "Search", component: SearchPanel, Icon: SearchIcon },
    { name: "agv_upload", label: "Add data", component: UploadPanel, Icon: UploadIcon }
  ];
  for (const panel of PANELS) {
    plugins.registerComponent({
      ...panel,
      type: plugins.PluginComponentType.Panel,
      activator: ({ dataset }) => Boolean(dataset),
      panelOptions: { surfaces: "grid" }
    });
  }
})();
