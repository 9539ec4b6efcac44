// Draws a chart from `curation/reporting/charts`, with the App's own Plotly.
import { React, mui, plugins, recoil, state } from "../app.js";
import { joined, usePicks } from "../picks.js";
import { Muted, Row, Section } from "./layout.jsx";

const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false };
const CLICKABLE_NAME = {
  pointerEvents: "all",
  cursor: "pointer",
  "&:hover": { textDecoration: "underline" },
};
const THEMES = {
  dark: { strong: "#fff", text: "#b3b3b3", grid: "rgba(255,255,255,0.1)", hover: "#333" },
  light: { strong: "#000", text: "#4d4d4d", grid: "rgba(0,0,0,0.1)", hover: "#fff" },
};

// The App loads Plotly when it first draws a plot itself, so it is given an empty one to draw.
export function PlotlyLoader() {
  const views = plugins.useActivePlugins(plugins.PluginComponentType.Component, {});
  const View = views.find((view) => view.name === "SchemaIOComponent").component;
  const schema = { type: "object", view: { component: "PlotlyView", name: "PlotlyView" } };
  return usePlotly() ? null : (
    <div hidden>
      <View schema={schema} data={[]} />
    </div>
  );
}

function usePlotly() {
  const [Plotly, setPlotly] = React.useState(window.Plotly);
  React.useEffect(() => {
    if (Plotly) return;
    const timer = setInterval(() => setPlotly(window.Plotly), 20);
    return () => clearInterval(timer);
  }, [Plotly]);
  return Plotly;
}

export function Chart({ chart, controls }) {
  return (
    <Section title={chart.title} note={chart.note} controls={controls}>
      <Plot chart={chart} />
    </Section>
  );
}

// `onPoint` gets the point of Plotly's that was clicked.
export function Plot({ chart, onPoint }) {
  const Plotly = usePlotly();
  const element = React.useRef();
  const colours = THEMES[recoil.useRecoilValue(state.theme)] ?? THEMES.dark;
  const { toggle, isPicked } = usePicks();
  // A view of patches or clips does not have the fields that a pick goes by.
  const canPick = recoil.useRecoilValue(state.isRootView);
  const marked = chart.picks.map((picks) =>
    Array.isArray(picks) ? [...picks.keys()].filter((index) => isPicked(picks[index])) : [],
  );
  const hasNamedRows = chart.traces.every(
    (trace) => trace.orientation === "h" && trace.type === "bar",
  );

  // Plotly keeps the listener that it was given, so the latest one is held in a ref.
  const onClick = React.useRef();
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

  React.useEffect(() => {
    if (!Plotly) return;
    // Copies, since Plotly writes into what it is given.
    const { traces, layout } = structuredClone({ traces: chart.traces, layout: chart.layout });
    dimUnmarked(traces, marked);
    for (const trace of traces) trace.textfont = { color: colours.strong };

    Plotly.react(element.current, traces, themed(layout, colours), CONFIG);
    element.current.removeAllListeners("plotly_click");
    element.current.on("plotly_click", (event) => onClick.current(event));
  }, [Plotly, chart, colours, JSON.stringify(marked)]);

  React.useEffect(() => {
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
    ...(hasNamedRows && { "& .ytick text": CLICKABLE_NAME }),
  };
  return (
    <mui.Box data-cy={`agv-chart-${chart.name}`} sx={pointer || {}} onClick={clickName}>
      {chart.layout.showlegend && <Legend traces={chart.traces} />}
      <div ref={element} style={{ height: chart.height }} />
    </mui.Box>
  );
}

// A trace has one pick, or a list of them that is nested as its points are.
function pickAt(chart, point) {
  let pick = chart.picks[point.curveNumber];
  for (const index of [point.pointNumber].flat()) {
    if (Array.isArray(pick)) pick = pick[index];
  }
  return pick;
}

// All the bars in a row.
function pickOfRow(chart, row, name) {
  const picks = chart.traces.map((trace, curve) => {
    const index = trace.y.indexOf(row);
    return index < 0 ? null : pickAt(chart, { curveNumber: curve, pointNumber: index });
  });
  const parts = picks.filter(Boolean);
  return parts.length > 1 ? { ...joined(parts), label: name } : parts[0];
}

// `marked` has the indexes of each trace's picked points.
function dimUnmarked(traces, marked) {
  if (marked.every((indexes) => !indexes.length)) return;
  traces.forEach((trace, curve) => {
    trace.unselected = { marker: { opacity: 0.4 } };
    trace.selectedpoints = marked[curve];
  });
}

// Plotly's own would take half of a narrow chart.
function Legend({ traces }) {
  return (
    <Row spacing={1.25} justifyContent="flex-end">
      {traces.map(({ name, marker }) => (
        <Muted key={name} variant="caption">
          <span style={{ color: marker.color }}>■</span> {name}
        </Muted>
      ))}
    </Row>
  );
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
    yaxis: { ...axis, ...layout.yaxis },
  };
}
