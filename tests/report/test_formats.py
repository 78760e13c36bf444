"""A table's figures as Markdown, LaTeX and CSV."""

from numbench.report.formats import to_csv, to_markdown
from numbench.report.latex import to_latex
from numbench.report.table import PValue, Table


def test_a_small_p_is_not_printed_as_zero():
    table = Table("t", "Title", "Caption.", ["p"], [[PValue(0.0002)], [PValue(0.0314)]])
    assert "| <0.001 |" in to_markdown(table) and " 0.031 |" in to_markdown(table)
    assert "$<$0.001" in to_latex(table)
    assert to_csv(table).splitlines()[1] == "0.0002,Caption."
