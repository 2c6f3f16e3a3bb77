"""The kinds of name that a change can retire: how each is defined, and what counts as its use.

Each pattern is matched against one line, in which `§` stands for the name.
"""

import re
from typing import NamedTuple

from codegraph.checks.retired.roles import CODE, CONFIG, MESSAGES, SCRIPT, STYLE, TEMPLATE
from codegraph.checks.retired.text import Mention, Text


class Form(NamedTuple):
    """A way to write a name in files with these roles, whose paths match `paths`.

    `in_code` looks only at what a template runs. A use that `needs_rename` is often harmless or a
    namesake, so it counts only when the definition now has another name.
    """

    roles: tuple[str, ...]
    pattern: str
    paths: str = ""
    in_code: bool = False
    needs_rename: bool = False

    def applies_to(self, text: Text) -> bool:
        return text.role in self.roles and re.search(self.paths, text.path) is not None

    def matches(self, text: Text, mention: Mention) -> bool:
        line = mention.code if self.in_code else mention.line
        return self.applies_to(text) and re.search(self.pattern, line) is not None


class NameKind(NamedTuple):
    """A kind of name, which messages call `noun`.

    A removed line in one of the forms `defined_by` retires it, unless a line in one of those forms,
    or in one of `kept_by`, remains. A use in a test is reported only if `counts_in_tests`.
    With `needs_unknown_type`, a use counts only where the graph cannot tell what it means.
    """

    noun: str
    defined_by: tuple[Form, ...]
    kept_by: tuple[Form, ...]
    used_by: tuple[Form, ...]
    counts_in_tests: bool = False
    needs_unknown_type: bool = False


_PROGRAMS = (CODE, SCRIPT, TEMPLATE)
_QUOTED = r"""["'`]§["'`]"""
_QUOTED_KEY = r"""(?:^|[{,(\[])\s*["']§["']\s*(?::|=>)|\[["':]§["']?\]\s*=(?!=)"""
_BARE_KEY = r"(?:^|[{,(])\s*:?§\??\s*(?::(?!:)|=>)"
_SETTER = (
    r"""(?:\b(?:[sS]et|[aA]dd|[pP]ut)(?:Attribute|Object|default|attr)?|->with|::share|\bassign)"""
    r"""\((?:\w+, ?)?["':]§|\bcompact\([^)]{0,300}["']§"""
)
_FUNCTION = (
    r"\b(?:def|defp|defn|function|func|fn|fun|sub|proc|class|struct|enum|trait|object|macro)\s+"
    r"(?:\w+[.:])?§|^\s*§\s*\(\)\s*\{"
)
_DECLARED_BY_MACRO = (
    Form((CODE,), r"""(?:register|define|component|directive)\w*[( ]["':]§|\bt\.\w+ ["':]§"""),
    Form(
        (CODE,), r"^\s*(?:attr\w+|delegate|scope|has_\w+|belongs_to|alias\w*|enum|store\w*)\b.*:§"
    ),
)
# Any sign that a name is given a meaning. One that is wrong costs a finding, and makes none.
_DEFINED = (
    Form(_PROGRAMS, f"{_QUOTED_KEY}|{_BARE_KEY}|{_SETTER}|{_FUNCTION}"),
    Form(_PROGRAMS, r"""(?i)\b(?:const|let|var|val|local|as|alias|import|type)\s+["'`$]?§"""),
    Form(_PROGRAMS, r"[.>@]§\s*(?:\|\||:)?=(?![=~>])"),
    Form(_PROGRAMS, r"\b(?:for|each)\b[^§]{0,60}§[\w\s,)}]{0,60}\s(?:in|of)\s"),
    Form((CODE,), r"§\s*=\s*(?:\w+\.)?[A-Z]\w*\(|^\s*(?:async )?§\s*\([^()]{0,200}\)\s*\{"),
    Form((CODE,), r"""(?:name|attr|alias|json|key)\s*[=:]\s*["']§|\b(?:label|filter|tag)\(["']§"""),
    *_DECLARED_BY_MACRO,
    Form((TEMPLATE,), r"§\s*:?=(?!=)|\|[\w\s,]{0,60}§[\w\s,]{0,60}\|\s*-?%>|\bset §", in_code=True),
    Form(
        (TEMPLATE,), r"""(?:v-slot|slot-scope|\s#)[\w:.-]{0,60}="[^"]{0,200}§|@props.*§|\bref="§"""
    ),
    Form((SCRIPT,), r"(?:^|\s)§\s*[:?]?=(?!=)"),
    Form((CONFIG,), r"""^[\s-]*["']?§["']?\s*[:=]""", paths=r"(?:^|/)_?(?:data|config|vars)"),
)
# A keyword or a local variable may be how a template gets its variable.
_PASSED = Form((CODE,), r"(?<![.>])§\s*:?=(?![=~>])|[{,]\s*§\s*[,}]|^\s*§,$")

