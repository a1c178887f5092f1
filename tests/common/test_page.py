import html.parser

import pandas as pd
from matplotlib.figure import Figure

from hicarn_jax.common.page import Page, plot_text
from hicarn_jax.common.spreadsheet import write_tsv

MARKUP = '"><script>alert(1)</script> $\\bad{$'


def test_text_stays_text_and_nothing_is_fetched():
    page, figure = Page(MARKUP), Figure()
    figure.suptitle(plot_text(MARKUP))
    for add in (page.heading, page.text, page.note):
        add(MARKUP)
    page.bullets([MARKUP])
    page.table(pd.DataFrame({MARKUP: [MARKUP]}))
    page.figure(figure, MARKUP)
    tags, texts = {}, []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update({tag: dict(attributes)})
    parser.handle_data = texts.append
    parser.feed(page.html())
    assert not {"script", "link"} & set(tags)
    assert texts.count(MARKUP) == 9
    assert tags["img"]["src"].startswith("data:image/png;base64,")


def test_long_tables_say_that_they_are_cut():
    page = Page("")
    page.table(pd.DataFrame({"p": [1e-9, float("nan"), 0.5]}), most=2)
    assert "1.0e-09" in page.html()
    assert "The first 2 of 3 rows" in page.html()


def test_a_spreadsheet_runs_no_formula_and_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame({"=a": ["=1+1", "@x", "-", "a\tb"], "b": [-1.5, 2, None, 4]})
    write_tsv(frame, tmp_path / "a.tsv")
    lines = (tmp_path / "a.tsv").read_text().splitlines()
    assert lines == ["'=a\tb", "'=1+1\t-1.5", "'@x\t2", "-\tNA", "a b\t4"]
