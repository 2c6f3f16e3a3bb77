"""Names that mean the same in every project, and words that are not names at all."""

import keyword
import sys


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What linters commonly have a rule against. Naming one of these is rarely about one line.
OFTEN_BANNED = _words(
    """
    alert any breakpoint dangerouslySetInnerHTML debugger eval exec goto innerHTML localStorage
    panic print printf println require sprintf strcpy typedef unwrap utcnow var XMLHttpRequest
    """
)
# What marks the newer spelling of a promise chain, and of each alias in `typing`.
NEWER_SPELLINGS = {"then": "await", "Optional": "|", "Union": "|"} | {
    alias: f"`{alias.lower()}" for alias in _words("Dict FrozenSet List Set Tuple Type")
}
KEYWORDS = _words(
    """
    assert async await const enum global instanceof lambda let namespace never new nonlocal null
    typeof undefined unknown using
    """
)
# These are names only in backticks, and then never a local variable's.
RESERVED = frozenset(keyword.kwlist) | _words(
    """
    auto defer delete dict final float friend getattr hasattr int isinstance setattr static str
    switch then throw unsafe void volatile
    """
)
# Where a review says not to use one of these it means the package, with or without backticks.
PACKAGES = _words(
    """
    aiohttp angular anyhow argparse asyncio attrs axios bluebird boto boto3 chai chalk cheerio
    classnames clsx cypress dataclasses date-fns dayjs distutils django dotenv enzyme eslint
    express fastapi flask getopt httpx immer jest joi jquery lodash lodash-es loguru luxon
    matplotlib mobx mocha moment mongoose node-fetch nose numpy optparse pandas pathlib pendulum
    pickle pkg_resources playwright polars prisma psycopg2 puppeteer pydantic pytest pytz ramda
    react react-dom redux requests rimraf rxjs scipy setuptools simplejson sinon six sklearn
    sqlalchemy structlog styled-components subprocess superagent tensorflow torch ujson unittest
    urllib urllib2 urllib3 vitest vue winston yup zod zoneinfo zustand
    """
)
# Packages that are everyday words too. They count only where the sentence treats them as names.
WORDLIKE_PACKAGES = _words("arrow click fetch got logging mock request underscore")
GLOBALS = _words(
    """
    Array Buffer child_process console crypto Date document fmt fs globalThis ioutil jQuery JSON
    location Math navigator np Number Object pd process Promise React Reflect std String System
    Thread util window
    """
)
# Standard modules whose names are more often a local variable's.
_ALSO_VARIABLES = _words("array cmd code parser queue resource select site this token trace")
_NAMESPACES = _words("android boost com java javax kotlin org scala")
LIBRARY_ROOTS = (
    GLOBALS | PACKAGES | _NAMESPACES | (frozenset(sys.stdlib_module_names) - _ALSO_VARIABLES)
)
NEVER_NAMES = _words("False None True cls else false for if nil return self this true")
ENGLISH = _words(
    """
    a again all an and and/or another anything as at auth be both but by cache camelcase caps
    case cast code color config context copy data default do each either else emoji env error
    everything fallback field file flag float force hack half hardcode her here him how idea in
    index inline input instead int is it its jargon just key latest length level link list lock
    log logic loop lowercase magic main many map master me memory method mine more much my name
    need neither no none not nothing now number object of offset on one only or order other our
    output over param path pattern plural pointer prefix problem public raw regex result retry
    root same scope set shorthand size sleep so some something space state static string stuff
    style such sudo suffix switch sync syntax tab ternary test text than that the their them
    then there these they thing this those thread time timeout to todo too try try-catch two
    type up uppercase url us user value variable way what when which whitespace wildcard with
    word worry yet you your zero
    """
)
