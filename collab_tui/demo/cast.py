"""The demo's agents: what each has done, and what it will do."""

from collections.abc import Iterator

from collab_tui.demo.scripts import (
    Delegation,
    Prompt,
    Remark,
    Reply,
    Role,
    Step,
    UsageLimit,
    edit,
    question,
    read,
    search,
    shell,
)

_PAGES = (
    *("index", "about", "team", "careers", "contact", "press", "pricing", "features"),
    *("customers", "security", "status", "blog", "changelog", "docs", "faq", "support"),
    *("partners", "events", "terms", "privacy", "cookies", "imprint", "sitemap", "404"),
)


def _move_pages(names: tuple[str, ...]) -> Iterator[Step]:
    for name in names:
        yield read(f"pages/{name}.html", '{% extends "old.html" %}')
        yield edit(f"pages/{name}.html", '"old.html"', '"grid.html"')
        yield shell(f"npm run check -- pages/{name}.html", "No broken links or images.")


_FIX_LOGIN = Role(
    name="fix-login",
    project="website",
    past=(
        Prompt("Logging in fails on Safari, but works everywhere else. Find out why and fix it."),
        search("Set-Cookie", "src/session.js:41\nsrc/logout.js:12"),
        read("src/session.js", "res.setHeader('Set-Cookie', serialize('sid', id, options))"),
        shell("npm ls cookie", "website@2.3.0\n└── cookie@0.3.1"),
        Remark(
            "I found the cause. The session cookie has **no `SameSite` attribute**:\n\n"
            "```js\nserialize('sid', id, { httpOnly: true, sameSite: 'none' })\n```\n\n"
            "1. `cookie` 0.3.1 does not know the value `none`, and drops it.\n"
            "2. Safari then keeps the cookie from the login frame.\n\n"
            "A newer `cookie` fixes both."
        ),
    ),
    ago=6 * 3600 + 2 * 60,
    future=(
        shell("npm install cookie@latest", "changed 1 package in 2s", needs_permission=True),
        shell("npm test -- session", "18 passing"),
        Reply("Logging in works on Safari now. I upgraded `cookie`, and all 18 tests pass."),
    ),
)
_REFUNDS = Role(
    name="refunds",
    project="shop",
    past=(
        Prompt("Add partial refunds to the orders API."),
        read("orders/refunds.py"),
        search("shipping_fee", "orders/totals.py:27\norders/refunds.py:58"),
        edit("orders/refunds.py", "def refund(order):", "def refund(order, items):"),
        Remark("Items can be refunded one by one. The policy says nothing about shipping."),
    ),
    ago=4 * 60,
    future=(
        question(
            "Should a partial refund include shipping?",
            Never="Only a full refund returns it",
            Proportional="Return the refunded items' share",
        ),
        edit("orders/totals.py", "shipping_fee", "refundable_shipping(order, items)"),
        shell("pytest tests/orders", "64 passed in 3.1s"),
        Reply("Partial refunds are in, with shipping handled as you chose. All 64 tests pass."),
    ),
    model="claude-opus-4-5",
)
_ALT_TEXT = Role(
    name="alt-text",
    project="website",
    past=(
        Prompt("Write alt text for every image that has none."),
        search("<img(?![^>]*alt=)", "37 matches in 12 files"),
        edit("pages/team.html", "<img src=", '<img alt="The team at its summer outing" src='),
        UsageLimit(resets_in=2 * 3600),
    ),
    ago=9 * 60,
)
_TRANSLATIONS = Role(
    name="translations",
    project="website",
    past=(
        Prompt("Translate the site into Spanish."),
        read("pages/index.html"),
        edit("es/index.html", "Welcome", "Bienvenidos"),
    ),
    ago=31 * 60,
    future=(edit("es/about.html", "About us", "Quiénes somos"),),
    tasks=(
        ("List the pages", "completed"),
        ("Translate each page", "in_progress"),
        ("Check the links", "pending"),
    ),
    has_died=True,
)
_SITEMAP = Role(
    name="sitemap",
    project="website",
    past=(
        Prompt("Generate a sitemap as part of the build."),
        read("build.js"),
        edit("build.js", "await copyAssets()", "await copyAssets()\nawait writeSitemap()"),
        shell("npm run build", "Wrote 24 pages and sitemap.xml"),
        Reply(
            "The build now writes `sitemap.xml`, with 22 of the 24 pages.\n\n"
            "| Left out | Why |\n|---|---|\n"
            "| `404.html` | It is an error page |\n| `status.html` | It is marked `noindex` |"
        ),
    ),
    ago=6 * 60,
    model="claude-haiku-4-5",
)
_REDESIGN = Role(
    name="redesign",
    project="website",
    past=(
        Prompt("Move every page to the new grid layout."),
        Delegation(
            kind="Explore",
            brief="List the pages that use the old layout",
            calls=(search('extends "old.html"', "24 files"), read("layouts/grid.html")),
            answer="All 24 pages in `pages/` extend `old.html`.",
        ),
        Remark("There are 24 pages. I will move and check them one at a time."),
        *_move_pages(_PAGES[:8]),
    ),
    ago=0,
    future=(
        *_move_pages(_PAGES[8:]),
        shell("git rm layouts/old.html", "rm 'layouts/old.html'", needs_permission=True),
        Reply("All 24 pages use the grid layout, and the old one is gone."),
    ),
    model="claude-opus-4-5",
    tasks=(
        ("List the pages", "completed"),
        ("Move each page", "in_progress"),
        ("Remove the old layout", "pending"),
    ),
)
_VAT_REPORT = Role(
    name="vat-report",
    project="ledger",
    past=(
        Prompt("The VAT report for December is 12 cents off. Why?"),
        read("reports/vat.py"),
        search("round\\(", "reports/vat.py:88\nledger/lines.py:31"),
    ),
    ago=0,
    future=(
        read("ledger/lines.py"),
        shell("python -m reports.vat 12 --by-line", "412 lines, 12 of them rounded up twice"),
        edit("reports/vat.py", "round(line.tax, 2)", "line.tax"),
        shell("pytest tests/reports", "31 passed in 1.8s"),
        shell("python -m reports.vat 12", "The report matches the ledger."),
        Reply("Tax was rounded twice, for each line and for each invoice. The report now matches."),
    ),
)
_SCRATCH = Role(name="scratch", project="shop", past=(), ago=50 * 60)

CAST = (_FIX_LOGIN, _REFUNDS, _ALT_TEXT, _TRANSLATIONS, _SITEMAP, _REDESIGN, _VAT_REPORT, _SCRATCH)