_NOT_A_TAG_ARGUMENT = r"(?<!block )(?<!load )"
_VARIABLE_READ = Form(
    (TEMPLATE,), rf"(?<![\w)\]?]\.)(?<!->)(?<!:){_NOT_A_TAG_ARGUMENT}§(?!:\s)", in_code=True
)
_MEMBER_READ = Form((TEMPLATE,), r"(?:\.|->|::)§", in_code=True)
_NAMED_IN_STRING = Form(
    (CODE,), r"""(?<![\w\])]\[)(?<!get\()(?<!= )["']-?§["']|(?<![\w:\[]):§""", needs_rename=True
)

TOP_LEVEL = NameKind(
    "",
    defined_by=(),  # The index knows the symbols.
    kept_by=(*_DEFINED, _PASSED),
    used_by=(
        Form((TEMPLATE,), rf"{_NOT_A_TAG_ARGUMENT}§", in_code=True),
        Form((TEMPLATE,), r"(?<![\w.])§\(", paths=r"\.(?!vue|svelte)\w+$"),
    ),
)
MEMBER = NameKind("", (), _DEFINED, (_MEMBER_READ, _NAMED_IN_STRING))
# Templates call these without a receiver: Rails's helpers, and a component's own members.
HELPER = NameKind("", (), (*_DEFINED, _PASSED), (_VARIABLE_READ,))
# Flask copies the capitals of a module or class into `config`, where a string names them.
# A deployment's own file does not replace the default, so only Python code keeps the name.
CONFIG_KEY = NameKind(
    "the setting ",
    defined_by=(),
    kept_by=(Form((CODE,), rf"§\s*(?::[^=]{{0,100}})?=(?!=)|{_QUOTED_KEY}|{_SETTER}", r"\.py$"),),
    used_by=(
        Form((CODE,), r"""\bconfig(?:\[|\.get\()["']§["']""", r"\.py$", needs_rename=True),
        Form((TEMPLATE,), r"""\bconfig(?:(?:\[|\.get\()["']§["']|\.§)""", needs_rename=True),
    ),
)
# These give an object a member that its class does not define.
_ADDED_AT_RUN_TIME = Form(
    (CODE,),
    r"\bannotate\(.{0,300}§=|^\s*§=(?:\w+\.)?[A-Z]\w*\("
    r"""|\b(?:related_name=|to_attr=|backref[=(]|setattr\(\w+, ?)["']§["']""",
    paths=r"\.py$",
)


def member_of(owner: str, language: str | None) -> NameKind:
    """Return the kind for a member whose name other classes have too.

    Only a variable that is named after the class counts, such as `@order` for `Order`.
    """
    variable = "_?".join(re.findall(r"[A-Z]?[a-z\d]+|[A-Z]", owner))
    read = rf"(?i)(?<![\w-])(?:current_?)?{variable}(?:[&?]?\.|\??->)§"
    if language == "python":  # The templates' own check knows the types.
        in_code = Form((CODE,), read, paths=r"\.py$", needs_rename=True)
        return NameKind("", (), (_ADDED_AT_RUN_TIME,), (in_code,), needs_unknown_type=True)
    return NameKind(
        "",
        defined_by=(),
        kept_by=_DECLARED_BY_MACRO,
        used_by=(
            Form((TEMPLATE,), read, in_code=True, needs_rename=True),
            Form((CODE,), read, paths=r"\.(?:rb|php)$", needs_rename=True),
        ),
    )


