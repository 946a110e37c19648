"""Write the figures, options and defaults that the README and the manual quote.

python benchmarks/quoted [--check]

A page marks the place with `<!-- measured: NAME -->` and `<!-- end -->`, and the function of that
name in a file beside this one gives the text. `--check` only names the pages that are stale.
"""

import re
import sys

import api
import error_rates
import findings
import fits
import headlines
import reference
import rules
import sac
import speeds
from sources import ROOT

BLOCK = re.compile(r"(<!-- measured: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
WRITERS = vars(findings) | vars(fits) | vars(headlines) | vars(reference) | vars(sac) | vars(speeds)
WRITERS |= vars(api) | vars(error_rates) | vars(rules) | dict(reference.option_tables())


def refreshed(text):
    return BLOCK.sub(lambda found: f"{found[1]}\n{WRITERS[found[2]]().strip()}\n\n{found[3]}", text)


if __name__ == "__main__":
    pages = {
        page: page.read_text("utf-8") for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
    }
    stale = {page: new for page, old in pages.items() if (new := refreshed(old)) != old}
    if "--check" in sys.argv and stale:
        names = ", ".join(sorted(page.name for page in stale))
        sys.exit(f"These differ from the results: {names}. Run python benchmarks/quoted")
    for page, text in stale.items():
        page.write_text(text, "utf-8")
