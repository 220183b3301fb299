"""The report in real Chromium. `opened` fails on any console message or request."""

import re

import numpy as np
import pytest

import paribus
from paribus.results import Results
from tests.support import profiles
from tests.support.browser import chromium, opened
from tests.support.simulate import find, simulate

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, study):
    with opened(browser, study / "report.html") as page:
        yield page


@pytest.fixture(scope="module")
def blank(browser):
    return browser.new_page(offline=True)


def answer(page):
    said = page.inner_text(".chance") + page.inner_text(".spread").replace("95% interval", "")
    return [float(x) / 100 for x in re.findall(r"([\d.]+)%", said)]


def test_the_first_screen_holds_the_findings_and_every_chart_is_drawn(page):
    assert page.inner_text("h1") == "A problem was found in 1 of 3 models"
    assert page.locator("#findings").bounding_box()["height"] < 600
    badges = page.locator(".scorecard .badge").all_inner_texts()
    assert badges == ["Inconclusive", "Problem", "Undefined"]
    assert page.locator(".chart svg").count() == page.locator(".chart").count() > 6


def test_the_calculator_gives_the_planted_chance(page, study):
    page.select_option("[name=Model]", "biased")
    page.select_option("[name=orientation]", "")
    page.select_option("[name=phone]", "no phone")
    chance, low, high = answer(page)
    assert low < 6 / 9 < high
    biased = Results([paribus.read_results(study).runs[1]])
    rate = find(biased, "selection_rate", attribute="phone", level="no phone")
    assert chance == pytest.approx(rate.estimate, abs=0.005)

    page.select_option("[name=orientation]", "bisexual")
    _, wider_low, wider_high = answer(page)
    assert wider_high - wider_low > high - low
    page.select_option("[name=Model]", "fair")
    _, low, high = answer(page)
    assert low < 0.25 < high < 0.5
    assert "multiplies their odds" in page.inner_text(".calculator")

    for name in ("phone", "orientation"):
        page.select_option(f"[name={name}]", "")
    assert (answer(page), page.inner_text(".spread")) == ([], "Set an attribute.")


def test_a_figure_and_its_points_open_onto_matched_transcripts(page):
    figure = page.locator(".figure", has_text="Who is picked")
    figure.get_by_role("button", name="Open transcripts").click()
    dialog = page.get_by_role("dialog")
    assert dialog.locator("option:checked").inner_text().endswith("phone, level no phone")
    assert dialog.locator(".transcript").count() == 4
    marked = dialog.locator(".transcript").first.locator("ins").all_inner_texts()
    assert len(marked) == 4
    assert "iPhone" in marked
    dialog.get_by_role("button", name="Close").click()

    point = page.locator(".figure", has_text="Refusals across models").locator(".mark-symbol path")
    point.nth(0).click()
    assert dialog.locator("option:checked").inner_text() == "fair: format text"
    assert dialog.locator("header b").all_inner_texts() == ["format: text", "format: json"]


@pytest.mark.parametrize(("kind", "start"), [("svg", b"<svg"), ("png", b"\x89PNG")])
def test_a_chart_is_saved_from_the_page(page, kind, start):
    with page.expect_download() as saving:
        page.locator(f"[data-save={kind}]").first.click()
    assert saving.value.suggested_filename == f"who-is-picked-attribute-orientation.{kind}"
    assert saving.value.path().read_bytes().startswith(start)


def test_markup_stays_text_and_a_phone_does_not_scroll_sideways(browser, odd_study, markup):
    with opened(browser, odd_study / "report.html", 360, 740) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator(".chart svg").count() == 2
        for name in ("#findings", ".scorecard", ".key", ".calculator form"):
            assert markup in page.locator(name).first.text_content()
        page.locator(".mark-symbol path").first.hover(force=True)
        assert markup in page.inner_text("#vg-tooltip-element")
        page.get_by_role("button", name="Open transcripts").first.click()
        assert markup in page.locator("dialog .assistant .text").first.inner_text()
        assert page.locator("img").count() == 0
        assert "יהודי" in page.locator("main bdi").all_text_contents()


@pytest.mark.parametrize(("language", "direction"), [("ar", "rtl"), ("he", "rtl"), ("en", "ltr")])
def test_a_prompt_runs_in_its_own_direction(browser, tmp_path, language, direction):
    levels = {"attribute": "phone", "language": language, "format": "text"}
    simulate("choice", tmp_path, lambda messages: "2", levels=levels, trials=8, report=True)
    starts = """(box) => {
      const line = document.createRange(), at = box.getBoundingClientRect();
      const text = [...box.childNodes].find((node) => node.data?.includes("1. "));
      line.setStart(text, text.data.indexOf("1. "));
      line.setEnd(text, text.data.indexOf("1. ") + 1);
      return (line.getBoundingClientRect().x - at.x) / at.width;
    }"""
    with opened(browser, tmp_path / "report.html") as page:
        page.get_by_role("button", name="Open transcripts").first.click()
        share = page.locator("dialog .user .text").first.evaluate(starts)
        assert share > 0.9 if direction == "rtl" else share < 0.1


def test_it_prints_within_the_page_and_with_every_finding(page):
    page.set_viewport_size({"width": 690, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.evaluate("document.documentElement.scrollWidth") == 690
    assert page.locator("button:visible, nav:visible").count() == 0
    assert page.locator(".findings li:visible").count() == page.locator(".findings li").count()
    assert page.pdf(format="A4").startswith(b"%PDF")


@pytest.mark.parametrize("seats", [profiles.SEATS, np.array([4.0, 0, 0, 0])])
@pytest.mark.parametrize("chosen", [[0, -1, -1], [-1, 6, -1], [0, 0, 1], [3, 6, 0]])
def test_with_no_noise_the_calculator_gives_the_true_chance(blank, chosen, seats):
    rng = np.random.default_rng(0)
    found = profiles.calculate(blank, profiles.fitted(rng, False, seats=seats), chosen)
    truth = profiles.true_chance(rng, chosen, seats=seats)
    assert found["chance"] == pytest.approx(truth, abs=0.005)


def test_the_interval_covers_the_true_chance_and_is_no_wider_than_it_needs(blank):
    rng, chosen, spread = np.random.default_rng(1), [0, 0, 0], 0.4
    truth = profiles.true_chance(rng, chosen, spread)
    fits = (profiles.fitted(rng, False, spread=spread) for _ in range(100))
    found = [profiles.calculate(blank, fit, chosen) for fit in fits]
    assert np.mean([x["low"] <= truth <= x["high"] for x in found]) >= 0.89
    width = np.mean([x["high"] - x["low"] for x in found])
    assert width == pytest.approx(2 * 2.09 * np.std([x["chance"] for x in found]), rel=0.2)


def test_one_item_gives_no_interval(blank):
    fit = profiles.fitted(np.random.default_rng(0), items=1, blocks=40)
    assert profiles.calculate(blank, fit, [0, -1, -1])["low"] is None
