(() => {
  var __defProp = Object.defineProperty;
  var __defNormalProp = (obj, key, value) => key in obj ? __defProp(obj, key, { enumerable: true, configurable: true, writable: true, value }) : obj[key] = value;
  var __publicField = (obj, key, value) => __defNormalProp(obj, typeof key !== "symbol" ? key + "" : key, value);

  // app.js
  var {
    React: React2,
    recoil,
    __mui__: mui,
    __foo__: operators,
    __fop__: plugins,
    __fos__: state,
    __fosp__: spaces,
    __fou__: utilities
  } = window;
  var PLUGIN = "@agenticvision/plugin";
  function runBuiltIn(name, params = {}) {
    operators.executeOperator(`@voxel51/operators/${name}`, params);
  }
  var openSample = (id) => runBuiltIn("open_sample", { id });
  var stepDialog = recoil.atom({ key: "agvStepDialog", default: null });
  var dialogCount = 0;
  function useShowDialog() {
    const setDialog = recoil.useSetRecoilState(stepDialog);
    return (content) => setDialog({ ...content, id: ++dialogCount });
  }
  function usePrompt() {
    const show = useShowDialog();
    return (step, values, target) => show({ step, values: values ?? {}, target });
  }
  function useChoice(name, initial) {
    const [saved, save] = spaces.usePanelStatePartial(name, void 0, true);
    return [saved ?? initial, save];
  }

  // fragments.js
  var PAGE_QUERY = "DatasetPageQuery";
  function keepFragmentsFresh() {
    const environment = state.getCurrentEnvironment();
    const lookup = environment.lookup.bind(environment);
    let lookups = 0;
    environment.lookup = (selector) => {
      if (selector.node.name !== PAGE_QUERY) return lookup(selector);
      lookups += 1;
      const identifier = `${selector.owner.identifier} ${lookups}`;
      return lookup({ ...selector, owner: { ...selector.owner, identifier } });
    };
  }

  // handover.js
  var keyOf = (kind, dataset) => `agv ${kind} for ${dataset}`;
  function handOver(kind, dataset, text) {
    sessionStorage.setItem(keyOf(kind, dataset), text);
  }
  var isWaiting = (kind, dataset) => keyOf(kind, dataset) in sessionStorage;
  function take(kind, dataset) {
    const text = sessionStorage.getItem(keyOf(kind, dataset));
    sessionStorage.removeItem(keyOf(kind, dataset));
    return text;
  }
  function useHandedRequest(conversation) {
    const dataset = recoil.useRecoilValue(state.datasetName);
    const isReady = Boolean(conversation.planner);
    React2.useEffect(() => {
      const text = isReady && take("request", dataset);
      if (text) conversation.say(text, { id: "", deep: false, outside: false });
    }, [isReady, dataset]);
  }

  // parts/Icon.jsx
  var STROKES = {
    overview: "M4 4h7v9H4zM15 4h5v5h-5zM4 17h7v3H4zM15 13h5v7h-5z",
    quality: "M5 20v-7M12 20V4M19 20V9",
    restoration: "M4 20L15 9M17 3v4M15 5h4M20 11v4M18 13h4M9 3v4M7 5h4",
    cameras: "M3 7h12v10H3zM15 11l6-3v8l-6-3",
    compare: "M3 5h18v14H3zM12 2v20",
    search: "M15 15l6 6M10 3a7 7 0 100 14 7 7 0 000-14",
    labels: "M3 6h13l5 6-5 6H3z",
    teach: "M2 9l10-5 10 5-10 5zM6 12v5c3 3 9 3 12 0v-5",
    tracks: "M3 14h7v7H3zM14 3h7v7h-7zM10 14l4-4",
    versions: "M12 3a9 9 0 100 18 9 9 0 000-18M12 7v5l4 2",
    upload: "M12 17V4M6 10l6-6 6 6M4 21h16",
    assistant: "M3 4h18v13H10l-5 4v-4H3z",
    projects: "M3 5h7l2 3h9v11H3z",
    home: "M3 11l9-8 9 8M5 10v11h5v-6h4v6h5V10",
    download: "M12 3v13M6 10l6 6 6-6M4 21h16",
    theme: "M12 3a9 9 0 109 9 7 7 0 01-9-9",
    jobs: "M4 6h16M4 12h16M4 18h9",
    tools: "M4 7h16M4 17h16M9 4v6M15 14v6",
    think: "M9 21h6M9 17c0-4-4-4-4-8a7 7 0 0114 0c0 4-4 4-4 8z",
    globe: "M12 3a9 9 0 100 18 9 9 0 000-18M3 12h18M12 3c5 5 5 13 0 18M12 3c-5 5-5 13 0 18",
    maximise: "M4 10V4h6M20 14v6h-6M4 4l6 6M20 20l-6-6",
    check: "M4 13l5 5L20 7",
    cross: "M6 6l12 12M18 6L6 18"
  };
  function Icon({ name, sx }) {
    return /* @__PURE__ */ React2.createElement(mui.SvgIcon, { sx: { fontSize: "1rem", ...sx } }, /* @__PURE__ */ React2.createElement(
      "path",
      {
        d: STROKES[name],
        fill: "none",
        stroke: "currentColor",
        strokeWidth: "2.2",
        strokeLinecap: "round",
        strokeLinejoin: "round"
      }
    ));
  }

  // picks.js
  var MATCH = "fiftyone.core.stages.Match";
  var FILTER_LABELS = "fiftyone.core.stages.FilterLabels";
  var stored = recoil.atom({ key: "agvPicks", default: {} });
  var panelsShowing = recoil.atom({ key: "agvPanelsShowingPicks", default: 0 });
  function stagesFor(picks) {
    if (!picks.length) return null;
    const stages = { [MATCH]: { filter: { $and: picks.map((pick) => pick.match) } } };
    const [field, filter] = picks.findLast((pick) => pick.labels)?.labels ?? [];
    if (field) stages[FILTER_LABELS] = { field, filter, only_matches: false };
    return stages;
  }
  var areSame = (stages, others) => JSON.stringify(stages) === JSON.stringify(others);
  var currentPicks = recoil.selector({
    key: "agvCurrentPicks",
    get({ get }) {
      const ours = stagesFor(Object.values(get(stored)));
      const shown = get(state.extendedSelectionOverrideStage);
      return areSame(ours, shown) ? get(stored) : {};
    },
    set({ set }, picks) {
      set(stored, picks);
      set(state.extendedSelectionOverrideStage, stagesFor(Object.values(picks)));
    }
  });
  function useLastingPicks() {
    const wanted = recoil.useRecoilValue(stored);
    const shown = recoil.useRecoilValue(state.extendedSelectionOverrideStage);
    const setShown = recoil.useSetRecoilState(state.extendedSelectionOverrideStage);
    const drawn = React2.useRef(wanted);
    React2.useEffect(() => {
      if (drawn.current === wanted) return;
      drawn.current = wanted;
      const stages = stagesFor(Object.values(wanted));
      if (!areSame(stages, shown)) setShown(stages);
    }, [wanted]);
  }
  var partsOf = (pick) => pick ? pick.parts ?? [pick] : [];
  var isAmong = (parts, part) => parts.some(({ label }) => label === part.label);
  function joined(parts) {
    if (parts.length < 2) return parts[0] ?? null;
    const field = parts[0].labels?.[0];
    const isOfOneField = field && parts.every((part) => part.labels?.[0] === field);
    return {
      label: parts.map((part) => part.label).join(" or "),
      match: { $or: parts.map((part) => part.match) },
      labels: isOfOneField ? [field, { $or: parts.map((part) => part.labels[1]) }] : null,
      parts
    };
  }
  function afterClick(own, chosen, isAdding) {
    const had = partsOf(own);
    const clicked = partsOf(chosen);
    const wasPicked = clicked.every((part) => isAmong(had, part));
    if (!isAdding || !own) return wasPicked && had.length === clicked.length ? null : chosen;
    const others = had.filter((part) => !isAmong(clicked, part));
    if (wasPicked) return joined(others);
    const all = joined([...others, ...clicked]);
    return others.length === had.length ? { ...all, label: `${own.label} or ${chosen.label}` } : all;
  }
  var usePanelKind = () => spaces.usePanelContext()?.node?.type;
  function usePicks() {
    const panel = usePanelKind();
    const [picks, setPicks] = recoil.useRecoilState(currentPicks);
    const own = picks[panel];
    function setPick(owner, pick2) {
      if (!pick2 && !picks[owner]) return;
      setPicks(({ [owner]: old, ...others }) => pick2 ? { ...others, [owner]: pick2 } : others);
    }
    const isPicked = (pick2) => Boolean(pick2) && isAmong(partsOf(own), pick2);
    const pick = (chosen) => setPick(panel, chosen);
    const toggle = (chosen, event) => pick(afterClick(own, chosen, event?.shiftKey));
    return { picks, own, setPick, isPicked, pick, toggle };
  }
  function useShowsPicks() {
    const setCount = recoil.useSetRecoilState(panelsShowing);
    React2.useEffect(() => {
      setCount((count) => count + 1);
      return () => setCount((count) => count - 1);
    }, []);
  }
  var useIsPanelShowingPicks = () => recoil.useRecoilValue(panelsShowing) > 0;
  function withPicks(extended, picks) {
    const { [MATCH]: match, [FILTER_LABELS]: labels, ...others } = extended;
    return { ...stagesFor(picks), ...others };
  }
  function useExtendedStages() {
    const { [usePanelKind()]: own, ...others } = recoil.useRecoilValue(currentPicks);
    const extended = recoil.useRecoilValue(state.extendedStagesNoSort);
    return own ? withPicks(extended, Object.values(others)) : extended;
  }

  // server.js
  var edits = recoil.atom({ key: "agvEdits", default: 0 });
  var lastAnswers = /* @__PURE__ */ new Map();
  async function call(name, args = {}, context = {}) {
    const request = { operator_uri: `${PLUGIN}/panel_call`, params: { call: name, arguments: args } };
    let reply;
    try {
      reply = await utilities.getFetchFunction()("POST", "/operators/execute", {
        ...request,
        ...context
      });
    } catch {
      throw new Error(
        "The server does not answer. Is it still running, and are you still signed in?"
      );
    }
    if (reply.error) throw new Error("The server could not do this; see its log.");
    if (reply.result.problem) throw new Error(reply.result.problem);
    return JSON.parse(reply.result.answer);
  }
  async function tryCall(name, args, context) {
    try {
      return { data: await call(name, args, context) };
    } catch (error) {
      return { problem: error.message };
    }
  }
  function useDatasetContext() {
    return { dataset_name: recoil.useRecoilValue(state.datasetName) };
  }
  function useViewContext() {
    return {
      ...useDatasetContext(),
      view: recoil.useRecoilValue(state.view),
      filters: recoil.useRecoilValue(state.filters),
      group_slice: recoil.useRecoilValue(state.groupSlice),
      extended: useExtendedStages()
    };
  }
  function useGridContext() {
    return {
      ...useViewContext(),
      extended: withoutHiddenFields(recoil.useRecoilValue(state.extendedStagesNoSort)),
      selected: [...recoil.useRecoilValue(state.selectedSamples).keys()]
    };
  }
  function withoutHiddenFields({ "fiftyone.core.stages.ExcludeFields": hidden, ...stages }) {
    return stages;
  }
  function useAnswer(name, args, context) {
    const revision = [recoil.useRecoilValue(state.refresher), recoil.useRecoilValue(edits)];
    const question = JSON.stringify([name, args, context]);
    const key = question + revision;
    const remembered = lastAnswers.get(name);
    const [result, setResult] = React2.useState(
      remembered?.question === question ? { data: remembered.data } : {}
    );
    React2.useEffect(() => {
      let isCurrent = true;
      tryCall(name, args, context).then(({ data, problem }) => {
        if (!isCurrent) return;
        if (!problem) lastAnswers.set(name, { question, data });
        setResult({ key, data, problem });
      });
      return () => {
        isCurrent = false;
      };
    }, [key]);
    return { ...result, loading: result.key !== key };
  }
  var useViewAnswer = (name, args = {}) => useAnswer(name, args, useViewContext());
  function useAskAgain() {
    const setEdits = recoil.useSetRecoilState(edits);
    return () => setEdits((count) => count + 1);
  }
  function useAction(context) {
    const [status, setStatus] = React2.useState({});
    async function act(name, args) {
      setStatus({ loading: true });
      const { data, problem } = await tryCall(name, args, context);
      setStatus({ problem });
      return data;
    }
    return { ...status, act };
  }

  // parts/layout.jsx
  var { Alert, Box, Button, Chip, LinearProgress, MenuItem, Stack, TextField, Typography } = mui;
  var PLAIN_BUTTONS = {
    "& .MuiButton-root, & .MuiToggleButton-root, & .MuiTab-root": { textTransform: "none" }
  };
  var CARD = { border: 1, borderColor: "divider", borderRadius: 1 };
  function Panel({ name, waits, children, sx }) {
    useShowsPicks();
    const loading = waits.some((wait) => wait.loading);
    const problems = [...new Set(waits.map((wait) => wait.problem).filter(Boolean))];
    return /* @__PURE__ */ React2.createElement(
      Stack,
      {
        "data-cy": `agv-${name}`,
        "aria-busy": loading,
        sx: { height: "100%", position: "relative", ...PLAIN_BUTTONS }
      },
      loading && /* @__PURE__ */ React2.createElement(LinearProgress, { sx: { position: "absolute", inset: "0 0 auto", height: 2, zIndex: 1 } }),
      problems.map((problem) => /* @__PURE__ */ React2.createElement(Alert, { key: problem, severity: "error", sx: { m: 2, mb: 0 } }, problem)),
      /* @__PURE__ */ React2.createElement(
        Stack,
        {
          spacing: 2.5,
          useFlexGap: true,
          sx: { p: 2, flex: 1, minHeight: 0, overflow: "hidden auto", ...sx }
        },
        children
      ),
      /* @__PURE__ */ React2.createElement(Picks, null)
    );
  }
  function Picks() {
    const { picks, setPick } = usePicks();
    if (!Object.keys(picks).length) return null;
    return /* @__PURE__ */ React2.createElement(Row, { sx: { px: 2, py: 1, borderTop: 1, borderColor: "divider" } }, /* @__PURE__ */ React2.createElement(Muted, null, "The grid shows"), Object.entries(picks).map(([owner, { label }]) => /* @__PURE__ */ React2.createElement(
      Chip,
      {
        key: owner,
        "data-cy": "agv-pick",
        size: "small",
        color: "primary",
        label,
        onDelete: () => setPick(owner, null)
      }
    )));
  }
  function Row(props) {
    return /* @__PURE__ */ React2.createElement(Stack, { direction: "row", spacing: 1, useFlexGap: true, flexWrap: "wrap", alignItems: "center", ...props });
  }
  function Columns({ least = 320, gap = 2.5, fill = false, children }) {
    const columns = `repeat(${fill ? "auto-fill" : "auto-fit"}, minmax(min(${least}px, 100%), 1fr))`;
    return /* @__PURE__ */ React2.createElement(Box, { sx: { display: "grid", gridTemplateColumns: columns, gap } }, children);
  }
  function Muted({ color = "text.secondary", ...props }) {
    return /* @__PURE__ */ React2.createElement(Typography, { variant: "body2", color, ...props });
  }
  function Section({ title, note, controls, children, ...props }) {
    return /* @__PURE__ */ React2.createElement(Stack, { component: "section", spacing: 0.75, useFlexGap: true, sx: { minWidth: 0 }, ...props }, /* @__PURE__ */ React2.createElement(Row, { justifyContent: "space-between" }, /* @__PURE__ */ React2.createElement(Typography, { component: "h3", fontWeight: 600 }, title), controls && /* @__PURE__ */ React2.createElement(Row, null, controls)), note && /* @__PURE__ */ React2.createElement(Muted, null, note), children);
  }
  function Empty({ title, steps = {}, target, children }) {
    const prompt = usePrompt();
    return /* @__PURE__ */ React2.createElement(
      Stack,
      {
        "data-cy": "agv-empty",
        spacing: 1.5,
        alignItems: "center",
        sx: { m: "auto", py: 3, maxWidth: 420, textAlign: "center" }
      },
      /* @__PURE__ */ React2.createElement(Typography, { variant: "h6" }, title),
      /* @__PURE__ */ React2.createElement(Muted, null, children),
      /* @__PURE__ */ React2.createElement(Row, { justifyContent: "center" }, Object.entries(steps).map(([text, step], index) => /* @__PURE__ */ React2.createElement(
        Button,
        {
          key: step,
          variant: index ? "outlined" : "contained",
          onClick: () => prompt(step, {}, target)
        },
        text
      )))
    );
  }
  function Menu({ label, value, options, onChange, width = 120 }) {
    const pairs = options.map((option) => Array.isArray(option) ? option : [option, option]);
    return /* @__PURE__ */ React2.createElement(
      TextField,
      {
        select: true,
        size: "small",
        label,
        value,
        onChange: (event) => onChange(event.target.value),
        sx: { minWidth: width, maxWidth: 260, "& .MuiSelect-select": { py: 0.6 } }
      },
      pairs.map(([key, text]) => /* @__PURE__ */ React2.createElement(MenuItem, { key, value: key }, text))
    );
  }
  function useFields(initial) {
    const [values, setValues] = React2.useState(initial);
    const field = (name, label, more) => /* @__PURE__ */ React2.createElement(
      TextField,
      {
        size: "small",
        label,
        value: values[name],
        onChange: ({ target }) => setValues({ ...values, [name]: target.value }),
        ...more
      }
    );
    return [values, field];
  }
  function Entry({ placeholder, action, initial = "", disabled, onSubmit }) {
    const [text, setText] = React2.useState(initial);
    async function submit(event) {
      event.preventDefault();
      if (disabled || !text.trim()) return;
      const answer = await onSubmit(text);
      if (answer !== void 0) setText(initial);
    }
    return /* @__PURE__ */ React2.createElement(Stack, { component: "form", direction: "row", spacing: 1, onSubmit: submit, sx: { flex: "0 1 auto" } }, /* @__PURE__ */ React2.createElement(
      TextField,
      {
        fullWidth: true,
        size: "small",
        placeholder,
        value: text,
        onChange: (event) => setText(event.target.value),
        inputProps: { "aria-label": placeholder, sx: { py: 0.6 } }
      }
    ), /* @__PURE__ */ React2.createElement(
      Button,
      {
        type: "submit",
        size: "small",
        variant: "outlined",
        disabled: disabled || !text.trim(),
        sx: { flex: "none" }
      },
      action
    ));
  }
  function Stat({ value, label, pick }) {
    const { toggle, isPicked } = usePicks();
    return /* @__PURE__ */ React2.createElement(
      mui.ButtonBase,
      {
        "data-cy": "agv-stat",
        disabled: !pick,
        onClick: (event) => toggle(pick, event),
        sx: {
          ...CARD,
          flex: "1 1 0",
          px: 1.25,
          py: 0.75,
          display: "block",
          textAlign: "left",
          ...isPicked(pick) && { borderColor: "primary.main" }
        }
      },
      /* @__PURE__ */ React2.createElement(Typography, { variant: "h6", component: "div", lineHeight: 1.2 }, value),
      /* @__PURE__ */ React2.createElement(Muted, { noWrap: true }, label)
    );
  }
  function Table({ head, rows, numbers = [], ...props }) {
    const { toggle, isPicked } = usePicks();
    const cells = (values) => values.map((value, column) => /* @__PURE__ */ React2.createElement(mui.TableCell, { key: column, align: numbers.includes(column) ? "right" : "left" }, value));
    const spacing = {
      "& td, & th": { px: 1, borderColor: "divider" },
      "& td": { overflowWrap: "anywhere" },
      "& th": { color: "text.secondary" }
    };
    return /* @__PURE__ */ React2.createElement(mui.Table, { size: "small", sx: spacing, ...props }, /* @__PURE__ */ React2.createElement(mui.TableHead, null, /* @__PURE__ */ React2.createElement(mui.TableRow, null, cells(head))), /* @__PURE__ */ React2.createElement(mui.TableBody, null, rows.map(({ cells: values, pick }, index) => /* @__PURE__ */ React2.createElement(
      mui.TableRow,
      {
        key: index,
        hover: Boolean(pick),
        selected: isPicked(pick),
        onClick: (event) => pick && toggle(pick, event),
        sx: { cursor: pick && "pointer" }
      },
      cells(values)
    ))));
  }
  function Confirm({ title, action, onConfirm, onClose, children }) {
    async function confirm() {
      const answer = await onConfirm();
      if (answer !== false) onClose();
    }
    function confirmOnEnter({ key, target, defaultPrevented, nativeEvent }) {
      const isInField = target.tagName === "INPUT" && !nativeEvent.isComposing;
      if (key === "Enter" && isInField && !defaultPrevented) confirm();
    }
    return /* @__PURE__ */ React2.createElement(
      mui.Dialog,
      {
        open: true,
        onClose,
        onKeyDown: confirmOnEnter,
        maxWidth: "xs",
        fullWidth: true,
        sx: PLAIN_BUTTONS
      },
      /* @__PURE__ */ React2.createElement(mui.DialogTitle, { sx: { overflowWrap: "anywhere" } }, title),
      /* @__PURE__ */ React2.createElement(mui.DialogContent, null, children),
      /* @__PURE__ */ React2.createElement(mui.DialogActions, null, /* @__PURE__ */ React2.createElement(Button, { onClick: onClose }, "Cancel"), /* @__PURE__ */ React2.createElement(Button, { variant: "contained", onClick: confirm }, action))
    );
  }

  // sidebar.js
  var APP_WIDTH = 300;
  var NARROW_WIDTH = 260;
  var NARROW_WINDOW = 1500;
  var arrivals = recoil.atomFamily({
    key: "agvArrivedFields",
    default: { fields: [], stored: [] }
  });
  function useTidySidebar() {
    usePlaceArrivedFields();
    const setWidth = recoil.useSetRecoilState(state.sidebarWidth(false));
    React2.useEffect(() => {
      if (window.innerWidth >= NARROW_WINDOW) return;
      setWidth((width) => width === APP_WIDTH ? NARROW_WIDTH : width);
    }, []);
  }
  function useExpectFields() {
    return recoil.useRecoilCallback(({ snapshot, set }) => (dataset, grid) => {
      const known = snapshot.getLoadable(state.sampleFields).valueMaybe() ?? [];
      const added = grid.fields.filter((name) => !known.some((field) => field.path === name));
      set(arrivals(dataset), ({ fields }) => ({
        fields: [.../* @__PURE__ */ new Set([...fields, ...added])],
        stored: grid.sidebar_groups
      }));
    });
  }
  function usePlaceArrivedFields() {
    const dataset = recoil.useRecoilValue(state.datasetName);
    const { fields, stored: stored2 } = recoil.useRecoilValue(arrivals(dataset));
    const [shown, setShown] = recoil.useRecoilState(state.sidebarGroupsDefinition(false));
    React2.useEffect(() => {
      const misplaced = fields.filter((field) => {
        const [present, wanted] = [shown, stored2].map((groups) => groupOf(field, groups));
        return wanted && wanted !== present && ["primitives", "other", field].includes(present);
      });
      if (misplaced.length) setShown(regrouped(shown, stored2, new Set(misplaced)));
    }, [shown, fields, stored2]);
  }
  var fieldOf = (path) => path.split(".")[0];
  function groupOf(field, groups) {
    return groups.find(({ paths = [] }) => paths.some((path) => fieldOf(path) === field))?.name;
  }
  function regrouped(shown, stored2, newFields) {
    const moves = (path) => newFields.has(fieldOf(path));
    const groups = shown.filter((group) => !(group.paths.length && group.paths.every(moves))).map((group) => ({ ...group, paths: group.paths.filter((path) => !moves(path)) }));
    let place = 0;
    for (const { name, paths = [], expanded } of stored2) {
      const moving = paths.filter(moves);
      const index = groups.findIndex((group) => group.name === name);
      if (index >= 0) {
        groups[index].paths.push(...moving);
        place = index;
      } else if (moving.length) {
        place += 1;
        groups.splice(place, 0, { name, paths: moving, expanded });
      }
    }
    return groups;
  }

  // refresh.js
  var isStale = recoil.atom({ key: "agvGridIsStale", default: false });
  var drawnMarks = /* @__PURE__ */ new Map();
  function useRefresh() {
    const askAgain = useAskAgain();
    const setStale = recoil.useSetRecoilState(isStale);
    return () => {
      askAgain();
      setStale(true);
    };
  }
  function useFreshGrid() {
    const dataset = recoil.useRecoilValue(state.datasetName);
    const [isDue, setDue] = recoil.useRecoilState(isStale);
    const refresh = useRefresh();
    const reload = useReload();
    useLastingPicks();
    useConfiguredMediaField(false, "gridMediaField");
    useConfiguredMediaField(true, "modalMediaField");
    const isSampleOpen = recoil.useRecoilValue(state.isModalActive);
    React2.useEffect(() => {
      if (!isDue || isSampleOpen) return;
      setDue(false);
      if (dataset) reload(dataset);
    }, [isDue, isSampleOpen]);
    React2.useEffect(() => () => drawnMarks.delete(dataset), [dataset]);
    return function notice(grid) {
      if (!dataset) return;
      if (!grid) return goHome();
      const drawn = drawnMarks.get(dataset);
      drawnMarks.set(dataset, grid.mark);
      if (drawn && drawn !== grid.mark) refresh();
    };
  }
  var goHome = () => window.location.assign("/");
  function useReload() {
    const reloadPage = state.useRefresh();
    const isRootView = recoil.useRecoilValue(state.isRootView);
    const [selected, setSelected] = recoil.useRecoilState(state.selectedSamples);
    const dropLostFields = useDropLostFields();
    const expectFields = useExpectFields();
    return async function reload(dataset) {
      const ids = isRootView ? [...selected.keys()] : [];
      const { data } = await tryCall("header.status", { dataset, selected: ids });
      if (!data) return;
      if (!data.grid) return goHome();
      const { mark, fields, deleted } = data.grid;
      drawnMarks.set(dataset, mark);
      if (deleted.length) {
        const gone = new Set(deleted);
        setSelected((ticked) => new Map([...ticked].filter(([id]) => !gone.has(id))));
      }
      if (isRootView) dropLostFields(fields);
      expectFields(dataset, data.grid);
      reloadPage();
    };
  }
  function useDropLostFields() {
    return recoil.useRecoilCallback(({ snapshot, set }) => (fields) => {
      const exists = (path) => /^(_|frames\.)/.test(path) || fields.includes(path.split(".")[0]);
      function keepOnly(atom, isKept) {
        const entries = Object.entries(snapshot.getLoadable(atom).getValue());
        if (!entries.every(isKept)) set(atom, Object.fromEntries(entries.filter(isKept)));
      }
      keepOnly(state.filters, ([path]) => exists(path));
      keepOnly(currentPicks, ([, pick]) => !pick.labels || exists(pick.labels[0]));
    });
  }
  function useConfiguredMediaField(isModal, setting) {
    const dataset = recoil.useRecoilValue(state.datasetName);
    const field = recoil.useRecoilValue(state.datasetAppConfig)?.[setting];
    const setField = recoil.useSetRecoilState(state.selectedMediaField(isModal));
    const known = React2.useRef({ dataset, field });
    React2.useEffect(() => {
      const hasChanged = known.current.dataset === dataset && known.current.field !== field;
      known.current = { dataset, field };
      if (hasChanged && field) setField(field);
    }, [dataset, field]);
  }

  // jobs.jsx
  var BUSY_POLL_MS = 700;
  var IDLE_POLL_MS = 4e3;
  var awaited = /* @__PURE__ */ new Map();
  var signals = new EventTarget();
  var isRunning = (job) => job.state === "running" || job.state === "cancelling";
  var isOver = (job) => !isRunning(job) && job.state !== "scheduled";
  var recentJobs = recoil.atom({ key: "agvJobs", default: [] });
  function watchJob(id, { isReported, leavesDataset, onProgress } = {}) {
    awaited.set(id, { isReported, leavesDataset });
    if (onProgress) {
      signals.addEventListener(`${id} progress`, ({ detail }) => onProgress(detail));
    }
    signals.dispatchEvent(new Event("poll"));
    return new Promise((resolve) => {
      signals.addEventListener(id, ({ detail }) => resolve(detail), { once: true });
    });
  }
  function notifyOfEnd(id) {
    if (awaited.has(id)) awaited.get(id).isReported = false;
  }
  async function cancelJob(id) {
    await call("header.cancel", { job_id: id });
    signals.dispatchEvent(new Event("poll"));
  }
  function useJob(context) {
    const action = useAction(context);
    const [running, setRunning] = React2.useState(false);
    async function act(name, args) {
      const id = await action.act(name, args);
      if (!id) return false;
      setRunning(true);
      const job = await watchJob(id);
      setRunning(false);
      return job.state === "done";
    }
    return { ...action, act, loading: action.loading || running };
  }
  function usePolling({ onEnd, onGrid }) {
    const dataset = recoil.useRecoilValue(state.datasetName);
    const setJobs = recoil.useSetRecoilState(recentJobs);
    const askAgain = useAskAgain();
    const refresh = useRefresh();
    function follow(job) {
      if (!isOver(job)) {
        signals.dispatchEvent(new CustomEvent(`${job.id} progress`, { detail: job }));
        return;
      }
      const { isReported, leavesDataset } = awaited.get(job.id);
      if (!isReported) onEnd(job);
      awaited.delete(job.id);
      signals.dispatchEvent(new CustomEvent(job.id, { detail: job }));
      if (leavesDataset || job.dataset !== dataset) askAgain();
      else refresh();
    }
    const onStatus = React2.useRef();
    onStatus.current = ({ jobs, grid }) => {
      setJobs(jobs);
      jobs.filter((job) => awaited.has(job.id)).forEach(follow);
      onGrid?.(grid);
    };
    React2.useEffect(() => {
      let timer = null;
      let isMounted = true;
      async function poll() {
        const status = await call("header.status", { dataset }).catch(() => null);
        if (!isMounted) return;
        if (status) onStatus.current(status);
        const isBusy = status?.jobs.some((job) => awaited.has(job.id) && isRunning(job));
        clearTimeout(timer);
        timer = setTimeout(poll, isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
      }
      signals.addEventListener("poll", poll);
      poll();
      return () => {
        isMounted = false;
        clearTimeout(timer);
        signals.removeEventListener("poll", poll);
      };
    }, [dataset]);
  }

  // text.js
  var number = (value) => value.toLocaleString("en");
  var figure = (value) => String(Number(value.toPrecision(3)));
  var words = (name) => name.replaceAll("_", " ");
  var fileName = (path) => path.split(/[\\/]/).pop();
  var when = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  function counted(count, noun) {
    if (count === 1) return `1 ${noun}`;
    const ending = /(s|x|ch)$/.test(noun) ? "es" : "s";
    return `${number(count)} ${noun}${ending}`;
  }
  function inBase64(blob) {
    return new Promise((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
      reader.onerror = () => reject(reader.error);
      reader.readAsDataURL(blob);
    });
  }

  // upload/files.js
  var REQUEST_BYTES = 4 * 1024 * 1024;
  var LONGEST_TITLE = 50;
  async function droppedFiles(transfer) {
    const dropped = [...transfer.items].filter((item) => item.kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    const found = dropped.map(
      ([entry, file]) => entry ? filesIn(entry) : [{ name: file.name, file }]
    );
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
      const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
      if (!entries.length) return files;
      const nested = await Promise.all(entries.map(filesIn));
      for (const found of nested) files.push(...found);
    }
  }
  async function upload(arrived, onProgress, context) {
    const { title, root, files } = underOneName(arrived);
    const stamp = (/* @__PURE__ */ new Date()).toISOString().slice(0, 10);
    const name = `upload-${stamp}-${Math.random().toString(36).slice(2, 10)}`;
    const total = files.reduce((sum, { file }) => sum + file.size, 0);
    let sentBytes = 0;
    let folder = null;
    const requests = requestsFor(files);
    let next = await requests.next();
    while (!next.done) {
      const { pieces, bytes } = next.value;
      const sending = call("upload.receive", { upload: name, pieces }, context);
      [folder, next] = await Promise.all([sending, requests.next()]);
      sentBytes += bytes;
      onProgress(sentBytes / Math.max(total, 1));
    }
    return { title, source: `${folder}/${root}` };
  }
  function underOneName(arrived) {
    const visible = arrived.filter(({ name }) => !/(^|\/)\./.test(name));
    const tops = [...new Set(visible.map(({ name }) => name.split("/")[0]))].sort();
    if (!tops.length) throw new Error("There are no files in what was dropped, or only hidden ones.");
    const [first] = tops;
    const isFolder = visible.some(({ name }) => name.startsWith(`${first}/`));
    const title = isFolder ? first : first.replace(/\.[^.]*$/, "");
    if (tops.length === 1 && (isFolder || /\.zip$/i.test(first))) {
      return { title, root: first, files: visible };
    }
    const shortName = [...first].slice(0, LONGEST_TITLE).join("").replace(/[:\\]/g, "-");
    const root = tops.length === 1 ? shortName : `${shortName} and ${tops.length - 1} more`;
    const files = visible.map(({ name, file }) => ({ name: `${root}/${name}`, file }));
    return { title, root, files };
  }
  async function* requestsFor(files) {
    let request = { pieces: [], bytes: 0 };
    for (const { name, file } of files) {
      for (let offset = 0; offset === 0 || offset < file.size; offset += REQUEST_BYTES) {
        const piece = file.slice(offset, offset + REQUEST_BYTES);
        request.pieces.push({ name, size: file.size, offset, data: await inBase64(piece) });
        request.bytes += piece.size;
        if (request.bytes >= REQUEST_BYTES) {
          yield request;
          request = { pieces: [], bytes: 0 };
        }
      }
    }
    if (request.pieces.length) yield request;
  }

  // upload/arrival.js
  var STORAGE_KEY = "agv upload";
  var listeners = /* @__PURE__ */ new Set();
  var arrival = { waiting: JSON.parse(sessionStorage.getItem(STORAGE_KEY)) };
  function update(next) {
    arrival = next;
    const isKept = next.waiting && !next.progress;
    sessionStorage.setItem(STORAGE_KEY, JSON.stringify(isKept ? next.waiting : null));
    listeners.forEach((listener) => listener());
  }
  function subscribe(listener) {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }
  var useArrival = () => React2.useSyncExternalStore(subscribe, () => arrival);
  var discard = () => update({});
  var askForServerFolder = () => update({ waiting: { title: "", source: null } });
  async function receive(arriving, context) {
    const { waiting, progress } = arrival;
    if (progress) return;
    if (waiting?.source) {
      update({ waiting, problem: "Add or discard this upload first." });
      return;
    }
    const showShare = (share) => update({ progress: { text: "Uploading\u2026", share } });
    const warn = (event) => event.preventDefault();
    window.addEventListener("beforeunload", warn);
    showShare(0);
    try {
      update({ waiting: await upload(await arriving, showShare, context) });
    } catch (error) {
      update({ problem: error.message });
    } finally {
      window.removeEventListener("beforeunload", warn);
    }
  }
  async function addToDataset(values, context) {
    const { waiting } = arrival;
    const onProgress = ({ text, share }) => update({ waiting, progress: { text, share } });
    onProgress({ text: "Starting\u2026", share: 0 });
    try {
      const id = await call("upload.add", values, context);
      const job = await watchJob(id, { isReported: true, onProgress });
      if (job.state !== "done") throw new Error(job.text);
      const result = job.text.replaceAll(`${waiting.source}/`, "");
      update({ result });
      return result;
    } catch (error) {
      update({ waiting, problem: error.message });
      return null;
    }
  }

  // home/DatasetField.jsx
  function datasetNamesIn(home) {
    return home.projects.flatMap(({ datasets }) => datasets).sort((a, b) => new Date(b.edited_at) - new Date(a.edited_at)).map(({ name }) => name);
  }
  function freeName(wanted, taken) {
    let name = wanted;
    for (let number2 = 2; taken.includes(name); number2 += 1) name = `${wanted} ${number2}`;
    return name;
  }
  function DatasetField({ names, value, onChange, sx, ...props }) {
    const isTyping = value && !names.includes(value);
    const matching = names.filter((name) => name.toLowerCase().includes(value.toLowerCase()));
    return /* @__PURE__ */ React2.createElement(
      mui.Autocomplete,
      {
        freeSolo: true,
        openOnFocus: true,
        disableClearable: true,
        options: isTyping ? matching : names,
        filterOptions: (options) => options,
        value,
        inputValue: value,
        onInputChange: (_, text) => onChange(text),
        renderInput: (input) => /* @__PURE__ */ React2.createElement(mui.TextField, { ...input, size: "small", label: "Dataset", ...props }),
        sx
      }
    );
  }

  // home/pages.js
  var datasetPath = (name) => `/datasets/${encodeURIComponent(name)}?workspace=agenticvision`;
  var openDataset = (name) => location.assign(datasetPath(name));
  var useHome = (context = {}) => useAnswer("home.contents", {}, context);

  // upload/Contents.jsx
  var { Alert: Alert2, Typography: Typography2 } = mui;
  var PROBLEMS_SHOWN = 3;
  var TYPING_PAUSE_MS = 400;
  function Contents({ source, fps, pattern, timezone, videoFields, captureFields }) {
    const typed = { pattern: useAfterPause(pattern), timezone: useAfterPause(timezone) };
    const { data, problem } = useAnswer("upload.preview", { source, fps, ...typed }, {});
    const hadVideos = React2.useRef(false);
    hadVideos.current || (hadVideos.current = Boolean(data?.has_videos));
    const hadCaptures = React2.useRef(false);
    hadCaptures.current || (hadCaptures.current = Boolean(data?.captures.length));
    const problems = data?.problems ?? [];
    const unlisted = problems.length - PROBLEMS_SHOWN;
    return /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement("div", null, /* @__PURE__ */ React2.createElement(Typography2, { variant: "h6", component: "h2" }, fileName(source)), /* @__PURE__ */ React2.createElement(Muted, null, problem ?? data?.summary ?? "Counting\u2026")), problems.length > 0 && /* @__PURE__ */ React2.createElement(Alert2, { severity: "warning" }, "Will be left out: ", problems.slice(0, PROBLEMS_SHOWN).join(" "), unlisted > 0 && ` And ${unlisted} more.`), data?.captures.length > 0 && /* @__PURE__ */ React2.createElement("div", { "data-cy": "agv-upload-captures" }, /* @__PURE__ */ React2.createElement(Typography2, { variant: "body2" }, data.captures.join(" ")), data.examples.map((example, index) => /* @__PURE__ */ React2.createElement(Muted, { key: index }, example))), (hadVideos.current || hadCaptures.current) && captureFields, hadVideos.current && videoFields);
  }
  function useAfterPause(text) {
    const [settled, setSettled] = React2.useState(text);
    React2.useEffect(() => {
      const timer = setTimeout(() => setSettled(text), TYPING_PAUSE_MS);
      return () => clearTimeout(timer);
    }, [text]);
    return settled;
  }

  // upload/UploadForm.jsx
  var { Alert: Alert3, Button: Button2, Checkbox, FormControlLabel, MenuItem: MenuItem2, Stack: Stack2 } = mui;
  var RATES = { min: 0.0166, max: 60, step: "any" };
  function UploadForm(props) {
    const { data: home, problem } = useHome(useDatasetContext());
    if (problem) return /* @__PURE__ */ React2.createElement(Alert3, { severity: "error" }, problem);
    return home ? /* @__PURE__ */ React2.createElement(Fields, { home, ...props }) : null;
  }
  function Fields({ home, waiting, dataset: openOne, openFullForm, isBusy }) {
    const context = useDatasetContext();
    const names = datasetNamesIn(home);
    const [values, field] = useFields({
      folder: "",
      project: home.current_project,
      fps: "1",
      pattern: "",
      timezone: ""
    });
    const [typedName, setTypedName] = React2.useState(null);
    const [wholeVideos, setWholeVideos] = React2.useState(false);
    const source = waiting.source ?? values.folder.trim();
    const title = waiting.title || fileName(source.replace(/\/+$/, ""));
    const dataset = typedName ?? openOne ?? freeName(title, names);
    const isNew = !names.includes(dataset.trim());
    const fps = Number(values.fps) || 1;
    const capture = { pattern: values.pattern.trim(), timezone: values.timezone.trim() };
    async function submit(event) {
      event.preventDefault();
      const target = { dataset, project: values.project };
      const report = await addToDataset(
        { source, fps, whole_videos: wholeVideos, ...capture, ...target },
        context
      );
      if (!report) return;
      const name = dataset.trim();
      if (name !== openOne || wasEmpty(home, name)) handOver("notice", name, report);
      if (name !== openOne) openDataset(name);
    }
    const videoFields = /* @__PURE__ */ React2.createElement(Row, null, field("fps", "Frames a second", {
      type: "number",
      inputProps: RATES,
      disabled: wholeVideos,
      sx: { width: 140 }
    }), /* @__PURE__ */ React2.createElement(
      FormControlLabel,
      {
        label: "Keep the videos whole",
        control: /* @__PURE__ */ React2.createElement(Checkbox, { checked: wholeVideos, onChange: (_, isOn) => setWholeVideos(isOn) }),
        sx: { m: 0 }
      }
    ));
    const captureFields = /* @__PURE__ */ React2.createElement(Row, null, field("pattern", "Pattern of the paths", {
      placeholder: "{camera}/%Y-%m-%d/%H%M%S.mp4",
      inputProps: { spellCheck: false },
      sx: { flex: "2 1 180px" }
    }), field("timezone", "Time zone", { placeholder: "UTC", sx: { flex: "1 1 120px" } }));
    const projects = home.projects.map(({ card: { name } }) => /* @__PURE__ */ React2.createElement(MenuItem2, { key: name, value: name }, name));
    return /* @__PURE__ */ React2.createElement(Stack2, { component: "form", "data-cy": "agv-upload-form", spacing: 1.5, useFlexGap: true, onSubmit: submit }, waiting.source ? /* @__PURE__ */ React2.createElement(Contents, { ...{ source, fps, ...capture, videoFields, captureFields } }) : field("folder", "Folder on the server", { required: true, autoFocus: true }), !waiting.source && captureFields, !waiting.source && videoFields, /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(
      DatasetField,
      {
        required: true,
        label: isNew ? "New dataset" : "Add to the dataset",
        names,
        value: dataset,
        onChange: (name) => name !== dataset && setTypedName(name),
        sx: { flex: "2 1 180px" }
      }
    ), isNew && field("project", "Project", {
      select: true,
      children: projects,
      sx: { flex: "1 1 120px", minWidth: 0 }
    })), /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Button2, { type: "submit", variant: "contained", disabled: isBusy }, "Add"), openFullForm && waiting.source && !isBusy && /* @__PURE__ */ React2.createElement(
      MoreOptions,
      {
        source,
        onOpen: () => openFullForm({ source, dataset, fps, ...capture })
      }
    ), /* @__PURE__ */ React2.createElement(Button2, { disabled: isBusy, onClick: discard, sx: { ml: "auto", color: "text.secondary" } }, waiting.source ? "Discard" : "Cancel")));
  }
  function MoreOptions({ source, onOpen }) {
    const { data: isAdded } = useAnswer("upload.is_added", { source }, useDatasetContext());
    React2.useEffect(() => {
      if (isAdded) discard();
    }, [isAdded]);
    return /* @__PURE__ */ React2.createElement(Button2, { onClick: onOpen }, "More options");
  }
  function wasEmpty(home, name) {
    const datasets = home.projects.flatMap((project) => project.datasets);
    return datasets.some((dataset) => dataset.name === name && !dataset.sample_count);
  }

  // upload/DropZone.jsx
  var { Alert: Alert4, Button: Button3, LinearProgress: LinearProgress2, Stack: Stack3, Typography: Typography3 } = mui;
  var hasFiles = (event) => event.dataTransfer.types.includes("Files");
  function DropZone({ dataset, openFullForm }) {
    const context = useDatasetContext();
    const { waiting, progress, problem, result } = useArrival();
    const [isHovered, setIsHovered] = React2.useState(false);
    const hover = (isOver2) => (event) => {
      event.preventDefault();
      setIsHovered(isOver2);
    };
    function drop(event) {
      hover(false)(event);
      receive(droppedFiles(event.dataTransfer), context);
    }
    return /* @__PURE__ */ React2.createElement(
      Stack3,
      {
        "data-cy": "agv-upload",
        spacing: 1.25,
        useFlexGap: true,
        justifyContent: "center",
        onDragOver: hover(true),
        onDragLeave: hover(false),
        onDrop: drop,
        sx: {
          p: 2,
          minWidth: 0,
          border: "2px dashed",
          borderRadius: 2,
          borderColor: isHovered ? "primary.main" : "text.disabled",
          bgcolor: isHovered ? "action.hover" : "transparent",
          overflowWrap: "anywhere",
          "& .MuiButton-outlined": { borderColor: "text.disabled" },
          ...PLAIN_BUTTONS
        }
      },
      waiting ? /* @__PURE__ */ React2.createElement(UploadForm, { ...{ waiting, dataset, openFullForm }, isBusy: Boolean(progress) }) : /* @__PURE__ */ React2.createElement(
        Invitation,
        {
          isBusy: Boolean(progress),
          onFiles: (files) => receive(files, context),
          onServerFolder: () => openFullForm ? openFullForm({}) : askForServerFolder()
        }
      ),
      progress && /* @__PURE__ */ React2.createElement("div", null, /* @__PURE__ */ React2.createElement(LinearProgress2, { variant: "determinate", value: 100 * progress.share }), /* @__PURE__ */ React2.createElement(Muted, { align: "center" }, progress.text)),
      (problem || result) && /* @__PURE__ */ React2.createElement(Alert4, { severity: problem ? "error" : "success", sx: { whiteSpace: "pre-line" } }, problem ?? result)
    );
  }
  function useDropsAnywhere() {
    const context = useDatasetContext();
    React2.useEffect(() => {
      const allow = (event) => hasFiles(event) && event.preventDefault();
      function drop(event) {
        if (event.defaultPrevented || !hasFiles(event)) return;
        event.preventDefault();
        receive(droppedFiles(event.dataTransfer), context);
      }
      window.addEventListener("dragover", allow);
      window.addEventListener("drop", drop);
      return () => {
        window.removeEventListener("dragover", allow);
        window.removeEventListener("drop", drop);
      };
    }, [context.dataset_name]);
  }
  function Invitation({ isBusy, onFiles, onServerFolder }) {
    function pick({ target }) {
      onFiles(pickedFiles(target.files));
      target.value = "";
    }
    return /* @__PURE__ */ React2.createElement(Stack3, { spacing: 1, alignItems: "center", textAlign: "center" }, /* @__PURE__ */ React2.createElement(Icon, { name: "upload", sx: { fontSize: 32, color: "primary.main" } }), /* @__PURE__ */ React2.createElement(Typography3, { variant: "h6", component: "h2" }, "Drop files or folders here"), /* @__PURE__ */ React2.createElement(Muted, null, "Images, videos, PDFs and zip archives, with their labels"), /* @__PURE__ */ React2.createElement(Row, { justifyContent: "center", sx: { pt: 1 } }, /* @__PURE__ */ React2.createElement(Button3, { component: "label", variant: "contained", disabled: isBusy }, "Choose files", /* @__PURE__ */ React2.createElement("input", { hidden: true, multiple: true, type: "file", onChange: pick })), /* @__PURE__ */ React2.createElement(Button3, { component: "label", variant: "outlined", disabled: isBusy }, "Choose a folder", /* @__PURE__ */ React2.createElement("input", { hidden: true, webkitdirectory: "", type: "file", onChange: pick })), /* @__PURE__ */ React2.createElement(Button3, { variant: "outlined", disabled: isBusy, onClick: onServerFolder }, "Folder on the server")));
  }

  // panels/UploadPanel.jsx
  function UploadPanel() {
    const dataset = recoil.useRecoilValue(state.datasetName);
    const prompt = usePrompt();
    return /* @__PURE__ */ React2.createElement(
      mui.Box,
      {
        sx: { display: "grid", height: "100%", p: 2, boxSizing: "border-box", overflow: "auto" }
      },
      /* @__PURE__ */ React2.createElement(DropZone, { dataset, openFullForm: (values) => prompt("ingest", values) })
    );
  }

  // home/EmptyDataset.jsx
  var { Box: Box2, Portal, Stack: Stack4, Tab, Tabs } = mui;
  var pageOfDataset = () => document.querySelector("[data-cy=dataset-page]");
  function EmptyDataset({ dataset }) {
    const [panel, setPanel] = React2.useState(
      isWaiting("request", dataset) ? "assistant" : "versions"
    );
    useDropsAnywhere();
    return /* @__PURE__ */ React2.createElement(Portal, { container: pageOfDataset }, /* @__PURE__ */ React2.createElement(
      Box2,
      {
        "data-cy": "agv-empty-dataset",
        sx: {
          position: "absolute",
          inset: 0,
          display: "grid",
          gridTemplate: "minmax(0, 1fr) / minmax(0, 2fr) minmax(0, 3fr)",
          fontWeight: 400,
          bgcolor: "background.level2",
          ...PLAIN_BUTTONS
        }
      },
      /* @__PURE__ */ React2.createElement(UploadPanel, null),
      /* @__PURE__ */ React2.createElement(Stack4, { sx: { borderLeft: 1, borderColor: "divider" } }, /* @__PURE__ */ React2.createElement(Tabs, { value: panel, onChange: (_, chosen) => setPanel(chosen), sx: { flex: "none" } }, /* @__PURE__ */ React2.createElement(Tab, { value: "versions", label: "Versions" }), /* @__PURE__ */ React2.createElement(Tab, { value: "assistant", label: "Assistant" })), /* @__PURE__ */ React2.createElement(Box2, { sx: { flex: 1, minHeight: 0 } }, /* @__PURE__ */ React2.createElement(spaces.PanelRenderer, { key: panel, name: `agv_${panel}`, id: `agv-empty-${panel}` })))
    ));
  }

  // home/HomeButton.jsx
  var NOTICE_MS = 12e3;
  var lastOpened = null;
  function HomeButton() {
    const dataset = recoil.useRecoilValue(state.datasetName);
    const isEmpty = recoil.useRecoilValue(state.datasetSampleCount) === 0;
    useOurWorkspace(dataset);
    React2.useEffect(() => {
      if (!isEmpty && isWaiting("request", dataset)) {
        runBuiltIn("open_panel", { name: "agv_assistant", isActive: true });
      }
    }, [dataset]);
    return /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(
      mui.Button,
      {
        "data-cy": "agv-go-home",
        size: "small",
        href: "/",
        startIcon: /* @__PURE__ */ React2.createElement(Icon, { name: "home" }),
        sx: { color: "text.secondary", textTransform: "none" }
      },
      "Home"
    ), dataset && isEmpty && /* @__PURE__ */ React2.createElement(EmptyDataset, { key: dataset, dataset }), /* @__PURE__ */ React2.createElement(Notice, { dataset, isEmpty }));
  }
  function useOurWorkspace(dataset) {
    const [layout, setLayout] = recoil.useRecoilState(state.sessionSpaces);
    React2.useEffect(() => {
      if (!dataset || dataset === lastOpened) return;
      lastOpened = dataset;
      if (!isBareGrid(layout)) return;
      tryCall("home.workspace", {}, { dataset_name: dataset }).then(({ data }) => {
        if (data && dataset === lastOpened) setLayout(data);
      });
    }, [dataset]);
  }
  function isBareGrid(layout) {
    return !layout._name && layout.children.every(({ type }) => type === "Samples");
  }
  function Notice({ dataset, isEmpty }) {
    const [text, setText] = React2.useState(null);
    React2.useEffect(() => setText(take("notice", dataset)), [dataset, isEmpty]);
    if (!text) return null;
    const close = (_, reason) => reason !== "clickaway" && setText(null);
    return /* @__PURE__ */ React2.createElement(mui.Portal, null, /* @__PURE__ */ React2.createElement(mui.Snackbar, { open: true, autoHideDuration: NOTICE_MS, onClose: close }, /* @__PURE__ */ React2.createElement(
      mui.Alert,
      {
        "data-cy": "agv-notice",
        severity: "info",
        onClose: close,
        sx: { maxWidth: 480, whiteSpace: "pre-line", overflowWrap: "anywhere" }
      },
      text
    )));
  }

  // steps/lists.js
  var SEPARATORS = ",\uFF0C\u3001";
  var OPENING = "([{";
  var CLOSING = ")]}";
  function splitList(text, known = []) {
    const pieces = cutAtCommas(text);
    const values = [];
    while (pieces.length) {
      const length = lengthOfKnown(pieces, known);
      values.push(pieces.splice(0, length).join(",").trim());
    }
    return values.filter(Boolean);
  }
  function lengthOfKnown(pieces, known) {
    for (let length = pieces.length; length > 1; length--) {
      if (known.includes(pieces.slice(0, length).join(",").trim())) return length;
    }
    return 1;
  }
  function cutAtCommas(text) {
    const pieces = [""];
    const hasPairedQuotes = text.split('"').length % 2 === 1;
    let depth = 0;
    let isQuoted = false;
    for (const character of text) {
      if (character === '"' && hasPairedQuotes) {
        isQuoted = !isQuoted;
        if (!depth) continue;
      } else if (!isQuoted && OPENING.includes(character)) {
        depth += 1;
      } else if (!isQuoted && CLOSING.includes(character)) {
        depth = Math.max(depth - 1, 0);
      }
      if (SEPARATORS.includes(character) && !depth && !isQuoted) pieces.push("");
      else pieces[pieces.length - 1] += character;
    }
    return pieces;
  }

  // steps/PathField.jsx
  var { Button: Button4, ListItemButton, Popover, Stack: Stack5, TextField: TextField2 } = mui;
  var parentOf = (path) => path.replace(/[\\/][^\\/]*[\\/]?$/, "");
  function PathField({ value, onChange, folders, box }) {
    const [anchor, setAnchor] = React2.useState(null);
    const path = value?.absolute_path ?? value ?? "";
    const allowed = folders.length ? ` It must lie in ${folders.join(" or ")}.` : "";
    return /* @__PURE__ */ React2.createElement(Stack5, { direction: "row", spacing: 1, alignItems: "flex-start" }, /* @__PURE__ */ React2.createElement(
      TextField2,
      {
        ...box,
        value: path,
        helperText: `${box.helperText.replace(/\.?$/, ".")}${allowed}`,
        onChange: ({ target }) => onChange(target.value),
        inputProps: { autoComplete: "off", spellCheck: false },
        sx: { overflowWrap: "anywhere" }
      }
    ), /* @__PURE__ */ React2.createElement(Button4, { variant: "outlined", onClick: (event) => setAnchor(event.currentTarget) }, "Browse"), anchor && /* @__PURE__ */ React2.createElement(Browser, { anchor, start: path, onChoose: onChange, onClose: () => setAnchor(null) }));
  }
  function Browser({ anchor, start, onChoose, onClose }) {
    const [folder, setFolder] = React2.useState(start);
    const { data, problem } = useAnswer("steps.folder", { path: folder }, {});
    function choose(path) {
      onChoose(path);
      onClose();
    }
    return /* @__PURE__ */ React2.createElement(
      Popover,
      {
        open: true,
        anchorEl: anchor,
        onClose,
        anchorOrigin: { vertical: "bottom", horizontal: "right" },
        transformOrigin: { vertical: "top", horizontal: "right" }
      },
      /* @__PURE__ */ React2.createElement(Stack5, { "data-cy": "agv-folders", sx: { width: 480, height: 320 } }, /* @__PURE__ */ React2.createElement(Row, { sx: { p: 1, flexWrap: "nowrap" } }, /* @__PURE__ */ React2.createElement(
        Button4,
        {
          size: "small",
          disabled: !data?.path,
          onClick: () => setFolder(parentOf(data.path))
        },
        "Up"
      ), /* @__PURE__ */ React2.createElement(Muted, { noWrap: true, title: data?.path, sx: { flex: 1 } }, problem ?? data?.path ?? "Data folders"), /* @__PURE__ */ React2.createElement(
        Button4,
        {
          size: "small",
          variant: "contained",
          disabled: !data?.path,
          onClick: () => choose(data.path)
        },
        "Choose"
      )), /* @__PURE__ */ React2.createElement(Stack5, { sx: { overflow: "auto" } }, data?.entries.map(({ name, path, is_folder }) => /* @__PURE__ */ React2.createElement(
        ListItemButton,
        {
          key: path,
          dense: true,
          onClick: () => is_folder ? setFolder(path) : choose(path),
          sx: { flex: "none", overflowWrap: "anywhere" }
        },
        is_folder ? `${name}/` : name
      ))))
    );
  }

  // steps/Fields.jsx
  var { Autocomplete, Box: Box3, Checkbox: Checkbox2, FormControlLabel: FormControlLabel2, FormHelperText, MenuItem: MenuItem3, TextField: TextField3 } = mui;
  var TWO_COLUMNS = {
    display: "grid",
    gridTemplateColumns: "repeat(2, minmax(0, 1fr))",
    gap: 2,
    "& .MuiFormHelperText-root": { mx: 0.5, lineHeight: 1.3 }
  };
  var NARROW_MENU = { placement: "bottom-start", style: { minWidth: 180, maxWidth: 320 } };
  var WIDE = { gridColumn: "1 / -1" };
  function defaultsOf(fields) {
    const inputs = Object.entries(fields).filter(([, field]) => inputFor(field));
    return Object.fromEntries(inputs.map(([name, field]) => [name, field.default]));
  }
  function Fields2({ fields, values, onChange, suggestions, folders }) {
    const entries = Object.entries(fields);
    const inputs = entries.filter(([, field]) => inputFor(field));
    return /* @__PURE__ */ React2.createElement(Box3, { sx: TWO_COLUMNS }, entries.map(([name, field]) => {
      const Input = inputFor(field);
      const isWide = !Input || Input === PathField || inputs.length === 1;
      return /* @__PURE__ */ React2.createElement(Box3, { key: name, sx: isWide ? WIDE : {} }, Input ? /* @__PURE__ */ React2.createElement(
        Input,
        {
          field,
          value: values[name],
          onChange: (value) => onChange(name, value),
          suggestions: suggestions[name] ?? [],
          folders,
          box: boxFor(field, name === inputs[0][0])
        }
      ) : /* @__PURE__ */ React2.createElement(Shown, { key: JSON.stringify(field), name, field }));
    }));
  }
  function inputFor({ type, view }) {
    if (view?.name === "FileExplorerView") return PathField;
    if (view?.name === "AutocompleteView") return ListField;
    if (view?.name === "DropdownView") return ChoiceField;
    if (view?.name !== "View") return null;
    return { String: TypedField, Number: TypedField, Boolean: SwitchField }[type.name] ?? null;
  }
  function boxFor({ view, required }, isFirst) {
    return {
      size: "small",
      fullWidth: true,
      autoFocus: isFirst,
      required,
      label: view.label,
      helperText: view.description,
      InputLabelProps: { shrink: true }
    };
  }
  function TypedField({ field, value, onChange, box }) {
    const isNumber = field.type.name === "Number";
    const [text, setText] = React2.useState(String(value ?? ""));
    function type({ target }) {
      setText(target.value);
      onChange(isNumber && target.value ? Number(target.value) : target.value);
    }
    return /* @__PURE__ */ React2.createElement(
      TextField3,
      {
        ...box,
        type: isNumber ? "number" : "text",
        value: text,
        placeholder: String(field.default ?? ""),
        onChange: type,
        inputProps: { step: field.type.int ? 1 : "any", autoComplete: "off" }
      }
    );
  }
  function SwitchField({ value, onChange, box }) {
    const tick = /* @__PURE__ */ React2.createElement(Checkbox2, { size: "small", checked: Boolean(value), onChange: (_, on) => onChange(on) });
    return /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(FormControlLabel2, { control: tick, label: box.label, sx: { ml: -0.5 } }), /* @__PURE__ */ React2.createElement(FormHelperText, { sx: { mt: -0.5 } }, box.helperText));
  }
  function ChoiceField({ field, value, onChange, box }) {
    const isOptional = !field.required && field.default === null;
    const choices = [...isOptional ? [{ value: "", label: "\u2014" }] : [], ...field.view.choices];
    return /* @__PURE__ */ React2.createElement(
      TextField3,
      {
        ...box,
        select: true,
        autoFocus: false,
        value: value ?? "",
        onChange: ({ target }) => onChange(target.value),
        SelectProps: { displayEmpty: true }
      },
      choices.map((choice) => /* @__PURE__ */ React2.createElement(MenuItem3, { key: String(choice.value), value: choice.value }, choice.label))
    );
  }
  function ListField({ field, value, onChange, suggestions, box }) {
    const [chips, setChips] = React2.useState([value ?? []].flat());
    const [text, setText] = React2.useState("");
    const known = [...field.view.choices.map((choice) => choice.value), ...suggestions];
    const withTyped = (typed) => [.../* @__PURE__ */ new Set([...chips, ...splitList(typed, known)])];
    function update2(nextChips, nextText = "") {
      setChips(nextChips);
      setText(nextText);
      onChange([.../* @__PURE__ */ new Set([...nextChips, ...splitList(nextText, known)])]);
    }
    function leave({ relatedTarget }) {
      if (text && relatedTarget?.tagName !== "BUTTON") update2(withTyped(text));
    }
    return /* @__PURE__ */ React2.createElement(
      Autocomplete,
      {
        multiple: true,
        freeSolo: true,
        filterSelectedOptions: true,
        forcePopupIcon: known.length > 0,
        size: "small",
        options: known,
        componentsProps: { popper: NARROW_MENU },
        value: chips,
        inputValue: text,
        onInputChange: (_, typed, reason) => reason === "input" && update2(chips, typed),
        onChange: (_, next, reason) => update2(reason === "createOption" ? withTyped(text) : next),
        onBlur: leave,
        renderInput: (props) => /* @__PURE__ */ React2.createElement(TextField3, { ...props, ...box, required: box.required && !chips.length })
      }
    );
  }
  function Shown({ name, field }) {
    const { Property } = operators.types;
    const wrapped = { type: { name: "Object", properties: { [name]: field } }, view: {} };
    const schema = React2.useMemo(() => Property.fromJSON(wrapped).toProps(), []);
    return /* @__PURE__ */ React2.createElement(operators.OperatorIO, { id: `agv-${name}`, schema, data: {}, onChange: () => {
    } });
  }

  // steps/targets.js
  var WHOLE_DATASET = { kind: "dataset", name: "The whole dataset" };
  function useFixTarget() {
    const grid = useGridContext();
    const picks = Object.values(recoil.useRecoilValue(currentPicks));
    const labels = recoil.useRecoilValue(state.selectedLabels);
    const dataset = { dataset_name: grid.dataset_name };
    return function fix({ sampleIds, stages, pick, ticked, name } = {}) {
      if (sampleIds) {
        const choice = { kind: "selected", name: name ?? "The chosen samples" };
        return { context: { ...dataset, selected: sampleIds }, choices: [choice] };
      }
      if (stages) {
        const choice = { kind: "view", name: name ?? "The chosen samples" };
        return { context: { ...dataset, view: stages }, choices: [choice] };
      }
      if (pick) {
        const context = { ...grid, extended: withPicks(grid.extended, [...picks, pick]) };
        const limits = limitsOf(grid, [...picks, pick]);
        return { context, choices: [{ kind: "view", name: name ?? "The chosen samples", limits }] };
      }
      if (ticked === "labels" && labels.length) return tickedLabels(grid, labels);
      return { context: grid, choices: choicesIn(grid, picks, Boolean(ticked)) };
    };
  }
  function choicesIn(grid, picks, isOnlyTicked) {
    const ticked = { kind: "selected", name: "Selected in the grid" };
    if (isOnlyTicked) return [ticked];
    const limits = limitsOf(grid, picks);
    const shown = { kind: "view", name: "Shown in the grid", limits };
    return [grid.selected.length && ticked, limits.length && shown, WHOLE_DATASET].filter(Boolean);
  }
  function limitsOf({ view, filters, extended }, picks) {
    const filtered = Object.keys(filters).map(
      (path) => words(path.replace(/\.detections\./, " ")).trim()
    );
    const others = Object.values(withPicks(extended, [])).filter(Boolean);
    const hasOtherStages = others.length || !picks.length && Object.values(extended).some(Boolean);
    return [
      view.length && `a view of ${counted(view.length, "stage")}`,
      filtered.length && `filtered by ${filtered.join(", ")}`,
      ...picks.map((pick) => pick.label),
      hasOtherStages && "a search or a plot's selection"
    ].filter(Boolean);
  }
  function tickedLabels(grid, labels) {
    const { field } = labels[0];
    const inField = labels.filter((label) => label.field === field);
    const selected_labels = inField.map(({ labelId, sampleId }) => ({
      field,
      label_id: labelId,
      sample_id: sampleId
    }));
    const name = `${counted(inField.length, "selected label")} of ${field}`;
    return {
      context: { ...grid, selected_labels },
      choices: [{ kind: "labels", name }],
      values: { field }
    };
  }
  function useIsNarrowed() {
    const fix = useFixTarget();
    return fix().choices.length > 1;
  }

  // steps/Outcome.jsx
  var { Alert: Alert5, Box: Box4, Button: Button5, DialogActions, DialogContent, LinearProgress: LinearProgress3, Stack: Stack6, Typography: Typography4 } = mui;
  var ACTIONS = { px: 3, py: 2 };
  var LINES_SHOWN = 8;
  var LINES = { m: 0, p: 0, listStyle: "none", "& li": { py: 0.25, whiteSpace: "pre-wrap" } };
  function Progress({ job, onClose }) {
    const isWaiting2 = job.state === "scheduled";
    return /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(DialogContent, { "data-cy": "agv-progress", sx: { pt: 1 } }, /* @__PURE__ */ React2.createElement(Stack6, { spacing: 1.5 }, /* @__PURE__ */ React2.createElement(Typography4, null, job.state === "cancelling" ? "Stopping\u2026" : job.text), !isWaiting2 && /* @__PURE__ */ React2.createElement(
      LinearProgress3,
      {
        variant: job.share ? "determinate" : "indeterminate",
        value: 100 * job.share
      }
    ), /* @__PURE__ */ React2.createElement(Muted, null, "It goes on if you hide this or close the tab, and is listed under Jobs."))), /* @__PURE__ */ React2.createElement(DialogActions, { sx: ACTIONS }, /* @__PURE__ */ React2.createElement(Button5, { disabled: job.state === "cancelling", onClick: () => cancelJob(job.id) }, "Cancel the step"), /* @__PURE__ */ React2.createElement(Button5, { autoFocus: true, variant: "outlined", onClick: onClose }, "Hide")));
  }
  function Result({ job, isFresh, onClose }) {
    const { data: card, loading } = useAnswer("steps.card", { job_id: job.id }, {});
    const lead = useLead(card, isFresh);
    function go() {
      lead.go();
      onClose();
    }
    return /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(DialogContent, { "data-cy": "agv-result", sx: { pt: 1, overflowWrap: "anywhere" } }, card ? /* @__PURE__ */ React2.createElement(Card, { ...card }) : loading && /* @__PURE__ */ React2.createElement(LinearProgress3, null), (job.state !== "done" || !card && !loading) && /* @__PURE__ */ React2.createElement(
      Alert5,
      {
        severity: job.state === "failed" ? "error" : "info",
        sx: { whiteSpace: "pre-line" }
      },
      job.text
    )), /* @__PURE__ */ React2.createElement(DialogActions, { sx: ACTIONS }, lead && /* @__PURE__ */ React2.createElement(Button5, { onClick: go }, lead.text), card?.download && /* @__PURE__ */ React2.createElement(Button5, { variant: "contained", href: card.download, download: true }, "Download"), /* @__PURE__ */ React2.createElement(Button5, { autoFocus: true, variant: card?.download ? "outlined" : "contained", onClick: onClose }, "Done")));
  }
  function Card({ headline, details, skipped, skipped_count }) {
    const shown = headline && details.length > LINES_SHOWN + 2 ? LINES_SHOWN : details.length;
    const unlisted = skipped_count - skipped.length;
    return /* @__PURE__ */ React2.createElement(Stack6, { spacing: 1 }, headline && /* @__PURE__ */ React2.createElement(Typography4, { fontWeight: 600 }, headline), details.length > 0 && /* @__PURE__ */ React2.createElement(Lines, { lines: details.slice(0, shown) }), details.length > shown && /* @__PURE__ */ React2.createElement(Fold, { title: counted(details.length - shown, "more line"), lines: details.slice(shown) }), skipped_count > 0 && /* @__PURE__ */ React2.createElement(
      Fold,
      {
        title: `${counted(skipped_count, "file")} skipped`,
        lines: unlisted ? [...skipped, `And ${unlisted} more.`] : skipped,
        color: "warning.main",
        open: skipped_count <= 3
      }
    ));
  }
  function Fold({ title, lines, color, open: open2 }) {
    return /* @__PURE__ */ React2.createElement("details", { open: open2 }, /* @__PURE__ */ React2.createElement(Muted, { component: "summary", color, sx: { cursor: "pointer" } }, title), /* @__PURE__ */ React2.createElement(Lines, { lines }));
  }
  function Lines({ lines }) {
    return /* @__PURE__ */ React2.createElement(Box4, { component: "ul", sx: LINES }, lines.map((line, index) => /* @__PURE__ */ React2.createElement(Muted, { key: index, component: "li" }, line)));
  }
  function useLead(card, isFresh) {
    const dataset = recoil.useRecoilValue(state.datasetName);
    const setView = state.useSetView();
    const isNarrowed = useIsNarrowed();
    const [hasGone, setGone] = React2.useState(false);
    let lead = null;
    if (card?.dataset && card.dataset !== dataset) {
      const go = () => runBuiltIn("open_dataset", { dataset: card.dataset });
      lead = { text: `Open ${card.dataset}`, go };
    } else if (card?.view) {
      lead = { text: "Show in the grid", go: () => setView(JSON.parse(card.view)) };
    }
    React2.useEffect(() => {
      if (!lead || !isFresh || isNarrowed) return;
      lead.go();
      setGone(true);
    }, [Boolean(card)]);
    return hasGone ? null : lead;
  }

  // steps/StepForm.jsx
  var { Alert: Alert6, Box: Box5, Button: Button6, DialogActions: DialogActions2, DialogContent: DialogContent2, LinearProgress: LinearProgress4, Stack: Stack7 } = mui;
  var { FormControlLabel: FormControlLabel3, Radio, RadioGroup, Typography: Typography5 } = mui;
  var PAUSE_BEFORE_PREVIEW_MS = 400;
  var FILLING = { display: "flex", flexDirection: "column", minHeight: 0, outline: 0 };
  var NOTE = { mx: 3, mt: 1.5, flex: "none", overflowWrap: "anywhere", whiteSpace: "pre-line" };
  function StepForm(props) {
    const { opening, problem } = props.dialog;
    if (opening) return /* @__PURE__ */ React2.createElement(LoadedForm, { ...props });
    return /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(DialogContent2, null, problem ? /* @__PURE__ */ React2.createElement(Alert6, { severity: "error" }, problem) : /* @__PURE__ */ React2.createElement(LinearProgress4, { sx: { my: 3 } })), /* @__PURE__ */ React2.createElement(DialogActions2, null, /* @__PURE__ */ React2.createElement(Button6, { onClick: props.onClose }, "Cancel")));
  }
  function LoadedForm({ dialog, update: update2, onStart, onClose }) {
    const { step, values, context, kind, opening, form, problem, question } = dialog;
    const target = opening.targets.find((each) => each.kind === kind);
    const [isStarting, setStarting] = React2.useState(false);
    const isPreviewDue = usePreview(dialog, update2);
    const isWaiting2 = isStarting || isPreviewDue && Boolean(target);
    const canStart = target?.count !== 0 && !isWaiting2;
    const element = React2.useRef();
    React2.useEffect(() => {
      if (!element.current.contains(document.activeElement)) element.current.focus();
    }, []);
    async function submit(event) {
      event.preventDefault();
      if (!canStart) return;
      const is_scheduled = event.nativeEvent.submitter?.name === "schedule";
      setStarting(true);
      const args = { step, values, kind, mark: target?.mark, is_scheduled };
      const { data, problem: problem2 } = await tryCall("steps.start", args, context);
      setStarting(false);
      if (problem2) update2({ problem: problem2, question: null });
      else if (data.changed) ask(data.changed);
      else onStart(data, values);
    }
    function ask(changed) {
      const targets = opening.targets.map((each) => each === target ? changed : each);
      update2({
        opening: { ...opening, targets },
        problem: null,
        question: questionAbout(target, changed)
      });
    }
    return /* @__PURE__ */ React2.createElement(
      Box5,
      {
        component: "form",
        onSubmit: submit,
        ref: element,
        tabIndex: -1,
        onKeyDown: submitOnEnter,
        sx: FILLING
      },
      /* @__PURE__ */ React2.createElement(DialogContent2, { sx: { pt: 0 } }, /* @__PURE__ */ React2.createElement(Stack7, { spacing: 2.5 }, /* @__PURE__ */ React2.createElement(Muted, null, opening.summary.replaceAll("`", "")), /* @__PURE__ */ React2.createElement(Targets, { dialog, onChoose: (kind2) => update2({ kind: kind2, question: null }) }), /* @__PURE__ */ React2.createElement(
        Fields2,
        {
          fields: form.fields,
          values,
          suggestions: opening.suggestions,
          folders: opening.folders,
          onChange: (name, value) => update2({ values: { ...values, [name]: value } })
        }
      ))),
      problem && /* @__PURE__ */ React2.createElement(Alert6, { "data-cy": "agv-problem", severity: "error", sx: NOTE }, problem),
      question && /* @__PURE__ */ React2.createElement(Alert6, { "data-cy": "agv-question", severity: "warning", sx: NOTE }, question),
      /* @__PURE__ */ React2.createElement(
        DialogActions2,
        {
          disableSpacing: true,
          sx: { flexDirection: "row-reverse", justifyContent: "flex-start", gap: 1, px: 3, py: 2 }
        },
        /* @__PURE__ */ React2.createElement(Button6, { "data-cy": "agv-submit", type: "submit", variant: "contained", disabled: !canStart }, form.button.replace("{}", target?.amount)),
        opening.can_schedule && /* @__PURE__ */ React2.createElement(Button6, { type: "submit", name: "schedule", title: "Leave it to a worker", disabled: !canStart }, "Schedule"),
        /* @__PURE__ */ React2.createElement(Button6, { onClick: onClose }, "Cancel")
      )
    );
  }
  function submitOnEnter(event) {
    if (event.key !== "Enter") return;
    if (event.repeat) event.preventDefault();
    else if (event.target === event.currentTarget) event.target.requestSubmit();
  }
  function questionAbout(shown, now) {
    const amounts = now.count === shown.count ? `it still has ${now.amount}, but not the same ones` : `it has ${now.amount} now, not ${shown.amount}`;
    const next = now.count ? " Go on with these?" : "";
    return `The selection has changed since this form opened: ${amounts}. Nothing has been done.${next}`;
  }
  function usePreview({ step, values, kind, context, opening }, update2) {
    const wanted = JSON.stringify([values, kind]);
    const [shown, setShown] = React2.useState(values.is_prepared ? null : wanted);
    const isDue = opening.has_preview && shown !== wanted;
    React2.useEffect(() => {
      if (!isDue) return;
      let isCurrent = true;
      const timer = setTimeout(async () => {
        const { data } = await tryCall("steps.form", { step, values, kind }, context);
        if (!isCurrent) return;
        if (data) update2({ form: data });
        setShown(wanted);
      }, PAUSE_BEFORE_PREVIEW_MS);
      return () => {
        isCurrent = false;
        clearTimeout(timer);
      };
    }, [wanted]);
    return isDue;
  }
  function Targets({ dialog: { opening, choices, kind }, onChoose }) {
    if (opening.subject === "dataset" && choices[0].kind !== "dataset") {
      return /* @__PURE__ */ React2.createElement(Alert6, { severity: "info" }, "This works on the whole dataset, whatever the grid shows.");
    }
    if (!opening.targets.length) return null;
    const rows = opening.targets.map((target, index) => ({ ...choices[index], ...target }));
    return /* @__PURE__ */ React2.createElement(Box5, { "data-cy": "agv-target", sx: { px: 1.5, py: 1, borderRadius: 1, bgcolor: "action.hover" } }, rows.length === 1 ? /* @__PURE__ */ React2.createElement(TargetName, { ...rows[0] }) : /* @__PURE__ */ React2.createElement(RadioGroup, { value: kind, onChange: (_, chosen) => onChoose(chosen) }, rows.map((row) => /* @__PURE__ */ React2.createElement(
      FormControlLabel3,
      {
        key: row.kind,
        value: row.kind,
        control: /* @__PURE__ */ React2.createElement(Radio, { size: "small", sx: { py: 0.5 } }),
        label: /* @__PURE__ */ React2.createElement(TargetName, { ...row })
      }
    ))));
  }
  function TargetName({ name, amount, limits = [] }) {
    return /* @__PURE__ */ React2.createElement(Typography5, { component: "span", sx: { overflowWrap: "anywhere" } }, name, ": ", /* @__PURE__ */ React2.createElement("b", null, amount), " ", limits.length > 0 && /* @__PURE__ */ React2.createElement(Muted, { component: "span" }, "(", limits.join("; "), ")"));
  }

  // steps/StepDialog.jsx
  var ON_TOP = (theme) => ({
    "body > .MuiModal-root": { zIndex: theme.zIndex.operatorPalette }
  });
  var PAPER = { backgroundImage: "none", maxWidth: 720 };
  var formsByJob = /* @__PURE__ */ new Map();
  function dialogOfJob(job) {
    const form = formsByJob.get(job.id);
    return form && job.state === "failed" ? { ...form, problem: job.text } : { job };
  }
  function StepDialog() {
    const dialog = recoil.useRecoilValue(stepDialog);
    return dialog && /* @__PURE__ */ React2.createElement(OpenDialog, { key: dialog.id, dialog });
  }
  function OpenDialog({ dialog }) {
    const setDialog = recoil.useSetRecoilState(stepDialog);
    const update2 = (changes) => setDialog((now) => now?.id === dialog.id ? { ...now, ...changes } : now);
    useOpening(dialog, update2);
    const { job } = dialog;
    function close() {
      if (job && !isOver(job)) notifyOfEnd(job.id);
      setDialog(null);
    }
    async function follow({ job: id, prepares }, values) {
      const form = { ...dialog, values, problem: null, question: null };
      formsByJob.set(id, form);
      update2({ ...form, job: { id, state: "running", share: 0, text: "Starting\u2026" } });
      const ended = await watchJob(id, {
        isReported: true,
        leavesDataset: !dialog.opening.edits_dataset,
        onProgress: (job2) => update2({ job: job2 })
      });
      if (ended.state === "failed") update2({ job: null, problem: ended.text });
      else if (ended.state !== "done") update2({ job: ended });
      else if (prepares) update2({ job: null, values: { ...values, is_prepared: true } });
      else update2({ job: ended, isFresh: true });
    }
    return /* @__PURE__ */ React2.createElement(
      mui.Dialog,
      {
        open: true,
        fullWidth: true,
        onClose: (_, reason) => (job || reason !== "backdropClick") && close(),
        onKeyDown: (event) => event.stopPropagation(),
        PaperProps: { "data-cy": "agv-form", sx: PAPER },
        sx: { "& .MuiDialog-container": { alignItems: "flex-start" }, ...PLAIN_BUTTONS }
      },
      /* @__PURE__ */ React2.createElement(mui.GlobalStyles, { styles: ON_TOP }),
      /* @__PURE__ */ React2.createElement(mui.DialogTitle, { sx: { pb: 0.5 } }, job?.label ?? dialog.opening?.label),
      !job && /* @__PURE__ */ React2.createElement(StepForm, { dialog, update: update2, onStart: follow, onClose: close }),
      job && !isOver(job) && /* @__PURE__ */ React2.createElement(Progress, { job, onClose: close }),
      job && isOver(job) && /* @__PURE__ */ React2.createElement(Result, { job, isFresh: dialog.isFresh, onClose: close })
    );
  }
  function useOpening({ step, values: given, target, opening }, update2) {
    const fixTarget = useFixTarget();
    async function open2() {
      const { context, choices, values: implied } = fixTarget(target);
      const [{ kind }] = choices;
      const values = { ...given, ...implied };
      const kinds = choices.map((choice) => choice.kind);
      const [opened, drawn] = await Promise.all([
        tryCall("steps.opening", { step, kinds }, context),
        tryCall("steps.form", { step, values, kind }, context)
      ]);
      const problem = opened.problem ?? drawn.problem;
      if (problem) return update2({ problem });
      const filled = { ...defaultsOf(drawn.data.fields), ...values };
      update2({ context, choices, kind, opening: opened.data, form: drawn.data, values: filled });
    }
    React2.useEffect(() => {
      if (step && !opening) open2();
    }, []);
  }

  // JobsButton.jsx
  var { Box: Box6, Button: Button7, CircularProgress, LinearProgress: LinearProgress5, Popover: Popover2, Stack: Stack8, Typography: Typography6 } = mui;
  var COLOURS = { failed: "error.main", interrupted: "warning.main" };
  var headlineOf = (job) => job.text.split("\n")[0];
  function JobsButton({ onGrid }) {
    const jobs = recoil.useRecoilValue(recentJobs);
    const [anchor, setAnchor] = React2.useState(null);
    const notify = state.useNotification();
    const showDialog = useShowDialog();
    function open2(job) {
      setAnchor(null);
      showDialog(dialogOfJob(job));
    }
    function onEnd(job) {
      notify({
        msg: headlineOf(job),
        variant: job.state === "failed" ? "error" : "info",
        actions: [{ label: "Open", onClick: () => open2(job) }]
      });
    }
    usePolling({ onEnd, onGrid });
    const unfinished = jobs.filter((job) => !isOver(job));
    const spinner = /* @__PURE__ */ React2.createElement(CircularProgress, { size: 14, color: "inherit" });
    return /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(
      Button7,
      {
        "data-cy": "agv-jobs",
        size: "small",
        startIcon: unfinished.some(isRunning) ? spinner : /* @__PURE__ */ React2.createElement(Icon, { name: "jobs" }),
        onClick: (event) => setAnchor(event.currentTarget),
        sx: {
          color: unfinished.length ? "primary.main" : "text.secondary",
          textTransform: "none",
          whiteSpace: "nowrap"
        }
      },
      buttonText(unfinished)
    ), /* @__PURE__ */ React2.createElement(
      Popover2,
      {
        open: Boolean(anchor),
        anchorEl: anchor,
        onClose: () => setAnchor(null),
        anchorOrigin: { vertical: "bottom", horizontal: "right" },
        transformOrigin: { vertical: "top", horizontal: "right" }
      },
      /* @__PURE__ */ React2.createElement(Stack8, { spacing: 2, sx: { p: 2, width: 400, maxHeight: "70vh", ...PLAIN_BUTTONS } }, /* @__PURE__ */ React2.createElement(Account, null), jobs.map((job) => /* @__PURE__ */ React2.createElement(JobRow, { key: job.id, job, onOpen: () => open2(job) })), !jobs.length && /* @__PURE__ */ React2.createElement(Muted, null, "Steps that you start are listed here. They go on when the tab closes."))
    ));
  }
  function buttonText(unfinished) {
    if (unfinished.length === 0) return "Jobs";
    if (unfinished.length > 1) return `${unfinished.length} jobs`;
    const [job] = unfinished;
    return isRunning(job) ? `${Math.round(100 * job.share)}%` : "1 waiting";
  }
  function Account() {
    const { data: user } = useAnswer("header.account", {}, {});
    if (!user) return null;
    return /* @__PURE__ */ React2.createElement(Stack8, { direction: "row", alignItems: "center", justifyContent: "space-between" }, /* @__PURE__ */ React2.createElement(Muted, { noWrap: true }, "Signed in as ", user), /* @__PURE__ */ React2.createElement(Button7, { size: "small", href: "/sign-out", sx: { flex: "none" } }, "Sign out"));
  }
  function JobRow({ job, onOpen }) {
    const canCancel = job.state === "running" || job.state === "scheduled";
    return /* @__PURE__ */ React2.createElement(Box6, { "data-cy": "agv-job" }, /* @__PURE__ */ React2.createElement(Stack8, { direction: "row", alignItems: "center", spacing: 1 }, /* @__PURE__ */ React2.createElement(Typography6, { fontWeight: 600, noWrap: true, title: job.label }, job.label), /* @__PURE__ */ React2.createElement(Muted, { color: COLOURS[job.state], sx: { flex: "1 0 auto" } }, job.state), canCancel && /* @__PURE__ */ React2.createElement(Button7, { size: "small", onClick: () => cancelJob(job.id) }, "Cancel"), job.download && /* @__PURE__ */ React2.createElement(Button7, { size: "small", href: job.download, download: true }, "Download"), isOver(job) && /* @__PURE__ */ React2.createElement(Button7, { size: "small", onClick: onOpen }, "Open")), /* @__PURE__ */ React2.createElement(Muted, { noWrap: true }, [job.dataset, job.author].filter(Boolean).join(" \xB7 ")), isRunning(job) && /* @__PURE__ */ React2.createElement(LinearProgress5, { variant: "determinate", value: 100 * job.share, sx: { my: 0.5 } }), /* @__PURE__ */ React2.createElement(Typography6, { variant: "body2", sx: { overflowWrap: "anywhere" } }, headlineOf(job)));
  }

  // parts/LonePicks.jsx
  var AT_THE_FOOT = { position: "fixed", bottom: 16, right: 32, maxWidth: "60vw", zIndex: 900 };
  function LonePicks() {
    const { picks } = usePicks();
    const isShownElsewhere = useIsPanelShowingPicks();
    const isSampleOpen = recoil.useRecoilValue(state.isModalActive);
    if (isShownElsewhere || isSampleOpen || !Object.keys(picks).length) return null;
    return /* @__PURE__ */ React2.createElement(mui.Portal, null, /* @__PURE__ */ React2.createElement(mui.Paper, { elevation: 6, sx: AT_THE_FOOT }, /* @__PURE__ */ React2.createElement(Picks, null)));
  }

  // steps/redirects.js
  var BUILT_IN = "@voxel51/operators";
  function redirect(plugin, name, step, target) {
    class Redirect extends operators.Operator {
      constructor() {
        super(...arguments);
        __publicField(this, "useHooks", () => ({ prompt: usePrompt() }));
        __publicField(this, "execute", ({ hooks, params }) => hooks.prompt(step, params, target));
      }
      get config() {
        return new operators.OperatorConfig({ name, unlisted: true });
      }
    }
    operators.registerOperator(Redirect, plugin);
  }
  async function redirectOperators() {
    redirect(BUILT_IN, "delete_selected_samples", "remove_samples", { ticked: "samples" });
    redirect(BUILT_IN, "delete_selected_labels", "remove_labels", { ticked: "labels" });
    const { data: steps = [] } = await tryCall("header.steps");
    for (const { name } of steps) redirect(PLUGIN, name, name);
  }

  // header.jsx
  var THREE_COLUMNS = { "& ul": { columns: 3 }, "& li": { breakInside: "avoid" } };
  var SHRINKING_TABS = `
  [data-cy^=panel-tab-agv_] { min-width: 0 }
  [data-cy^=panel-tab-agv_] p { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
  @media (max-width: 1700px) {
    button[data-cy^=panel-tab-agv_] { padding-inline: 8px }
    [data-cy^=panel-tab-agv_] > div { display: none }
  }
`;
  function StepsButton() {
    const prompt = usePrompt();
    const datasetName = recoil.useRecoilValue(state.datasetName);
    const [menu, setMenu] = React2.useState(null);
    useTidySidebar();
    async function open2({ currentTarget: anchor }) {
      setMenu({ anchor, steps: [] });
      const steps = await call("header.steps");
      setMenu((shown) => shown && { anchor, steps });
    }
    function choose(step) {
      setMenu(null);
      prompt(step);
    }
    return /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(
      mui.Button,
      {
        "data-cy": "agv-steps",
        size: "small",
        disabled: !datasetName,
        startIcon: /* @__PURE__ */ React2.createElement(Icon, { name: "restoration" }),
        onClick: open2,
        sx: { color: "text.secondary", textTransform: "none" }
      },
      "Steps"
    ), /* @__PURE__ */ React2.createElement(
      mui.Menu,
      {
        open: Boolean(menu),
        anchorEl: menu?.anchor,
        onClose: () => setMenu(null),
        sx: THREE_COLUMNS
      },
      menu?.steps.map(({ name, label, summary }) => /* @__PURE__ */ React2.createElement(mui.MenuItem, { key: name, dense: true, title: summary, onClick: () => choose(name) }, label))
    ), /* @__PURE__ */ React2.createElement(StepDialog, null), /* @__PURE__ */ React2.createElement(LonePicks, null));
  }
  function JobsOfGrid() {
    return /* @__PURE__ */ React2.createElement(JobsButton, { onGrid: useFreshGrid() });
  }
  function addControl(name, component) {
    const { ComponentView, Placement, Places } = operators.types;
    class Placed extends operators.Operator {
      constructor() {
        super(...arguments);
        __publicField(this, "resolvePlacement", () => new Placement(Places.HEADER_ACTIONS, new ComponentView(`agv_${name}`)));
      }
      get config() {
        return new operators.OperatorConfig({ name, unlisted: true });
      }
      execute() {
      }
    }
    const type = plugins.PluginComponentType.Component;
    plugins.registerComponent({
      name: `agv_${name}`,
      label: name,
      component,
      type,
      activator: () => true
    });
    operators.registerOperator(Placed, PLUGIN);
  }
  function addToHeader() {
    const style = document.createElement("style");
    style.textContent = SHRINKING_TABS;
    document.head.append(style);
    addControl("go_home", HomeButton);
    addControl("list_steps", StepsButton);
    addControl("watch_job", JobsOfGrid);
    redirectOperators();
  }

  // home/DownloadLink.jsx
  var LINE = {
    justifyContent: "start",
    gap: 1,
    px: 0.75,
    py: 0.5,
    minWidth: 0,
    flex: "none",
    borderRadius: 1,
    "&:hover, &.Mui-focusVisible": { bgcolor: "action.hover" }
  };
  function DownloadLink({ download: { name, url, made_at: madeAt } }) {
    return /* @__PURE__ */ React2.createElement(mui.ButtonBase, { href: url, download: true, title: `Download ${name}`, sx: LINE }, /* @__PURE__ */ React2.createElement(Icon, { name: "download", sx: { color: "primary.main" } }), /* @__PURE__ */ React2.createElement(Muted, { color: "text.primary", noWrap: true }, name), /* @__PURE__ */ React2.createElement(Muted, { variant: "caption", sx: { flex: "none" } }, when(madeAt)));
  }

  // home/ProjectDialogs.jsx
  var { Alert: Alert7, Checkbox: Checkbox3, FormControlLabel: FormControlLabel4, Stack: Stack9 } = mui;
  function Form({ call: call2, args, children, ...props }) {
    const { act, problem } = useAction({});
    const askAgain = useAskAgain();
    async function confirm() {
      const answer = await act(`projects.${call2}`, args);
      askAgain();
      return answer !== void 0;
    }
    return /* @__PURE__ */ React2.createElement(Confirm, { onConfirm: confirm, ...props }, /* @__PURE__ */ React2.createElement(Stack9, { spacing: 2, sx: { pt: 1 } }, problem && /* @__PURE__ */ React2.createElement(Alert7, { severity: "error" }, problem), children));
  }
  function EditProject({ project, onClose }) {
    const [values, field] = useFields({ ...project, tags: project.tags.join(", ") });
    const tags = values.tags.split(",").map((tag) => tag.trim()).filter(Boolean);
    const args = { old_name: project.name, name: values.name, description: values.description, tags };
    return /* @__PURE__ */ React2.createElement(
      Form,
      {
        title: project.name ? "Edit the project" : "New Project",
        action: "Save",
        call: "save",
        args,
        onClose
      },
      field("name", "Name", { autoFocus: true }),
      field("description", "Description", { multiline: true, minRows: 2 }),
      field("tags", "Tags", { helperText: "Parted by commas" })
    );
  }
  function AddDataset({ project, home, onClose }) {
    const [dataset, setDataset] = React2.useState("");
    const others = datasetNamesIn(home).filter((name) => !project.datasets.includes(name));
    return /* @__PURE__ */ React2.createElement(
      Form,
      {
        title: `Add a dataset to ${project.name}`,
        action: "Add",
        call: "join",
        args: { project: project.name, dataset },
        onClose
      },
      /* @__PURE__ */ React2.createElement(
        DatasetField,
        {
          autoFocus: true,
          names: others,
          value: dataset,
          onChange: setDataset,
          helperText: "One that exists moves here, with its versions. A new name makes an empty one."
        }
      )
    );
  }
  function DeleteProject({ project: { name, datasets }, home, onClose }) {
    const [withDatasets, setWithDatasets] = React2.useState(false);
    const box = /* @__PURE__ */ React2.createElement(Checkbox3, { checked: withDatasets, onChange: (_, checked) => setWithDatasets(checked) });
    return /* @__PURE__ */ React2.createElement(
      Form,
      {
        title: `Delete ${name}?`,
        action: "Delete",
        call: "delete",
        args: { name, with_datasets: withDatasets },
        onClose
      },
      /* @__PURE__ */ React2.createElement(Muted, null, "Its ontology, workflows and experience go. Its datasets move to the default project, with their models."),
      home.is_administrator && datasets.length > 0 && /* @__PURE__ */ React2.createElement(
        FormControlLabel4,
        {
          control: box,
          label: `Delete its ${counted(datasets.length, "dataset")} too, for good`
        }
      )
    );
  }

  // home/Projects.jsx
  var { Alert: Alert8, Box: Box7, Button: Button8, ButtonBase, Stack: Stack10, Typography: Typography7 } = mui;
  var NEW_PROJECT = { name: "", description: "", tags: [] };
  var PICTURES_ON_COVER = 3;
  function Projects({ home }) {
    const [dialog, setDialog] = React2.useState(null);
    const show = (Dialog5, project) => setDialog({ Dialog: Dialog5, project });
    const creator = /* @__PURE__ */ React2.createElement(Button8, { size: "small", variant: "contained", onClick: () => show(EditProject, NEW_PROJECT) }, "New Project");
    return /* @__PURE__ */ React2.createElement(Section, { title: "Projects", controls: creator, spacing: 1.25 }, /* @__PURE__ */ React2.createElement(Columns, { least: 260, gap: 2, fill: true }, home.projects.map((project) => /* @__PURE__ */ React2.createElement(Card2, { key: project.card.name, ...project, mayBackUp: home.may_back_up, show }))), dialog && /* @__PURE__ */ React2.createElement(dialog.Dialog, { project: dialog.project, home, onClose: () => setDialog(null) }));
  }
  function Card2({ card, datasets, downloads, mayBackUp, show }) {
    const backup = useBackup(card.name);
    const open2 = () => datasets.length ? openDataset(datasets[0].name) : show(AddDataset, card);
    const action = (text, onClick, props) => /* @__PURE__ */ React2.createElement(Button8, { size: "small", onClick, sx: { minWidth: 0, px: 0.75 }, ...props }, text);
    return /* @__PURE__ */ React2.createElement(
      Stack10,
      {
        "data-cy": "agv-project",
        sx: { ...CARD, borderRadius: 2, overflow: "hidden", bgcolor: "background.level1" }
      },
      /* @__PURE__ */ React2.createElement(ButtonBase, { "aria-label": `Open ${card.name}`, onClick: open2 }, /* @__PURE__ */ React2.createElement(Cover, { datasets })),
      /* @__PURE__ */ React2.createElement(Box7, { sx: { px: 1.5, pt: 1, pb: 0.5, overflowWrap: "anywhere" } }, /* @__PURE__ */ React2.createElement(Typography7, { fontWeight: 700 }, card.name), card.description && /* @__PURE__ */ React2.createElement(Muted, { color: "text.primary" }, card.description), card.tags.length > 0 && /* @__PURE__ */ React2.createElement(Muted, null, card.tags.map((tag) => `#${tag}`).join(" ")), /* @__PURE__ */ React2.createElement(Muted, null, counted(card.images, "image"), " \xB7 ", counted(card.models, "model")), /* @__PURE__ */ React2.createElement(Muted, { variant: "caption" }, "Edited ", when(card.edited_at))),
      /* @__PURE__ */ React2.createElement(Stack10, { sx: { px: 0.75, maxHeight: 200, overflow: "hidden auto" } }, datasets.map((dataset) => /* @__PURE__ */ React2.createElement(DatasetLink, { key: dataset.name, dataset }))),
      /* @__PURE__ */ React2.createElement(Stack10, { sx: { px: 0.75, maxHeight: 100, overflow: "hidden auto" } }, downloads.map((download) => /* @__PURE__ */ React2.createElement(DownloadLink, { key: download.url, download }))),
      backup.problem && /* @__PURE__ */ React2.createElement(Alert8, { severity: "error" }, backup.problem),
      /* @__PURE__ */ React2.createElement(Row, { spacing: 0, sx: { mt: "auto", p: 0.75 } }, action("Add a dataset", () => show(AddDataset, card)), action("Edit", () => show(EditProject, card)), mayBackUp && action("Back up", backup.start, { disabled: backup.loading }), !card.is_default && action("Delete", () => show(DeleteProject, card), { color: "error" }))
    );
  }
  function useBackup(name) {
    const job = useJob({});
    const askAgain = useAskAgain();
    const [hasFailed, setHasFailed] = React2.useState(false);
    async function start() {
      setHasFailed(!await job.act("projects.back_up", { name }));
      askAgain();
    }
    const problem = job.problem ?? (hasFailed && "No backup was made; Jobs has the reason.");
    return { start, problem, loading: job.loading };
  }
  function Cover({ datasets }) {
    const [broken, setBroken] = React2.useState([]);
    const paths = new Set(datasets.map(({ thumbnail }) => thumbnail));
    const pictures = [...paths].filter((path) => path && !broken.includes(path));
    return /* @__PURE__ */ React2.createElement(
      Stack10,
      {
        direction: "row",
        spacing: "2px",
        alignItems: "center",
        justifyContent: "center",
        sx: { width: "100%", height: 112, bgcolor: "action.hover" }
      },
      pictures.slice(0, PICTURES_ON_COVER).map((path) => /* @__PURE__ */ React2.createElement(
        Box7,
        {
          key: path,
          component: "img",
          alt: "",
          loading: "lazy",
          src: state.getSampleSrc(path),
          onError: () => setBroken((known) => [...known, path]),
          sx: { flex: 1, minWidth: 0, height: "100%", objectFit: "cover" }
        }
      )),
      !pictures.length && /* @__PURE__ */ React2.createElement(Icon, { name: "projects", sx: { fontSize: 36, opacity: 0.35 } })
    );
  }
  function DatasetLink({ dataset: { name, sample_count: count } }) {
    return /* @__PURE__ */ React2.createElement(ButtonBase, { "data-cy": "agv-dataset", href: datasetPath(name), title: name, sx: LINE }, /* @__PURE__ */ React2.createElement(Icon, { name: "overview", sx: { color: "primary.main" } }), /* @__PURE__ */ React2.createElement(Muted, { color: "text.primary", fontWeight: 600, noWrap: true }, name), /* @__PURE__ */ React2.createElement(Muted, { variant: "caption", sx: { flex: "none", ml: "auto" } }, count ? counted(count, "sample") : "empty"));
  }

  // parts/useKeys.js
  var TAKES_KEYS = "input, textarea, select, [contenteditable], [role=listbox], [role=menu], [role=dialog]";
  function useKeys(panelName, actions) {
    const latest = React2.useRef();
    latest.current = actions;
    React2.useEffect(() => {
      function press(event) {
        const action = latest.current[event.key?.toLowerCase()];
        const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
        if (!action || hasModifier || event.repeat) return;
        const panel = document.querySelector(`[data-cy=agv-${panelName}]`);
        if (!panel || isForAnother(event, panel) || isCovered(panel)) return;
        event.stopPropagation();
        event.preventDefault();
        action();
      }
      window.addEventListener("keydown", press, true);
      return () => window.removeEventListener("keydown", press, true);
    }, [panelName]);
  }
  var onEnter = (submit) => (event) => {
    if (event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing) submit(event);
  };
  function isForAnother(event, panel) {
    const taker = event.target.closest?.(TAKES_KEYS);
    return Boolean(taker) && !taker.contains(panel);
  }
  function isCovered(panel) {
    const { x, y, width, height } = panel.getBoundingClientRect();
    const topmost = document.elementFromPoint(x + width / 2, y + height / 2);
    return !panel.contains(topmost) || Boolean(document.querySelector("[data-cy=popout]"));
  }

  // home/RequestBox.jsx
  var { Alert: Alert9, Button: Button9, Chip: Chip2, Stack: Stack11, TextField: TextField4, Typography: Typography8 } = mui;
  var EXAMPLES = ["What is in this dataset?", "Clean up this dataset", "Label the cars and boats"];
  var FIRST_EXAMPLES = ["Collect 100 images of boats from Hugging Face"];
  function RequestBox({ home }) {
    const names = datasetNamesIn(home);
    const [text, setText] = React2.useState("");
    const [chosen, setChosen] = React2.useState(null);
    const { act, loading, problem } = useAction({});
    const dataset = chosen ?? names[0] ?? "My dataset";
    async function submit(event) {
      event.preventDefault();
      if (!text.trim() || loading) return;
      const name = await act("home.ensure_dataset", { name: dataset });
      if (!name) return;
      handOver("request", name, text);
      openDataset(name);
    }
    return /* @__PURE__ */ React2.createElement(
      Stack11,
      {
        component: "form",
        "data-cy": "agv-welcome",
        onSubmit: submit,
        spacing: 1.25,
        useFlexGap: true,
        sx: { ...CARD, borderRadius: 2, p: 2, minWidth: 0, bgcolor: "background.level1" }
      },
      /* @__PURE__ */ React2.createElement("div", null, /* @__PURE__ */ React2.createElement(Typography8, { variant: "h6", component: "h2" }, "What should be done with your data?"), /* @__PURE__ */ React2.createElement(Muted, null, "The assistant makes a plan, and asks before it changes anything.")),
      /* @__PURE__ */ React2.createElement(
        TextField4,
        {
          multiline: true,
          size: "small",
          minRows: 2,
          maxRows: 6,
          placeholder: "Say what you want, in your own words",
          value: text,
          onChange: (event) => setText(event.target.value),
          onKeyDown: onEnter(submit)
        }
      ),
      /* @__PURE__ */ React2.createElement(Row, { spacing: 0.5 }, (names.length ? EXAMPLES : FIRST_EXAMPLES).map((example) => /* @__PURE__ */ React2.createElement(
        Chip2,
        {
          key: example,
          label: example,
          variant: "outlined",
          size: "small",
          onClick: () => setText(example),
          sx: { borderColor: "text.disabled" }
        }
      ))),
      problem && /* @__PURE__ */ React2.createElement(Alert9, { severity: "error" }, problem),
      /* @__PURE__ */ React2.createElement(Row, { sx: { mt: "auto", pt: 0.5 } }, /* @__PURE__ */ React2.createElement(
        DatasetField,
        {
          label: names.includes(dataset.trim()) ? "On the dataset" : "In a new dataset",
          names,
          value: dataset,
          onChange: setChosen,
          sx: { flex: 1 }
        }
      ), /* @__PURE__ */ React2.createElement(Button9, { type: "submit", variant: "contained", disabled: loading || !text.trim() }, "Send"))
    );
  }

  // home/HomePage.jsx
  var { Alert: Alert10, Box: Box8, Button: Button10, IconButton, LinearProgress: LinearProgress6, Stack: Stack12, Typography: Typography9 } = mui;
  var PAGE_WIDTH = { width: "100%", maxWidth: 1180, mx: "auto", px: 3, boxSizing: "border-box" };
  var GLOW = "radial-gradient(60rem 22rem at 50% -6rem, #ff6d041f, transparent)";
  function HomePage() {
    const { data: home, problem } = useHome();
    useDropsAnywhere();
    useAskAfterJobs();
    React2.useEffect(() => {
      document.title = "AgenticVision";
    }, []);
    return /* @__PURE__ */ React2.createElement(
      Box8,
      {
        "data-cy": "agv-home",
        sx: {
          position: "fixed",
          inset: 0,
          overflow: "hidden auto",
          fontWeight: 400,
          color: "text.primary",
          bgcolor: "background.level2",
          backgroundImage: GLOW,
          ...PLAIN_BUTTONS
        }
      },
      /* @__PURE__ */ React2.createElement(Header, null),
      /* @__PURE__ */ React2.createElement(StepDialog, null),
      /* @__PURE__ */ React2.createElement(Stack12, { component: "main", spacing: 3, useFlexGap: true, sx: { ...PAGE_WIDTH, pb: 5 } }, problem && /* @__PURE__ */ React2.createElement(Alert10, { severity: "error" }, problem), !home && !problem && /* @__PURE__ */ React2.createElement(LinearProgress6, null), home && /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(MissingDataset, { names: datasetNamesIn(home) }), /* @__PURE__ */ React2.createElement(Columns, { least: 400, gap: 2 }, /* @__PURE__ */ React2.createElement(DropZone, null), /* @__PURE__ */ React2.createElement(RequestBox, { home })), /* @__PURE__ */ React2.createElement(Projects, { home }), /* @__PURE__ */ React2.createElement(Exports, { exports: home.exports })))
    );
  }
  function useAskAfterJobs() {
    const askAgain = useAskAgain();
    const ended = recoil.useRecoilValue(recentJobs).filter(isOver);
    React2.useEffect(askAgain, [ended.map(({ id }) => id).join()]);
  }
  function MissingDataset({ names }) {
    const [{ name: address }] = performance.getEntriesByType("navigation");
    const [, encoded] = new URL(address).pathname.match(/^\/datasets\/([^/]+)/) ?? [];
    const name = encoded && decodeURIComponent(encoded);
    if (!name || names.includes(name)) return null;
    return /* @__PURE__ */ React2.createElement(Alert10, { severity: "info" }, "There is no dataset called ", name, ".");
  }
  function Header() {
    const { data: user } = useAnswer("header.account", {}, {});
    return /* @__PURE__ */ React2.createElement(Row, { component: "header", sx: { ...PAGE_WIDTH, py: 2 } }, /* @__PURE__ */ React2.createElement(Icon, { name: "restoration", sx: { fontSize: 26, color: "primary.main" } }), /* @__PURE__ */ React2.createElement(Typography9, { component: "h1", variant: "h5", fontWeight: 700, sx: { mr: "auto" } }, "AgenticVision"), /* @__PURE__ */ React2.createElement(JobsButton, null), /* @__PURE__ */ React2.createElement(ThemeButton, null), user && /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(Muted, { noWrap: true, sx: { maxWidth: 240 } }, user), /* @__PURE__ */ React2.createElement(Button10, { size: "small", href: "/sign-out", sx: { color: "text.secondary" } }, "Sign out")));
  }
  function ThemeButton() {
    const { mode, setMode } = mui.useColorScheme();
    const setTheme = recoil.useSetRecoilState(state.theme);
    const other = mode === "light" ? "dark" : "light";
    function change() {
      setMode(other);
      setTheme(other);
    }
    return /* @__PURE__ */ React2.createElement(IconButton, { title: other === "light" ? "Light mode" : "Dark mode", onClick: change }, /* @__PURE__ */ React2.createElement(Icon, { name: "theme", sx: { color: "text.secondary" } }));
  }
  function Exports({ exports }) {
    if (!exports.length) return null;
    return /* @__PURE__ */ React2.createElement(Section, { "data-cy": "agv-exports", title: "Latest exports and reports" }, /* @__PURE__ */ React2.createElement(Columns, { least: 340, gap: 0.5, fill: true }, exports.map((download) => /* @__PURE__ */ React2.createElement(DownloadLink, { key: download.url, download }))));
  }

  // home/mount.jsx
  var { ReactDOM, __foc__: components } = window;
  var STYLES = `
  div:has(> div > [data-cy=agv-go-home]) { display: flex; gap: 4px }
  #root:has(~ #agv-home),
  [data-cy=dataset-page] > .MuiStack-root:has(a[href*=dataset_creation]) { display: none }
`;
  function showHomeWithoutDataset() {
    const style = document.createElement("style");
    style.textContent = STYLES;
    document.head.append(style);
    localStorage.setItem("fiftyone-enterprise-tooltip-seen", "true");
    let close = null;
    document.addEventListener("page-change", () => {
      const isHome = Boolean(document.querySelector("[data-cy=index-page]"));
      if (isHome && !close) {
        close = open();
      } else if (!isHome && close) {
        close();
        close = null;
      }
    });
  }
  function open() {
    const container = document.createElement("div");
    container.id = "agv-home";
    document.body.append(container);
    const root = ReactDOM.createRoot(container);
    root.render(
      /* @__PURE__ */ React2.createElement(recoil.RecoilRoot, null, /* @__PURE__ */ React2.createElement(components.ThemeProvider, null, /* @__PURE__ */ React2.createElement(React2.Suspense, null, /* @__PURE__ */ React2.createElement(HomePage, null))))
    );
    return () => {
      root.unmount();
      container.remove();
    };
  }

  // parts/Chart.jsx
  var CONFIG = { displayModeBar: false, doubleClick: false, showTips: false };
  var CLICKABLE_NAME = {
    pointerEvents: "all",
    cursor: "pointer",
    "&:hover": { textDecoration: "underline" }
  };
  var THEMES = {
    dark: { strong: "#fff", text: "#b3b3b3", grid: "rgba(255,255,255,0.1)", hover: "#333" },
    light: { strong: "#000", text: "#4d4d4d", grid: "rgba(0,0,0,0.1)", hover: "#fff" }
  };
  function PlotlyLoader() {
    const views = plugins.useActivePlugins(plugins.PluginComponentType.Component, {});
    const View = views.find((view) => view.name === "SchemaIOComponent").component;
    const schema = { type: "object", view: { component: "PlotlyView", name: "PlotlyView" } };
    return usePlotly() ? null : /* @__PURE__ */ React2.createElement("div", { hidden: true }, /* @__PURE__ */ React2.createElement(View, { schema, data: [] }));
  }
  function usePlotly() {
    const [Plotly, setPlotly] = React2.useState(window.Plotly);
    React2.useEffect(() => {
      if (Plotly) return;
      const timer = setInterval(() => setPlotly(window.Plotly), 20);
      return () => clearInterval(timer);
    }, [Plotly]);
    return Plotly;
  }
  function Chart({ chart, controls }) {
    return /* @__PURE__ */ React2.createElement(Section, { title: chart.title, note: chart.note, controls }, /* @__PURE__ */ React2.createElement(Plot, { chart }));
  }
  function Plot({ chart, onPoint }) {
    const Plotly = usePlotly();
    const element = React2.useRef();
    const colours = THEMES[recoil.useRecoilValue(state.theme)] ?? THEMES.dark;
    const { toggle, isPicked } = usePicks();
    const canPick = recoil.useRecoilValue(state.isRootView);
    const marked = chart.picks.map(
      (picks) => Array.isArray(picks) ? [...picks.keys()].filter((index) => isPicked(picks[index])) : []
    );
    const hasNamedRows = chart.traces.every(
      (trace) => trace.orientation === "h" && trace.type === "bar"
    );
    const onClick = React2.useRef();
    onClick.current = ({ points: [point], event }) => {
      onPoint?.(point);
      const pick = pickAt(chart, point);
      if (pick && canPick) toggle(pick, event);
    };
    function clickName(event) {
      const tick = event.target.closest(".ytick");
      if (!tick || !canPick || !hasNamedRows) return;
      const row = [...tick.parentNode.querySelectorAll(".ytick")].indexOf(tick);
      const pick = pickOfRow(chart, row, tick.textContent);
      if (pick) toggle(pick, event);
    }
    React2.useEffect(() => {
      if (!Plotly) return;
      const { traces, layout } = structuredClone({ traces: chart.traces, layout: chart.layout });
      dimUnmarked(traces, marked);
      for (const trace of traces) trace.textfont = { color: colours.strong };
      Plotly.react(element.current, traces, themed(layout, colours), CONFIG);
      element.current.removeAllListeners("plotly_click");
      element.current.on("plotly_click", (event) => onClick.current(event));
    }, [Plotly, chart, colours, JSON.stringify(marked)]);
    React2.useEffect(() => {
      if (!Plotly) return;
      const plot = element.current;
      const sizeNow = () => `${plot.clientWidth} ${plot.clientHeight}`;
      let size = sizeNow();
      const watcher = new ResizeObserver(() => {
        if (plot.clientWidth && sizeNow() !== size) Plotly.Plots.resize(plot);
        size = sizeNow();
      });
      watcher.observe(plot);
      return () => {
        watcher.disconnect();
        Plotly.purge(plot);
      };
    }, [Plotly]);
    const pointer = canPick && {
      userSelect: "none",
      "& .nsewdrag": { cursor: "pointer !important" },
      ...hasNamedRows && { "& .ytick text": CLICKABLE_NAME }
    };
    return /* @__PURE__ */ React2.createElement(mui.Box, { "data-cy": `agv-chart-${chart.name}`, sx: pointer || {}, onClick: clickName }, chart.layout.showlegend && /* @__PURE__ */ React2.createElement(Legend, { traces: chart.traces }), /* @__PURE__ */ React2.createElement("div", { ref: element, style: { height: chart.height } }));
  }
  function pickAt(chart, point) {
    let pick = chart.picks[point.curveNumber];
    for (const index of [point.pointNumber].flat()) {
      if (Array.isArray(pick)) pick = pick[index];
    }
    return pick;
  }
  function pickOfRow(chart, row, name) {
    const picks = chart.traces.map((trace, curve) => {
      const index = trace.y.indexOf(row);
      return index < 0 ? null : pickAt(chart, { curveNumber: curve, pointNumber: index });
    });
    const parts = picks.filter(Boolean);
    return parts.length > 1 ? { ...joined(parts), label: name } : parts[0];
  }
  function dimUnmarked(traces, marked) {
    if (marked.every((indexes) => !indexes.length)) return;
    traces.forEach((trace, curve) => {
      trace.unselected = { marker: { opacity: 0.4 } };
      trace.selectedpoints = marked[curve];
    });
  }
  function Legend({ traces }) {
    return /* @__PURE__ */ React2.createElement(Row, { spacing: 1.25, justifyContent: "flex-end" }, traces.map(({ name, marker }) => /* @__PURE__ */ React2.createElement(Muted, { key: name, variant: "caption" }, /* @__PURE__ */ React2.createElement("span", { style: { color: marker.color } }, "\u25A0"), " ", name)));
  }
  function themed(layout, { text, grid, hover }) {
    const font = { family: getComputedStyle(document.body).fontFamily, size: 12, color: text };
    const axis = { gridcolor: grid, zerolinecolor: text };
    return {
      ...layout,
      font,
      showlegend: false,
      hoverlabel: { bgcolor: hover, bordercolor: grid, font },
      xaxis: { ...axis, ...layout.xaxis },
      yaxis: { ...axis, ...layout.yaxis }
    };
  }

  // parts/pictures.jsx
  var { Box: Box9, ButtonBase: ButtonBase2, Stack: Stack13 } = mui;
  var FRAME = {
    width: "100%",
    aspectRatio: "4 / 3",
    objectFit: "cover",
    borderRadius: 1,
    display: "block",
    bgcolor: "action.hover"
  };
  function Thumbnail({ id, picture, time, name, value, children, ...props }) {
    const src = state.getSampleSrc(picture);
    const media = time === void 0 ? { component: "img", loading: "lazy", alt: name, src } : { component: "video", preload: "metadata", src: `${src}#t=${time}` };
    return /* @__PURE__ */ React2.createElement(
      ButtonBase2,
      {
        title: name,
        onClick: () => openSample(id),
        sx: { display: "block", minWidth: 0, alignSelf: "start" },
        ...props
      },
      /* @__PURE__ */ React2.createElement(Box9, { ...media, sx: FRAME }),
      /* @__PURE__ */ React2.createElement(Stack13, { direction: "row", spacing: 1, justifyContent: "space-between" }, /* @__PURE__ */ React2.createElement(Muted, { variant: "caption", noWrap: true }, name), /* @__PURE__ */ React2.createElement(Muted, { variant: "caption", color: "text.primary", sx: { flex: "none" } }, value)),
      children
    );
  }
  function Crop({ id, picture, box, earlier, ratio = 1, least = 28, width = "100%" }) {
    const src = state.getSampleSrc(picture);
    const size = useSizeOf(src);
    const inPixels = (shares) => shares.map((share, index) => share * size[index % 2]);
    const boxes = size ? [box, earlier].filter((shares) => shares?.length === 4).map(inPixels) : [];
    return /* @__PURE__ */ React2.createElement(
      ButtonBase2,
      {
        "data-cy": "agv-crop",
        "aria-label": "Open the sample",
        onClick: () => openSample(id),
        sx: { width, flex: "none" }
      },
      /* @__PURE__ */ React2.createElement(
        Box9,
        {
          component: "svg",
          viewBox: size && around(boxes, size, ratio, least).join(" "),
          sx: { ...FRAME, aspectRatio: String(ratio) }
        },
        size && /* @__PURE__ */ React2.createElement("image", { href: src, width: size[0], height: size[1] }),
        boxes.map(([x, y, across, down], index) => /* @__PURE__ */ React2.createElement(
          "rect",
          {
            key: index,
            x,
            y,
            width: Math.max(across, 1),
            height: Math.max(down, 1),
            fill: "none",
            stroke: index ? "#fff" : "#ff6d04",
            strokeDasharray: index ? "4 3" : void 0,
            strokeWidth: "1.5",
            vectorEffect: "non-scaling-stroke"
          }
        ))
      )
    );
  }
  function Boxed({ picture, boxes = [], alt }) {
    const percent3 = (share) => `${100 * share}%`;
    return /* @__PURE__ */ React2.createElement(Box9, { sx: { position: "relative", alignSelf: "start", minWidth: 0 } }, /* @__PURE__ */ React2.createElement(
      Box9,
      {
        component: "img",
        alt,
        src: state.getSampleSrc(picture),
        sx: { width: "100%", display: "block", borderRadius: 1 }
      }
    ), boxes.map(([name, x, y, across, down], index) => /* @__PURE__ */ React2.createElement(
      Box9,
      {
        key: index,
        title: name,
        style: {
          left: percent3(x),
          top: percent3(y),
          width: percent3(across),
          height: percent3(down)
        },
        sx: {
          position: "absolute",
          border: "1.5px solid #ff6d04",
          overflow: "hidden",
          lineHeight: 1
        }
      },
      boxes.length < 8 && /* @__PURE__ */ React2.createElement(
        Box9,
        {
          component: "span",
          sx: {
            position: "absolute",
            px: 0.25,
            fontSize: 11,
            color: "#fff",
            bgcolor: "#ff6d04",
            whiteSpace: "nowrap"
          }
        },
        name
      )
    )));
  }
  function around(boxes, size, ratio, least) {
    if (!boxes.length) return [0, 0, ...size];
    const starts = [0, 1].map((axis) => Math.min(...boxes.map((box) => box[axis])));
    const ends = [0, 1].map((axis) => Math.max(...boxes.map((box) => box[axis] + box[axis + 2])));
    const height = 1.4 * Math.max((ends[0] - starts[0]) / ratio, ends[1] - starts[1], least);
    const extents = [height * ratio, height];
    const corner = extents.map((extent, axis) => {
      const centred = (starts[axis] + ends[axis] - extent) / 2;
      const spare = size[axis] - extent;
      return spare < 0 ? spare / 2 : Math.min(Math.max(centred, 0), spare);
    });
    return [...corner, ...extents];
  }
  function useSizeOf(src) {
    const [loaded, setLoaded] = React2.useState({});
    React2.useEffect(() => {
      const image = new Image();
      image.src = src;
      image.onload = () => setLoaded({ src, size: [image.naturalWidth, image.naturalHeight] });
      return () => {
        image.onload = null;
      };
    }, [src]);
    return loaded.src === src ? loaded.size : void 0;
  }

  // assistant/ShowSamples.jsx
  function ShowSamples({ conversation, place, count }) {
    const { pick } = usePicks();
    const setView = state.useSetView();
    async function show() {
      const found = await conversation.act("assistant.found", place);
      if (found?.pick) pick(found.pick);
      else if (found) setView(found.stages);
    }
    if (!count) return null;
    return /* @__PURE__ */ React2.createElement(
      mui.Link,
      {
        component: "button",
        variant: "body2",
        underline: "always",
        onClick: show,
        sx: { alignSelf: "start", textAlign: "left" }
      },
      "Show ",
      counted(count, "sample"),
      " in the grid"
    );
  }

  // assistant/StepDetails.jsx
  var { Box: Box10, Button: Button11, Dialog, IconButton: IconButton2, Stack: Stack14, Typography: Typography10 } = mui;
  function StepDetails(props) {
    const [isLarge, setLarge] = React2.useState(false);
    const details = /* @__PURE__ */ React2.createElement(Details, { ...props, isLarge, onResize: () => setLarge(!isLarge) });
    return /* @__PURE__ */ React2.createElement(Box10, { sx: { ...CARD, minWidth: 0, minHeight: 0 } }, isLarge ? /* @__PURE__ */ React2.createElement(
      Dialog,
      {
        open: true,
        fullWidth: true,
        maxWidth: "xl",
        onClose: () => setLarge(false),
        sx: PLAIN_BUTTONS,
        PaperProps: { sx: { height: "100%" } }
      },
      /* @__PURE__ */ React2.createElement(mui.GlobalStyles, { styles: ON_TOP }),
      details
    ) : details);
  }
  function Details({ conversation, task, turn, index, isLarge, onResize }) {
    const { label, sentence, why, status, preview, reason, download } = task;
    const { tasks, is_question: isQuestion } = conversation.turns[turn];
    const isWaiting2 = status === "waiting" && !conversation.loading;
    const hasPairs = preview?.pictures.some(({ after }) => after);
    const isLast = index === tasks.length - 1;
    const result = isQuestion && status === "done" ? "" : task.result;
    return /* @__PURE__ */ React2.createElement(Stack14, { "data-cy": "agv-details", sx: { height: "100%" } }, /* @__PURE__ */ React2.createElement(
      Stack14,
      {
        spacing: 1,
        useFlexGap: true,
        sx: { p: 1.25, flex: 1, overflow: "hidden auto", overflowWrap: "anywhere" }
      },
      /* @__PURE__ */ React2.createElement(Row, { justifyContent: "space-between", flexWrap: "nowrap" }, /* @__PURE__ */ React2.createElement(Typography10, { fontWeight: 600 }, label), /* @__PURE__ */ React2.createElement(
        IconButton2,
        {
          size: "small",
          title: isLarge ? "Back to the panel" : "Maximise",
          onClick: onResize
        },
        /* @__PURE__ */ React2.createElement(Icon, { name: isLarge ? "cross" : "maximise" })
      )),
      /* @__PURE__ */ React2.createElement(Typography10, { variant: "body2", "data-cy": "agv-sentence" }, sentence, "."),
      why && /* @__PURE__ */ React2.createElement(Muted, null, why),
      result && /* @__PURE__ */ React2.createElement(
        Typography10,
        {
          variant: "body2",
          color: status === "failed" ? "error.main" : void 0,
          sx: { whiteSpace: "pre-line" }
        },
        result
      ),
      preview?.text && !result && /* @__PURE__ */ React2.createElement(Muted, { sx: { whiteSpace: "pre-line" } }, preview.text),
      !isQuestion && /* @__PURE__ */ React2.createElement(
        ShowSamples,
        {
          conversation,
          place: { turn, task: index },
          count: task.found
        }
      ),
      download && /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Button11, { size: "small", variant: "outlined", href: download, download: true }, "Download")),
      status === "done" && /* @__PURE__ */ React2.createElement(Charts, { id: conversation.id, turn, task: index }),
      preview?.rows.length > 0 && /* @__PURE__ */ React2.createElement(Table, { head: preview.rows[0], rows: preview.rows.slice(1).map((cells) => ({ cells })) }),
      /* @__PURE__ */ React2.createElement(Columns, { least: (isLarge ? 240 : 110) * (hasPairs ? 2 : 1), gap: 1, fill: true }, preview?.pictures.map((picture, number2) => /* @__PURE__ */ React2.createElement(Picture, { key: number2, ...picture, inPairs: hasPairs })))
    ), isWaiting2 && /* @__PURE__ */ React2.createElement(Approval, { conversation, reason, isLast }));
  }
  function Approval({ conversation, reason, isLast }) {
    return /* @__PURE__ */ React2.createElement(
      Stack14,
      {
        "data-cy": "agv-approval",
        spacing: 1,
        sx: { p: 1.25, borderTop: 1, borderColor: "divider" }
      },
      /* @__PURE__ */ React2.createElement(Muted, null, reason, "."),
      /* @__PURE__ */ React2.createElement(Row, { spacing: 0.75 }, /* @__PURE__ */ React2.createElement(Button11, { size: "small", variant: "contained", onClick: () => conversation.reply("approve") }, "Approve"), /* @__PURE__ */ React2.createElement(Button11, { size: "small", variant: "outlined", onClick: () => conversation.reply("deny") }, "Deny"), !isLast && /* @__PURE__ */ React2.createElement(Button11, { size: "small", onClick: () => conversation.reply("approve_all") }, "Approve all"), !isLast && /* @__PURE__ */ React2.createElement(Button11, { size: "small", onClick: () => conversation.reply("cancel") }, "Cancel the rest")),
      /* @__PURE__ */ React2.createElement(
        Entry,
        {
          placeholder: "Or type a change",
          action: "Change",
          onSubmit: (text) => conversation.reply("change", text)
        }
      )
    );
  }
  function Picture({ path, after, boxes, caption, inPairs }) {
    return /* @__PURE__ */ React2.createElement(Box10, { "data-cy": "agv-preview", sx: { minWidth: 0 } }, /* @__PURE__ */ React2.createElement(Box10, { sx: { display: "grid", gridTemplateColumns: inPairs ? "1fr 1fr" : "1fr", gap: 0.5 } }, /* @__PURE__ */ React2.createElement(Boxed, { picture: path, boxes: after ? [] : boxes, alt: inPairs ? "Before" : caption }), after && /* @__PURE__ */ React2.createElement(Boxed, { picture: after, boxes, alt: "After" })), /* @__PURE__ */ React2.createElement(Muted, { variant: "caption", component: "div", noWrap: true, title: caption }, caption));
  }
  function Charts(place) {
    const { data, loading } = useAnswer("assistant.charts", place, useDatasetContext());
    return loading ? null : data?.map((chart) => /* @__PURE__ */ React2.createElement(Chart, { key: chart.title, chart }));
  }

  // assistant/WorkflowEditor.jsx
  var { Alert: Alert11, Autocomplete: Autocomplete2, Box: Box11, Button: Button12, Dialog: Dialog2, DialogActions: DialogActions3, DialogContent: DialogContent3, DialogTitle } = mui;
  var { MenuItem: MenuItem4, Stack: Stack15, TextField: TextField5, Typography: Typography11 } = mui;
  var replaced = (list, index, item) => list.map((old, place) => place === index ? item : old);
  var without = (list, index) => list.filter((_, place) => place !== index);
  function moved(list, from, to) {
    const rest = without(list, from);
    return [...rest.slice(0, to), list[from], ...rest.slice(to)];
  }
  function WorkflowEditor({ name, onClose }) {
    const context = useDatasetContext();
    const action = useAction(context);
    const [opened, setOpened] = React2.useState({});
    const [edited, setDraft] = React2.useState(null);
    const [isLeaving, setLeaving] = React2.useState(false);
    React2.useEffect(() => {
      tryCall("workflow_editor.editor", { name }, context).then(setOpened);
    }, []);
    const draft = edited ?? opened.data?.draft;
    const problem = opened.problem ?? action.problem;
    const leave = () => edited ? setLeaving(true) : onClose();
    async function save(event) {
      event.preventDefault();
      const saved = await action.act("workflow_editor.save", { draft });
      if (saved) onClose();
    }
    return /* @__PURE__ */ React2.createElement(
      Dialog2,
      {
        open: true,
        fullWidth: true,
        maxWidth: "md",
        onClose: leave,
        sx: PLAIN_BUTTONS,
        PaperProps: { component: "form", onSubmit: save, "data-cy": "agv-workflow" }
      },
      /* @__PURE__ */ React2.createElement(DialogTitle, null, name ? "Edit the workflow" : "New workflow"),
      /* @__PURE__ */ React2.createElement(DialogContent3, null, draft && /* @__PURE__ */ React2.createElement(
        Fields3,
        {
          ...opened.data,
          draft,
          change: (values) => setDraft({ ...draft, ...values })
        }
      )),
      problem && /* @__PURE__ */ React2.createElement(Alert11, { severity: "error", sx: { mx: 3, mt: 1, flex: "none" } }, problem),
      /* @__PURE__ */ React2.createElement(DialogActions3, null, /* @__PURE__ */ React2.createElement(Button12, { onClick: leave }, "Cancel"), /* @__PURE__ */ React2.createElement(Button12, { type: "submit", variant: "contained", disabled: !draft || action.loading }, "Save")),
      isLeaving && /* @__PURE__ */ React2.createElement(
        Confirm,
        {
          title: "Discard your changes?",
          action: "Discard",
          onConfirm: onClose,
          onClose: () => setLeaving(false)
        },
        /* @__PURE__ */ React2.createElement(Muted, null, "The workflow stays as it was last saved.")
      )
    );
  }
  function Text({ value, onChange, ...props }) {
    return /* @__PURE__ */ React2.createElement(
      TextField5,
      {
        size: "small",
        value: value ?? "",
        onChange: (event) => onChange(event.target.value),
        ...props
      }
    );
  }
  function Fields3({ draft, steps: offered, figures, change }) {
    const { steps, gates } = draft;
    const addStep = (action) => change({ steps: [...steps, { action, saved: null, texts: {}, selection: "" }] });
    const addGate = () => change({ gates: [...gates, { figure: "problems", at_least: "", at_most: "0" }] });
    return /* @__PURE__ */ React2.createElement(Stack15, { spacing: 2, sx: { pt: 1 } }, /* @__PURE__ */ React2.createElement(Row, { flexWrap: "nowrap" }, /* @__PURE__ */ React2.createElement(Text, { label: "Name", value: draft.name, onChange: (name) => change({ name }) }), /* @__PURE__ */ React2.createElement(
      Text,
      {
        fullWidth: true,
        label: "Description",
        value: draft.description,
        onChange: (description) => change({ description })
      }
    )), /* @__PURE__ */ React2.createElement(Section, { title: "Steps" }, steps.map((step, index) => /* @__PURE__ */ React2.createElement(
      StepCard,
      {
        key: `${index} ${step.action}`,
        step,
        offered: offered.find(({ name }) => name === step.action),
        number: index + 1,
        isLast: index === steps.length - 1,
        onChange: (values) => change({ steps: replaced(steps, index, { ...step, ...values }) }),
        onMove: (by) => change({ steps: moved(steps, index, index + by) }),
        onRemove: () => change({ steps: without(steps, index) })
      }
    )), /* @__PURE__ */ React2.createElement(
      Autocomplete2,
      {
        key: steps.length,
        size: "small",
        autoHighlight: true,
        options: offered,
        onChange: (_, chosen) => chosen && addStep(chosen.name),
        renderInput: (params) => /* @__PURE__ */ React2.createElement(TextField5, { ...params, label: "Add a step" }),
        sx: { maxWidth: 320, mt: 1 }
      }
    )), /* @__PURE__ */ React2.createElement(
      Section,
      {
        title: "Gates",
        note: "The workflow fails if one of these figures is outside its limits after the steps.",
        controls: /* @__PURE__ */ React2.createElement(Button12, { size: "small", variant: "outlined", onClick: addGate }, "Add a gate")
      },
      gates.map((gate, index) => /* @__PURE__ */ React2.createElement(
        GateRow,
        {
          key: index,
          gate,
          figures,
          onChange: (values) => change({ gates: replaced(gates, index, { ...gate, ...values }) }),
          onRemove: () => change({ gates: without(gates, index) })
        }
      ))
    ));
  }
  function StepCard({ step, offered, number: number2, isLast, onChange, onMove, onRemove }) {
    const [showsAll, setShowsAll] = React2.useState(!step.saved);
    const inputs = offered?.inputs ?? [];
    const shown = inputs.filter(({ name }) => showsAll || name in step.texts);
    return /* @__PURE__ */ React2.createElement(Stack15, { "data-cy": "agv-workflow-step", spacing: 2, useFlexGap: true, sx: { ...CARD, p: 1.25 } }, /* @__PURE__ */ React2.createElement(Row, { spacing: 0 }, /* @__PURE__ */ React2.createElement(Typography11, { fontWeight: 600, sx: { flex: 1 } }, number2, ". ", offered?.label ?? `Unknown step: ${step.action}`), shown.length < inputs.length && /* @__PURE__ */ React2.createElement(Button12, { size: "small", onClick: () => setShowsAll(true) }, "All settings"), /* @__PURE__ */ React2.createElement(Button12, { size: "small", disabled: number2 === 1, onClick: () => onMove(-1) }, "Up"), /* @__PURE__ */ React2.createElement(Button12, { size: "small", disabled: isLast, onClick: () => onMove(1) }, "Down"), /* @__PURE__ */ React2.createElement(Button12, { size: "small", color: "error", onClick: onRemove }, "Remove")), (offered?.takes_selection || step.selection) && /* @__PURE__ */ React2.createElement(
      Text,
      {
        label: "Works on",
        placeholder: "All samples. Or say which: batch vendorB, not the test set",
        InputLabelProps: { shrink: true },
        value: step.selection,
        onChange: (selection) => onChange({ selection })
      }
    ), shown.length > 0 && /* @__PURE__ */ React2.createElement(Box11, { sx: { display: "grid", gridTemplateColumns: "repeat(3, 1fr)", gap: 2 } }, shown.map((input) => /* @__PURE__ */ React2.createElement(
      Value,
      {
        key: input.name,
        input,
        value: step.texts[input.name],
        onChange: (text) => onChange({ texts: { ...step.texts, [input.name]: text } })
      }
    ))));
  }
  function Value({ input, ...props }) {
    const { label, description, choices, is_list: isList } = input;
    const common = { label, InputLabelProps: { shrink: true }, ...props };
    if (choices.length && !isList) {
      return /* @__PURE__ */ React2.createElement(Text, { select: true, SelectProps: { displayEmpty: true }, helperText: description, ...common }, /* @__PURE__ */ React2.createElement(MenuItem4, { value: "" }, input.default ? `By default: ${input.default}` : "Not set"), choices.map((choice) => /* @__PURE__ */ React2.createElement(MenuItem4, { key: choice, value: choice }, choice.replaceAll("_", " "))));
    }
    const listing = isList && `One on each line${choices.length ? `: ${choices.join(", ")}` : ""}`;
    const help = [description, listing].filter(Boolean).join(". ");
    return /* @__PURE__ */ React2.createElement(Text, { multiline: isList, placeholder: input.default, helperText: help, ...common });
  }
  function GateRow({ gate, figures, onChange, onRemove }) {
    const limit = (name, label) => /* @__PURE__ */ React2.createElement(
      Text,
      {
        label,
        value: gate[name],
        onChange: (text) => onChange({ [name]: text }),
        sx: { width: 110 }
      }
    );
    return /* @__PURE__ */ React2.createElement(Row, { "data-cy": "agv-workflow-gate", flexWrap: "nowrap", sx: { mt: 1 } }, /* @__PURE__ */ React2.createElement(
      Text,
      {
        select: true,
        label: "Figure",
        value: gate.figure,
        onChange: (figure2) => onChange({ figure: figure2 }),
        sx: { flex: 1 }
      },
      Object.entries(figures).map(([figure2, text]) => /* @__PURE__ */ React2.createElement(MenuItem4, { key: figure2, value: figure2 }, text))
    ), limit("at_least", "At least"), limit("at_most", "At most"), /* @__PURE__ */ React2.createElement(Button12, { size: "small", color: "error", onClick: onRemove }, "Remove"));
  }

  // assistant/ToolsDialog.jsx
  var { Alert: Alert12, Box: Box12, Button: Button13, Dialog: Dialog3, DialogActions: DialogActions4, DialogContent: DialogContent4, DialogTitle: DialogTitle2, Stack: Stack16, Typography: Typography12 } = mui;
  var BLANK = { name: "", target: "", variables: [], timeout: 30 };
  var LOSSES = {
    server: "The assistant and the project's workflows can then no longer call its tools.",
    workflow: "Its file is deleted for everybody in the project. This cannot be undone."
  };
  function ToolsDialog({ onClose }) {
    const context = useDatasetContext();
    const askAgain = useAskAgain();
    const prompt = usePrompt();
    const { data, problem } = useAnswer("assistant_tools.tools", {}, context);
    const action = useAction(context);
    const [edited, setEdited] = React2.useState(null);
    const [workflow, setWorkflow] = React2.useState(null);
    const [doomed, setDoomed] = React2.useState(null);
    const act = (name, args) => action.act(`assistant_tools.${name}`, args).finally(askAgain);
    async function save(server) {
      const answer = await act("save_server", server);
      if (answer !== void 0) setEdited(null);
    }
    function run(name) {
      onClose();
      prompt("run_workflow", { workflow: name });
    }
    function closeEditor() {
      setWorkflow(null);
      askAgain();
    }
    const adder = data?.can_edit && !edited && /* @__PURE__ */ React2.createElement(Button13, { size: "small", variant: "outlined", onClick: () => setEdited(BLANK) }, "Add a server");
    return /* @__PURE__ */ React2.createElement(Dialog3, { open: true, fullWidth: true, onClose, sx: PLAIN_BUTTONS }, /* @__PURE__ */ React2.createElement(mui.GlobalStyles, { styles: ON_TOP }), /* @__PURE__ */ React2.createElement(DialogTitle2, null, "Tools"), /* @__PURE__ */ React2.createElement(DialogContent4, null, /* @__PURE__ */ React2.createElement(Stack16, { spacing: 2.5 }, (problem || action.problem) && /* @__PURE__ */ React2.createElement(Alert12, { severity: "error" }, problem ?? action.problem), /* @__PURE__ */ React2.createElement(
      Section,
      {
        title: "MCP servers",
        note: `The planner can call their tools, with your approval.${data?.can_edit === false ? " An administrator can add them." : ""}`,
        controls: adder
      },
      data?.servers.map((server) => /* @__PURE__ */ React2.createElement(
        Item,
        {
          key: server.name,
          name: server.name,
          lines: [
            server.target,
            server.tools.map(({ name }) => name).join(", ") || "No tools"
          ]
        },
        data.can_edit && /* @__PURE__ */ React2.createElement(Button13, { size: "small", onClick: () => setEdited(server) }, "Edit"),
        data.can_edit && /* @__PURE__ */ React2.createElement(
          Button13,
          {
            size: "small",
            color: "error",
            onClick: () => setDoomed({ kind: "server", name: server.name })
          },
          "Delete"
        )
      )),
      edited && /* @__PURE__ */ React2.createElement(
        ServerForm,
        {
          key: edited.name,
          server: edited,
          busy: action.loading,
          onSave: save,
          onCancel: () => setEdited(null)
        }
      )
    ), /* @__PURE__ */ React2.createElement(
      Section,
      {
        title: "Workflows",
        controls: /* @__PURE__ */ React2.createElement(Button13, { size: "small", variant: "outlined", onClick: () => setWorkflow({ name: null }) }, "New workflow"),
        note: data?.workflows.length === 0 && "Save a finished request as a workflow, and it appears here."
      },
      data?.workflows.map(({ name, description }) => /* @__PURE__ */ React2.createElement(Item, { key: name, name, lines: [description] }, /* @__PURE__ */ React2.createElement(Button13, { size: "small", onClick: () => run(name) }, "Run"), /* @__PURE__ */ React2.createElement(Button13, { size: "small", onClick: () => setWorkflow({ name }) }, "Edit"), /* @__PURE__ */ React2.createElement(
        Button13,
        {
          size: "small",
          color: "error",
          onClick: () => setDoomed({ kind: "workflow", name })
        },
        "Delete"
      )))
    ))), /* @__PURE__ */ React2.createElement(DialogActions4, null, /* @__PURE__ */ React2.createElement(Button13, { onClick: onClose }, "Close")), workflow && /* @__PURE__ */ React2.createElement(WorkflowEditor, { name: workflow.name, onClose: closeEditor }), doomed && /* @__PURE__ */ React2.createElement(
      Confirm,
      {
        title: `Delete the ${doomed.kind} ${doomed.name}?`,
        action: "Delete",
        onConfirm: () => act(`delete_${doomed.kind}`, { name: doomed.name }),
        onClose: () => setDoomed(null)
      },
      /* @__PURE__ */ React2.createElement(Muted, null, LOSSES[doomed.kind])
    ));
  }
  function Item({ name, lines, children }) {
    return /* @__PURE__ */ React2.createElement(Row, { "data-cy": "agv-tool", flexWrap: "nowrap", sx: { ...CARD, p: 1 } }, /* @__PURE__ */ React2.createElement(Box12, { sx: { flex: 1, minWidth: 0, overflowWrap: "anywhere" } }, /* @__PURE__ */ React2.createElement(Typography12, { fontWeight: 600 }, name), lines.map((line, index) => /* @__PURE__ */ React2.createElement(Muted, { key: index }, line))), children);
  }
  function ServerForm({ server, busy, onSave, onCancel }) {
    const [values, field] = useFields({ ...server, variables: server.variables.join(" ") });
    function submit(event) {
      event.preventDefault();
      const { name, target, variables, timeout } = values;
      onSave({
        name,
        target,
        timeout: Number(timeout),
        variables: variables.split(/[\s,]+/).filter(Boolean),
        old_name: server.name
      });
    }
    return /* @__PURE__ */ React2.createElement(Stack16, { component: "form", spacing: 1.5, onSubmit: submit, sx: { ...CARD, p: 1.5 } }, field("name", "Name", { required: true, autoFocus: true }), field("target", "Address or command", {
      required: true,
      placeholder: "https://example.org/mcp, or: python server.py"
    }), field("variables", "Environment variables", {
      helperText: "The names of those that hold its keys. An address gets the first as a bearer token."
    }), field("timeout", "Time limit in seconds", { type: "number" }), /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Button13, { type: "submit", size: "small", variant: "contained", disabled: busy }, busy ? "Connecting\u2026" : "Connect and save"), /* @__PURE__ */ React2.createElement(Button13, { size: "small", onClick: onCancel }, "Cancel")));
  }

  // assistant/Turns.jsx
  var { Box: Box13, Button: Button14, ButtonBase: ButtonBase3, CircularProgress: CircularProgress2, LinearProgress: LinearProgress7, Link, Stack: Stack17 } = mui;
  var { TextField: TextField6, Typography: Typography13 } = mui;
  var MARKS = {
    done: ["check", "success.main"],
    failed: ["cross", "error.main"],
    denied: ["cross", "text.secondary"],
    skipped: ["check", "text.disabled"]
  };
  function Turns({ conversation, chosen, onChoose }) {
    const end = React2.useRef();
    const last = conversation.turns.at(-1);
    const growth = [last?.answer, last?.tasks.length, last?.exchanges.length, conversation.job?.id];
    React2.useEffect(() => {
      end.current.scrollIntoView({ block: "nearest" });
    }, [conversation.turns.length, ...growth]);
    return /* @__PURE__ */ React2.createElement(Stack17, { spacing: 2, sx: { overflow: "auto", overflowWrap: "anywhere", minWidth: 0 } }, conversation.turns.map((turn, number2) => /* @__PURE__ */ React2.createElement(
      Turn,
      {
        key: number2,
        conversation,
        turn,
        number: number2,
        chosen: chosen[0] === number2 ? chosen[1] : null,
        onChoose: (index) => onChoose([number2, index])
      }
    )), /* @__PURE__ */ React2.createElement(Box13, { ref: end }, conversation.job && /* @__PURE__ */ React2.createElement(Progress2, { job: conversation.job, turn: last }), conversation.state === "running" && !conversation.job && /* @__PURE__ */ React2.createElement(Muted, null, "Another program is at work in this conversation."), conversation.state === "interrupted" && !conversation.loading && /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(Muted, null, "The server stopped during this step."), /* @__PURE__ */ React2.createElement(Button14, { size: "small", variant: "contained", onClick: () => conversation.reply("resume") }, "Go on"))));
  }
  function Turn({ conversation, turn, number: number2, chosen, onChoose }) {
    const isAnswered = turn.is_question && turn.answer;
    const finder = turn.tasks.findLastIndex(({ found }) => found);
    return /* @__PURE__ */ React2.createElement(Stack17, { "data-cy": "agv-turn", spacing: 0.75, useFlexGap: true }, /* @__PURE__ */ React2.createElement(Typed, null, turn.request), turn.thoughts.map((thought, index) => /* @__PURE__ */ React2.createElement(Muted, { key: index, variant: "caption", lineHeight: 1.3 }, thought)), !isAnswered && /* @__PURE__ */ React2.createElement("div", null, turn.tasks.map((task, index) => /* @__PURE__ */ React2.createElement(
      Step,
      {
        key: index,
        ...task,
        isChosen: chosen === index,
        isLive: conversation.loading,
        onClick: () => onChoose(index)
      }
    ))), turn.exchanges.map(({ text, answer, found }, exchange) => /* @__PURE__ */ React2.createElement(React2.Fragment, { key: exchange }, /* @__PURE__ */ React2.createElement(Typed, null, text), /* @__PURE__ */ React2.createElement(Said, { "data-cy": "agv-remark" }, answer), /* @__PURE__ */ React2.createElement(
      ShowSamples,
      {
        conversation,
        place: { turn: number2, exchange },
        count: found
      }
    ))), turn.answer && /* @__PURE__ */ React2.createElement(Said, { "data-cy": "agv-answer" }, turn.answer), isAnswered && finder >= 0 && /* @__PURE__ */ React2.createElement(
      ShowSamples,
      {
        conversation,
        place: { turn: number2, task: finder },
        count: turn.tasks[finder].found
      }
    ), turn.answer && !turn.is_question && turn.tasks.some(({ status }) => status === "done") && /* @__PURE__ */ React2.createElement(SaveWorkflow, { conversation, turn: number2 }));
  }
  function Typed({ children }) {
    return /* @__PURE__ */ React2.createElement(Typography13, { variant: "body2", sx: { bgcolor: "action.selected", borderRadius: 1, p: 1 } }, children);
  }
  function Said(props) {
    return /* @__PURE__ */ React2.createElement(Typography13, { variant: "body2", sx: { whiteSpace: "pre-line" }, ...props });
  }
  function Progress2({ job, turn }) {
    const hasPlan = turn?.answer === null && turn.tasks.length > 0;
    return /* @__PURE__ */ React2.createElement(Stack17, { "data-cy": "agv-progress", spacing: 0.5, alignItems: "start" }, /* @__PURE__ */ React2.createElement(Muted, { variant: "caption" }, hasPlan ? job.text : "Planning\u2026"), /* @__PURE__ */ React2.createElement(
      LinearProgress7,
      {
        variant: job.share ? "determinate" : "indeterminate",
        value: 100 * job.share,
        sx: { width: "100%" }
      }
    ), /* @__PURE__ */ React2.createElement(Button14, { size: "small", onClick: () => cancelJob(job.id) }, "Stop"));
  }
  function Step({ sentence, status, isChosen, isLive, onClick }) {
    return /* @__PURE__ */ React2.createElement(
      ButtonBase3,
      {
        "data-cy": "agv-step",
        "data-status": status,
        title: status,
        onClick,
        sx: {
          width: "100%",
          justifyContent: "start",
          alignItems: "start",
          gap: 0.75,
          p: 0.5,
          borderRadius: 1,
          textAlign: "left",
          bgcolor: isChosen ? "action.selected" : void 0
        }
      },
      /* @__PURE__ */ React2.createElement(Box13, { sx: { width: 16, flex: "none", mt: "2px" } }, /* @__PURE__ */ React2.createElement(Mark, { status, isLive })),
      /* @__PURE__ */ React2.createElement(
        Typography13,
        {
          variant: "body2",
          color: ["denied", "skipped"].includes(status) ? "text.secondary" : void 0
        },
        sentence
      )
    );
  }
  function Mark({ status, isLive }) {
    if (status === "running" && isLive) return /* @__PURE__ */ React2.createElement(CircularProgress2, { size: 14 });
    if (status in MARKS) {
      const [icon, color] = MARKS[status];
      return /* @__PURE__ */ React2.createElement(Icon, { name: icon, sx: { color } });
    }
    const fill = status === "waiting" ? { bgcolor: "primary.main", borderColor: "primary.main" } : {};
    return /* @__PURE__ */ React2.createElement(Box13, { sx: { width: 10, height: 10, m: "3px", borderRadius: "50%", border: 1, ...fill } });
  }
  function SaveWorkflow({ conversation, turn }) {
    const [name, setName] = React2.useState(null);
    const action = useAction(useDatasetContext());
    const notify = state.useNotification();
    async function save() {
      const saved = await action.act("assistant.save_workflow", { id: conversation.id, turn, name });
      if (saved) notify({ msg: `Saved the workflow ${saved}.`, variant: "success" });
      return Boolean(saved);
    }
    return /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(
      Link,
      {
        component: "button",
        variant: "caption",
        underline: "hover",
        onClick: () => setName(""),
        sx: { alignSelf: "start" }
      },
      "Save as a workflow"
    ), name !== null && /* @__PURE__ */ React2.createElement(
      Confirm,
      {
        title: "Save as a workflow",
        action: "Save",
        onConfirm: save,
        onClose: () => setName(null)
      },
      /* @__PURE__ */ React2.createElement(Muted, { sx: { mb: 2 } }, "It runs these steps again with no planner: from Tools, the command line or CI."),
      /* @__PURE__ */ React2.createElement(
        TextField6,
        {
          autoFocus: true,
          fullWidth: true,
          size: "small",
          label: "Name",
          error: Boolean(action.problem),
          helperText: action.problem,
          value: name,
          onChange: (event) => setName(event.target.value)
        }
      )
    ));
  }

  // assistant/useConversation.js
  var POLL_MS = 600;
  function useConversation() {
    const dataset = useDatasetContext();
    const action = useAction(useGridContext());
    const [id, setId] = useChoice(`conversation ${dataset.dataset_name}`, null);
    const [answer, setAnswer] = React2.useState({});
    const [sent, setSent] = React2.useState(0);
    const job = answer.data?.job;
    React2.useEffect(() => {
      let timer = null;
      let isCurrent = true;
      async function poll() {
        const next = await tryCall("assistant.state", { id }, dataset);
        if (!isCurrent) return;
        setAnswer((old) => ({ data: old.data, ...next, count: sent }));
        if (id === null && next.data?.id) setId(next.data.id);
        if (next.data?.state === "running") timer = setTimeout(poll, POLL_MS);
      }
      poll();
      return () => {
        isCurrent = false;
        clearTimeout(timer);
      };
    }, [id, sent, dataset.dataset_name]);
    React2.useEffect(() => {
      if (job) watchJob(job.id, { isReported: true });
    }, [job?.id]);
    async function start(name, args) {
      const started = await action.act(name, { id, ...args });
      if (started) {
        setId(started.id);
        watchJob(started.job, { isReported: true });
      }
      setSent((count) => count + 1);
      return started && true;
    }
    const isAwaited = answer.count !== sent;
    const isRunning2 = answer.data?.state === "running" && !answer.problem;
    const loading = action.loading || isAwaited || isRunning2;
    const last = answer.data?.turns.at(-1);
    const waiting = last?.tasks.find(({ status }) => status === "waiting");
    return {
      ...answer.data,
      loading,
      waiting,
      waits: [{ loading, problem: answer.problem ?? answer.data?.failure }, action],
      act: (name, args) => action.act(name, { id, ...args }),
      open: setId,
      say: (text, options) => start("assistant.say", { text, seen: waiting?.digest, ...options }),
      reply: (verdict, text) => start("assistant.reply", { verdict, text, seen: waiting?.digest })
    };
  }

  // assistant/AssistantPanel.jsx
  var { Box: Box14, Button: Button15, Chip: Chip3, InputBase, Link: Link2, Stack: Stack18, ToggleButton, Typography: Typography14 } = mui;
  var UNFINISHED = ["planned", "running", "waiting"];
  var EXAMPLES2 = [
    "Clean up this dataset",
    "Denoise the images but also check if they can be improved further",
    "Which of these are too dark to use?",
    "Label the boats and swimmers at 40% confidence",
    "What is in this dataset?"
  ];
  function AssistantPanel() {
    const conversation = useConversation();
    useHandedRequest(conversation);
    const [chosen, setChosen] = React2.useState(null);
    const turns = conversation.turns ?? [];
    const latest = [turns.length - 1, latestStepIn(turns.at(-1)?.tasks ?? [])];
    React2.useEffect(() => setChosen(null), [String(latest), conversation.id]);
    const [turn, index] = chosen ?? latest;
    const task = turns[turn]?.tasks[index];
    return /* @__PURE__ */ React2.createElement(Panel, { name: "assistant", waits: conversation.waits, sx: { gap: 1.5, p: 1.5 } }, /* @__PURE__ */ React2.createElement(PlotlyLoader, null), conversation.planner && !conversation.id && /* @__PURE__ */ React2.createElement(Welcome, { conversation }), conversation.id && /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(
      Box14,
      {
        sx: {
          flex: 1,
          minHeight: 0,
          display: "grid",
          // In a narrow panel the step goes below the conversation, and is taller if it waits.
          gridTemplateColumns: "repeat(auto-fit, minmax(min(270px, 100%), 1fr))",
          gridTemplateRows: "minmax(0, 1fr)",
          gridAutoRows: `minmax(0, ${task?.status === "waiting" ? 3 : 1}fr)`,
          gap: 1.5
        }
      },
      /* @__PURE__ */ React2.createElement(Turns, { conversation, chosen: [turn, index], onChoose: setChosen }),
      task && /* @__PURE__ */ React2.createElement(StepDetails, { conversation, task, turn, index })
    ), /* @__PURE__ */ React2.createElement(
      Composer,
      {
        conversation,
        placeholder: conversation.waiting ? "Yes, no, a change, a question, or another request" : "Follow up, or ask for something else"
      }
    )));
  }
  function latestStepIn(tasks) {
    const current = tasks.findIndex(({ status }) => UNFINISHED.includes(status));
    return current >= 0 ? current : tasks.findLastIndex(({ result }) => result !== "Not run.");
  }
  function Welcome({ conversation }) {
    const [draft, setDraft] = React2.useState({ text: "" });
    return /* @__PURE__ */ React2.createElement(Stack18, { spacing: 2, useFlexGap: true, sx: { m: "auto", width: "100%", maxWidth: 620, py: 2 } }, /* @__PURE__ */ React2.createElement(Typography14, { variant: "h5", align: "center" }, "What should be done with this data?"), /* @__PURE__ */ React2.createElement(Muted, { align: "center" }, "It works on what the grid shows or has selected, and asks before it changes anything."), /* @__PURE__ */ React2.createElement(
      Composer,
      {
        conversation,
        draft,
        placeholder: "Say what you want, in your own words",
        rows: 2
      }
    ), /* @__PURE__ */ React2.createElement(Row, { justifyContent: "center" }, EXAMPLES2.map((text) => /* @__PURE__ */ React2.createElement(
      Chip3,
      {
        key: text,
        label: text,
        variant: "outlined",
        size: "small",
        onClick: () => setDraft({ text })
      }
    ))), conversation.conversations.length > 0 && /* @__PURE__ */ React2.createElement(Stack18, { alignItems: "start", spacing: 0.25 }, /* @__PURE__ */ React2.createElement(Muted, null, "Earlier"), conversation.conversations.slice(0, 5).map(([id, title]) => /* @__PURE__ */ React2.createElement(
      Link2,
      {
        key: id,
        component: "button",
        variant: "body2",
        color: "inherit",
        underline: "hover",
        noWrap: true,
        onClick: () => conversation.open(id),
        sx: { maxWidth: "100%" }
      },
      title
    ))));
  }
  function Subject() {
    const { context, choices } = useFixTarget()();
    const { data: samples } = useAnswer("assistant.subject", {}, context);
    const [{ kind, limits }] = choices;
    const words2 = {
      selected: `the ${samples} selected in the grid`,
      view: `the ${samples} in the grid (${limits?.join("; ")})`,
      dataset: `the whole dataset: ${samples}`
    };
    const text = samples ? `A request works on ${words2[kind]}` : "";
    return /* @__PURE__ */ React2.createElement(
      Muted,
      {
        "data-cy": "agv-subject",
        variant: "caption",
        component: "div",
        noWrap: true,
        title: text,
        minHeight: 20
      },
      text
    );
  }
  function Composer({ conversation, draft, placeholder, rows = 1 }) {
    const [text, setText] = React2.useState("");
    const [options, setOptions] = useChoice("options", { deep: false, outside: false });
    const [showsTools, setShowsTools] = React2.useState(false);
    React2.useEffect(() => setText(draft?.text ?? ""), [draft]);
    async function submit(event) {
      event.preventDefault();
      if (!text.trim() || conversation.loading) return;
      const isSent = await conversation.say(text, options);
      if (isSent) setText("");
    }
    const quiet = {
      color: "text.secondary",
      border: 0,
      minWidth: 0,
      px: 0.75,
      py: 0.25,
      gap: 0.5,
      fontSize: 12
    };
    const toggle = (name, icon, label, title) => /* @__PURE__ */ React2.createElement(
      ToggleButton,
      {
        size: "small",
        color: "primary",
        value: name,
        title,
        selected: options[name],
        onChange: () => setOptions({ ...options, [name]: !options[name] }),
        sx: quiet
      },
      /* @__PURE__ */ React2.createElement(Icon, { name: icon }),
      label
    );
    return /* @__PURE__ */ React2.createElement(Box14, { sx: { flex: "none" } }, /* @__PURE__ */ React2.createElement(Subject, null), /* @__PURE__ */ React2.createElement(Box14, { component: "form", onSubmit: submit, sx: { ...CARD, borderColor: "text.disabled", p: 1 } }, /* @__PURE__ */ React2.createElement(
      InputBase,
      {
        fullWidth: true,
        multiline: true,
        minRows: rows,
        maxRows: 5,
        placeholder,
        value: text,
        onChange: (event) => setText(event.target.value),
        onKeyDown: onEnter(submit),
        sx: { px: 0.75 }
      }
    ), /* @__PURE__ */ React2.createElement(Row, { spacing: 0.25 }, /* @__PURE__ */ React2.createElement(
      Button15,
      {
        sx: quiet,
        onClick: () => runBuiltIn("open_panel", { name: "agv_upload", isActive: true })
      },
      /* @__PURE__ */ React2.createElement(Icon, { name: "upload" }),
      "Upload"
    ), /* @__PURE__ */ React2.createElement(Button15, { sx: quiet, onClick: () => setShowsTools(true) }, /* @__PURE__ */ React2.createElement(Icon, { name: "tools" }), "Tools"), toggle("deep", "think", "Deep thinking", "Spends more on planning, and checks more"), toggle("outside", "globe", "Search", "Looks for data on Hugging Face and Kaggle"), /* @__PURE__ */ React2.createElement(
      Button15,
      {
        type: "submit",
        size: "small",
        variant: "contained",
        disabled: conversation.loading || !text.trim(),
        sx: { ml: "auto" }
      },
      "Send"
    ))), /* @__PURE__ */ React2.createElement(Row, { justifyContent: "space-between", sx: { mt: 0.5 } }, /* @__PURE__ */ React2.createElement(Muted, { variant: "caption", "data-cy": "agv-planner" }, conversation.planner === "built-in" ? "Planned by the built-in planner" : `Planned by ${conversation.planner}`), conversation.id && /* @__PURE__ */ React2.createElement(
      Link2,
      {
        component: "button",
        variant: "caption",
        underline: "hover",
        onClick: () => conversation.open("")
      },
      "New conversation"
    )), showsTools && /* @__PURE__ */ React2.createElement(ToolsDialog, { onClose: () => setShowsTools(false) }));
  }

  // parts/useOpenMoment.js
  var MS_BETWEEN_LOOKS = 200;
  var LOOKS_UNTIL_SETTLED = 15;
  function useOpenMoment() {
    const player = recoil.useRecoilValue(state.modalLooker);
    const [wanted, setWanted] = React2.useState(null);
    React2.useEffect(() => {
      const isNew = player && player !== wanted?.earlierPlayer;
      if (!wanted || !isNew || player.state.config.sampleId !== wanted.id) return;
      let steadyLooks = 0;
      function look() {
        if (player.frameNumber === 1 && !player.state.playing) {
          steadyLooks = 0;
          if (player.state.loaded) player.seekToFrame(wanted.frame);
        } else if (++steadyLooks === LOOKS_UNTIL_SETTLED) {
          setWanted(null);
        }
      }
      const timer = setInterval(look, MS_BETWEEN_LOOKS);
      return () => clearInterval(timer);
    }, [player, wanted]);
    return (id, frame) => {
      setWanted(frame > 1 ? { id, frame, earlierPlayer: player } : null);
      openSample(id);
    };
  }

  // cameras/axis.js
  var UNDATED = "undated";
  var TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14400];
  var MOST_TICKS = 6;
  function clock(axis, seconds, withSeconds = true) {
    return new Date(1e3 * seconds).toLocaleTimeString("en-GB", {
      timeZone: axis.zone,
      timeStyle: withSeconds ? "medium" : "short"
    });
  }
  function ticksOf(axis) {
    if (axis.day === UNDATED) return [];
    const length = axis.slots * axis.slot_seconds;
    const step = TICK_SECONDS.find((each) => length / each <= MOST_TICKS) ?? TICK_SECONDS.at(-1);
    const [hours, minutes, seconds] = clock(axis, axis.start).split(":").map(Number);
    const sinceMidnight = 3600 * hours + 60 * minutes + seconds;
    const ticks = [];
    for (let after = (step - sinceMidnight % step) % step; after < length; after += step) {
      ticks.push({ share: after / length, text: clock(axis, axis.start + after, step < 60) });
    }
    return ticks;
  }

  // cameras/colours.js
  var FAULT_COLOURS = {
    no_signal: "#4d8dff",
    frozen: "#5fd3e6",
    blocked: "#b07cf0",
    moved: "#f0508c",
    corrupt: "#8fd14f",
    glare: "#ffd23f",
    other: "#b0b0b0"
  };
  var qualityColour = (score) => `hsl(${Math.round(1.5 * score)}, 55%, 45%)`;

  // cameras/Still.jsx
  function Still({ sight: { picture, offset }, sx }) {
    const src = state.getSampleSrc(picture);
    const media = offset === null ? { component: "img", loading: "lazy", alt: "", draggable: false, src } : { component: "video", preload: "metadata", muted: true, src: `${src}#t=${offset}` };
    return /* @__PURE__ */ React2.createElement(mui.Box, { key: media.src, ...media, sx: { display: "block", ...sx } });
  }

  // cameras/Strip.jsx
  var { Box: Box15, Button: Button16, ButtonBase: ButtonBase4, Chip: Chip4, Stack: Stack19, Tooltip, Typography: Typography15 } = mui;
  var PICTURES = 12;
  var LANES = { Quality: 10, Faults: 10, Objects: 26 };
  var LANE_GAP = 3;
  var NAMES_WIDTH = 48;
  var nameOf = (strip) => strip.camera || "No camera";
  var totalOf = (slot) => Object.values(slot.objects ?? {}).reduce((a, b) => a + b, 0);
  var colourOf = (fault) => FAULT_COLOURS[fault] ?? FAULT_COLOURS.other;
  function Strip({ strip, axis, mostObjects, onOpen, onDraw }) {
    const noun = recoil.useRecoilValue(state.isVideoDataset) ? "video" : "image";
    const columns = { display: "grid", gridTemplateColumns: `repeat(${axis.slots}, 1fr)` };
    return /* @__PURE__ */ React2.createElement(
      Stack19,
      {
        component: "section",
        spacing: 0.5,
        useFlexGap: true,
        "data-cy": "agv-strip",
        "aria-label": nameOf(strip)
      },
      /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Typography15, { component: "h3", fontWeight: 600, sx: { overflowWrap: "anywhere" } }, nameOf(strip)), /* @__PURE__ */ React2.createElement(Muted, null, counted(strip.samples, noun)), Object.entries(strip.faults).map(([fault, count]) => /* @__PURE__ */ React2.createElement(
        Chip4,
        {
          key: fault,
          size: "small",
          variant: "outlined",
          label: `${number(count)} ${words(fault)}`,
          sx: { borderColor: colourOf(fault) }
        }
      )), /* @__PURE__ */ React2.createElement(Button16, { size: "small", onClick: onDraw, sx: { ml: "auto", py: 0 } }, strip.region.length ? "Change the ignored region" : "Ignore a region")),
      /* @__PURE__ */ React2.createElement(Pictures, { strip, axis, onOpen }),
      /* @__PURE__ */ React2.createElement(Stack19, { direction: "row" }, /* @__PURE__ */ React2.createElement(LaneNames, null), /* @__PURE__ */ React2.createElement(Box15, { sx: { ...columns, flex: 1, columnGap: "1px", bgcolor: "action.hover" } }, Object.entries(strip.slots).map(([place, slot]) => /* @__PURE__ */ React2.createElement(
        Column,
        {
          key: place,
          place: Number(place),
          slot,
          lines: linesOf(slot, axis, noun),
          mostObjects,
          onClick: () => onOpen(slot.sight)
        }
      )))),
      /* @__PURE__ */ React2.createElement(Ticks, { axis })
    );
  }
  function Pictures({ strip, axis, onOpen }) {
    const count = Math.min(PICTURES, axis.slots);
    const sights = /* @__PURE__ */ new Map();
    for (const [place, { sight }] of Object.entries(strip.slots)) {
      const part = Math.floor(place * count / axis.slots);
      if (!sights.has(part) || sight.fault && !sights.get(part).fault) sights.set(part, sight);
    }
    const columns = `repeat(${count}, minmax(0, 1fr))`;
    return /* @__PURE__ */ React2.createElement(Box15, { sx: { display: "grid", gridTemplateColumns: columns, gap: "2px", ml: `${NAMES_WIDTH}px` } }, [...sights].map(([part, sight]) => /* @__PURE__ */ React2.createElement(
      ButtonBase4,
      {
        key: part,
        "data-cy": "agv-sight",
        tabIndex: -1,
        title: [timeOf(sight, axis), sight.fault && words(sight.fault)].filter(Boolean).join(": "),
        onClick: () => onOpen(sight),
        sx: {
          gridColumn: part + 1,
          maxWidth: 140,
          outline: sight.fault && `2px solid ${colourOf(sight.fault)}`,
          outlineOffset: -2
        }
      },
      /* @__PURE__ */ React2.createElement(Still, { sight, sx: { width: "100%", aspectRatio: "4 / 3", objectFit: "cover" } })
    )));
  }
  function LaneNames() {
    return /* @__PURE__ */ React2.createElement(Stack19, { spacing: `${LANE_GAP}px`, sx: { width: NAMES_WIDTH, flex: "none" } }, Object.entries(LANES).map(([name, height]) => /* @__PURE__ */ React2.createElement(Muted, { key: name, sx: { fontSize: 10, lineHeight: `${height}px` } }, name)));
  }
  function Column({ place, slot, lines, mostObjects, onClick }) {
    const { fault } = slot.sight;
    const quality = slot.quality === null ? "gray" : qualityColour(slot.quality);
    const bar = mostObjects ? Math.ceil(LANES.Objects * totalOf(slot) / mostObjects) : 0;
    return /* @__PURE__ */ React2.createElement(
      Tooltip,
      {
        disableInteractive: true,
        title: /* @__PURE__ */ React2.createElement(Box15, { sx: { whiteSpace: "pre-line" } }, lines.join("\n"))
      },
      /* @__PURE__ */ React2.createElement(
        ButtonBase4,
        {
          "data-cy": "agv-slot",
          "data-fault": fault ?? void 0,
          "aria-label": lines.join(". "),
          onClick,
          style: { gridColumn: place + 1 },
          sx: {
            display: "grid",
            gridTemplate: `${Object.values(LANES).join("px ")}px / 1fr`,
            rowGap: `${LANE_GAP}px`,
            alignItems: "end",
            "&:hover, &:focus-visible": { outline: "1px solid", outlineColor: "text.primary" }
          }
        },
        /* @__PURE__ */ React2.createElement("span", { style: { height: "100%", background: quality } }),
        /* @__PURE__ */ React2.createElement("span", { style: { height: "100%", background: fault ? colourOf(fault) : "none" } }),
        /* @__PURE__ */ React2.createElement("span", { style: { height: bar, background: "#8a9bb0" } })
      )
    );
  }
  function Ticks({ axis }) {
    return /* @__PURE__ */ React2.createElement(Box15, { sx: { position: "relative", height: 12, ml: `${NAMES_WIDTH}px`, overflow: "hidden" } }, ticksOf(axis).map(({ share, text }) => /* @__PURE__ */ React2.createElement(
      Muted,
      {
        key: share,
        style: { left: `${100 * share}%` },
        sx: { position: "absolute", fontSize: 10, lineHeight: 1.2, pl: 0.25, borderLeft: 1 }
      },
      text
    )));
  }
  var timeOf = (sight, axis) => axis.day === UNDATED ? "" : clock(axis, sight.time);
  function linesOf(slot, axis, noun) {
    const lines = [
      [timeOf(slot.sight, axis), counted(slot.samples, noun)].filter(Boolean).join(", ")
    ];
    if (slot.quality !== null) lines.push(`Quality ${Math.round(slot.quality)}`);
    for (const [fault, count] of Object.entries(slot.faults)) {
      lines.push(`Fault: ${words(fault)} (${number(count)})`);
    }
    if (slot.objects) {
      const classes = Object.entries(slot.objects).slice(0, 6);
      const counts = classes.map(([name, mean]) => `${Number(mean.toFixed(1))} ${name}`);
      lines.push(`In a frame: ${counts.join(", ") || "nothing"}`);
    }
    return lines;
  }

  // cameras/RegionDialog.jsx
  var { Alert: Alert13, Box: Box16, Button: Button17, Dialog: Dialog4, DialogActions: DialogActions5, DialogContent: DialogContent5, DialogTitle: DialogTitle3 } = mui;
  var ORANGE = "#ff6d04";
  var LEAST_DRAG = 0.015;
  var CLOSING_REACH = 0.025;
  function RegionDialog({ strip, onClose }) {
    const saving = useJob(useDatasetContext());
    const [polygons, setPolygons] = React2.useState(strip.region);
    const [corners, setCorners] = React2.useState([]);
    function add(polygon) {
      setPolygons([...polygons, polygon]);
      setCorners([]);
    }
    function addCorner(point) {
      const isAt = (corner) => corner && distance(point, corner) < CLOSING_REACH;
      const closes = isAt(corners[0]) || isAt(corners.at(-1));
      if (!closes) setCorners([...corners, point]);
      else if (corners.length >= 3) add(corners);
    }
    function undo() {
      if (corners.length) setCorners(corners.slice(0, -1));
      else setPolygons(polygons.slice(0, -1));
    }
    function clear() {
      setPolygons([]);
      setCorners([]);
    }
    async function save() {
      const all = corners.length >= 3 ? [...polygons, corners] : polygons;
      const isSaved = await saving.act("cameras.set_region", { camera: strip.camera, polygons: all });
      if (isSaved) onClose();
    }
    const isEmpty = !polygons.length && !corners.length;
    return /* @__PURE__ */ React2.createElement(Dialog4, { open: true, onClose, maxWidth: "md", sx: PLAIN_BUTTONS }, /* @__PURE__ */ React2.createElement(DialogTitle3, { sx: { overflowWrap: "anywhere" } }, "Region to ignore: ", nameOf(strip)), /* @__PURE__ */ React2.createElement(DialogContent5, null, /* @__PURE__ */ React2.createElement(Muted, { sx: { mb: 1, maxWidth: 720 } }, "Drag a box, or click a polygon's corners and then its first one again. Labelling drops the objects that lie at least half in the region, and changes there do not count."), /* @__PURE__ */ React2.createElement(
      Canvas,
      {
        sight: clearestSight(strip),
        polygons,
        corners,
        onBox: add,
        onCorner: addCorner
      }
    ), saving.problem && /* @__PURE__ */ React2.createElement(Alert13, { severity: "error", sx: { mt: 1 } }, saving.problem)), /* @__PURE__ */ React2.createElement(DialogActions5, null, /* @__PURE__ */ React2.createElement(Button17, { disabled: isEmpty, onClick: undo }, "Undo"), /* @__PURE__ */ React2.createElement(Button17, { disabled: isEmpty, onClick: clear, sx: { mr: "auto" } }, "Clear"), /* @__PURE__ */ React2.createElement(Button17, { onClick: onClose }, "Cancel"), /* @__PURE__ */ React2.createElement(Button17, { variant: "contained", disabled: saving.loading, onClick: save }, "Save")));
  }
  function Canvas({ sight, polygons, corners, onBox, onCorner }) {
    const [drag, setDrag] = React2.useState(null);
    function press(event) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      setDrag({ from: pointOf(event), to: pointOf(event) });
    }
    function release(event) {
      if (!drag) return;
      const to = pointOf(event);
      const isBox = to.every((share, axis) => Math.abs(share - drag.from[axis]) >= LEAST_DRAG);
      if (isBox) onBox(boxBetween(drag.from, to));
      else onCorner(to);
      setDrag(null);
    }
    const shapes = drag ? [...polygons, boxBetween(drag.from, drag.to)] : polygons;
    const line = { stroke: ORANGE, strokeWidth: 2, vectorEffect: "non-scaling-stroke" };
    return /* @__PURE__ */ React2.createElement(Box16, { sx: { position: "relative", width: "fit-content", mx: "auto", userSelect: "none" } }, /* @__PURE__ */ React2.createElement(
      Still,
      {
        sight,
        sx: { height: "min(60vh, 480px)", maxWidth: "100%", objectFit: "fill" }
      }
    ), /* @__PURE__ */ React2.createElement(
      Box16,
      {
        component: "svg",
        "data-cy": "agv-region",
        viewBox: "0 0 1 1",
        preserveAspectRatio: "none",
        onPointerDown: press,
        onPointerMove: (event) => drag && setDrag({ ...drag, to: pointOf(event) }),
        onPointerUp: release,
        onPointerCancel: () => setDrag(null),
        sx: {
          position: "absolute",
          inset: 0,
          width: "100%",
          height: "100%",
          cursor: "crosshair",
          touchAction: "none"
        }
      },
      shapes.map((shape, index) => /* @__PURE__ */ React2.createElement(
        "polygon",
        {
          key: index,
          points: shape.join(" "),
          fill: ORANGE,
          fillOpacity: 0.35,
          ...line
        }
      )),
      /* @__PURE__ */ React2.createElement("polyline", { points: corners.join(" "), fill: "none", ...line }),
      corners.map((corner, index) => /* @__PURE__ */ React2.createElement("path", { key: index, d: `M${corner}h0`, ...line, strokeWidth: 9, strokeLinecap: "round" }))
    ));
  }
  function clearestSight(strip) {
    const all = Object.values(strip.slots);
    const sound = all.filter((slot) => !slot.sight.fault);
    const slots = sound.length ? sound : all;
    const better = (best, slot) => slot.quality > best.quality ? slot : best;
    return slots.reduce(better, slots[Math.floor(slots.length / 2)]).sight;
  }
  function pointOf({ clientX, clientY, currentTarget }) {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    const shares = [(clientX - left) / width, (clientY - top) / height];
    return shares.map((share) => Math.min(Math.max(share, 0), 1));
  }
  var distance = ([x, y], [otherX, otherY]) => Math.hypot(x - otherX, y - otherY);
  function boxBetween([x, y], [otherX, otherY]) {
    return [
      [x, y],
      [otherX, y],
      [otherX, otherY],
      [x, otherY]
    ];
  }

  // cameras/CamerasPanel.jsx
  var { Box: Box17, Button: Button18, Pagination } = mui;
  function CamerasPanel() {
    const [choices, setChoices] = useChoice("choices", {});
    const choose = (name) => (value) => setChoices({ ...choices, [name]: value });
    const answer = useViewAnswer("cameras.day", choices);
    const openMoment = useOpenMoment();
    const [drawnOn, setDrawnOn] = React2.useState(null);
    const day = answer.data;
    const slots = day?.strips.flatMap((strip) => Object.values(strip.slots)) ?? [];
    const mostObjects = Math.max(0, ...slots.map(totalOf));
    return /* @__PURE__ */ React2.createElement(Panel, { name: "cameras", waits: [answer] }, day === null && /* @__PURE__ */ React2.createElement(Empty, { title: "This view has no samples" }, "This panel shows each camera's day, with its quality, its faults and its objects."), day && /* @__PURE__ */ React2.createElement(Controls, { day, choose }), day?.strips.map((strip) => /* @__PURE__ */ React2.createElement(
      Strip,
      {
        key: strip.camera,
        strip,
        axis: day.axis,
        mostObjects,
        onOpen: ({ id, frame }) => openMoment(id, frame),
        onDraw: () => setDrawnOn(strip)
      }
    )), day?.pages > 1 && /* @__PURE__ */ React2.createElement(
      Pagination,
      {
        size: "small",
        count: day.pages,
        page: day.page,
        onChange: (_, page) => choose("page")(page)
      }
    ), day && /* @__PURE__ */ React2.createElement(Legend2, { slots, mostObjects }), drawnOn && /* @__PURE__ */ React2.createElement(RegionDialog, { strip: drawnOn, onClose: () => setDrawnOn(null) }));
  }
  function Controls({ day: { days, axis, objects, box_fields, is_checked, is_scored }, choose }) {
    const prompt = usePrompt();
    const isUndated = axis.day === UNDATED;
    const dayOptions = days.map((name) => [name, name === UNDATED ? "No time" : name]);
    return /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Menu, { label: "Day", value: axis.day, options: dayOptions, onChange: choose("day") }), objects && /* @__PURE__ */ React2.createElement(Menu, { label: "Objects", value: objects, options: box_fields, onChange: choose("objects") }), /* @__PURE__ */ React2.createElement(Muted, { sx: { flex: 1 } }, isUndated ? "In the order of the files" : axis.zone), !is_scored && /* @__PURE__ */ React2.createElement(Button18, { size: "small", onClick: () => prompt("score_quality") }, "Score quality"), /* @__PURE__ */ React2.createElement(
      Button18,
      {
        size: "small",
        variant: is_checked ? "text" : "contained",
        onClick: () => prompt("check_cameras")
      },
      "Check cameras"
    ));
  }
  function Legend2({ slots, mostObjects }) {
    const faults = new Set(slots.flatMap((slot) => Object.keys(slot.faults)));
    const scale = `linear-gradient(to right, ${[0, 50, 100].map(qualityColour).join(", ")})`;
    return /* @__PURE__ */ React2.createElement(Row, { spacing: 2 }, slots.some((slot) => slot.quality !== null) && /* @__PURE__ */ React2.createElement(Key, { background: scale, width: 36 }, "Quality from 0 to 100"), [...faults].sort().map((fault) => /* @__PURE__ */ React2.createElement(Key, { key: fault, background: FAULT_COLOURS[fault] ?? FAULT_COLOURS.other }, words(fault))), mostObjects > 0 && /* @__PURE__ */ React2.createElement(Muted, { variant: "caption" }, "The highest bar is ", Number(mostObjects.toFixed(1)), " objects in a frame, on average."));
  }
  function Key({ background, width = 10, children }) {
    return /* @__PURE__ */ React2.createElement(Row, { spacing: 0.5 }, /* @__PURE__ */ React2.createElement(Box17, { sx: { width, height: 10, borderRadius: 0.5, background } }), /* @__PURE__ */ React2.createElement(Muted, { variant: "caption" }, children));
  }

  // parts/Wipe.jsx
  var { Box: Box18 } = mui;
  var WHOLE = { zoom: 1, x: 0, y: 0 };
  var MOST_ZOOM = 32;
  var FILL = { position: "absolute", inset: 0, width: "100%", height: "100%" };
  var BADGE = {
    position: "absolute",
    top: 8,
    px: 1,
    borderRadius: 1,
    fontSize: 13,
    color: "#fff",
    bgcolor: "rgba(0,0,0,0.6)",
    pointerEvents: "none"
  };
  var clamp = (value, low, high) => Math.min(Math.max(value, low), high);
  function Wipe({ before, after }) {
    const frame = React2.useRef();
    const [split, setSplit] = React2.useState(50);
    const [place, setPlace] = React2.useState(WHOLE);
    React2.useEffect(() => setPlace(WHOLE), [before]);
    function withinFrame({ zoom, x, y }) {
      const { width, height } = frame.current.getBoundingClientRect();
      return { zoom, x: clamp(x, width * (1 - zoom), 0), y: clamp(y, height * (1 - zoom), 0) };
    }
    React2.useEffect(() => {
      function zoomAt(event) {
        event.preventDefault();
        const { left, top } = frame.current.getBoundingClientRect();
        const x = event.clientX - left;
        const y = event.clientY - top;
        setPlace((old) => {
          const zoom = clamp(old.zoom * Math.exp(-event.deltaY / 400), 1, MOST_ZOOM);
          const factor = zoom / old.zoom;
          return withinFrame({ zoom, x: x - (x - old.x) * factor, y: y - (y - old.y) * factor });
        });
      }
      frame.current.addEventListener("wheel", zoomAt, { passive: false });
    }, []);
    function wipe(event) {
      const { left, width } = frame.current.getBoundingClientRect();
      setSplit(clamp(100 * (event.clientX - left) / width, 0, 100));
    }
    const pan = ({ movementX, movementY }) => setPlace((old) => withinFrame({ ...old, x: old.x + movementX, y: old.y + movementY }));
    function nudge(event) {
      const step = { ArrowLeft: -5, ArrowRight: 5 }[event.key];
      if (!step) return;
      event.stopPropagation();
      setSplit(clamp(split + step, 0, 100));
    }
    const style = {
      ...FILL,
      objectFit: "contain",
      transformOrigin: "0 0",
      transform: `translate(${place.x}px, ${place.y}px) scale(${place.zoom})`,
      imageRendering: place.zoom > 3 ? "pixelated" : "auto"
    };
    return /* @__PURE__ */ React2.createElement(
      Box18,
      {
        ref: frame,
        "data-cy": "agv-wipe",
        ...dragging(place.zoom > 1 ? pan : wipe),
        onDoubleClick: () => setPlace(WHOLE),
        sx: {
          position: "relative",
          height: "100%",
          overflow: "hidden",
          userSelect: "none",
          touchAction: "none",
          cursor: place.zoom > 1 ? "grab" : "ew-resize"
        }
      },
      /* @__PURE__ */ React2.createElement("div", { style: { ...FILL, clipPath: `inset(0 0 0 ${split}%)` } }, /* @__PURE__ */ React2.createElement("img", { alt: "Restored", draggable: false, src: state.getSampleSrc(after), style })),
      /* @__PURE__ */ React2.createElement("div", { style: { ...FILL, clipPath: `inset(0 ${100 - split}% 0 0)` } }, /* @__PURE__ */ React2.createElement("img", { alt: "Original", draggable: false, src: state.getSampleSrc(before), style })),
      /* @__PURE__ */ React2.createElement(
        Box18,
        {
          role: "slider",
          tabIndex: 0,
          "aria-label": "Divider",
          "aria-valuenow": Math.round(split),
          ...dragging(wipe),
          onKeyDown: nudge,
          style: { left: `${split}%` },
          sx: {
            position: "absolute",
            top: 0,
            bottom: 0,
            width: 28,
            ml: "-14px",
            cursor: "ew-resize",
            outline: 0,
            display: "grid",
            placeItems: "center",
            background: "linear-gradient(#ff6d04 0 0) center / 2px 100% no-repeat"
          }
        },
        /* @__PURE__ */ React2.createElement(
          Box18,
          {
            sx: {
              width: 28,
              height: 28,
              borderRadius: "50%",
              bgcolor: "#ff6d04",
              color: "#fff",
              textAlign: "center",
              lineHeight: "26px"
            }
          },
          "\u2194"
        )
      ),
      /* @__PURE__ */ React2.createElement(Box18, { sx: { ...BADGE, left: 8 } }, "Original"),
      /* @__PURE__ */ React2.createElement(Box18, { sx: { ...BADGE, right: 8 } }, "Restored"),
      /* @__PURE__ */ React2.createElement(Box18, { "data-cy": "agv-zoom", sx: { ...BADGE, top: "auto", bottom: 8, left: 8 } }, place.zoom > 1 ? `${place.zoom.toFixed(1)}\xD7; double-click to fit` : "Scroll to zoom")
    );
  }
  function dragging(onMove) {
    return {
      onPointerDown(event) {
        event.stopPropagation();
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      },
      onPointerMove(event) {
        if (event.currentTarget.hasPointerCapture(event.pointerId)) onMove(event);
      }
    };
  }

  // panels/ComparePanel.jsx
  var { Box: Box19, Button: Button19, Stack: Stack20, Typography: Typography16 } = mui;
  var COLOURS2 = {
    kept: "success.main",
    "rolled back": "warning.main",
    harmful: "error.main",
    crashed: "error.main"
  };
  var WHY_NOT = {
    clean: "The agent found nothing to treat.",
    "left alone": "No tool made this image better."
  };
  function ComparePanel() {
    const { sample } = recoil.useRecoilValue(state.modalSample);
    const context = useDatasetContext();
    const refresh = useRefresh();
    const id = { sample_id: sample._sample_id ?? sample._id };
    const answer = useAnswer("compare.comparison", id, context);
    const action = useAction(context);
    const { data } = answer;
    async function judge(verdict) {
      if (!data?.restored || answer.loading || action.loading) return;
      await action.act("compare.judge", {
        ...id,
        verdict: data.review === verdict ? "undecided" : verdict
      });
      refresh();
    }
    useKeys("compare", {
      a: () => judge("accepted"),
      r: () => judge("rejected"),
      escape: () => runBuiltIn("close_sample")
    });
    return /* @__PURE__ */ React2.createElement(Panel, { name: "compare", waits: [answer, action], sx: { flexFlow: "row wrap" } }, data && !data.outcome && /* @__PURE__ */ React2.createElement(
      Empty,
      {
        title: "This image is not restored yet",
        steps: { "Restore this image": "restore" },
        target: { sampleIds: [id.sample_id], name: fileName(sample.filepath) }
      },
      "This panel compares the original with the result, and shows what the agent tried."
    ), data?.outcome && /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(
      Box19,
      {
        sx: {
          flex: "100 1 380px",
          height: "100%",
          minHeight: 240,
          minWidth: 0,
          display: "grid"
        }
      },
      data.restored ? /* @__PURE__ */ React2.createElement(Wipe, { before: data.original, after: data.restored }) : /* @__PURE__ */ React2.createElement(Empty, { title: "Left as it is" }, WHY_NOT[data.outcome])
    ), /* @__PURE__ */ React2.createElement(
      Stack20,
      {
        spacing: 2,
        sx: { flex: "1 1 330px", pr: 4.5, minWidth: 0, maxHeight: "100%", overflow: "auto" }
      },
      data.restored && /* @__PURE__ */ React2.createElement(Verdict, { review: data.review, judge }),
      data.restored && /* @__PURE__ */ React2.createElement(Ratings, { ...data }),
      data.tree.length > 0 && /* @__PURE__ */ React2.createElement(Section, { title: "What the agent tried" }, /* @__PURE__ */ React2.createElement(Branch, { nodes: data.tree })),
      /* @__PURE__ */ React2.createElement(Section, { title: "Its reasoning" }, data.story.map((line, index) => /* @__PURE__ */ React2.createElement(Muted, { key: index }, line)))
    )));
  }
  function Verdict({ review, judge }) {
    const button = (verdict, text, color) => /* @__PURE__ */ React2.createElement(
      Button19,
      {
        color,
        variant: review === verdict ? "contained" : "outlined",
        "aria-pressed": review === verdict,
        onClick: () => judge(verdict),
        sx: { flex: 1 }
      },
      text
    );
    return /* @__PURE__ */ React2.createElement(Stack20, { spacing: 0.75 }, /* @__PURE__ */ React2.createElement(Row, null, button("accepted", "Accept (A)", "success"), button("rejected", "Reject (R)", "error")), /* @__PURE__ */ React2.createElement(Muted, null, review === "rejected" ? "Rejected: the original is used in its place." : "The agent learns from your verdict."));
  }
  function Ratings({ score, severities }) {
    const rows = Object.entries(severities).map(([kind, pair]) => ({
      cells: [words(kind), ...pair]
    }));
    const scoreRow = { cells: ["score", ...score.map((value) => value?.toFixed(0))] };
    return /* @__PURE__ */ React2.createElement(Table, { head: ["", "Before", "After"], rows: [scoreRow, ...rows] });
  }
  function Branch({ nodes, depth = 0 }) {
    const indent = depth ? { ml: 0.5, pl: 1.25, borderLeft: 1, borderColor: "text.disabled" } : { m: 0, p: 0 };
    return /* @__PURE__ */ React2.createElement(Box19, { component: "ul", sx: { listStyle: "none", ...indent } }, nodes.map(({ tool, kind, severity, verdict, children }, index) => /* @__PURE__ */ React2.createElement("li", { key: index, "data-cy": "agv-attempt" }, /* @__PURE__ */ React2.createElement(Stack20, { direction: "row", spacing: 1, justifyContent: "space-between", sx: { pt: 0.5 } }, /* @__PURE__ */ React2.createElement(Typography16, { variant: "body2", fontWeight: 600 }, tool), /* @__PURE__ */ React2.createElement(Muted, { color: COLOURS2[verdict.split(",")[0]], align: "right" }, verdict)), /* @__PURE__ */ React2.createElement(Muted, null, words(kind), severity && ` \u2192 ${severity}`), children.length > 0 && /* @__PURE__ */ React2.createElement(Branch, { nodes: children, depth: depth + 1 }))));
  }

  // panels/ClassNames.jsx
  var { Box: Box20, Button: Button20, IconButton: IconButton3, Link: Link3, Stack: Stack21, TextField: TextField7 } = mui;
  var PAGE = 30;
  var EMPTY_DRAFT = { edits: [], first: [], proposal: null };
  function ClassNames({ tabs, field, onField }) {
    const answer = useViewAnswer("labels.class_names", { field });
    const { classes = [], fields, field: shownField } = answer.data ?? {};
    const context = useViewContext();
    const proposing = useAction(context);
    const applying = useJob(context);
    const [draft, setDraft] = useChoice(`draft ${context.dataset_name} ${shownField}`, EMPTY_DRAFT);
    const [shownCount, setShownCount] = React2.useState(PAGE);
    const edits2 = resolved(draft.edits);
    const rows = [...classes, ...waitingRows(draft.proposal, classes)];
    const changes = changesIn(edits2, rows);
    const { sure = [], doubtful = [], warnings = [] } = draft.proposal ?? {};
    const suggestions = new Map(doubtful.map((change) => [change.old, change]));
    const flawed = classes.filter(({ flaw }) => flaw);
    const isBusy = proposing.loading || applying.loading;
    const addEdits = (added) => setDraft(withEdits(draft, added));
    async function propose() {
      const proposal = await proposing.act("labels.propose", { field: shownField });
      if (!proposal) return;
      const first = [...proposal.sure, ...proposal.doubtful].flatMap((edit) => [edit.old, edit.new]);
      const untyped = proposal.sure.filter(({ old }) => !edits2.has(old) || edits2.get(old).follows);
      setDraft({ ...withEdits(draft, untyped.map(asMerge)), first, proposal });
    }
    async function apply() {
      const mapping = changes.map((edit) => [edit.old, edit.new?.trim() ?? null]);
      const isApplied = await applying.act("labels.apply", { field: shownField, mapping });
      if (isApplied) setDraft(EMPTY_DRAFT);
    }
    return /* @__PURE__ */ React2.createElement(Panel, { name: "labels", waits: [answer, proposing, applying], sx: { gap: 1.5 } }, tabs, answer.data && /* @__PURE__ */ React2.createElement(Row, null, fields.length > 1 && /* @__PURE__ */ React2.createElement(Menu, { label: "Labels", value: shownField, options: fields, onChange: onField }), classes.length > 0 && /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(Button20, { size: "small", variant: "outlined", disabled: isBusy, onClick: propose }, "Propose a mapping"), /* @__PURE__ */ React2.createElement(
      Button20,
      {
        size: "small",
        variant: "contained",
        disabled: isBusy || !changes.length,
        onClick: apply
      },
      "Apply ",
      changes.length ? counted(changes.length, "change") : ""
    ))), answer.data && !classes.length && /* @__PURE__ */ React2.createElement(
      Empty,
      {
        title: "No labels in this view",
        steps: { "Label objects": "auto_label", "Add data": "ingest" }
      },
      "This tab shows each class with examples, and proposes which names are one class."
    ), draft.proposal && !sure.length && /* @__PURE__ */ React2.createElement(Muted, null, "No two names ", doubtful.length ? "are surely" : "seem to be", " one class."), warnings.map((warning) => /* @__PURE__ */ React2.createElement(Muted, { key: warning, color: "warning.main" }, warning)), flawed.length > 0 && /* @__PURE__ */ React2.createElement(FlawedNames, { flawed, onEdits: addEdits }), withFirst(draft.first, rows).slice(0, shownCount).map((row) => /* @__PURE__ */ React2.createElement(
      ClassRow,
      {
        key: row.name,
        ...row,
        edit: edits2.get(row.name),
        suggestion: suggestions.get(row.name),
        onAccept: (suggestion) => addEdits([asMerge(suggestion)]),
        onEdit: (name) => addEdits([{ old: row.name, new: name }])
      }
    )), classes.length > shownCount && /* @__PURE__ */ React2.createElement(Button20, { onClick: () => setShownCount(shownCount + PAGE) }, "Show more of the ", classes.length, " classes"));
  }
  function withEdits(draft, edits2) {
    const edited = new Set(edits2.map((edit) => edit.old));
    const untouched = draft.edits.filter((edit) => !edited.has(edit.old));
    return { ...draft, edits: [...untouched, ...edits2] };
  }
  var asMerge = (change) => ({ ...change, follows: true });
  var isBlank = (edit) => edit.new?.trim() === "";
  function resolved(edits2) {
    const byName = new Map(edits2.map((edit) => [edit.old, edit]));
    const finalName = (edit, passed) => {
      const next = edit.follows && byName.get(edit.new);
      const goesOn = next && !isBlank(next) && !passed.includes(next);
      return goesOn ? finalName(next, [...passed, edit]) : edit.new;
    };
    return new Map(edits2.map((edit) => [edit.old, { ...edit, new: finalName(edit, []) }]));
  }
  function waitingRows(proposal, classes) {
    const names = new Set(classes.map(({ name }) => name));
    const changes = proposal ? [...proposal.sure, ...proposal.doubtful] : [];
    return changes.filter((change) => change.is_waiting && !names.has(change.old)).map((change) => ({ name: change.old, examples: [] }));
  }
  function changesIn(edits2, classes) {
    const names = new Set(classes.map(({ name }) => name));
    return [...edits2.values()].filter(
      (edit) => names.has(edit.old) && edit.new !== edit.old && !isBlank(edit)
    );
  }
  function withFirst(first, classes) {
    const places = new Map([...new Set(first)].map((name, place) => [name, place]));
    const rank = ({ name }) => places.get(name) ?? places.size;
    return classes.toSorted((a, b) => rank(a) - rank(b));
  }
  function FlawedNames({ flawed, onEdits }) {
    const removals = flawed.map(({ name }) => ({ old: name, new: null }));
    return /* @__PURE__ */ React2.createElement(Muted, null, counted(flawed.length, "name"), " cannot be a class.", " ", /* @__PURE__ */ React2.createElement(
      Link3,
      {
        component: "button",
        sx: { font: "inherit", verticalAlign: "baseline" },
        onClick: () => onEdits(removals)
      },
      "Mark them for removal"
    ));
  }
  function ClassRow({ name, count, flaw, examples, pick, edit, suggestion, onEdit, onAccept }) {
    const { toggle } = usePicks();
    const isRemoved = edit?.new === null;
    const isSuggested = suggestion && (!edit || isBlank(edit));
    const amount = count ? counted(count, "label") : "Waits in another delivery";
    const flawColour = flaw ? "warning.main" : void 0;
    return /* @__PURE__ */ React2.createElement(Stack21, { "data-cy": "agv-class", direction: "row", spacing: 1.25, alignItems: "center" }, /* @__PURE__ */ React2.createElement(Stack21, { direction: "row", spacing: 0.5, sx: { flex: "none", width: 176 } }, examples.map((example, index) => /* @__PURE__ */ React2.createElement(Crop, { key: index, ...example, width: 56 }))), /* @__PURE__ */ React2.createElement(Box20, { sx: { flex: "1 1 0", minWidth: 0 } }, /* @__PURE__ */ React2.createElement(
      Link3,
      {
        component: "button",
        color: "inherit",
        underline: "hover",
        title: name,
        noWrap: true,
        onClick: (event) => pick && toggle(pick, event),
        sx: {
          font: "inherit",
          fontWeight: 600,
          maxWidth: "100%",
          textDecoration: isRemoved ? "line-through" : void 0
        }
      },
      name
    ), /* @__PURE__ */ React2.createElement(Muted, { color: edit?.reason ? "primary.main" : flawColour, lineHeight: 1.2 }, [amount, edit?.reason ?? flaw].filter(Boolean).join("; ")), isSuggested && /* @__PURE__ */ React2.createElement(Muted, { lineHeight: 1.2 }, /* @__PURE__ */ React2.createElement(
      Link3,
      {
        component: "button",
        sx: { font: "inherit", verticalAlign: "baseline", textAlign: "left" },
        onClick: () => onAccept(suggestion)
      },
      "Merge into ",
      suggestion.new,
      "?"
    ), " ", "Doubtful: ", suggestion.reason)), /* @__PURE__ */ React2.createElement(
      TextField7,
      {
        size: "small",
        disabled: isRemoved,
        placeholder: isRemoved ? "Removed" : "New name",
        value: edit?.new ?? "",
        onChange: (event) => onEdit(event.target.value),
        inputProps: { "aria-label": `New name for ${name}`, sx: { py: 0.6, px: 1 } },
        sx: { flex: "0 1 26%", minWidth: 90 }
      }
    ), /* @__PURE__ */ React2.createElement(
      IconButton3,
      {
        size: "small",
        title: isRemoved ? "Keep this class" : "Remove this class",
        onClick: () => onEdit(isRemoved ? "" : null),
        sx: { color: isRemoved ? "error.main" : "text.secondary" }
      },
      /* @__PURE__ */ React2.createElement(Icon, { name: "cross" })
    ));
  }

  // panels/ReviewQueue.jsx
  var { Button: Button21, Stack: Stack22, ToggleButton: ToggleButton2, ToggleButtonGroup, Typography: Typography17 } = mui;
  var STEPS = { "Find label issues": "find_label_issues", "Label objects": "auto_label" };
  function ReviewQueue({ tabs, source: chosen, onSource }) {
    const [chosenGroup, setGroup] = React2.useState(null);
    const answer = useViewAnswer("review.queue", { source: chosen, group: chosenGroup });
    const context = useViewContext();
    const refresh = useRefresh();
    const judging = useAction(context);
    const accepting = useJob(context);
    const { sources = [], source, target, counts, group, items = [] } = answer.data ?? {};
    const [judged, setJudged] = React2.useState([]);
    const isChangingGroup = answer.loading && chosenGroup && chosenGroup !== group && counts?.[chosenGroup];
    const open2 = isChangingGroup ? [] : items.filter((item) => !judged.some(({ id }) => id === item.id));
    async function judge(item, verdict) {
      if (!item) return;
      const withoutItem = (old) => old.filter(({ id }) => id !== item.id);
      setJudged((old) => verdict ? [...old, { ...item, source }] : withoutItem(old));
      const label = { source: item.source ?? source, sample_id: item.sample_id, label_id: item.id };
      const saved = await judging.act("review.judge", { ...label, verdict });
      if (saved === void 0) setJudged(withoutItem);
      refresh();
    }
    const undo = () => judge(judged.at(-1), null);
    useKeys("labels", {
      a: () => judge(open2[0], "accepted"),
      r: () => judge(open2[0], "rejected"),
      u: undo
    });
    const toApply = counts && applyInWords(counts);
    const isBusy = judging.loading || answer.loading || accepting.loading;
    async function apply() {
      if (await accepting.act("review.accept", { source })) setJudged([]);
    }
    return /* @__PURE__ */ React2.createElement(Panel, { name: "labels", waits: [answer, judging, accepting], sx: { gap: 1.5 } }, tabs, sources.length > 0 && /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Menu, { label: "From", value: source, options: sources, onChange: onSource }), /* @__PURE__ */ React2.createElement(
      Button21,
      {
        size: "small",
        variant: "contained",
        disabled: !toApply || isBusy,
        title: `Changes ${target}, as a new version`,
        onClick: apply
      },
      toApply || "Nothing to apply"
    ), /* @__PURE__ */ React2.createElement(Button21, { size: "small", disabled: !judged.length, onClick: undo }, "Undo (U)")), counts && !items.length && /* @__PURE__ */ React2.createElement(NothingToReview, { isDone: Boolean(toApply), target }), items.length > 0 && /* @__PURE__ */ React2.createElement(Groups, { counts, group, onGroup: setGroup }), /* @__PURE__ */ React2.createElement(Columns, { least: 200, gap: 1.5, fill: true }, open2.map((item, index) => /* @__PURE__ */ React2.createElement(
      Doubt,
      {
        key: item.id,
        item,
        isFirst: !index,
        judge: (verdict) => judge(item, verdict)
      }
    ))));
  }
  function applyInWords({ accepted, confident, empty_images: emptyImages }) {
    const parts = [
      accepted && `${number(accepted)} accepted`,
      confident && `${number(confident)} confident`
    ].filter(Boolean);
    if (parts.length) return `Apply ${parts.join(" and ")}`;
    return emptyImages ? `Mark ${counted(emptyImages, "image")} as empty` : "";
  }
  function NothingToReview({ isDone, target }) {
    if (isDone) {
      return /* @__PURE__ */ React2.createElement(Empty, { title: "Every label has a verdict" }, "Nothing changes in ", target, " until you apply them.");
    }
    return /* @__PURE__ */ React2.createElement(Empty, { title: "Nothing waits for review in this view", steps: STEPS }, "Suggested fixes and a model's predictions wait here for you to accept or reject.");
  }
  function Groups({ counts: { doubtful, confident }, group, onGroup }) {
    const advice = group === "confident" ? `${number(confident)} confident, the least sure first. They are applied unless you reject them.` : `${number(doubtful)} waiting, the likeliest first.`;
    return /* @__PURE__ */ React2.createElement(Row, null, confident > 0 && /* @__PURE__ */ React2.createElement(
      ToggleButtonGroup,
      {
        exclusive: true,
        size: "small",
        value: group,
        onChange: (_, chosen) => chosen && onGroup(chosen),
        sx: { "& button": { py: 0.25 } }
      },
      /* @__PURE__ */ React2.createElement(ToggleButton2, { value: "doubtful", disabled: !doubtful }, "Doubtful (", number(doubtful), ")"),
      /* @__PURE__ */ React2.createElement(ToggleButton2, { value: "confident" }, "Confident (", number(confident), ")")
    ), /* @__PURE__ */ React2.createElement(Muted, { "data-cy": "agv-waiting" }, advice, " A and R decide on the first."));
  }
  function changeInWords({ fix, label, old_label: oldLabel }) {
    switch (fix) {
      case "relabel":
        return `${oldLabel} \u2192 ${label}`;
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
    return /* @__PURE__ */ React2.createElement(
      Stack22,
      {
        "data-cy": "agv-doubt",
        spacing: 0.5,
        useFlexGap: true,
        sx: { ...CARD, p: 1, ...isFirst && { borderColor: "primary.main" } }
      },
      /* @__PURE__ */ React2.createElement(
        Crop,
        {
          id: item.sample_id,
          picture,
          box,
          earlier: fix === "move" ? item.old_box : null,
          ratio: 3 / 2,
          least: 72
        }
      ),
      /* @__PURE__ */ React2.createElement(Stack22, { direction: "row", spacing: 1, justifyContent: "space-between", alignItems: "baseline" }, /* @__PURE__ */ React2.createElement(Typography17, { fontWeight: 600, noWrap: true, title: change }, change), confidence !== null && /* @__PURE__ */ React2.createElement(Muted, null, Math.round(100 * confidence), "%")),
      reason && /* @__PURE__ */ React2.createElement(Muted, { lineHeight: 1.25 }, reason, "."),
      /* @__PURE__ */ React2.createElement(Row, { sx: { mt: "auto" } }, /* @__PURE__ */ React2.createElement(
        Button21,
        {
          size: "small",
          color: "success",
          variant: "outlined",
          sx: { flex: 1 },
          onClick: () => judge("accepted")
        },
        "Accept"
      ), /* @__PURE__ */ React2.createElement(
        Button21,
        {
          size: "small",
          color: "error",
          variant: "outlined",
          sx: { flex: 1 },
          onClick: () => judge("rejected")
        },
        "Reject"
      ))
    );
  }

  // panels/LabelsPanel.jsx
  var requested = null;
  function openLabels(choices) {
    requested = choices;
    runBuiltIn("open_panel", { name: "agv_labels", isActive: true });
  }
  function LabelsPanel() {
    const [choices, setChoices] = useChoice("choices", { tab: "names" });
    const choose = (name) => (value) => setChoices({ ...choices, [name]: value });
    React2.useEffect(() => {
      if (requested) setChoices(requested);
      requested = null;
    });
    const tabs = /* @__PURE__ */ React2.createElement(
      mui.Tabs,
      {
        value: choices.tab,
        onChange: (_, tab) => choose("tab")(tab),
        sx: { flex: "none", mt: -1.5, minHeight: 40 }
      },
      /* @__PURE__ */ React2.createElement(mui.Tab, { value: "names", label: "Class names", sx: { minHeight: 40 } }),
      /* @__PURE__ */ React2.createElement(mui.Tab, { value: "review", label: "Doubtful labels", sx: { minHeight: 40 } })
    );
    return choices.tab === "names" ? /* @__PURE__ */ React2.createElement(ClassNames, { tabs, field: choices.field, onField: choose("field") }) : /* @__PURE__ */ React2.createElement(ReviewQueue, { tabs, source: choices.source, onSource: choose("source") });
  }

  // parts/ExtractFrames.jsx
  function ExtractFrames() {
    const prompt = usePrompt();
    if (!recoil.useRecoilValue(state.isVideoDataset)) return null;
    return /* @__PURE__ */ React.createElement(mui.Button, { size: "small", variant: "outlined", onClick: () => prompt("extract_frames") }, "Extract frames");
  }

  // panels/Fitness.jsx
  var { Alert: Alert14, Button: Button22, Divider, Stack: Stack23, Typography: Typography18 } = mui;
  var STAGE_ID = "agv-problem";
  var PURPOSE = "Looks for leaks, unfinished labels and missing classes.";
  var OUTDATED = "The dataset has changed since the last check.";
  function Fitness({ field }) {
    const context = useViewContext();
    const dataset = recoil.useRecoilValue(state.datasetName);
    const [verdict, save] = useChoice(`fitness ${dataset}`, null);
    const setView = state.useSetView();
    const change = useAnswer("fitness.has_changed", { mark: verdict?.mark }, useDatasetContext());
    const isOutdated = change.data === true;
    const showsProblem = verdict && context.view.some((stage) => stage._uuid?.startsWith(STAGE_ID));
    const action = useAction(showsProblem ? { ...context, view: verdict.checked } : context);
    async function run() {
      save(await action.act("fitness.verdict", { field }));
    }
    function show(stages) {
      setView(stages.map((stage, index) => ({ ...stage, _uuid: `${STAGE_ID}-${index}` })));
    }
    const controls = /* @__PURE__ */ React.createElement(Stack23, { direction: "row", spacing: 1 }, showsProblem && /* @__PURE__ */ React.createElement(Button22, { size: "small", onClick: () => setView(verdict.checked) }, "Show all"), /* @__PURE__ */ React.createElement(Button22, { size: "small", variant: "outlined", disabled: action.loading, onClick: run }, action.loading ? "Checking\u2026" : "Check fitness"));
    return /* @__PURE__ */ React.createElement(
      Section,
      {
        title: "Fit to train on?",
        controls,
        note: isOutdated ? OUTDATED : verdict?.headline ?? PURPOSE
      },
      action.problem && /* @__PURE__ */ React.createElement(Alert14, { severity: "error" }, action.problem),
      !isOutdated && verdict?.problems.length > 0 && /* @__PURE__ */ React.createElement(Stack23, { divider: /* @__PURE__ */ React.createElement(Divider, null), sx: CARD }, verdict.problems.map((problem) => /* @__PURE__ */ React.createElement(Problem, { key: problem.text, ...problem, onShow: () => show(problem.stages) })))
    );
  }
  function Problem({ text, advice, remedy, onShow }) {
    const prompt = usePrompt();
    const target = { stages: remedy.stages, name: remedy.target };
    return /* @__PURE__ */ React.createElement(Stack23, { "data-cy": "agv-fitness-problem", sx: { px: 1.25, py: 0.75, overflowWrap: "anywhere" } }, /* @__PURE__ */ React.createElement(Typography18, { variant: "body2" }, text), /* @__PURE__ */ React.createElement(Muted, null, advice), /* @__PURE__ */ React.createElement(Row, { justifyContent: "end", sx: { mt: 0.5 } }, /* @__PURE__ */ React.createElement(Button22, { size: "small", onClick: onShow }, "Show"), /* @__PURE__ */ React.createElement(
      Button22,
      {
        size: "small",
        variant: "outlined",
        onClick: () => prompt(remedy.step, remedy.params, target)
      },
      remedy.label
    )));
  }

  // panels/Standing.jsx
  var { Box: Box21, Button: Button23, ButtonBase: ButtonBase5, Stack: Stack24, Tooltip: Tooltip2, Typography: Typography19 } = mui;
  var MATCH2 = "fiftyone.core.stages.Match";
  function Standing({ stages }) {
    const start = useStart();
    const next = stages.find((stage) => !stage.is_done);
    return /* @__PURE__ */ React.createElement(Stack24, { "data-cy": "agv-standing", sx: { ...CARD, flex: "none" } }, /* @__PURE__ */ React.createElement(Stack24, { direction: "row", sx: { p: 0.5 } }, stages.map((stage, index) => /* @__PURE__ */ React.createElement(
      Stage,
      {
        key: stage.name,
        ...stage,
        number: index + 1,
        isNext: stage === next,
        onClick: () => start(stage)
      }
    ))), /* @__PURE__ */ React.createElement(
      Stack24,
      {
        "data-cy": "agv-next-step",
        direction: "row",
        spacing: 1,
        alignItems: "center",
        sx: { px: 1.25, py: 1, borderTop: 1, borderColor: "divider" }
      },
      /* @__PURE__ */ React.createElement(Muted, { sx: { flex: 1 } }, (next ?? stages.at(-1)).detail, "."),
      next && /* @__PURE__ */ React.createElement(
        Button23,
        {
          size: "small",
          variant: "contained",
          sx: { flex: "none" },
          onClick: () => start(next)
        },
        next.action.text
      )
    ));
  }
  function useStart() {
    const prompt = usePrompt();
    return ({ action: { step, params, condition } }) => {
      if (step === "accept_labels") return openLabels({ tab: "review" });
      if (step === "ingest") return prompt(step, params);
      if (!condition) return prompt(step, params, { stages: [], name: "The whole dataset" });
      const stages = [{ _cls: MATCH2, kwargs: [["filter", { $expr: condition }]] }];
      return prompt(step, params, { stages, name: "Not yet labelled" });
    };
  }
  function Stage({ name, is_done: isDone, detail, number: number2, isNext, onClick }) {
    const title = name[0].toUpperCase() + name.slice(1);
    const colour = isNext ? "primary.main" : "text.secondary";
    const mark = isDone ? { bgcolor: "success.main", color: "common.white" } : { border: isNext ? 2 : 1, borderColor: colour, color: colour };
    return /* @__PURE__ */ React.createElement(Tooltip2, { describeChild: true, disableInteractive: true, title: detail }, /* @__PURE__ */ React.createElement(
      ButtonBase5,
      {
        "data-cy": `agv-stage-${name}`,
        "data-done": isDone,
        "aria-label": `${title}: ${isDone ? "done" : "not yet"}`,
        "aria-current": isNext ? "step" : void 0,
        onClick,
        sx: {
          flex: "1 1 0",
          minWidth: 0,
          flexDirection: "column",
          gap: 0.25,
          py: 0.5,
          borderRadius: 1,
          "&:hover, &:focus-visible": { bgcolor: "action.hover" }
        }
      },
      /* @__PURE__ */ React.createElement(
        Box21,
        {
          sx: {
            ...mark,
            width: 22,
            height: 22,
            display: "grid",
            placeItems: "center",
            borderRadius: "50%",
            font: "600 12px/1 sans-serif"
          }
        },
        isDone ? /* @__PURE__ */ React.createElement(Icon, { name: "check", sx: { fontSize: 14 } }) : number2
      ),
      /* @__PURE__ */ React.createElement(Typography19, { variant: "body2", color: isDone || isNext ? "text.primary" : "text.secondary" }, title)
    ));
  }

  // panels/OverviewPanel.jsx
  var { Box: Box22, Button: Button24, Link: Link4, Stack: Stack25, Typography: Typography20 } = mui;
  var COLOURS3 = { leaking: "error.main", unchecked: "text.disabled" };
  var LABELS_TABS = { names: "names", doubtful: "review" };
  function OverviewPanel() {
    const [field, setField] = useChoice("field", null);
    const answer = useViewAnswer("overview.figures", { field });
    const standing = useAnswer("overview.stages", { field }, useDatasetContext());
    const { data } = answer;
    return /* @__PURE__ */ React2.createElement(Panel, { name: "overview", waits: [answer, standing] }, /* @__PURE__ */ React2.createElement(PlotlyLoader, null), standing.data?.length > 0 && /* @__PURE__ */ React2.createElement(Standing, { stages: standing.data }), data?.samples === 0 && /* @__PURE__ */ React2.createElement(Empty, { title: "No samples in this view", steps: { "Add data": "ingest" } }, "This panel counts classes, splits, sizes and batches, and lists what needs attention."), data?.samples > 0 && /* @__PURE__ */ React2.createElement(Figures, { ...data, onField: setField }));
  }
  function Figures({ fields, field, attention, charts, video, onField, ...counts }) {
    const prompt = usePrompt();
    const chooser = fields.length > 1 && /* @__PURE__ */ React2.createElement(Menu, { label: "Labels", value: field, options: fields, onChange: onField });
    const labelling = video ? "track" : "auto_label";
    const hasClasses = charts[0]?.name === "classes";
    return /* @__PURE__ */ React2.createElement(React2.Fragment, null, video ? /* @__PURE__ */ React2.createElement(VideoCounts, { ...counts, ...video }) : /* @__PURE__ */ React2.createElement(Counts, { ...counts }), /* @__PURE__ */ React2.createElement(Section, { title: "Needs attention", note: attention.length ? "" : "Nothing, in this view." }, attention.length > 0 && /* @__PURE__ */ React2.createElement(Stack25, { divider: /* @__PURE__ */ React2.createElement(mui.Divider, null), sx: CARD }, attention.map((concern) => /* @__PURE__ */ React2.createElement(Concern, { key: concern.text, ...concern })))), video ? /* @__PURE__ */ React2.createElement(ToFrames, null) : /* @__PURE__ */ React2.createElement(Fitness, { field }), hasClasses ? /* @__PURE__ */ React2.createElement(Chart, { chart: charts[0], controls: chooser }) : /* @__PURE__ */ React2.createElement(
      Section,
      {
        title: "Classes",
        controls: chooser,
        note: `Class counts ${video ? "" : "and a heat map of the boxes "}appear once there are labels.`
      },
      /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Button24, { size: "small", variant: "outlined", onClick: () => prompt(labelling) }, video ? "Track objects" : "Label objects"))
    ), /* @__PURE__ */ React2.createElement(Columns, null, charts.slice(hasClasses ? 1 : 0).map((chart) => /* @__PURE__ */ React2.createElement(Chart, { key: chart.name, chart }))), /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Button24, { size: "small", variant: "outlined", onClick: () => prompt("report") }, "Write an HTML report")));
  }
  function Counts({ samples, labels, classes }) {
    return /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Stat, { value: number(samples), label: "samples" }), /* @__PURE__ */ React2.createElement(Stat, { value: number(labels), label: "labels" }), /* @__PURE__ */ React2.createElement(Stat, { value: number(classes), label: "classes" }));
  }
  function VideoCounts({ count, noun, seconds, length, cameras, tracks }) {
    const trackCount = Object.values(tracks).reduce((sum, each) => sum + each, 0);
    return /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Amount, { count, noun }), seconds > 0 && /* @__PURE__ */ React2.createElement(Stat, { value: length.replaceAll(" ", "\xA0"), label: "of footage" }), /* @__PURE__ */ React2.createElement(Amount, { count: Object.keys(cameras).length, noun: "camera" }), /* @__PURE__ */ React2.createElement(Amount, { count: trackCount, noun: "track" }));
  }
  function Amount({ count, noun }) {
    return /* @__PURE__ */ React2.createElement(Stat, { value: number(count), label: count === 1 ? noun : `${noun}s` });
  }
  function ToFrames() {
    return /* @__PURE__ */ React2.createElement(
      Section,
      {
        title: "Training frames",
        note: "Detectors train on images. Frames keep their video's camera, time, split and tracks.",
        controls: /* @__PURE__ */ React2.createElement(ExtractFrames, null)
      }
    );
  }
  function Concern({ kind, text, remedy, action, params, condition }) {
    const prompt = usePrompt();
    const { toggle } = usePicks();
    const label = text.replace(/^\S+ /, "");
    function mend() {
      if (kind in LABELS_TABS) openLabels({ tab: LABELS_TABS[kind], ...params });
      else prompt(action, params);
    }
    return /* @__PURE__ */ React2.createElement(
      Stack25,
      {
        "data-cy": "agv-concern",
        direction: "row",
        spacing: 1,
        alignItems: "center",
        sx: { pl: 1.25, pr: 0.5, py: 0.25 }
      },
      /* @__PURE__ */ React2.createElement(
        Box22,
        {
          sx: {
            width: 8,
            height: 8,
            flex: "none",
            borderRadius: "50%",
            bgcolor: COLOURS3[kind] ?? "warning.main"
          }
        }
      ),
      /* @__PURE__ */ React2.createElement(Typography20, { variant: "body2", sx: { flex: 1, minWidth: 0, overflowWrap: "anywhere" } }, condition ? /* @__PURE__ */ React2.createElement(
        Link4,
        {
          component: "button",
          color: "inherit",
          underline: "hover",
          sx: { font: "inherit", textAlign: "left" },
          onClick: (event) => toggle({ label, match: { $expr: condition } }, event)
        },
        text
      ) : text),
      /* @__PURE__ */ React2.createElement(Button24, { size: "small", sx: { flex: "none" }, onClick: mend }, remedy)
    );
  }

  // panels/ProjectsPanel.jsx
  function ProjectsPanel() {
    const answer = useHome();
    return /* @__PURE__ */ React2.createElement(Panel, { name: "projects", waits: [answer] }, answer.data && /* @__PURE__ */ React2.createElement(Projects, { home: answer.data }));
  }

  // panels/useClockAtClip.js
  var MS_FOR_TIMELINE_TO_DRAW = 200;
  function useClockAtClip() {
    const player = recoil.useRecoilValue(state.modalLooker);
    React2.useEffect(() => {
      const firstFrame = player?.state.config.support?.[0];
      if (!firstFrame || firstFrame === 1) return;
      let timer = null;
      function step() {
        const isUntouched = player.frameNumber === firstFrame && !player.state.playing;
        if (isUntouched) player.seekToFrame(firstFrame + 1);
      }
      function stepSoon() {
        timer = setTimeout(step, MS_FOR_TIMELINE_TO_DRAW);
      }
      if (player.state.loaded) stepSoon();
      player.addEventListener("load", stepSoon);
      return () => {
        clearTimeout(timer);
        player.removeEventListener("load", stepSoon);
      };
    }, [player]);
  }

  // panels/Timeline.jsx
  var { Alert: Alert15, Box: Box23, Button: Button25 } = mui;
  var PLAYER = { width: "100%", maxHeight: 260, borderRadius: 1, bgcolor: "#000" };
  function Timeline() {
    const [chosen, choose] = useChoice("video", null);
    const { data, problem } = useAnswer("timeline.of_video", { video: chosen }, useGridContext());
    const [moment, setMoment] = React2.useState(null);
    if (problem) return /* @__PURE__ */ React2.createElement(Alert15, { severity: "error" }, problem);
    if (!data) return null;
    const { videos, video, picture, chart } = data;
    return /* @__PURE__ */ React2.createElement(
      Section,
      {
        title: "Timeline",
        note: "Tick a video in the grid, or choose it here. Click the chart to see that moment.",
        controls: /* @__PURE__ */ React2.createElement(Menu, { label: "Video", value: video, options: videos, onChange: choose }),
        "data-cy": "agv-timeline"
      },
      /* @__PURE__ */ React2.createElement(Plot, { chart, onPoint: (point) => setMoment({ video, seconds: point.customdata }) }),
      moment?.video === video && /* @__PURE__ */ React2.createElement(Player, { picture, moment })
    );
  }
  function Player({ picture, moment }) {
    const element = React2.useRef();
    React2.useEffect(() => {
      element.current.currentTime = moment.seconds + 2e-3;
    }, [moment]);
    return /* @__PURE__ */ React2.createElement(
      Box23,
      {
        component: "video",
        "data-cy": "agv-moment",
        ref: element,
        src: state.getSampleSrc(picture),
        controls: true,
        muted: true,
        sx: PLAYER
      }
    );
  }
  function Stretches() {
    const { data, problem } = useViewAnswer("timeline.stretches");
    const [chosen, choose] = useChoice("stretch", null);
    const making = useAction(useViewContext());
    const setView = state.useSetView();
    const prompt = usePrompt();
    useClockAtClip();
    if (problem) return /* @__PURE__ */ React2.createElement(Alert15, { severity: "error" }, problem);
    if (!data) return null;
    const label = data.labels.includes(chosen) ? chosen : data.labels[0];
    const options = data.labels.map((each) => [each, words(each)]);
    const withClips = (use) => async () => {
      const stages = await making.act("timeline.clips", { label });
      if (stages) use(stages);
    };
    const extract = (stages) => prompt("extract_frames", {}, { stages, name: `The stretches of ${words(label)}` });
    return /* @__PURE__ */ React2.createElement("div", { "data-cy": "agv-stretches" }, /* @__PURE__ */ React2.createElement(Chart, { chart: data.chart }), /* @__PURE__ */ React2.createElement(Row, { sx: { mt: 1 } }, /* @__PURE__ */ React2.createElement(Menu, { label: "Stretches of", value: label, options, onChange: choose }), /* @__PURE__ */ React2.createElement(Button25, { size: "small", variant: "outlined", onClick: withClips(setView) }, "Show as clips"), /* @__PURE__ */ React2.createElement(Button25, { size: "small", variant: "outlined", onClick: withClips(extract) }, "Extract frames")), making.problem && /* @__PURE__ */ React2.createElement(Alert15, { severity: "error" }, making.problem));
  }

  // panels/QualityPanel.jsx
  var { Box: Box24, Button: Button26, Slider, ToggleButton: ToggleButton3, ToggleButtonGroup: ToggleButtonGroup2 } = mui;
  var PLOTS = ["Histogram", "Box", "Violin", "Scatter"];
  var useNoun = () => recoil.useRecoilValue(state.isVideoDataset) ? "video" : "image";
  function QualityPanel() {
    const noun = useNoun();
    const [choices, setChoices] = useChoice("choices", { plot: "histogram" });
    const choose = (name) => (value) => {
      if (value) setChoices({ ...choices, [name]: value });
    };
    const degradations = useViewAnswer("quality.degradations");
    const scores = useViewAnswer("quality.metric", choices);
    const breakdown = useViewAnswer("quality.breakdown", { by: choices.by });
    const rated = degradations.data;
    const scored = scores.data;
    const grouper = rated && /* @__PURE__ */ React2.createElement(
      Menu,
      {
        label: "By",
        value: scored?.by ?? choices.by ?? rated.groupings[0],
        options: rated.groupings,
        onChange: choose("by"),
        width: 100
      }
    );
    const lasting = noun === "video" ? ", each for half of its time or more" : "";
    const isEmpty = rated && !rated.chart && !scores.loading && !scored?.scale;
    return /* @__PURE__ */ React2.createElement(Panel, { name: "quality", waits: [degradations, scores, breakdown] }, /* @__PURE__ */ React2.createElement(PlotlyLoader, null), isEmpty && /* @__PURE__ */ React2.createElement(
      Empty,
      {
        title: `No ${noun} in this view is rated yet`,
        steps: { "Tag degradations": "tag_degradations", "Score quality": "score_quality" }
      },
      "This panel shows how many ",
      noun,
      "s are noisy, blurred, hazy or dark, how their scores are spread, and the worst of them."
    ), rated && !isEmpty && /* @__PURE__ */ React2.createElement(React2.Fragment, null, noun === "video" && /* @__PURE__ */ React2.createElement(Timeline, null), noun === "video" && /* @__PURE__ */ React2.createElement(Stretches, null), rated.chart ? /* @__PURE__ */ React2.createElement(
      Chart,
      {
        chart: {
          ...rated.chart,
          note: `Of ${counted(rated.rated, `rated ${noun}`)}${lasting}. The rest of each are very low.`
        }
      }
    ) : /* @__PURE__ */ React2.createElement(Missing, { title: "Degradations", step: "tag_degradations" }, "Tag degradations"), scored && /* @__PURE__ */ React2.createElement(Scores, { ...scored, plot: choices.plot, choose, grouper }), scored === null && /* @__PURE__ */ React2.createElement(Missing, { title: "Scores", step: "score_quality" }, "Score quality"), rated.chart && breakdown.data && /* @__PURE__ */ React2.createElement(Chart, { chart: breakdown.data, controls: grouper })));
  }
  function Missing({ title, step, children }) {
    const prompt = usePrompt();
    const noun = useNoun();
    return /* @__PURE__ */ React2.createElement(Section, { title, note: `Not computed for the ${noun}s in this view.` }, /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Button26, { size: "small", variant: "contained", onClick: () => prompt(step) }, children)));
  }
  function Scores({ metrics, metric, against, scale, chart, worst, plot, choose, grouper }) {
    const prompt = usePrompt();
    const noun = useNoun();
    const options = metrics.map(({ field, name }) => [field, name]);
    const scoreButton = (noun === "image" || !scale) && /* @__PURE__ */ React2.createElement(Button26, { size: "small", onClick: () => prompt("score_quality") }, scale && metrics.some((each) => each.is_judgement) ? "More metrics" : "Score quality");
    return /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(Section, { title: "Scores", controls: scoreButton }, /* @__PURE__ */ React2.createElement(Row, { sx: { mt: 0.5 } }, /* @__PURE__ */ React2.createElement(Menu, { label: "Metric", value: metric.field, options, onChange: choose("field") }), /* @__PURE__ */ React2.createElement(
      ToggleButtonGroup2,
      {
        exclusive: true,
        size: "small",
        value: plot,
        onChange: (_, value) => choose("plot")(value)
      },
      PLOTS.map((name) => /* @__PURE__ */ React2.createElement(ToggleButton3, { key: name, value: name.toLowerCase(), sx: { py: 0.4 } }, name))
    ), plot === "scatter" && /* @__PURE__ */ React2.createElement(Menu, { label: "Against", value: against, options, onChange: choose("against") }), (plot === "box" || plot === "violin") && grouper), /* @__PURE__ */ React2.createElement(Muted, null, chart ? chart.note : `No ${noun} in this view has this metric.`), chart && /* @__PURE__ */ React2.createElement(Plot, { chart })), scale && /* @__PURE__ */ React2.createElement(Threshold, { key: metric.field, metric, scale }), scale && /* @__PURE__ */ React2.createElement(Section, { title: `${metric.lower_is_better ? "Highest" : "Lowest"} ${metric.name}` }, /* @__PURE__ */ React2.createElement(Columns, { least: 100, gap: 1, fill: true }, worst.map(({ id, picture, filepath, value }) => /* @__PURE__ */ React2.createElement(
      Thumbnail,
      {
        key: id,
        "data-cy": "agv-worst",
        id,
        picture,
        time: noun === "video" ? 0 : void 0,
        name: fileName(filepath),
        value: figure(value)
      }
    )))));
  }
  function tagFor({ is_judgement, lower_is_better, name }) {
    if (is_judgement) return "low_quality";
    return `${lower_is_better ? "high" : "low"}_${name.replaceAll(" ", "_")}`;
  }
  function Threshold({ metric, scale: { low, high } }) {
    const noun = useNoun();
    const context = useViewContext();
    const askAgain = useAskAgain();
    const picking = useAction(context);
    const tagging = useJob(context);
    const { own, pick } = usePicks();
    const chosen = own?.limit?.field === metric.field ? own.limit : null;
    const [dragged, setDragged] = React2.useState(null);
    const threshold = dragged ?? chosen?.threshold ?? (metric.lower_is_better ? high : low);
    const counting = useViewAnswer("quality.past_threshold", chosen ?? {});
    const count = chosen && !counting.loading ? counting.data : null;
    const step = 10 ** Math.floor(Math.log10((high - low || 1) / 50));
    const rounded = (value) => Number(value.toPrecision(12));
    async function show(_, value) {
      const limit = { field: metric.field, threshold: rounded(value) };
      const found = await picking.act("quality.threshold_pick", limit);
      if (found) pick({ ...found, limit });
      setDragged(null);
    }
    async function tag(name) {
      await tagging.act("quality.tag_past_threshold", { ...chosen, tag: name, count });
      askAgain();
    }
    const note = chosen ? `${Number.isInteger(count) ? counted(count, noun) : `Counting the ${noun}s`} with ${own.label}.` : `Drag to see the ${noun}s beyond it in the grid, then tag them.`;
    return /* @__PURE__ */ React2.createElement(
      Section,
      {
        title: "Threshold",
        note: picking.problem ?? counting.problem ?? tagging.problem ?? note,
        "data-cy": "agv-threshold"
      },
      /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Box24, { sx: { flex: "1 1 180px", px: 1.5, display: "flex" } }, /* @__PURE__ */ React2.createElement(
        Slider,
        {
          "aria-label": "Threshold",
          size: "small",
          min: rounded(Math.floor(low / step) * step),
          max: rounded(Math.ceil(high / step) * step),
          step,
          value: threshold,
          track: metric.lower_is_better ? "inverted" : "normal",
          valueLabelDisplay: "auto",
          valueLabelFormat: figure,
          onChange: (_, value) => setDragged(value),
          onChangeCommitted: show
        }
      )), /* @__PURE__ */ React2.createElement(Box24, { sx: { width: 220 } }, /* @__PURE__ */ React2.createElement(
        Entry,
        {
          placeholder: "Tag",
          initial: tagFor(metric),
          action: count ? `Tag ${count}` : "Tag",
          disabled: !count || dragged !== null || tagging.loading,
          onSubmit: tag
        }
      )))
    );
  }

  // panels/RestorationPanel.jsx
  function RestorationPanel() {
    const [field, setField] = useChoice("metric", "quality_score");
    const answer = useViewAnswer("restoration.figures");
    const spreads = useViewAnswer("restoration.distributions", { field });
    const { outcomes, changes, severities, metrics, batches } = answer.data ?? {};
    const options = metrics?.map(({ field: field2, name }) => [field2, name]);
    return /* @__PURE__ */ React2.createElement(Panel, { name: "restoration", waits: [answer, spreads] }, /* @__PURE__ */ React2.createElement(PlotlyLoader, null), outcomes?.length === 0 && /* @__PURE__ */ React2.createElement(
      Empty,
      {
        title: "No image in this view is restored yet",
        steps: { "Restore images": "restore" }
      },
      "This panel shows each degradation and metric before and after restoring, and the steps that each batch got."
    ), outcomes?.length > 0 && /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(Row, null, outcomes.map(({ count, pick }) => /* @__PURE__ */ React2.createElement(Stat, { key: pick.label, value: number(count), label: pick.label, pick }))), /* @__PURE__ */ React2.createElement(Charts2, { charts: changes, least: 320 }), /* @__PURE__ */ React2.createElement(Charts2, { charts: severities, least: 220 }), metrics.length > 0 && /* @__PURE__ */ React2.createElement(
      Section,
      {
        title: "Restored images",
        controls: /* @__PURE__ */ React2.createElement(Menu, { label: "Metric", value: field, options, onChange: setField })
      },
      /* @__PURE__ */ React2.createElement(Charts2, { charts: spreads.data ?? [], least: 220 })
    ), batches.length > 0 && /* @__PURE__ */ React2.createElement(Batches, { batches })));
  }
  function Charts2({ charts, least }) {
    return /* @__PURE__ */ React2.createElement(Columns, { least }, charts.map((chart) => /* @__PURE__ */ React2.createElement(Chart, { key: chart.name, chart })));
  }
  function Batches({ batches }) {
    const rows = batches.map(({ pick, images, treatments }) => ({
      pick,
      cells: [pick.label, number(images), treatments]
    }));
    return /* @__PURE__ */ React2.createElement(Section, { title: "Batches", note: "Images with the same degradations, and what became of them." }, /* @__PURE__ */ React2.createElement(
      Table,
      {
        "data-cy": "agv-batches",
        head: ["Degradations", "Images", "Treatment"],
        numbers: [1],
        rows
      }
    ));
  }

  // panels/SearchHit.jsx
  var { Box: Box25, ButtonBase: ButtonBase6, Stack: Stack26 } = mui;
  var TILE_RATIO = 4 / 3;
  var MARGIN = 1.5;
  var isClip = (hit) => hit.start !== null;
  var clock2 = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
  function SearchHit({ hit }) {
    const Tile = hit.box ? TrackTile : Thumbnail;
    return /* @__PURE__ */ React2.createElement(Box25, { sx: { display: "grid", minWidth: 0, opacity: hit.is_match === false ? 0.55 : 1 } }, /* @__PURE__ */ React2.createElement(
      Tile,
      {
        "data-cy": "agv-hit",
        id: hit.id,
        picture: hit.picture,
        time: isClip(hit) ? hit.box_at ?? (hit.start + hit.end) / 2 : void 0,
        name: hit.track || fileName(hit.filepath),
        value: hit.score.toFixed(3),
        ...hit.box && { box: hit.box }
      },
      isClip(hit) && /* @__PURE__ */ React2.createElement(Line, null, `${clock2(hit.start)} to ${clock2(hit.end)}`),
      hit.origin && /* @__PURE__ */ React2.createElement(Line, null, hit.origin),
      hit.is_match === false && /* @__PURE__ */ React2.createElement(Line, null, "No match")
    ));
  }
  function Line({ children }) {
    return /* @__PURE__ */ React2.createElement(Muted, { variant: "caption", component: "div", align: "left", lineHeight: 1.3 }, children);
  }
  function TrackTile({ id, picture, time, box, name, value, children, ...props }) {
    const [frameRatio, setFrameRatio] = React2.useState(TILE_RATIO);
    const [left, top, width, height] = box;
    const shownWidth = MARGIN * Math.max(width, height * TILE_RATIO / frameRatio);
    const percent3 = (share) => `${100 * share}%`;
    const src = state.getSampleSrc(picture);
    const measure = ({ target }) => setFrameRatio(
      (target.videoWidth ?? target.naturalWidth) / (target.videoHeight ?? target.naturalHeight)
    );
    const media = time === void 0 ? { component: "img", alt: name, src, onLoad: measure } : {
      component: "video",
      preload: "metadata",
      src: `${src}#t=${time}`,
      onLoadedMetadata: measure
    };
    return /* @__PURE__ */ React2.createElement(
      ButtonBase6,
      {
        title: name,
        onClick: () => openSample(id),
        sx: { display: "block", minWidth: 0, alignSelf: "start" },
        ...props
      },
      /* @__PURE__ */ React2.createElement(Box25, { sx: { ...FRAME, position: "relative", overflow: "hidden" } }, /* @__PURE__ */ React2.createElement(
        Box25,
        {
          style: {
            width: percent3(1 / shownWidth),
            transform: `translate(${percent3(-left - width / 2)}, ${percent3(-top - height / 2)})`
          },
          sx: { position: "absolute", left: "50%", top: "50%" }
        },
        /* @__PURE__ */ React2.createElement(Box25, { ...media, sx: { width: "100%", display: "block" } }),
        /* @__PURE__ */ React2.createElement(
          Box25,
          {
            style: {
              left: percent3(left),
              top: percent3(top),
              width: percent3(width),
              height: percent3(height)
            },
            sx: { position: "absolute", outline: "1.5px solid #ff6d04" }
          }
        )
      )),
      /* @__PURE__ */ React2.createElement(Stack26, { direction: "row", spacing: 1, justifyContent: "space-between" }, /* @__PURE__ */ React2.createElement(Muted, { variant: "caption", noWrap: true }, name), /* @__PURE__ */ React2.createElement(Muted, { variant: "caption", color: "text.primary", sx: { flex: "none" } }, value)),
      children
    );
  }

  // panels/SearchLimits.jsx
  var { MenuItem: MenuItem5, TextField: TextField8 } = mui;
  var COMPACT = { "& .MuiInputBase-input": { py: 0.6 }, "& input": { colorScheme: "inherit" } };
  function SearchLimits({ cameras, zone, limits, onChange }) {
    const [firstHour = "", lastHour = ""] = limits.hours?.split("-") ?? [];
    const set = (name) => (value) => onChange({ ...limits, [name]: value });
    const setHours = (first, last) => set("hours")(first || last ? `${first}-${last}` : "");
    return /* @__PURE__ */ React2.createElement(Row, { "data-cy": "agv-search-limits", sx: { rowGap: 1.5 } }, cameras.length > 0 && /* @__PURE__ */ React2.createElement(Cameras, { cameras, chosen: limits.camera ?? [], onChange: set("camera") }), zone && /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(
      Time,
      {
        label: `From (${limits.timezone ?? zone})`,
        value: firstHour,
        onChange: (hour) => setHours(hour, lastHour)
      }
    ), /* @__PURE__ */ React2.createElement(Time, { label: "To", value: lastHour, onChange: (hour) => setHours(firstHour, hour) }), /* @__PURE__ */ React2.createElement(Time, { label: "Since", withDay: true, value: limits.since, onChange: set("since") }), /* @__PURE__ */ React2.createElement(Time, { label: "Before", withDay: true, value: limits.before, onChange: set("before") })));
  }
  function Cameras({ cameras, chosen, onChange }) {
    return /* @__PURE__ */ React2.createElement(
      TextField8,
      {
        select: true,
        size: "small",
        label: "Cameras",
        value: chosen,
        onChange: ({ target }) => onChange(target.value),
        InputLabelProps: { shrink: true },
        SelectProps: {
          multiple: true,
          displayEmpty: true,
          renderValue: (names) => names.join(", ") || "All"
        },
        sx: { ...COMPACT, minWidth: 120, maxWidth: 220 }
      },
      cameras.map((camera) => /* @__PURE__ */ React2.createElement(MenuItem5, { key: camera, value: camera }, camera))
    );
  }
  function Time({ label, withDay, value = "", onChange }) {
    return /* @__PURE__ */ React2.createElement(
      TextField8,
      {
        size: "small",
        type: withDay ? "datetime-local" : "time",
        label,
        value,
        onChange: ({ target }) => onChange(target.value),
        InputLabelProps: { shrink: true },
        sx: COMPACT
      }
    );
  }

  // panels/useSearch.js
  function useSearch() {
    const context = useViewContext();
    const setView = state.useSetView();
    const ownStages = withoutSearch(context.view);
    const action = useAction({ ...context, view: ownStages });
    const shown = useViewAnswer("search.shown_hits");
    async function search(query) {
      const stages = await action.act("search.find_hits", query);
      if (stages) setView(stages);
    }
    const found = ownStages === context.view ? void 0 : shown.data;
    return { found, action, shown, search, clear: () => setView(ownStages) };
  }
  function withoutSearch(view) {
    const end = view.findLastIndex(recordIn) + 1;
    if (!end) return view;
    const start = Math.max(end - recordIn(view[end - 1]).stages, 0);
    return [...view.slice(0, start), ...view.slice(end)];
  }
  var recordIn = (stage) => Object.fromEntries(stage.kwargs).filter?.$comment?.agv_search;

  // panels/SearchPanel.jsx
  var { Alert: Alert16, Button: Button27, Stack: Stack27, TextField: TextField9 } = mui;
  var RESULT_COUNTS = [5, 10, 25, 50, 100];
  var PARTS = [
    ["all", "Everything"],
    ["frames", "Whole frames"],
    ["tracks", "Tracks"]
  ];
  var LARGEST_PICTURE = 3e7;
  function SearchPanel() {
    const { found, action, shown, search, clear } = useSearch();
    const choices = useAnswer("search.choices", {}, useDatasetContext());
    const context = useViewContext();
    const saving = useAction(context);
    const tagging = useJob(context);
    const selected = [...recoil.useRecoilValue(state.selectedSamples).keys()];
    const form = React2.useRef();
    const [text, setText] = React2.useState("");
    const [limits, setLimits] = React2.useState({});
    const [count, setCount] = useChoice("count", 25);
    const [among, setAmong] = useChoice("among", "all");
    const [problem, setProblem] = React2.useState();
    useClockAtClip();
    React2.useEffect(() => {
      if (!found) return;
      setText((typed) => found.text ?? typed);
      setLimits(found.limits);
    }, [JSON.stringify([found?.text, found?.limits])]);
    const { has_index: hasIndex, cameras, zone, may_have_tracks: mayHaveTracks } = choices.data ?? {};
    const isDisabled = action.loading || !hasIndex;
    function searchFor(query) {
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
      setProblem(void 0);
      searchFor({ picture: await inBase64(file) });
    }
    const showNearest = () => searchFor({ text: found.text, only_matches: false });
    return /* @__PURE__ */ React2.createElement(
      Panel,
      {
        name: "search",
        waits: [choices, action, shown, saving, tagging, { problem }],
        sx: { gap: 1.5 }
      },
      /* @__PURE__ */ React2.createElement(Stack27, { component: "form", ref: form, spacing: 1.5, onSubmit: submit }, /* @__PURE__ */ React2.createElement(Stack27, { direction: "row", spacing: 1 }, /* @__PURE__ */ React2.createElement(
        TextField9,
        {
          fullWidth: true,
          size: "small",
          placeholder: "Describe an image, such as \u201Ca truck at night\u201D",
          value: text,
          onChange: (event) => setText(event.target.value)
        }
      ), /* @__PURE__ */ React2.createElement(
        Button27,
        {
          type: "submit",
          variant: "contained",
          disabled: isDisabled || !text.trim(),
          sx: { flex: "none" }
        },
        "Search"
      )), hasIndex && (cameras.length > 0 || zone) && /* @__PURE__ */ React2.createElement(SearchLimits, { cameras, zone, limits, onChange: setLimits })),
      /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(
        Button27,
        {
          size: "small",
          variant: "outlined",
          disabled: isDisabled || !selected.length,
          onClick: searchLikeSelected
        },
        selected.length > 1 ? `Like the ${selected.length} selected samples` : "Like the selected sample"
      ), /* @__PURE__ */ React2.createElement(Button27, { size: "small", variant: "outlined", component: "label", disabled: isDisabled }, "Like a picture\u2026", /* @__PURE__ */ React2.createElement("input", { hidden: true, type: "file", accept: "image/*,.heic,.tif,.tiff", onChange: searchLikeFile })), mayHaveTracks && /* @__PURE__ */ React2.createElement(Menu, { label: "Look at", value: among, options: PARTS, onChange: setAmong }), /* @__PURE__ */ React2.createElement(
        Menu,
        {
          label: "Results",
          value: count,
          options: RESULT_COUNTS,
          onChange: setCount,
          width: 84
        }
      )),
      hasIndex === false && /* @__PURE__ */ React2.createElement(
        Empty,
        {
          title: "This dataset has no search index yet",
          steps: { "Build index": "build_index" }
        },
        "With one, this panel finds images and moments of videos by a description or by likeness."
      ),
      hasIndex && !found && !shown.loading && /* @__PURE__ */ React2.createElement(Muted, null, "Searches the current view. The best matches appear here with their scores, and in the grid."),
      found && /* @__PURE__ */ React2.createElement(Notice2, { found, disabled: isDisabled, onShowNearest: showNearest }),
      found && /* @__PURE__ */ React2.createElement(Keep, { saving, tagging, isEmpty: !found.hits.length, onClear: clear }),
      found && /* @__PURE__ */ React2.createElement(Columns, { least: 130, gap: 1, fill: true }, found.hits.map((hit) => /* @__PURE__ */ React2.createElement(SearchHit, { key: hit.id, hit })))
    );
  }
  function Notice2({ found, disabled, onShowNearest }) {
    const button = found.hides_nearest && /* @__PURE__ */ React2.createElement(Button27, { size: "small", disabled, onClick: onShowNearest, sx: { flex: "none" } }, "Show the nearest");
    if (found.found_nothing || !found.hits.length) {
      return /* @__PURE__ */ React2.createElement(Alert16, { "data-cy": "agv-search-notice", severity: "info" }, /* @__PURE__ */ React2.createElement("div", null, found.notice || "Nothing was found."), button);
    }
    const rest = found.hides_nearest && `Nothing else is like \u201C${found.text}\u201D.`;
    const words2 = [found.notice, rest].filter(Boolean).join(" ");
    if (!words2) return null;
    return /* @__PURE__ */ React2.createElement(Row, { "data-cy": "agv-search-notice" }, /* @__PURE__ */ React2.createElement(Muted, null, words2), button);
  }
  function Keep({ saving, tagging, isEmpty, onClear }) {
    const notify = state.useNotification();
    const refresh = useRefresh();
    async function saveView(name) {
      const answer = await saving.act("search.save_view", { name });
      if (answer !== void 0) {
        notify({ msg: `Saved the view ${name}.`, variant: "success" });
        refresh();
      }
      return answer;
    }
    async function tag(name) {
      const isTagged = await tagging.act("search.tag", { name });
      return isTagged ? name : void 0;
    }
    return /* @__PURE__ */ React2.createElement(Row, { sx: { "& form": { flex: "1 1 170px" } } }, !isEmpty && /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(Entry, { placeholder: "View name", action: "Save view", onSubmit: saveView }), /* @__PURE__ */ React2.createElement(Entry, { placeholder: "Tag name", action: "Tag", disabled: tagging.loading, onSubmit: tag })), /* @__PURE__ */ React2.createElement(Button27, { size: "small", onClick: onClear }, "Clear results"), !isEmpty && /* @__PURE__ */ React2.createElement(ExtractFrames, null));
  }

  // panels/VersionsPanel.jsx
  var { Box: Box26, Button: Button28, Chip: Chip5, Divider: Divider2, Stack: Stack28, Typography: Typography21 } = mui;
  var NOW = "now";
  var FIELDS_SHOWN = 8;
  var NO_VERSIONS = "A version keeps the samples and labels as they are, to compare with or go back to.";
  var NO_MODELS = "The project's trained detectors appear here, with their scores and data.";
  function VersionsPanel() {
    const context = useDatasetContext();
    const askAgain = useAskAgain();
    const answer = useAnswer("versions.history", {}, context);
    const saving = useAction(context);
    const restoring = useJob(context);
    const [pair, setPair] = useChoice(`pair ${context.dataset_name}`, null);
    const [toRestore, setToRestore] = React2.useState(null);
    const { versions, head, models } = answer.data ?? {};
    const save = (message) => saving.act("versions.save", { message }).finally(askAgain);
    const isKnown = (end) => end === NOW || versions?.some((version) => version.number === end);
    return /* @__PURE__ */ React2.createElement(Panel, { name: "versions", waits: [answer, saving, restoring] }, versions && pair?.every(isKnown) && /* @__PURE__ */ React2.createElement(Difference, { pair, versions, onPair: setPair, context }), versions && /* @__PURE__ */ React2.createElement(Section, { title: "History", note: !versions.length && NO_VERSIONS }, /* @__PURE__ */ React2.createElement(
      Entry,
      {
        placeholder: "What the dataset is now",
        action: "Save a version",
        disabled: saving.loading,
        onSubmit: save
      }
    ), versions.length > 0 && /* @__PURE__ */ React2.createElement(Stack28, { divider: /* @__PURE__ */ React2.createElement(Divider2, null), sx: CARD }, versions.map((version) => /* @__PURE__ */ React2.createElement(
      Version,
      {
        key: version.number,
        version,
        isHead: version.number === head,
        onCompare: () => setPair([version.number, NOW]),
        onRestore: () => setToRestore(version.number)
      }
    )))), models && /* @__PURE__ */ React2.createElement(Models, { models }), toRestore && /* @__PURE__ */ React2.createElement(
      Confirm,
      {
        title: `Go back to version ${toRestore}?`,
        action: "Restore",
        onClose: () => setToRestore(null),
        onConfirm: () => void restoring.act("versions.restore", { number: toRestore })
      },
      /* @__PURE__ */ React2.createElement(Muted, null, "The whole dataset goes back. Any unsaved changes are saved as a version first.")
    ));
  }
  function Version({ version, isHead, onCompare, onRestore }) {
    const maker = version.automatic ? `a step that ${version.author} ran` : version.author;
    const facts = [
      when(version.created_at),
      counted(version.sample_count, "sample"),
      `by ${maker}, through ${version.via}`
    ];
    if (version.partial) facts.push("half done");
    return /* @__PURE__ */ React2.createElement(
      Stack28,
      {
        "data-cy": "agv-version",
        direction: "row",
        spacing: 1,
        useFlexGap: true,
        flexWrap: "wrap",
        alignItems: "center",
        sx: { pl: 1.25, pr: 0.5, py: 0.75 }
      },
      /* @__PURE__ */ React2.createElement(
        Chip5,
        {
          size: "small",
          label: version.number,
          color: isHead ? "primary" : "default",
          title: isHead ? "The dataset comes from this version" : ""
        }
      ),
      /* @__PURE__ */ React2.createElement(Box26, { sx: { flex: "1 1 140px", minWidth: 0, overflowWrap: "anywhere" } }, /* @__PURE__ */ React2.createElement(Typography21, { fontWeight: version.automatic ? 400 : 600, lineHeight: 1.3 }, version.message), /* @__PURE__ */ React2.createElement(Muted, { lineHeight: 1.3 }, facts.join(" \xB7 "))),
      /* @__PURE__ */ React2.createElement(Button28, { size: "small", sx: { flex: "none" }, onClick: onCompare }, "Compare"),
      /* @__PURE__ */ React2.createElement(Button28, { size: "small", sx: { flex: "none" }, onClick: onRestore }, "Restore")
    );
  }
  function Difference({ pair: [a, b], versions, onPair, context }) {
    const ends = { a, b: b === NOW ? null : b };
    const { data, problem, loading } = useAnswer("versions.difference", ends, context);
    const closeButton = React2.useRef();
    React2.useEffect(() => void closeButton.current.scrollIntoView({ block: "nearest" }), [a, b]);
    const options = versions.map((version) => [version.number, `Version ${version.number}`]);
    const controls = /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(Menu, { label: "From", value: a, options, onChange: (end) => onPair([end, b]) }), /* @__PURE__ */ React2.createElement(
      Menu,
      {
        label: "To",
        value: b,
        options: [[NOW, "Now"], ...options],
        onChange: (end) => onPair([a, end])
      }
    ), /* @__PURE__ */ React2.createElement(Button28, { ref: closeButton, size: "small", onClick: () => onPair(null) }, "Close"));
    return /* @__PURE__ */ React2.createElement(
      Section,
      {
        "data-cy": "agv-difference",
        title: "Difference",
        controls,
        note: loading ? "Comparing\u2026" : problem
      },
      data && !loading && /* @__PURE__ */ React2.createElement(Changes, { ...data })
    );
  }
  function Changes({ samples, boxes, fields, changed, field, classes }) {
    const changedFields = changed.map(([name, count]) => `${name} (${number(count)})`);
    return /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(Row, null, Object.entries(samples).map(([name, { count, pick }]) => /* @__PURE__ */ React2.createElement(Stat, { key: name, value: number(count), label: name, pick }))), /* @__PURE__ */ React2.createElement(FieldNames, { title: "New fields", names: fields.added }), /* @__PURE__ */ React2.createElement(FieldNames, { title: "Removed fields", names: fields.removed }), /* @__PURE__ */ React2.createElement(FieldNames, { title: "Changed fields", names: changedFields }), /* @__PURE__ */ React2.createElement(BoxChanges, { boxes }), /* @__PURE__ */ React2.createElement(ClassChanges, { field, classes }));
  }
  function FieldNames({ title, names }) {
    if (!names.length) return null;
    const shown = names.slice(0, FIELDS_SHOWN).join(", ");
    const more = names.length > FIELDS_SHOWN ? ` and ${names.length - FIELDS_SHOWN} more` : "";
    return /* @__PURE__ */ React2.createElement(Muted, { title: names.join(", ") }, `${title}: ${shown}${more}.`);
  }
  function BoxChanges({ boxes }) {
    const rows = Object.entries(boxes).filter(([, { count }]) => count > 0).map(([change, { count, pick }]) => ({ cells: [change, number(count)], pick }));
    if (!rows.length) return null;
    return /* @__PURE__ */ React2.createElement(Table, { "data-cy": "agv-boxes", head: ["Boxes", "Count"], numbers: [1], rows });
  }
  function ClassChanges({ field, classes }) {
    if (!classes.length) return null;
    const rows = classes.map(([name, before, after]) => {
      const change = `${after > before ? "+" : "\u2212"}${number(Math.abs(after - before))}`;
      return { cells: [name, number(before), number(after), change] };
    });
    return /* @__PURE__ */ React2.createElement(Box26, { sx: { maxHeight: 220, overflow: "auto" } }, /* @__PURE__ */ React2.createElement(Table, { head: [`Class in ${field}`, "From", "To", "Change"], numbers: [1, 2, 3], rows }));
  }
  function Models({ models }) {
    const prompt = usePrompt();
    const score = (value) => value?.toFixed(3) ?? "\u2013";
    const rows = models.map((model) => ({
      cells: [
        model.number,
        `${model.dataset}, version ${model.data_version}`,
        when(model.created_at),
        score(model.scores.val_mAP),
        score(model.scores.test_mAP),
        model.download_url && /* @__PURE__ */ React2.createElement(Button28, { size: "small", href: model.download_url, download: true }, "Download")
      ]
    }));
    const trainButton = /* @__PURE__ */ React2.createElement(Button28, { size: "small", onClick: () => prompt("train") }, "Train a detector");
    return /* @__PURE__ */ React2.createElement(Section, { title: "Models", note: !models.length && NO_MODELS, controls: trainButton }, models.length > 0 && /* @__PURE__ */ React2.createElement(
      Table,
      {
        "data-cy": "agv-models",
        head: ["No.", "Data", "Trained", "Val mAP", "Test mAP", ""],
        numbers: [3, 4, 5],
        rows
      }
    ));
  }

  // parts/onlyForImages.jsx
  var SAMPLE_VIEW = "fiftyone-modal-spaces";
  var SAMPLE_TAB = "fo-sample-modal-plugin";
  function onlyForImages(Tab2) {
    return function OnlyForImages(props) {
      const isVideo = recoil.useRecoilValue(state.isVideoDataset);
      return isVideo ? /* @__PURE__ */ React2.createElement(ShowSample, null) : /* @__PURE__ */ React2.createElement(Tab2, { ...props });
    };
  }
  function ShowSample() {
    const { spaces: layout } = spaces.useSpaces(SAMPLE_VIEW);
    React2.useEffect(() => {
      const sampleTab = nodesIn(layout.root).find((node) => node.type === SAMPLE_TAB);
      if (sampleTab && !sampleTab.isActive()) layout.setNodeActive(sampleTab);
    });
    return null;
  }
  var nodesIn = (node) => [node, ...node.children.flatMap(nodesIn)];

  // teach/Picture.jsx
  var { Box: Box27, ButtonBase: ButtonBase7 } = mui;
  var COLOURS4 = { kept: "#2fb5a0", doubtful: "#ff6d04", rejected: "#d64550" };
  var percent = (share) => `${100 * share}%`;
  var areaOf = ({ box }) => box[2] * box[3];
  function Picture2({ image, chosen, onChoose }) {
    const usual = commonestClass(image.boxes);
    const smallestLast = [...image.boxes].sort((a, b) => areaOf(b) - areaOf(a));
    return /* @__PURE__ */ React2.createElement(Box27, { sx: { position: "relative", width: "fit-content", mx: "auto", overflow: "hidden" } }, /* @__PURE__ */ React2.createElement(
      Box27,
      {
        key: image.id,
        component: "img",
        alt: image.name,
        src: state.getSampleSrc(image.picture),
        sx: { display: "block", maxWidth: "100%", maxHeight: "58vh", borderRadius: 1 }
      }
    ), smallestLast.map((box) => /* @__PURE__ */ React2.createElement(
      Outline,
      {
        key: box.id,
        ...box,
        isChosen: box.id === chosen?.id,
        isNamed: image.boxes.length < 6 || box.label !== usual,
        onClick: () => onChoose(box.id)
      }
    )), image.boxes.length >= 6 && /* @__PURE__ */ React2.createElement(Box27, { sx: { ...NAME, left: 0, bottom: 0, bgcolor: "rgba(0,0,0,0.7)" } }, "Boxes without a name: ", usual));
  }
  var NAME = {
    position: "absolute",
    zIndex: 1,
    px: 0.5,
    fontSize: 11,
    lineHeight: 1.3,
    color: "#fff",
    whiteSpace: "nowrap",
    pointerEvents: "none"
  };
  function Outline({ box: [x, y, across, down], label, status, isChosen, isNamed, onClick }) {
    const colour = COLOURS4[status];
    const place = { [y < 0.04 ? "top" : "bottom"]: "100%", [x > 0.85 ? "right" : "left"]: -2 };
    return /* @__PURE__ */ React2.createElement(
      ButtonBase7,
      {
        "data-cy": "agv-box",
        "data-status": status,
        "aria-label": `${label}, ${status}`,
        "aria-current": isChosen,
        tabIndex: -1,
        disableRipple: true,
        onClick,
        style: { left: percent(x), top: percent(y), width: percent(across), height: percent(down) },
        sx: {
          position: "absolute",
          border: `2px ${status === "rejected" ? "dotted" : "solid"} ${colour}`,
          boxShadow: isChosen ? "0 0 0 2px #fff" : "none"
        }
      },
      (isChosen || isNamed && status !== "rejected") && /* @__PURE__ */ React2.createElement(Box27, { component: "span", sx: { ...NAME, ...place, bgcolor: colour } }, label)
    );
  }
  function commonestClass(boxes) {
    const counts = /* @__PURE__ */ new Map();
    for (const { label } of boxes) counts.set(label, (counts.get(label) ?? 0) + 1);
    return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0];
  }

  // teach/Corrector.jsx
  var { Alert: Alert17, Button: Button29, Stack: Stack29, Typography: Typography22 } = mui;
  var CLASS_KEYS = 9;
  var ONLY_PICKS_SAMPLES = /\.(Match|MatchTags|Exists|Select|Exclude|Limit|Skip|Take|SortBy|Shuffle)$/;
  var isDoubtful = ({ status }) => status === "doubtful";
  function Corrector({ image, field, classes, correct, onMove, onDone }) {
    const [chosenId, choose] = React2.useState(null);
    const [isTooEarly, setTooEarly] = React2.useState(false);
    const [wantsEditor, setWantsEditor] = React2.useState(false);
    const setView = state.useSetView();
    const stages = recoil.useRecoilValue(state.view);
    const canEdit = stages.every((stage) => ONLY_PICKS_SAMPLES.test(stage._cls));
    const { boxes } = image;
    const doubtful = boxes.filter(isDoubtful);
    const chosen = boxes.find(({ id }) => id === chosenId) ?? doubtful[0] ?? boxes[0];
    const withBoxes = (change) => ({ ...image, boxes: boxes.map(change) });
    const step = (by) => choose(boxes.at((boxes.indexOf(chosen) + by) % boxes.length)?.id);
    function decide(name, values, args) {
      if (!chosen) return;
      const changed = withBoxes((box) => box === chosen ? { ...box, ...values } : box);
      correct(name, changed, { label_id: chosen.id, ...args });
      const after = changed.boxes.slice(boxes.indexOf(chosen) + 1);
      const next = isDoubtful(chosen) && [...after, ...changed.boxes].find(isDoubtful);
      choose((next || chosen).id);
    }
    const keep = () => decide("judge", { status: "kept" }, { is_right: true });
    const reject = () => decide("judge", { status: "rejected" }, { is_right: false });
    const rename = (name) => decide("rename", { status: "kept", label: name }, { name });
    const allKept = () => withBoxes((box) => isDoubtful(box) ? { ...box, status: "kept" } : box);
    const acceptAll = () => correct("accept_all", allKept());
    async function edit() {
      if (!canEdit) return setWantsEditor(true);
      if (await correct("take_for_editing", allKept())) {
        runBuiltIn("annotate", { id: image.id, field_path: field });
      }
    }
    function finish() {
      if (doubtful.length) return setTooEarly(true);
      const kept = boxes.filter(({ status }) => status === "kept");
      correct("finish", { ...image, boxes: kept, is_done: true });
      onDone();
    }
    const keyed = classes.slice(0, CLASS_KEYS);
    useKeys("teach", {
      ...Object.fromEntries(keyed.map((name, index) => [index + 1, () => rename(name)])),
      a: acceptAll,
      k: keep,
      r: reject,
      e: edit,
      d: finish,
      arrowdown: () => step(1),
      arrowup: () => step(-1),
      arrowright: () => onMove(1),
      arrowleft: () => onMove(-1)
    });
    return /* @__PURE__ */ React2.createElement(Stack29, { spacing: 1, useFlexGap: true, "data-cy": "agv-corrector" }, /* @__PURE__ */ React2.createElement(Picture2, { image, chosen, onChoose: choose }), /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Key2, { name: "A", text: "Accept all", disabled: !doubtful.length, onClick: acceptAll }), /* @__PURE__ */ React2.createElement(Key2, { name: "E", text: "Draw or adjust", onClick: edit }), /* @__PURE__ */ React2.createElement(
      Key2,
      {
        name: "D",
        text: boxes.some(({ status }) => status !== "rejected") ? "Done" : "Done, and empty",
        variant: "contained",
        onClick: finish
      }
    ), /* @__PURE__ */ React2.createElement(
      Muted,
      {
        "data-cy": "agv-advice",
        color: isTooEarly && doubtful.length ? "error.main" : "text.secondary"
      },
      adviceFor(image, doubtful.length)
    )), wantsEditor && !canEdit && /* @__PURE__ */ React2.createElement(
      Alert17,
      {
        severity: "warning",
        action: /* @__PURE__ */ React2.createElement(Button29, { size: "small", onClick: () => setView([]) }, "Clear the view")
      },
      "The grid's view would hide boxes from the editor."
    ), chosen && /* @__PURE__ */ React2.createElement(Stack29, { direction: "row", spacing: 1.5, sx: { ...CARD, p: 1 } }, /* @__PURE__ */ React2.createElement(Crop, { id: image.id, picture: image.picture, box: chosen.box, least: 40, width: 96 }), /* @__PURE__ */ React2.createElement(Stack29, { spacing: 0.75, useFlexGap: true, sx: { minWidth: 0 } }, /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Typography22, { "data-cy": "agv-chosen", fontWeight: 600, color: COLOURS4[chosen.status] }, inWords(chosen)), /* @__PURE__ */ React2.createElement(Muted, null, "\u2191 \u2193 for another box, \u2190 \u2192 for another image")), /* @__PURE__ */ React2.createElement(Row, { spacing: 0.5 }, /* @__PURE__ */ React2.createElement(Key2, { name: "K", text: "Keep", color: "success", onClick: keep }), /* @__PURE__ */ React2.createElement(Key2, { name: "R", text: "Reject", color: "error", onClick: reject }), keyed.map((name, index) => /* @__PURE__ */ React2.createElement(Key2, { key: name, name: index + 1, text: name, onClick: () => rename(name) })), classes.length > CLASS_KEYS && /* @__PURE__ */ React2.createElement(
      Menu,
      {
        label: "Other",
        value: "",
        options: classes.slice(CLASS_KEYS),
        onChange: rename
      }
    )))));
  }
  function adviceFor({ is_done: isDone }, doubtful) {
    if (isDone) return "This image is done.";
    if (doubtful) return `Accept or reject ${counted(doubtful, "doubtful box")} first.`;
    return "It is done once every object has a box.";
  }
  function inWords({ label, confidence, status }) {
    const chance = confidence === null ? "" : ` ${Math.round(100 * confidence)}%`;
    return `${label ?? "No class"}${chance}, ${status}`;
  }
  function Key2({ name, text, ...props }) {
    return /* @__PURE__ */ React2.createElement(Button29, { size: "small", variant: "outlined", sx: { py: 0.25, minWidth: 0 }, ...props }, text, " (", name, ")");
  }

  // teach/useBatch.js
  function useBatch() {
    const context = useDatasetContext();
    const answer = useAnswer("teaching.batch", {}, context);
    const refresh = useRefresh();
    const [expected, setExpected] = React2.useState({});
    const [unsaved, setUnsaved] = React2.useState(0);
    const [problem, setProblem] = React2.useState();
    const queue = React2.useRef({ last: Promise.resolve(), length: 0, failedId: null }).current;
    const isSettled = !unsaved && !answer.loading;
    React2.useEffect(() => {
      if (isSettled) setExpected({});
    }, [isSettled]);
    async function save(name, image, args) {
      if (queue.failedId === image.id) return false;
      const target = { field: answer.data.field, sample_id: image.id };
      const reply = await tryCall(`teaching.${name}`, { ...target, ...args }, context);
      if (reply.problem) {
        queue.failedId = image.id;
        setProblem(`${image.name}: ${reply.problem}`);
      }
      return !reply.problem;
    }
    async function correct(name, image, args) {
      if (!queue.length) {
        queue.failedId = null;
        setProblem();
      }
      setExpected((old) => ({ ...old, [image.id]: image }));
      setUnsaved(++queue.length);
      queue.last = queue.last.then(() => save(name, image, args));
      const isSaved = await queue.last;
      if (queue.length === 1) refresh();
      setUnsaved(--queue.length);
      return isSaved;
    }
    return {
      batch: answer.data,
      images: (answer.data?.images ?? []).map((image) => expected[image.id] ?? image),
      correct,
      loading: !isSettled,
      isSaving: unsaved > 0,
      problem: problem ?? answer.problem
    };
  }

  // teach/TeachPanel.jsx
  var { Alert: Alert18, Box: Box28, Button: Button30, ButtonBase: ButtonBase8, Stack: Stack30, Typography: Typography23 } = mui;
  var JOB_LABEL = "Teach a detector";
  function TeachPanel() {
    const review = useBatch();
    const teaching = useJob(useDatasetContext());
    const prompt = usePrompt();
    const job = useRunningRound();
    const [shownId, show] = useChoice("image", null);
    const { batch, images, correct } = review;
    const waiting = images.filter((image2) => !image2.is_done);
    const image = images.find(({ id }) => id === shownId) ?? waiting[0] ?? images[0];
    const place = images.indexOf(image);
    const move = (by) => show(images.at((place + by) % images.length).id);
    function showNextWaiting() {
      const others = [...images.slice(place + 1), ...images.slice(0, place)];
      show((others.find((other) => !other.is_done) ?? image).id);
    }
    if (!batch) {
      return /* @__PURE__ */ React2.createElement(Panel, { name: "teach", waits: [review] }, batch === null && /* @__PURE__ */ React2.createElement(Empty, { title: "Teach a detector as you label", steps: { "Start teaching": "teach" } }, "You correct a few pre-labelled images, it learns from them, and the next ones need fewer corrections. It starts from your labels, or from the classes' names."));
    }
    const isTeaching = teaching.loading || Boolean(job);
    return /* @__PURE__ */ React2.createElement(Panel, { name: "teach", waits: [review, teaching], sx: { gap: 1.5 } }, /* @__PURE__ */ React2.createElement(PlotlyLoader, null), /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Typography23, { "data-cy": "agv-done", fontWeight: 600, sx: { flex: "none" } }, images.length - waiting.length, " of ", images.length, " done"), /* @__PURE__ */ React2.createElement(Muted, { noWrap: true, title: image?.name, sx: { flex: "1 1 0" } }, image?.name), /* @__PURE__ */ React2.createElement(Button30, { size: "small", disabled: isTeaching, onClick: () => prompt("teach", batch.arguments) }, "Settings\u2026"), /* @__PURE__ */ React2.createElement(
      Button30,
      {
        size: "small",
        variant: waiting.length ? "outlined" : "contained",
        disabled: isTeaching || review.isSaving,
        onClick: () => teaching.act("teaching.again", { field: batch.field })
      },
      "Teach again"
    )), job && /* @__PURE__ */ React2.createElement(Alert18, { severity: "info" }, job.text), /* @__PURE__ */ React2.createElement(Progress3, { images, shown: image, onShow: show }), image && /* @__PURE__ */ React2.createElement(
      Corrector,
      {
        key: image.id,
        image,
        field: batch.field,
        classes: batch.classes,
        correct,
        onMove: move,
        onDone: showNextWaiting
      }
    ), /* @__PURE__ */ React2.createElement(Columns, { least: 280 }, batch.curve && /* @__PURE__ */ React2.createElement(Chart, { chart: batch.curve }), /* @__PURE__ */ React2.createElement(Section, { title: "The last round", "data-cy": "agv-notes" }, batch.notes.map((note) => /* @__PURE__ */ React2.createElement(Muted, { key: note }, note)), !image && /* @__PURE__ */ React2.createElement(Muted, null, "No image is left to correct."))));
  }
  function useRunningRound() {
    const dataset = recoil.useRecoilValue(state.datasetName);
    const jobs = recoil.useRecoilValue(recentJobs);
    return jobs.find((job) => job.label === JOB_LABEL && job.dataset === dataset && !isOver(job));
  }
  function Progress3({ images, shown, onShow }) {
    return /* @__PURE__ */ React2.createElement(Stack30, { direction: "row", sx: { gap: images.length > 60 ? 0 : "3px" } }, images.map((image) => /* @__PURE__ */ React2.createElement(
      ButtonBase8,
      {
        key: image.id,
        title: image.name,
        "aria-current": image === shown,
        tabIndex: -1,
        onClick: () => onShow(image.id),
        sx: { flex: "1 1 0", py: 0.5 }
      },
      /* @__PURE__ */ React2.createElement(
        Box28,
        {
          sx: {
            width: "100%",
            height: 8,
            borderRadius: 0.5,
            bgcolor: image.is_done ? COLOURS4.kept : "action.disabled",
            outline: image === shown ? "2px solid" : "none"
          }
        }
      )
    )));
  }

  // tracks/Strip.jsx
  var { Box: Box29, ButtonBase: ButtonBase9, Skeleton, Stack: Stack31, Typography: Typography24 } = mui;
  var CROPS = 8;
  var percent2 = (share) => `${100 * share}%`;
  var STANDINGS = {
    doubtful: { text: "doubtful", colour: COLOURS4.doubtful },
    unreviewed: { text: "no verdict", colour: "#9e9e9e" },
    accepted: { text: "accepted", colour: COLOURS4.kept },
    rejected: { text: "rejected", colour: COLOURS4.rejected },
    taken: { text: "applied", colour: COLOURS4.kept }
  };
  var titleOf = ({ label, number: number2 }) => `${label ?? "No class"} ${number2 ?? ""}`.trim();
  function TrackCard({ track, strip, length, isChosen, cut, onChoose, onCut, children }) {
    const card = React2.useRef();
    React2.useEffect(() => {
      if (isChosen) card.current.scrollIntoView({ block: "nearest" });
    }, [isChosen]);
    const { text, colour } = STANDINGS[track.standing];
    const chance = track.confidence === null ? "" : `${Math.round(100 * track.confidence)}%, `;
    return /* @__PURE__ */ React2.createElement(
      Stack31,
      {
        ref: card,
        "data-cy": "agv-track",
        "data-standing": track.standing,
        "aria-current": isChosen,
        spacing: 0.5,
        useFlexGap: true,
        onClick: onChoose,
        sx: { ...CARD, p: 1, flex: "none", ...isChosen && { borderColor: "primary.main" } }
      },
      /* @__PURE__ */ React2.createElement(Stack31, { direction: "row", spacing: 1, alignItems: "baseline" }, /* @__PURE__ */ React2.createElement(Typography24, { fontWeight: 600, noWrap: true, title: titleOf(track) }, titleOf(track)), /* @__PURE__ */ React2.createElement(Muted, { noWrap: true, sx: { flex: 1 } }, chance, "frames ", track.first_frame, " to ", track.last_frame), /* @__PURE__ */ React2.createElement(Muted, { color: colour, sx: { flex: "none" } }, text)),
      /* @__PURE__ */ React2.createElement(Span, { track, length, colour }),
      /* @__PURE__ */ React2.createElement(Crops, { strip, cut, onCut }),
      children
    );
  }
  function Span({ track, length, colour }) {
    const left = percent2((track.first_frame - 1) / length);
    const width = percent2((track.last_frame - track.first_frame + 1) / length);
    return /* @__PURE__ */ React2.createElement(Box29, { sx: { height: 3, bgcolor: "action.hover" } }, /* @__PURE__ */ React2.createElement(Box29, { style: { marginLeft: left, width }, sx: { height: 3, minWidth: 3, bgcolor: colour } }));
  }
  function Crops({ strip, cut, onCut }) {
    if (!strip) return /* @__PURE__ */ React2.createElement(Skeleton, { variant: "rounded", animation: false, height: 112 });
    if (!strip.crops.length) return /* @__PURE__ */ React2.createElement(Muted, null, "Its frames cannot be read.");
    return /* @__PURE__ */ React2.createElement(Box29, { sx: { display: "grid", gridTemplateColumns: `repeat(${CROPS}, 1fr)`, gap: 0.75 } }, strip.crops.map((crop, place) => /* @__PURE__ */ React2.createElement(
      Crop2,
      {
        key: place,
        crop,
        isAfterCut: place === cut,
        onClick: () => onCut ? onCut(place) : openSample(crop.sample_id)
      }
    )));
  }
  function Crop2({ crop: { picture, box, frame }, isAfterCut, onClick }) {
    const [x, y, across, down] = box;
    return /* @__PURE__ */ React2.createElement(
      ButtonBase9,
      {
        "data-cy": "agv-track-crop",
        "data-frame": frame,
        "aria-label": `Frame ${frame}`,
        tabIndex: -1,
        onClick,
        sx: {
          minWidth: 0,
          height: 112,
          flexDirection: "column",
          justifyContent: "flex-end",
          boxShadow: isAfterCut ? `-4px 0 0 ${COLOURS4.doubtful}` : "none"
        }
      },
      /* @__PURE__ */ React2.createElement(Box29, { sx: { position: "relative", overflow: "hidden", borderRadius: 0.5 } }, /* @__PURE__ */ React2.createElement(
        Box29,
        {
          component: "img",
          alt: "",
          src: picture,
          sx: { display: "block", maxWidth: "100%", maxHeight: 96 }
        }
      ), /* @__PURE__ */ React2.createElement(
        Box29,
        {
          style: {
            left: percent2(x),
            top: percent2(y),
            width: percent2(across),
            height: percent2(down)
          },
          sx: { position: "absolute", border: `1.5px solid ${COLOURS4.doubtful}` }
        }
      )),
      /* @__PURE__ */ React2.createElement(Muted, { variant: "caption", lineHeight: "16px" }, frame)
    );
  }

  // tracks/useStrips.js
  var MOST_KEPT = 300;
  var keyOf2 = (track) => [track.id, track.first_frame, track.last_frame, track.boxes].join();
  function useStrips({ source, place }, tracks, frames) {
    const context = useDatasetContext();
    const isSampleOpen = recoil.useRecoilValue(state.isModalActive);
    const [round, setRound] = React2.useState(0);
    const renew = () => setRound((count) => count + 1);
    React2.useEffect(() => isSampleOpen ? renew : void 0, [isSampleOpen]);
    const [strips, setStrips] = React2.useState({});
    const [isBusy, setBusy] = React2.useState(false);
    const [problem, setProblem] = React2.useState();
    const nameOf2 = (track) => [context.dataset_name, source, place, frames, keyOf2(track)].join("|");
    const missing = tracks.filter((track) => strips[nameOf2(track)]?.round !== round);
    React2.useEffect(() => {
      if (isBusy || !missing.length) return;
      setBusy(true);
      const args = { source, place, frames, ids: missing.map(({ id }) => id) };
      tryCall("tracks.strips", args, context).then((reply) => {
        const found = missing.map((track) => [
          nameOf2(track),
          { crops: [], corrections: 0, ...reply.data?.[track.id], round }
        ]);
        setStrips((old) => Object.fromEntries([...Object.entries(old).slice(-MOST_KEPT), ...found]));
        setProblem(reply.problem);
        setBusy(false);
      });
    });
    return { stripOf: (track) => strips[nameOf2(track)], renew, loading: missing.length > 0, problem };
  }

  // tracks/Splitter.jsx
  function Splitter({ sheet, track, strip, length, onSplit, onCancel }) {
    const [zooms, setZooms] = React2.useState([]);
    const [wanted, setCut] = React2.useState(1);
    const closer = useStrips(sheet, zooms.length ? [track] : [], zooms.at(-1));
    const shown = zooms.length ? closer.stripOf(track) : strip;
    const frames = shown?.crops.map(({ frame }) => frame) ?? [];
    const [first, last] = zooms.at(-1) ?? [track.first_frame, track.last_frame];
    const least = frames[0] > first ? 0 : 1;
    const most = frames.at(-1) < last ? frames.length : frames.length - 1;
    const cut = Math.min(Math.max(wanted, least), most);
    const [before, after] = [frames[cut - 1] ?? first, frames[cut] ?? last];
    function zoomTo(others) {
      setZooms(others);
      setCut(1);
    }
    const isReady = frames.length > 0;
    const canZoom = isReady && after - before > 1 && (before !== first || after !== last);
    const zoomIn = () => canZoom && zoomTo([...zooms, [before, after]]);
    const confirm = () => isReady && onSplit(after);
    useKeys("tracks", {
      arrowleft: () => setCut(cut - 1),
      arrowright: () => setCut(cut + 1),
      arrowdown: zoomIn,
      arrowup: () => zoomTo(zooms.slice(0, -1)),
      s: confirm,
      enter: confirm,
      escape: onCancel
    });
    return /* @__PURE__ */ React2.createElement(TrackCard, { track, strip: shown, length, isChosen: true, cut, onCut: setCut }, /* @__PURE__ */ React2.createElement(Row, { spacing: 0.5, "aria-busy": !isReady }, /* @__PURE__ */ React2.createElement(
      Key2,
      {
        name: "S",
        text: `Split before frame ${after}`,
        variant: "contained",
        disabled: !isReady,
        onClick: confirm
      }
    ), /* @__PURE__ */ React2.createElement(Key2, { name: "\u2193", text: `Look at ${before} to ${after}`, disabled: !canZoom, onClick: zoomIn }), /* @__PURE__ */ React2.createElement(Key2, { name: "Esc", text: "Cancel", onClick: onCancel }), /* @__PURE__ */ React2.createElement(Muted, null, closer.problem ?? "\u2190 \u2192 move the cut, \u2191 looks further again")));
  }

  // tracks/Reviewer.jsx
  var { Stack: Stack32, TextField: TextField10 } = mui;
  var CLASS_KEYS2 = 9;
  var isOpen = ({ standing }) => standing === "doubtful" || standing === "unreviewed";
  function Reviewer({ review, strips, page, chosen, onChoose, keys }) {
    const { sheet, tracks, judge } = review;
    const [mode, setMode] = React2.useState(null);
    const joining = mode?.id && tracks.find(({ id }) => id === mode.id);
    const isLocked = chosen.standing === "taken";
    const place = tracks.indexOf(chosen);
    const step = (by) => onChoose(tracks[Math.min(Math.max(place + by, 0), tracks.length - 1)]);
    function decide(args, outcome) {
      setMode(null);
      judge([chosen], args, outcome);
      const others = [...tracks.slice(place + 1), ...tracks.slice(0, place)];
      onChoose(others.find(isOpen) ?? chosen);
    }
    const accept = () => decide({ verdict: "accept" }, { standing: "accepted" });
    const reject = () => decide({ verdict: "reject" }, { standing: "rejected" });
    const rename = (label) => decide({ verdict: "rename", label }, { label, ...sheet.target && { standing: "accepted" } });
    function split(frame) {
      setMode(null);
      judge([chosen], { verdict: "split", frame });
    }
    function join() {
      if (!joining) {
        setMode({ id: chosen.id });
        return step(1);
      }
      setMode(null);
      if (joining === chosen) return;
      judge([joining, chosen], { verdict: "join" });
      onChoose(joining);
    }
    const keyed = sheet.classes.slice(0, CLASS_KEYS2);
    const verdictKeys = {
      ...Object.fromEntries(keyed.map((name, index) => [index + 1, () => rename(name)])),
      a: accept,
      r: reject,
      n: () => setMode("naming"),
      s: () => chosen.boxes > 1 && setMode("splitting"),
      j: join
    };
    const otherKeys = {
      ...keys,
      ...mode && { escape: () => setMode(null) },
      arrowdown: () => step(1),
      arrowup: () => step(-1)
    };
    useKeys("tracks", mode === "splitting" ? {} : { ...!isLocked && verdictKeys, ...otherKeys });
    const controls = isLocked ? /* @__PURE__ */ React2.createElement(Muted, null, "This track is in ", sheet.target, " now. To change it, choose that field above.") : joining ? /* @__PURE__ */ React2.createElement(Row, { spacing: 0.5 }, /* @__PURE__ */ React2.createElement(Key2, { name: "J", text: `Join to ${titleOf(joining)}`, variant: "contained", onClick: join }), /* @__PURE__ */ React2.createElement(Key2, { name: "Esc", text: "Cancel", onClick: () => setMode(null) }), /* @__PURE__ */ React2.createElement(Muted, null, "\u2191 \u2193 for the other track of the same object")) : mode === "naming" ? /* @__PURE__ */ React2.createElement(NewClass, { onName: rename, onCancel: () => setMode(null) }) : /* @__PURE__ */ React2.createElement(Row, { spacing: 0.5 }, /* @__PURE__ */ React2.createElement(Key2, { name: "A", text: "Accept", color: "success", onClick: accept }), /* @__PURE__ */ React2.createElement(Key2, { name: "R", text: "Reject", color: "error", onClick: reject }), /* @__PURE__ */ React2.createElement(Key2, { name: "S", text: "Split", disabled: chosen.boxes < 2, onClick: verdictKeys.s }), /* @__PURE__ */ React2.createElement(Key2, { name: "J", text: "Join", disabled: tracks.length < 2, onClick: join }), keyed.map((name, index) => /* @__PURE__ */ React2.createElement(Key2, { key: name, name: index + 1, text: name, onClick: () => rename(name) })), /* @__PURE__ */ React2.createElement(Key2, { name: "N", text: "Another class", onClick: verdictKeys.n }));
    const length = tracks.reduce((last, track) => Math.max(last, track.last_frame), 1);
    return /* @__PURE__ */ React2.createElement(Stack32, { spacing: 1, useFlexGap: true, sx: { flex: 1, minHeight: 0, overflow: "hidden auto" } }, page.map(
      (track) => track === chosen && mode === "splitting" ? /* @__PURE__ */ React2.createElement(
        Splitter,
        {
          key: track.id,
          sheet,
          track,
          strip: strips.stripOf(track),
          length,
          onSplit: split,
          onCancel: () => setMode(null)
        }
      ) : /* @__PURE__ */ React2.createElement(
        TrackCard,
        {
          key: track.id,
          track,
          strip: strips.stripOf(track),
          length,
          isChosen: track === chosen,
          onChoose: () => mode !== "splitting" && onChoose(track)
        },
        track === chosen && /* @__PURE__ */ React2.createElement("div", { onClick: (event) => event.stopPropagation() }, controls)
      )
    ));
  }
  function NewClass({ onName, onCancel }) {
    function press({ key, target, nativeEvent }) {
      if (key === "Escape") onCancel();
      if (key === "Enter" && !nativeEvent.isComposing && target.value.trim()) {
        onName(target.value.trim());
      }
    }
    return /* @__PURE__ */ React2.createElement(
      TextField10,
      {
        autoFocus: true,
        size: "small",
        placeholder: "The class, and then Enter",
        onKeyDown: press,
        onBlur: onCancel,
        inputProps: { "aria-label": "The new class", sx: { py: 0.5 } }
      }
    );
  }

  // tracks/useSheet.js
  function useSheet(source, place) {
    const context = useViewContext();
    const answer = useAnswer("tracks.sheet", { source, place }, context);
    const refresh = useRefresh();
    const [expected, setExpected] = React2.useState({});
    const [unsaved, setUnsaved] = React2.useState(0);
    const [problem, setProblem] = React2.useState();
    const [undoable, setUndoable] = React2.useState([]);
    const queue = React2.useRef({ last: Promise.resolve(), length: 0 }).current;
    const isSettled = !unsaved && !answer.loading;
    React2.useEffect(() => {
      if (isSettled) setExpected({});
    }, [isSettled]);
    async function enqueue(send) {
      if (!queue.length) setProblem();
      setUnsaved(++queue.length);
      queue.last = queue.last.then(send);
      const reply = await queue.last;
      if (reply.problem) setProblem(reply.problem);
      if (queue.length === 1) refresh();
      setUnsaved(--queue.length);
      return reply;
    }
    function judge(tracks, args, outcome = {}) {
      const [track] = tracks;
      const at = { source: answer.data.source, place: answer.data.place };
      const all = { ...at, ids: tracks.map(({ id }) => id), ...args };
      setExpected((old) => ({ ...old, [track.id]: { ...old[track.id], ...outcome } }));
      const saved = enqueue(() => tryCall("tracks.judge", all, context));
      setUndoable((old) => [...old, { track, saved }]);
      saved.then((reply) => {
        if (reply.problem) setUndoable((old) => old.filter((entry) => entry.saved !== saved));
      });
    }
    function undo() {
      const last = undoable.at(-1);
      if (!last) return void 0;
      setUndoable((old) => old.slice(0, -1));
      setExpected((old) => ({ ...old, [last.track.id]: last.track }));
      enqueue(async () => {
        const { data: token } = await last.saved;
        return token ? tryCall("tracks.undo", { token }, context) : {};
      });
      return last.track;
    }
    return {
      sheet: answer.data,
      tracks: (answer.data?.tracks ?? []).map((track) => ({ ...track, ...expected[track.id] })),
      judge,
      undo,
      canUndo: undoable.length > 0,
      forgetVerdicts: () => setUndoable([]),
      loading: !isSettled,
      isSaving: unsaved > 0,
      problem: problem ?? answer.problem
    };
  }

  // tracks/TracksPanel.jsx
  var { Button: Button31 } = mui;
  var PAGE_SIZE = 6;
  function TracksPanel() {
    const [source, setSource] = useChoice("source", null);
    const [place, setPlace] = useChoice("place", null);
    const [chosenId, setChosenId] = React2.useState(null);
    const review = useSheet(source, place);
    const job = useJob(useViewContext());
    const { sheet, tracks } = review;
    React2.useEffect(() => {
      if (!review.loading && sheet?.place && sheet.place !== place) setPlace(sheet.place);
    }, [review.loading, sheet?.place]);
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
      const keys2 = sheet.places.map(([key]) => key);
      if (keys2.length > 1) turnTo(keys2.at((keys2.indexOf(sheet.place) + by) % keys2.length));
    }
    const undo = () => setChosenId(review.undo()?.id ?? chosenId);
    const carry = () => run("carry");
    const keys = { u: undo, c: carry, arrowright: () => move(1), arrowleft: () => move(-1) };
    useKeys("tracks", sheet?.place && !chosen ? keys : {});
    return /* @__PURE__ */ React2.createElement(Panel, { name: "tracks", waits: [review, strips, job], sx: { gap: 1 } }, sheet?.source && /* @__PURE__ */ React2.createElement(Row, null, /* @__PURE__ */ React2.createElement(Menu, { label: "From", value: sheet.source, options: sheet.sources, onChange: setSource }), sheet.place && /* @__PURE__ */ React2.createElement(Menu, { label: "In", value: sheet.place, options: sheet.places, onChange: turnTo }), sheet.target && /* @__PURE__ */ React2.createElement(Apply, { tracks, target: sheet.target, ...{ isBusy, run } }), /* @__PURE__ */ React2.createElement(Button31, { size: "small", disabled: !review.canUndo, onClick: undo }, "Undo (U)"), corrections > 0 && /* @__PURE__ */ React2.createElement(Key2, { name: "C", text: "Carry your corrections", disabled: isBusy, onClick: carry })), chosen && /* @__PURE__ */ React2.createElement(Muted, { "data-cy": "agv-waiting" }, adviceFor2(sheet, tracks)), chosen && /* @__PURE__ */ React2.createElement(
      Reviewer,
      {
        key: `${sheet.source} ${sheet.place}`,
        ...{ review, strips, page, chosen, keys },
        onChoose: ({ id }) => setChosenId(id)
      }
    ), sheet && !chosen && /* @__PURE__ */ React2.createElement(Empty, { title: "No tracks here", steps: { "Track objects": "track" } }, "Each object that is followed from frame to frame waits here for one verdict."));
  }
  function Apply({ tracks, target, isBusy, run }) {
    const countOf = (standing) => tracks.filter((track) => track.standing === standing).length;
    const [accepted, confident] = [countOf("accepted"), countOf("unreviewed")];
    const title = `Copies them to ${target}, as a new version`;
    return /* @__PURE__ */ React2.createElement(React2.Fragment, null, /* @__PURE__ */ React2.createElement(
      Button31,
      {
        size: "small",
        variant: "contained",
        title,
        disabled: !accepted || isBusy,
        onClick: () => run("accept", { confident: false })
      },
      accepted ? `Apply ${number(accepted)} accepted` : "Nothing to apply"
    ), confident > 0 && /* @__PURE__ */ React2.createElement(
      Button31,
      {
        size: "small",
        title,
        disabled: isBusy,
        onClick: () => run("accept", { confident: true })
      },
      accepted ? "With" : "Apply",
      " ",
      number(confident),
      " confident"
    ));
  }
  function adviceFor2({ places }, tracks) {
    const waiting = tracks.filter(isOpen).length;
    const standing = waiting ? `${number(waiting)} of ${counted(tracks.length, "track")} without a verdict.` : "Every track here has a verdict.";
    return `${standing} \u2191 \u2193 for another track${places.length > 1 ? ", \u2190 \u2192 for another video" : ""}.`;
  }

  // index.js
  var PANELS = [
    ["overview", "Overview", OverviewPanel, "analyze"],
    ["quality", "Quality", QualityPanel, "analyze"],
    ["cameras", "Cameras", CamerasPanel, "analyze"],
    ["restoration", "Restoration", RestorationPanel, "analyze"],
    ["compare", "Compare", onlyForImages(ComparePanel), "analyze", "modal"],
    ["assistant", "Assistant", AssistantPanel, "curate"],
    ["search", "Search", SearchPanel, "curate"],
    ["labels", "Labels", LabelsPanel, "curate"],
    ["teach", "Teach", TeachPanel, "curate"],
    ["tracks", "Tracks", TracksPanel, "curate"],
    ["versions", "Versions", VersionsPanel, "curate"],
    ["projects", "Projects", ProjectsPanel, "import"],
    ["upload", "Add data", UploadPanel, "import"]
  ];
  for (const [name, label, component, category, surfaces = "grid"] of PANELS) {
    plugins.registerComponent({
      name: `agv_${name}`,
      label,
      component,
      Icon: () => React2.createElement(Icon, { name, sx: { mr: 0.75 } }),
      type: plugins.PluginComponentType.Panel,
      activator: ({ dataset }) => Boolean(dataset),
      panelOptions: { surfaces, category }
    });
  }
  keepFragmentsFresh();
  addToHeader();
  showHomeWithoutDataset();
})();
