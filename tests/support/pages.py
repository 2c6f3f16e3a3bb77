"""The content of a page of `codegraph view`, and code to fill one."""

import json
import re

RING = """
    #- ring/a.py
    import ring.b
    import shop.tax
    #- ring/b.py
    import ring.c
    #- ring/c.py
    import ring.a
"""


def content(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def ids(html):
    return [node["id"] for node in content(html)["nodes"]]


def callers(folders, files):
    source = "from shop.tax import rate\n\ndef use_{}_{}():\n    return rate('FR')\n"
    every = ((folder, file) for folder in range(folders) for file in range(files))
    return {f"apps/app{a}/part{b}.py": source.format(a, b) for a, b in every}
