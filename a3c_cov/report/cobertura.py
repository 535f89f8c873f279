"""`coverage.xml`: Cobertura's format, with a class for each file and a package for each folder."""

import time
from collections import defaultdict
from collections.abc import Collection
from pathlib import PurePath
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from a3c_cov import __version__
from a3c_cov.report.lines import Line, lines_of
from a3c_cov.report.result import Count, Result
from a3c_cov.report.text import printable


def render(result: Result) -> str:
    """Return the document. File names are relative to the working folder of the run."""
    folders: dict[str, dict[PurePath, dict[int, Line]]] = defaultdict(dict)
    for file in result.files:
        path = PurePath(printable(file.path))
        if lines := lines_of(file):
            folders[str(path.parent)][path] = lines
    root = Element("coverage", version=__version__, timestamp=str(int(time.time() * 1000)))
    SubElement(SubElement(root, "sources"), "source").text = "."
    packages = SubElement(root, "packages")
    everything: list[Line] = []
    for folder, files in folders.items():
        held = [line for lines in files.values() for line in lines.values()]
        package = SubElement(packages, "package", _rates(held), name=folder.replace("/", "."))
        SubElement(package, "classes").extend(_class(*item) for item in files.items())
        everything += held
    root.attrib |= _rates(everything)
    for name, count in (("lines", _run(everything)), ("branches", _taken(everything))):
        root.attrib |= {f"{name}-covered": str(count.covered), f"{name}-valid": str(count.total)}
    indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _class(path: PurePath, lines: dict[int, Line]) -> Element:
    element = Element("class", _rates(lines.values()), name=path.name, filename=str(path))
    SubElement(element, "methods")
    holder = SubElement(element, "lines")
    for number, line in lines.items():
        attributes = {"number": str(number), "hits": f"{line.run:d}", "branch": "false"}
        if line.conditions:
            covered, total = _taken([line])
            share = f"{100 * covered // total}% ({covered}/{total})"
            attributes |= {"branch": "true", "condition-coverage": share}
        SubElement(holder, "line", attributes)
    return element


def _run(lines: Collection[Line]) -> Count:
    return Count(sum(line.run for line in lines), len(lines))


def _taken(lines: Collection[Line]) -> Count:
    taken = [bool(hits) for line in lines for outcomes in line.conditions for hits in outcomes]
    return Count(sum(taken), len(taken))


def _rates(lines: Collection[Line]) -> dict[str, str]:
    return {
        "line-rate": f"{_run(lines).percent / 100:.6g}",
        "branch-rate": f"{_taken(lines).percent / 100:.6g}",
        "complexity": "0",
    }