# With another receiver, a helper is an engine's or an object's. After `@` or `:` it is no call.
_HELPER_CALL = r"(?:(?<![.@:\"'])|(?<=helpers\.)|(?<=main_app\.))§(?!:(?!:))"
ROUTE_HELPER = NameKind(
    "the route helper ",
    defined_by=(),
    kept_by=(
        Form(
            (CODE, TEMPLATE),
            rf"{_FUNCTION}|(?<![.@])§\s*(?:\|\|)?=(?![=~>])|(?:^|[{{,( ])§:(?!:)"
            r"|\b(?:let!?|attr_\w+|alias\w*|define_method)[( ].{0,200}§",
            paths=r"\.(?:rb|erb|haml|slim)$",
        ),
    ),
    used_by=(
        Form((CODE, SCRIPT), _HELPER_CALL, paths=r"\.(?:rb|rake|jbuilder)$"),
        Form((TEMPLATE,), _HELPER_CALL, paths=r"\.(?:erb|haml|slim)$", in_code=True),
    ),
    counts_in_tests=True,
)
RAILS_VIEW = NameKind(
    "the view ",
    defined_by=(),
    kept_by=(),
    used_by=(
        Form(
            _PROGRAMS,
            r"""(?:\brender(?:_to_string)?[( ]|\bpartial!|\b(?:partial|template|layout)(?::| =>))"""
            r"""\s*["']/?§["']""",
        ),
    ),
)
BLADE_VIEW = NameKind(
    "the view ",
    defined_by=(),
    kept_by=(),
    used_by=(
        Form(
            (CODE, TEMPLATE),
            r"(?:\bview|View::make|view\(\)->make|->markdown|@(?:include|extends|component|each)"
            r"""|(?:@include(?:When|Unless)|Route::view)(?=\().{1,200},)[( ]\s*["']§["'](?!\s*\.)"""
            r"""|\b(?:view|markdown): ["']§["']""",
            paths=r"\.php$",
        ),
    ),
)
BLADE_COMPONENT = NameKind("the component ", (), (), (Form((TEMPLATE,), r"<§(?![.:])"),))

_SELECTOR_CALL = r"""(?:\$|jQuery|querySelector(?:All)?|closest|matches|find|on)\(.{0,200}"""
_ID_USE = (
    r"""getElementById\(\s*["'`]§|"""
    rf"""(?:{_SELECTOR_CALL}|\b(?:href|[\w-]{{0,20}}target|hx-\w+)=["'])#§|"""
    r"""\b(?:for|htmlFor|form|list|aria-(?:controls|labelledby|describedby))=["']§["']"""
)
_CLASS_ATTRIBUTE = r"""\bclass(?:Name)?(?:=|: )["'][^"']{0,500}(?<![\w-])§"""
_CLASS_LOOKUP = rf"""{_SELECTOR_CALL}["'`\s]\w{{0,10}}\.§|getElementsByClassName\(["']§"""
_STYLE_RULE = r"\.§[^;=]{0,300}(?:[{,]|$)"
_TASK_FILES = r"(?:^|/)(?:(?:GNU)?[mM]akefile|[jJ]ustfile|[^/]*\.mk)$"
# The keys of these belong to the tools that read them.
_OWN_CONFIG = (
    r"^(?!\.|.*/\.|.*(?:compose|package|tsconfig|pyproject|Cargo|pom\.xml|openapi|swagger|schema))"
)

