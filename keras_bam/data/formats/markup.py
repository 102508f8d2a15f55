"""HTML and XML: the tables that web sites save as .xls, and SemEval's aspect terms."""

import html.parser
import re
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree

from keras_bam.core.limits import MAX_COLUMNS
from keras_bam.data.decoding import TextFile
from keras_bam.data.formats import aspects
from keras_bam.data.formats.grid import open_sheet
from keras_bam.data.options import ReadOptions
from keras_bam.data.table import Table

_EXCEL = "{urn:schemas-microsoft-com:office:spreadsheet}"
_HTML_SPACES = re.compile(r"[ \t\r\n]+")


def open_html(text: TextFile, options: ReadOptions) -> Table:
    """Opens a page's table. Several tables are as sheets named 1, 2 and so on."""
    parser = _TableParser()
    parser.feed(text.whole())
    parser.close()
    if not parser.tables:
        raise ValueError(f"{text.name} is a web page with no <table>. Save it as .xlsx or CSV.")
    sheets = {
        str(number): [["".join(cell).strip(" \n") for cell in row] for row in rows]
        for number, rows in enumerate(parser.tables, 1)
    }
    return open_sheet(text.name, sheets, options)


def open_xml(text: TextFile, options: ReadOptions) -> Table:
    """Opens an XML spreadsheet of Excel 2003, or sentences of SemEval-2014 to 2016."""
    try:
        root = ElementTree.fromstring(text.whole().lstrip())
    except ElementTree.ParseError as error:
        raise ValueError(f"{text.name} is not well-formed XML ({error}).") from None
    except DefusedXmlException:
        raise ValueError(f"{text.name} declares XML entities, and none is allowed.") from None
    if root.tag == f"{_EXCEL}Workbook":
        sheets = {
            sheet.get(f"{_EXCEL}Name", ""): list(map(_excel_row, sheet.iter(f"{_EXCEL}Row")))
            for sheet in root.iter(f"{_EXCEL}Worksheet")
        }
        return open_sheet(text.name, sheets, options)

    sentences = [
        aspects.Sentence(sentence.findtext("text", ""), _terms(sentence), sentence.get("id"))
        for sentence in root.iter("sentence")
    ]
    if not any(sentence.terms for sentence in sentences):
        raise ValueError(
            f"{text.name} has no <aspectTerm>, and no <Opinion> with a target. "
            "Of XML, only SemEval's aspect terms and Excel's spreadsheets are read."
        )
    return aspects.table(text.name, sentences)


def _terms(sentence: Element) -> list[aspects.Term]:
    def terms(tag: str, word: str) -> list[aspects.Term]:
        keys = (word, "from", "to", "polarity")
        cells = ([term.get(key, "") for key in keys] for term in sentence.iter(tag))
        return [aspects.Term(text, start, end, label) for text, start, end, label in cells]

    opinions = [term for term in terms("Opinion", "target") if term.text not in ("", "NULL")]
    return terms("aspectTerm", "term") + aspects.distinct(opinions)


def _excel_row(row: Element) -> list[str]:
    cells: list[str] = []
    for cell in row.iter(f"{_EXCEL}Cell"):
        cells += [""] * (_count(cell.get(f"{_EXCEL}Index")) - 1 - len(cells))
        cells.append("".join(text for data in cell.findall("{*}Data") for text in data.itertext()))
        cells += [""] * _count(cell.get(f"{_EXCEL}MergeAcross"))
    return cells


def _count(attribute: str | None, most: int = MAX_COLUMNS) -> int:
    return min(int(attribute), most) if attribute and attribute.isdecimal() else 0


class _TableParser(html.parser.HTMLParser):
    """Collects each table's rows. A cell is a list of pieces of text."""

    def __init__(self) -> None:
        super().__init__()
        self.tables: list[list[list[list[str]]]] = []
        # For each table that is open: its rows, and by column the last row and the cell
        # of a `rowspan`.
        self._open: list[tuple[list[Any], dict[int, tuple[int, list[str]]]]] = []
        self._cell: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "table":
            self.tables.append([])
            self._open.append((self.tables[-1], {}))
        elif tag in ("br", "p", "div", "li"):
            self._cell.append("\n")
        elif tag in ("tr", "td", "th") and self._open:
            rows, spans = self._open[-1]
            self._cell = []
            if tag == "tr" or not rows:
                rows.append([])
                self._copy_spans()
            if tag != "tr" and len(rows[-1]) <= MAX_COLUMNS:
                height = _count(dict(attrs).get("rowspan"), most=2**16)
                width = max(_count(dict(attrs).get("colspan")), 1)
                for cell in [self._cell, *[[]] * (width - 1)]:
                    spans[len(rows[-1])] = len(rows) + height - 1, cell
                    rows[-1].append(cell)
                self._copy_spans()

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th", "tr", "table"):
            self._cell = []
        if tag == "table" and self._open:
            self._open.pop()

    def handle_data(self, data: str) -> None:
        if not self.cdata_elem:  # Not in a script or a style.
            self._cell.append(_HTML_SPACES.sub(" ", data))

    def _copy_spans(self) -> None:
        rows, spans = self._open[-1]
        while (span := spans.get(len(rows[-1]))) and span[0] >= len(rows):
            rows[-1].append(span[1])
