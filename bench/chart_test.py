#!/usr/bin/env -S python3 -B
"""Tests the chart, in TAP."""

import tempfile
from pathlib import Path
from xml.etree import ElementTree

import chart

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "chart.svg")
    chart.record("No peer", {"absent": None, "cpu": 1})
    drew_nothing = not chart.draw(path, []) and not path.exists()
    chart.record("A & B", {"<peer>": 100, "partial": 5, "cpu": 50, "gpu": None, "auto": 1})
    chart.record("A & B", {"<peer>": 800, "partial": None, "cpu": 100, "gpu": None, "auto": 1})
    chart.draw(path, ["A note"])
    svg = ElementTree.parse(path)

words = [text.text for text in svg.findall(".//{*}text")]
bars = {bar.attrib["class"]: int(bar.attrib["width"]) for bar in svg.findall("{*}g/{*}rect")}
times = "\N{MULTIPLICATION SIGN}"
checks = {
    "nothing is drawn without a peer": drew_nothing,
    "the title is kept as text": words[0] == "A & B (geometric mean of 2)",
    "only those with every time have a bar": words[1:-1:2] == ["<peer>", "gpugrep, CPU"],
    "twice and eight times as fast make four": words[2::2] == [f"1.00{times}", f"4.00{times}"],
    "bars are to scale": bars["ours"] == 4 * bars["peer"],
}
for number, (name, passed) in enumerate(checks.items(), 1):
    print(f"{'' if passed else 'not '}ok {number} - {name}")
print(f"1..{len(checks)}")
