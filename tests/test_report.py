"""The report: what it finds, and the page in a real browser."""

import datetime
import random
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

import keras_bam
from keras_bam.report.periods import periods
from keras_bam.report.polarity import ClassPolarities, Polarity
from tests.files import write
from tests.reviews import reviews

CLAUSES = {
    "差评": ["物流太慢", "快递很慢", "不新鲜", "有色差", "差评", "垃圾", "东西很差"],
    "好评": ["包装不错", "很新鲜", "没有色差", "好评", "很满意", "东西很好", "速度很快"],
}
ENGLISH = {
    "差评": ["slow delivery", "the shipping was very slow", "the soup was not fresh", "terrible"],
    "好评": ["friendly staff", "no problems", "great", "the soup was really fresh"],
}
ATTACK = (
    "</td></table><script>document.title='hacked'</script><img src=x onerror=alert(1)>{{ 7*7 }}"
)


@pytest.fixture(scope="module")
def shop():
    rng, labels = random.Random(0), ["差评", "好评"] * 300
    texts = [
        ", ".join(rng.choices(rng.choice([CLAUSES, ENGLISH])[y], k=rng.randint(1, 4)))
        for y in labels
    ]
    model = keras_bam.build_bam()
    model.fit(texts, labels, epochs=6, verbose=0)
    return model


def found(remarks):
    return {remark.wording: remark.reviews for remark in remarks}


def test_complaints_name_a_fault_and_are_counted_by_review(shop):
    texts = ["包装不错，很满意，好评，但是物流太慢"] * 4 + [
        "快递很慢！快递很慢！差评，垃圾，东西很差"
    ] * 3
    texts += ["不新鲜，差评"] * 5 + ["没有色差，很新鲜"] * 6
    (category,) = shop.report(texts).categories
    assert found(category.complaints) == {"快递慢": 7, "不新鲜": 5}
    assert found(category.praise) == {"没有色差": 6, "新鲜": 6, "包装不错": 4}
    assert set(category.complaints[0].quotes) == {"物流太慢", "快递很慢"}


def test_english_complaints_are_ranked_within_each_category(shop):
    texts = ["Friendly staff but slow delivery."] * 3 + ["The shipping was very slow. Terrible!"]
    texts += ["No problems. The soup was not fresh"] * 2
    categories = shop.report(texts, categories=["Post", "Post", "post ", "Post", 7, 7]).categories
    assert [(c.name, found(c.complaints)) for c in categories] == [
        ("Post", {"slow delivery": 4}),
        ("7", {"soup not fresh": 2}),
    ]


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


def test_a_category_and_a_title_are_masked(shop):
    names = ["li@example.com", "wu@example.com", "wu@example.com"]
    report = shop.report(["friendly staff"] * 3, categories=names, title="13800137000.csv")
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
        ([f"2024-{m}-{d}" for m in range(1, 13) for d in (1, 9, 20)][::-1], ["2024-12"] * 3),
    ],
)
def test_dates_as_people_write_them(dates, expected):
    assert periods(dates)[: len(expected)] == expected


def test_dates_that_could_be_either_way_round_are_refused():
    with pytest.raises(ValueError, match="01/02/2024, the day or the month could be first"):
        periods(["01/02/2024", "03/04/2024"])


def test_labels_check_the_model_only_on_rows_that_it_did_not_learn_from(model):
    texts, labels = map(list, zip(*dict(zip(*reviews(600), strict=True)).items(), strict=True))
    wrong = "枕头和地毯和窗户和空调，还有浴室，非常失望。"
    page = model.report([*texts, wrong], [*labels, "positive"], language="en").html
    assert f"of {model.held_out.rows + 1} reviews" in page
    assert f"{wrong}<br><small>File: positive. Model: negative" in page
    assert "unchecked on this file" not in page
    assert "unchecked on this file" in model.report(texts, language="en").html


def test_counts_use_every_row_and_the_table_says_that_it_is_a_sample(model):
    report = model.report([*reviews(2_500)[0], ""], language="zh")
    assert (sum(report.overall.counts), report.overall.counts[Polarity.UNREAD]) == (2_501, 1)
    assert "2,501 条中的 2,000 条" in report.html


@pytest.fixture
def page(run, shop, tmp_path):
    shop.save(tmp_path / "m.keras")
    rows = [("text", "kind", "date", "customer", "stars")]
    rows += [
        (f"friendly staff {n}", ATTACK, f"2024-0{n % 3 + 1}-15", "Zebedee", 5) for n in range(40)
    ]
    rows += [
        (f"slow delivery li@example.com 138 0013 8000 {ATTACK}{'w' * 200}", "b", "", "Zebedee", 1)
    ] * 2
    data = write(tmp_path / "a.csv", rows)
    run(
        "report", tmp_path / "m.keras", data, "-o", tmp_path / "r.html", "--category-column", "kind"
    )
    return tmp_path / "r.html"


def test_details_are_masked_and_other_columns_stay_out(page):
    html = page.read_text("utf-8")
    assert "2024-02-15" in html
    assert not [
        secret for secret in ("example", "0013", "Zebedee", str(page.parent)) if secret in html
    ]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize("width", [360, 1280])
def test_in_a_browser_it_fits_searches_and_runs_nothing_of_a_review(page, width):
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        tab, events = browser.new_page(viewport={"width": width, "height": 700}, offline=True), []
        for kind in ("request", "dialog", "pageerror", "console"):
            tab.on(kind, lambda event: events.append(event))
        tab.goto(page.as_uri())

        rows = tab.locator("#reviews tbody tr:visible")
        assert rows.count() == 25
        tab.fill("#query", "SLOW")
        assert rows.count() == 2
        assert ATTACK in rows.first.inner_text()
        assert rows.first.locator("mark").count() > 0
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert (tab.title(), [event.url for event in events]) == (
            "What the reviews say",
            [page.as_uri()],
        )
