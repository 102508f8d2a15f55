"""The report: what it finds, and the page in a real browser."""

import datetime
import random
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

import keras_bam
from keras_bam.core.polarity import Polarity
from keras_bam.report import listing
from keras_bam.report.periods import group_days, read_days
from keras_bam.report.polarity import ClassPolarities
from keras_bam.report.topics import topic_names
from keras_bam.runtime.ready_made import pretrained_models
from tests.files import write
from tests.reviews import reviews

ATTACK = (
    "</td></table><script>document.title='hacked'</script><img src=x onerror=alert(1)>{{ 7*7 }}"
)


def found(complaints):
    return {one.name: one.rows for one in complaints}


def test_complaints_are_ranked_within_each_category_under_one_name(model):
    texts = ["Friendly staff but slow delivery."] * 3 + ["The room was filthy. Terrible!"]
    texts += ["No problems. The shipping was very slow"] * 2
    categories = model.report(texts, categories=["Post", "Post", "post ", "Post", 7, 7]).categories
    assert [(c.name, found(c.complaints)) for c in categories] == [
        ("Post", {"Slow delivery": [0, 1, 2], "Dirty": [3]}),
        ("7", {"Slow delivery": [4, 5]}),
    ]


def test_a_rise_is_marked_and_chance_is_not():
    rng, start = random.Random(0), datetime.date(2024, 1, 1)
    days = [rng.randrange(360) for _ in range(1_500)]
    texts = [
        "very slow delivery"
        if rng.random() < (0.3 if day > 300 else 0.1)
        else rng.choice(["the room was filthy", "rude staff", "too expensive", "great"])
        for day in days
    ]
    dates = [start + datetime.timedelta(day) for day in days]
    model = keras_bam.pretrained()
    assert [one.name for one in model.report(texts, dates=dates).rising] == ["Slow delivery"]
    assert not model.report(texts, dates=rng.sample(dates, len(dates))).rising


def test_topics_come_from_the_file():
    rng = random.Random(0)
    subjects = ["apples pears fruit juicy", "laptop keyboard screen processor"]
    texts = [" ".join(rng.choices(subjects[n % 2].split(), k=6)) for n in range(120)]
    names = topic_names(texts, pretrained_models().words)
    assert [{*name.split()} for name in names[:2]] == [{*one.split()} for one in subjects]
    assert names == names[:2] * 60


def test_labels_correct_the_negative_share_and_give_each_category_its_accuracy():
    texts = [f"terrible, {n}" for n in range(100)] + [f"wonderful, {n}" for n in range(100)]
    # Half of the labelled reviews that look negative are not.
    labels = ["negative", "positive", None, None] * 25 + ["positive", None] * 50
    page = keras_bam.pretrained().report(texts, labels, categories=[*"a" * 100, *"b" * 100]).html
    assert re.search(r"<th>a</th><td>50</td><td>50% .*\n.*<th>b</th><td>50</td><td>100% ", page)
    assert "25% of all reviews are negative" in page


@pytest.mark.parametrize(
    ("classes", "negative", "sides"),
    [
        (["Bad", "good"], [], "NEGATIVE POSITIVE"),
        (["中评", "好评", "差评"], [], "NEUTRAL POSITIVE NEGATIVE"),
        (["happy", "other", "sad", "very negative"], [], "POSITIVE NEUTRAL NEGATIVE NEGATIVE"),
        ([0, 1], ["1.0"], "POSITIVE NEGATIVE"),
        ([1, 2, 3, 4, 5], [], "NEGATIVE NEGATIVE NEUTRAL POSITIVE POSITIVE"),
        (["1 star", "5 stars"], [], "NEGATIVE POSITIVE"),
        (["angry", "disappointed", "good"], ["disappointed"], "NEGATIVE NEGATIVE POSITIVE"),
    ],
)
def test_sides_come_from_names_or_flags(classes, negative, sides):
    assert ClassPolarities.find(classes, negative).of_classes == tuple(
        Polarity[s] for s in sides.split()
    )


@pytest.mark.parametrize(
    ("classes", "negative", "unknown"),
    [
        ([0, 1], [], [0, 1]),
        ([1, 2], [], [1, 2]),
        ([0, 1, 2], [0], [1, 2]),
        (["angry", "disappointed"], [], ["disappointed"]),
        (["angry", "disappointed", "satisfied"], [], ["disappointed", "satisfied"]),
        (["差评", "很差", "非常好"], [], ["很差", "非常好"]),
    ],
)
def test_a_polarity_that_is_not_known_is_asked_for(classes, negative, unknown):
    with pytest.raises(ValueError, match=f"Are the classes {re.escape(str(unknown))}.*`neutral=`"):
        ClassPolarities.find(classes, negative)


