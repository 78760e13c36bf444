"""Render one model's probes as a self-contained HTML page, for `numbench probe --report`."""

from numbench.io.records import Metrics
from numbench.io.runs import Run
from numbench.probes.tokens import TokenFacts
from numbench.report import probe_parts
from numbench.report.probe_plots import layers_plot
from numbench.report.templates import Picture, render_html


def probe_page(model: str, digits: int, metrics: Metrics, run: Run, tokens: TokenFacts) -> str:
    made = run.provenance
    return render_html(
        "probe.html",
        model=model,
        lead=[probe_parts.summary_sentence(metrics), *probe_parts.gap_sentences(metrics)],
        of_tokens=list(probe_parts.token_sentences(tokens)),
        splits=probe_parts.splits_table(tokens),
        of_probes=list(probe_parts.probe_sentences(metrics)),
        plot=Picture.of_plot(layers_plot("layers", {"": (metrics, [run])}, digits)),
        layers=probe_parts.layers_table({"": metrics}, digits),
        gaps=probe_parts.gaps_table({"": metrics}),
        origin=(
            f"{made['model']} at {made['revision']}, in {made['precision']} on {made['device']}, "
            f"with numbench {made['versions']['numbench']}, on {made['date'][:10]}."
        ),
    )