TEXT_KINDS = (
    NameKind(
        "the key ",
        defined_by=(
            Form((CODE,), f"{_QUOTED_KEY}|{_SETTER}"),
            Form((CODE,), r"(?:render|[tT]emplate)\w*\(.{0,300}[ ,{]§\s*[=:]"),
            Form((CODE,), r"^\s*@§\s*(?:\|\|)?=(?!=)|\blocals.{0,300}\s§:", paths=r"\.rb$"),
            Form((CODE,), r"^\s*§=", paths=r"(?:views?|routes?|app)(?:/.*)?\.py$"),
            Form((TEMPLATE,), rf"{_BARE_KEY}|^\s*(?:async )?§\(.*\{{$", paths=r"\.vue$"),
        ),
        kept_by=(*_DEFINED, _PASSED),
        used_by=(
            _VARIABLE_READ,
            _MEMBER_READ._replace(needs_rename=True),
            Form((CODE,), r"""[\w\])]\[["']§["']\]""", needs_rename=True),
        ),
    ),
    NameKind(
        "the column ",
        defined_by=(Form((CODE,), r"""^\s*t\.(?!index)\w+ "§\"""", paths=r"schema\.rb$"),),
        kept_by=_DEFINED[1:],
        used_by=(
            _MEMBER_READ,
            Form((CODE,), r"\w\.§", paths=r"^(?:.*/)?app/.*\.rb$"),
            Form((CODE,), r"(?<![\w:\[]):§", paths=r"^(?:.*/)?app/.*\.rb$", needs_rename=True),
            Form((TEMPLATE,), r"(?<![\w:\[]):§", in_code=True, needs_rename=True),
        ),
    ),
    NameKind(
        "the name ",
        defined_by=(
            Form((CODE,), r"""\bname\s*[=:]\s*["']§["']""", paths=r"(?i)url|route|templatetags"),
            Form((CODE,), r"""(?:->name|\)\.Name)\(["']§["']|\bendpoint=["']§["']"""),
            Form((TEMPLATE,), r"""\{\{-?\s*(?:define|block) "§"|\{%-?\s*macro §"""),
        ),
        kept_by=(Form((CODE,), rf"""{_FUNCTION}|(?:name|as)["']?\s*(?:=>?|:)\s*["']§"""),),
        used_by=(
            Form(
                _PROGRAMS,
                r"\b(?:url|url_for|reverse|reverse_lazy|redirect|route|to_route|template|include)"
                r"""[( ]\s*["'](?:[\w-]{0,60}[:.])?§["']""",
            ),
            Form((TEMPLATE,), r"\{%-?\s*§|\|\s*§|(?<!\w)§\(", in_code=True),
        ),
    ),
    NameKind(
        "the element id ",
        defined_by=(Form((CODE, TEMPLATE), r"""(?:^|\s)id=["']§["']""", paths=r"(?<!\.py)$"),),
        kept_by=(Form(_PROGRAMS, rf"^(?!.*(?:{_ID_USE})).*(?:{_QUOTED}|^\s*%?\w*#§)"),),
        used_by=(Form(_PROGRAMS, _ID_USE), Form((STYLE,), "#§", needs_rename=True)),
    ),
    NameKind(
        "the CSS class ",
        defined_by=(Form((STYLE,), _STYLE_RULE), Form((TEMPLATE,), r"^\s*\.§[^;=()]{0,300}[{,]$")),
        kept_by=(),
        used_by=(
            Form(_PROGRAMS, _CLASS_ATTRIBUTE, needs_rename=True),
            Form(
                _PROGRAMS, r"""(?:classList\.\w+|(?:add|toggle)Class)\(["']§""", needs_rename=True
            ),
            Form((CODE,), r"\b(?:styles|classes)\.§"),
        ),
    ),
    NameKind(
        "the class ",
        defined_by=(Form((CODE, TEMPLATE), _CLASS_ATTRIBUTE),),
        kept_by=(Form(_PROGRAMS, rf"^(?!.*(?:{_CLASS_LOOKUP}))"),),
        used_by=(Form(_PROGRAMS, _CLASS_LOOKUP, needs_rename=True),),
    ),
    NameKind(
        "the CSS variable ",
        defined_by=(Form((STYLE, TEMPLATE), r"(?:^|[{;\"])\s*§\s*:"),),
        kept_by=(Form((*_PROGRAMS, STYLE), rf"{_QUOTED}|§\s*:|@property §"),),
        used_by=(Form((*_PROGRAMS, STYLE), r"var\(\s*§\s*\)"),),
    ),
    NameKind(
        "the message ",
        defined_by=(Form((MESSAGES,), r"""^\s*["']?§["']?\s*[:=]"""),),
        kept_by=(),
        used_by=(
            Form(
                _PROGRAMS,
                r"(?:\b(?:tc?|__?|trans\w*|[pP]lural|Printf?|NSLocalizedString)|@lang)"
                r"""[( ]\s*["'`](?:[\w./-]{0,100}[.:])?§["'`]""",
            ),
        ),
    ),
    NameKind(
        "the task ",
        defined_by=(
            Form((SCRIPT,), r"^§(?: [\w ]{0,60})?:(?!=)", paths=_TASK_FILES),
            Form((CONFIG,), r'^\s*"§": "(?![\d^~*>]|workspace:|catalog:)', paths=r"package\.json$"),
        ),
        kept_by=(Form((CONFIG,), r'^\s*"§":', paths=r"\.json$"),),
        used_by=(
            Form(
                (CONFIG, SCRIPT),
                r"(?:\b(?:make|just|yarn|pnpm|(?:npm|pnpm|yarn|bun) run)|\(MAKE\)) §(?!:)",
            ),
        ),
    ),
    NameKind(
        "the setting ",
        # A name in capitals is an environment variable, which has a check of its own.
        defined_by=(Form((CONFIG,), r"""^\s*["']?§["']?\s*[:=]""", paths=_OWN_CONFIG),),
        kept_by=(*_DEFINED, Form((CONFIG,), r"""§["']?\s*[:=]""")),
        used_by=(
            Form(
                (CODE, SCRIPT),
                r"(?:\[|\b(?:[gG]et\w*|fetch|dig|config)\(|\$\{)"
                r"""["':]?(?:[\w.-]{0,100}\.)?§["'\]}]""",
                needs_rename=True,
            ),
            Form((CODE,), r"(?i)(?:settings|config|conf|cfg)(?:\.\w+){0,5}\.§", needs_rename=True),
            Form((TEMPLATE, CONFIG), r"\{\{[^}]{0,200}§|\$\{[\w.-]{0,100}§\}", needs_rename=True),
            Form((TEMPLATE, CONFIG), r"\.Values(?:\.\w+){0,9}\.§\s*-?\}\}"),
        ),
    ),
    NameKind(
        "",
        defined_by=(Form((SCRIPT,), _FUNCTION),),
        kept_by=_DEFINED,
        used_by=(
            Form((SCRIPT,), r"""(?:^\s*|[;&|]\s*|\$\(|\b(?:if|then|do)\s+)§(?:\s|\)|$)|§\("""),
            Form((TEMPLATE,), r"§\(", in_code=True),
        ),
    ),
    NameKind(
        "the variable ",
        defined_by=(
            Form(
                (SCRIPT,), r"""^\s*(?:(?:export|local|readonly) )?§\s*[:?]?=(?!=)|^variable "§\""""
            ),
        ),
        kept_by=(*_DEFINED, Form((CONFIG, SCRIPT), r"(?<!\$\{)§\s*[:=]|\b(?:read|ARG|ENV)\b.*§")),
        used_by=(
            Form((SCRIPT,), r"\$§|\$[{(]§[})]", needs_rename=True),
            Form((SCRIPT,), r"\bvar\.§"),
        ),
    ),
)

# Frameworks supply these, so they outlive a project's own definition.
SUPPLIED = (
    r"get_\w+_display|id_\w+|\w+_set|(?:first|last)_name|get_(?:full|short)_name|date_joined"
    r"|is_(?:active|staff|superuser|authenticated|anonymous|paginated|valid)|last_login"
    r"|(?:created|updated)_at|object_list|page_obj|csrf_token|current_user|non_field_errors"
    r"|has_(?:next|previous|perm)|password_(?:reset|change)\w*|to_(?:param|json|str)|toString"
    r"|--(?:bs|tw|mui|el|v)-.*"
)
