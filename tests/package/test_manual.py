import re

import pytest


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.fixture
def pages(pytestconfig):
    return [*pytestconfig.rootpath.glob("*.md"), *pytestconfig.rootpath.glob("docs/**/*.md")]


def test_links_lead_somewhere(pages):
    for page in pages:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            assert not anchor or anchor in anchors(target), (page, name, anchor)


def test_the_readme_leads_to_every_page(pages, pytestconfig):
    readme = (pytestconfig.rootpath / "README.md").read_text()
    names = (page.relative_to(pytestconfig.rootpath).as_posix() for page in pages)
    assert [name for name in names if f"({name})" not in readme] == ["README.md"]