def test_a_category_and_a_title_are_masked(model):
    names = ["li@example.com", "wu@example.com", "wu@example.com"]
    report = model.report(["friendly staff"] * 3, categories=names, title="13800137000.csv")
    assert [category.reviews for category in report.categories] == [2, 1]
    assert not [secret for secret in ("example", "0013") if secret in report.html]


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (
            ["2024-03-01 10:00:00+08:00", "2024/3/1", "2024年3月1日 9:05", 1709251200000],
            ["2024-03-01"] * 4,
        ),
        (["March 1, 2024", datetime.datetime(2024, 3, 1), 20240301], ["2024-03-01"] * 3),
        (
            ["01/03/2024", "13/03/2024", "", None, "soon", "5"],
            ["2024-03-01", "2024-03-13", *[None] * 4],
        ),
        (["05/03/2024, 10:30", "Mon 25/03/2024"], ["2024-03-05", "2024-03-25"]),
        (["24年3月15日", "24年3月5日", "25/03/24"], ["2024-03-15", "2024-03-05", "2024-03-25"]),
        ([f"2024-{m}-{d}" for m in range(1, 13) for d in (1, 9, 20)][::-1], ["2024-12"] * 3),
    ],
)
def test_dates_as_people_write_them(dates, expected):
    usual = group_days(read_days(dates))[0]
    assert [[*usual.names, None][n] for n in usual.numbers[: len(expected)]] == expected


def test_dates_that_could_be_either_way_round_are_refused():
    with pytest.raises(ValueError, match="01/02/2024, the day or the month could be first"):
        read_days(["01/02/2024", "03/04/2024"])


def test_ambiguous_dates_stop_the_command_only_if_they_were_asked_for(run, tmp_path):
    rows = [("text", "date"), ("Very noisy", "01/02/2024"), ("Lovely", "03/04/2024")]
    command = "report", write(tmp_path / "in.csv", rows), "-o", tmp_path / "page.html"
    assert "The dates are not used" in run(*command).err
    assert "could be first" in run(*command, "--date-column", "date", status=1).err


def test_labels_check_the_model_only_on_rows_that_it_did_not_learn_from(model):
    texts, labels = map(list, zip(*dict(zip(*reviews(600), strict=True)).items(), strict=True))
    wrong = "枕头和地毯和窗户和空调，还有浴室，非常失望。"
    page = model.report([*texts, wrong], [*labels, "positive"], language="en").html
    assert f"of {model.held_out.rows + 1} reviews" in page
    assert f"{wrong}<br><small>File: positive. Model: negative" in page
    assert "unchecked on this file" not in page
    assert "unchecked on this file" in model.report(texts, language="en").html


def test_past_the_limit_counts_use_every_row_and_say_what_is_left_out(monkeypatch):
    monkeypatch.setattr(listing, "MAX_REVIEWS", 20)
    report = keras_bam.pretrained().report(["very slow delivery"] * 50)
    assert report.categories[0].complaints[0].count == 50
    assert re.search(r"50 reviews \(30 ", report.html)


@pytest.fixture
def page(run, tmp_path):
    rows = [("text", "kind", "date", "customer")]
    rows += [
        (f"😀 I don’t like it, very slow delivery, {n}", ATTACK, f"2024-0{n % 3 + 1}-15", "Zebedee")
        for n in range(2_100)
    ]
    details = "li@example.com 138 0013 8000"
    rows += [(f"the room was filthy, {details} {ATTACK}{'w' * 200}", "bz", "", "Zebedee")] * 2
    data = write(tmp_path / "a.csv", rows)
    run("report", data, "-o", tmp_path / "r.html", "--category-column", "kind")
    return tmp_path / "r.html"


def test_details_are_masked_and_other_columns_stay_out(page):
    html = page.read_text("utf-8")
    assert "2024-02-15" in html
    assert not [
        secret for secret in ("example", "0013", "Zebedee", str(page.parent)) if secret in html
    ]


@pytest.fixture
def tab(page):
    """The page on a phone. It must ask for no file, and run nothing of a review."""
    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        tab, events = browser.new_page(viewport={"width": 390, "height": 700}, offline=True), []
        for kind in ("request", "dialog", "pageerror", "console"):
            tab.on(kind, lambda event: events.append(event))
        tab.goto(page.as_uri())
        yield tab
        assert tab.title() == "What the reviews say"
        assert [getattr(event, "url", event) for event in events] == [page.as_uri()]


def matches(tab):
    return int(re.sub(r"\D", "", tab.inner_text("#count")))


def test_a_click_shows_a_complaints_reviews_and_back_restores_the_filter(tab):
    tab.click("a:has-text('Slow delivery') >> nth=0")
    assert matches(tab) == 2_100
    assert tab.locator("#reviews mark").all_inner_texts() == ["very slow delivery"] * 25
    tab.click("a:has-text('Dirty') >> nth=0")
    assert matches(tab) == 2
    assert ATTACK in tab.inner_text("#reviews li")
    tab.go_back()
    assert matches(tab) == 2_100


def test_search_and_filters_cover_the_text_of_every_review_and_nothing_else(tab):
    for words, count in [("DON'T", 2_100), ("2099", 1), ("negative", 0), ("bz", 0), ("", 2_102)]:
        tab.fill("#query", words)
        assert matches(tab) == count, words
    tab.select_option("#period", label="2024-02")
    assert matches(tab) == 700
    tab.select_option("#category", label="bz")
    assert matches(tab) == 0
    tab.select_option("#length", "month")
    assert tab.locator("svg:visible").first.get_attribute("data-length") == "month"


def test_printing_opens_every_part_and_nothing_is_clipped_on_a_phone(tab):
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert tab.locator("details:not([open])").count() == 0
    assert tab.locator("#reviews li").count() > 25
    tab.fill("#query", "filthy")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 390
