"""The quality panel: severities by kind, and the distribution of each metric."""

import fiftyone as fo
import fiftyone.operators as foo
from fiftyone import ViewField
from fiftyone.operators import types

from agenticvision.panels import charts

_PLUGIN = "@agenticvision/plugin"
_CONFIG = {"displayModeBar": False, "scrollZoom": False}
_LAYOUT = {
    "margin": {"l": 56, "r": 16, "t": 12, "b": 48},
    "dragmode": False,
    "yaxis": {"title": {"text": "Images"}},
}


class QualityPanel(foo.Panel):
    @property
    def config(self) -> foo.PanelConfig:
        return foo.PanelConfig(name="agv_quality", label="Image quality", icon="high_quality")

    def on_load(self, ctx: foo.ExecutionContext) -> None:
        self.refresh(ctx)

    def on_change_ctx(self, ctx: foo.ExecutionContext) -> None:
        self.refresh(ctx)

    def refresh(self, ctx: foo.ExecutionContext) -> None:
        metrics = list(charts.metric_fields(ctx.view))
        chosen = ctx.panel.state.metric
        metric = chosen if chosen in metrics else next(iter(metrics), None)
        ctx.panel.state.metric = metric
        ctx.panel.state.severities = charts.severity_traces(ctx.view)
        ctx.panel.state.histogram = charts.histogram_traces(ctx.view, metric) if metric else []

    def filter_by_severity(self, ctx: foo.ExecutionContext) -> None:
        kind, severity = ctx.params["id"].split(":")
        self._narrow(ctx, ViewField(f"severity_{kind}") == int(severity))

    def filter_by_range(self, ctx: foo.ExecutionContext) -> None:
        low, high = map(float, ctx.params["id"].split(":"))
        metric = ViewField(ctx.panel.state.metric)
        self._narrow(ctx, (metric >= low) & (metric < high))

    def _narrow(self, ctx: foo.ExecutionContext, condition: fo.ViewExpression) -> None:
        ctx.ops.set_view(ctx.view.match(condition))

    def show_all(self, ctx: foo.ExecutionContext) -> None:
        ctx.ops.clear_view()

    def ask_to_tag(self, ctx: foo.ExecutionContext) -> None:
        ctx.prompt(f"{_PLUGIN}/tag_degradations", on_success=self.refresh)

    def ask_to_score(self, ctx: foo.ExecutionContext) -> None:
        ctx.prompt(f"{_PLUGIN}/score_quality", on_success=self.refresh)

    def render(self, ctx: foo.ExecutionContext) -> types.Property:
        panel = types.Object()
        self._render_severities(panel, ctx)
        self._render_metric(panel, ctx)
        return types.Property(panel, view=types.GridView(gap=1, pad=2))

    def _render_severities(self, panel: types.Object, ctx: foo.ExecutionContext) -> None:
        rated = bool(ctx.panel.state.severities)
        hint = "Click a bar to see its images." if rated else "No image in this view is rated yet."
        panel.view("severities_title", types.Header(label="Degradations", description=hint))
        if ctx.has_custom_view:
            panel.btn(
                "show_all", label="Show all images", on_click=self.show_all, variant="outlined"
            )
        if not rated:
            panel.btn(
                "tag", label="Tag degradations", on_click=self.ask_to_tag, variant="contained"
            )
            return
        legend = {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"}
        layout = _LAYOUT | {"barmode": "stack", "showlegend": True, "legend": legend}
        panel.plot(
            "severities",
            layout=layout,
            config=_CONFIG,
            height="280px",
            on_click=self.filter_by_severity,
        )

    def _render_metric(self, panel: types.Object, ctx: foo.ExecutionContext) -> None:
        fields = charts.metric_fields(ctx.view)
        field = fields.get(ctx.panel.state.metric) if ctx.panel.state.histogram else None
        hint = field.description if field else "No image in this view is scored yet."
        panel.view("metric_title", types.Header(label="Quality", description=hint))
        if fields:
            menu = types.DropdownView(compact=True)
            for name in fields:
                menu.add_choice(name, label=name.removeprefix("quality_"))
            panel.enum("metric", list(fields), view=menu, on_change=self.refresh)
        if field is None:
            panel.btn(
                "score", label="Score quality", on_click=self.ask_to_score, variant="contained"
            )
            return
        layout = _LAYOUT | {"bargap": 0.05, "showlegend": False}
        panel.plot(
            "histogram",
            layout=layout,
            config=_CONFIG,
            height="240px",
            on_click=self.filter_by_range,
        )
