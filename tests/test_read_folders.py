"""Folders, archives, the papers' own formats, and corpora by name."""

import functools
import hashlib
import http.server
import json
import os
import shutil
import threading
import zipfile

import pytest

import keras_bam
from keras_bam import datasets
from keras_bam.datasets.download import known_files
from tests.files import write_tree

GOOD, BAD = "房间很干净，服务也很好", "早餐太差了，而且晚上很吵"


@pytest.mark.parametrize("packed", [None, "zip", "gztar"])
@pytest.mark.parametrize(
    "files",
    [
        {"pos.txt": GOOD + "\n", "neg.txt": BAD.encode("gbk"), "README.md": "about"},
        {"d/pos.txt": f"1    {GOOD}\n" * 2, "d/neg.txt": f"-1    {BAD}\n" * 2},
        {"pos/1.txt": GOOD.encode("gbk") + b"\r\r\n", "neg/1.txt": BAD, "neg/.DS_Store": b"\0"},
    ],
)
def test_a_file_or_a_folder_for_each_class(tmp_path, files, packed):
    path = write_tree(tmp_path / "data", files)
    rows = keras_bam.read(shutil.make_archive(path, packed, path) if packed else path).clean()
    assert (rows.texts, rows.labels) == ([BAD, GOOD], ["neg", "pos"])


def test_a_zip_from_chinese_windows_keeps_its_class_names(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("AAAA/1.txt", GOOD)
        archive.writestr("BBBB/1.txt", BAD)
    content = (tmp_path / "a.zip").read_bytes().replace(b"AAAA", "好评".encode("gbk"))
    (tmp_path / "a.zip").write_bytes(content.replace(b"BBBB", "差评".encode("gbk")))
    assert keras_bam.read(tmp_path / "a.zip").labels == ["好评", "差评"]


def test_damaged_files_are_named_and_the_rest_are_read(tmp_path):
    files = {"pos/1.txt": GOOD, "neg/2.txt": BAD, "neg/10.txt": BAD.encode("gbk")[:-1]}
    rows = keras_bam.read(write_tree(tmp_path, files))
    assert rows.texts == [BAD, "", GOOD]
    assert "Damaged files, whose text is left blank: neg/10.txt" in str(rows)


@pytest.mark.parametrize("names", [("train.txt", "test.txt"), ("train/a.txt", "test/a.txt")])
def test_splits_are_not_taken_for_classes(tmp_path, names):
    with pytest.raises(ValueError, match=r"holds test.*, train.*\. Name one file"):
        keras_bam.read(write_tree(tmp_path, dict.fromkeys(names, GOOD)))


def test_semeval_has_a_row_for_each_aspect(tmp_path):
    xml = """<sentences><sentence id="1"><text>Good food, bad food &amp; wine</text><aspectTerms>
    <aspectTerm term="food" polarity="positive" from="5" to="9"/>
    <aspectTerm term="food" polarity="negative" from="15" to="19"/>
    <aspectTerm term="wine" polarity="conflict" from="22" to="26"/>
    </aspectTerms></sentence><sentence><text>Hm</text></sentence></sentences>"""
    rows = keras_bam.read(write_tree(tmp_path, {"a.xml": xml}) / "a.xml").clean()
    assert rows.inputs == {"text": ["Good food, bad food & wine"] * 2, "aspect": [(5, 9), (15, 19)]}
    assert (rows.labels, rows.set_aside) == (["positive", "negative"], {"labelled conflict": 1})
    assert rows.unlabelled == {"text": ["Hm", rows.texts[0]], "aspect": ["", (22, 26)]}


def test_rumoureval_has_a_row_for_each_tweet_that_has_a_file(tmp_path, monkeypatch):
    files = {
        "data/event/1/source-tweet/1.json": {"text": "news"},
        "data/event/1/replies/2.json": {"text": "really?"},
        "data/event/1/replies/4.json": {"text": "no"},
        "data/event/1/structure.json": {"1": {"2": {"3": {"4": []}}}},
        "traindev/rumoureval-subtaskA-dev.json": {"1": "support", "2": "query", "4": "deny"},
    }
    write_tree(tmp_path / "rumoureval2017", {k: json.dumps(v) for k, v in files.items()})
    monkeypatch.setenv("KERAS_BAM_DATA", str(tmp_path))
    rows = datasets.load("rumoureval2017", "validation")
    assert set(zip(*rows.inputs.values(), rows.labels, strict=True)) == {
        ("news", "", "support"),
        ("really?", "news", "query"),
        ("no", "really?", "deny"),
    }


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """Serves a small stand-in for waimai on loopback, and yields the file."""
    content = f"label,review\n1,{GOOD}\n0,{BAD}\n".encode()
    name = "waimai/waimai_10k.csv"
    monkeypatch.setitem(known_files()[name], "sha256", hashlib.sha256(content).hexdigest())
    folder = write_tree(tmp_path / "mirror", {name: content})
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("KERAS_BAM_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.delenv("KERAS_BAM_DATA", raising=False)
        yield folder / name
        server.shutdown()


def test_a_corpus_is_downloaded_once(mirror):
    assert datasets.load("waimai").labels == ["positive", "negative"]
    mirror.unlink()
    assert datasets.load("waimai").texts == [GOOD, BAD]


def test_a_changed_or_missing_download_is_refused_and_not_kept(mirror, tmp_path):
    mirror.write_bytes(b"label,review\n1,other\n")
    with pytest.raises(ValueError, match="SHA256"):
        datasets.load("waimai")
    mirror.unlink()
    with pytest.raises(OSError, match=r"could not be downloaded.*KERAS_BAM_DATA"):
        datasets.load("waimai")
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_local_folder_comes_first_and_is_checked_too(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("KERAS_BAM_DATA", str(mirror.parent.parent))
    assert len(datasets.load("waimai")) == 2
    assert not (tmp_path / "cache").exists()
    mirror.write_bytes(b"other")
    with pytest.raises(ValueError, match="not the published file"):
        datasets.load("waimai")


@pytest.mark.skipif("KERAS_BAM_DATA" not in os.environ, reason="needs the corpora")
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("hotel", {"train": 10_000}),
        ("waimai", {"train": 11_987}),
        ("shopping", {"train": 62_774}),
        ("nlpcc-emotion", {"train": 26_396, "validation": 1_464, "test": 1_464}),
        ("ecg-sample", {"train": 2_000}),
        ("sst2", {"train": 6_920, "validation": 872, "test": 1_821}),
        ("uci-sentences", {"train": 3_000}),
        ("semeval2014-laptops", {"train": 2_313, "test": 638}),
        ("semeval2014-restaurants", {"train": 3_602, "test": 1_120}),
        ("mams", {"train": 11_186, "validation": 1_332, "test": 1_336}),
        ("phone-aspects-zh", {"train": 1_986, "test": 497}),
        ("rumoureval2017", {"train": 4_238, "validation": 281, "test": 1_049}),
    ],
)
def test_each_corpus_has_its_published_size(name, sizes):
    assert {split: len(datasets.load(name, split)) for split in sizes} == sizes
