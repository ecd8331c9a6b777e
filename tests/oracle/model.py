"""The language and the macros as a program: the right answer to a request, worked out by CPython 3.12.

A test oracle only. It is slow, meters nothing, leaves out diagnostics, and is not a sandbox.
"""

import ast
import copy
import datetime as dt
import json
import math
import random
import re
import types
import warnings

warnings.simplefilter("ignore")


class Refused(Exception):
    """The source is outside the language, so none of it runs."""


class Unspecified(BaseException):
    """The outcome is unspecified, so the request makes no test case."""


# ---- Variables -------------------------------------------------------------

MISSING = object()
STEP = re.compile(r"""\[(?:'([^']*)'?[^\]]*|"([^"]*)"?[^\]]*|([^\]]*))\]?|([^.\[]+)""")


def steps(path):
    found = []
    for single, double, bare, name in STEP.findall(path):
        bare = bare.strip()
        found.append(int(bare) if re.fullmatch(r"-?[0-9]+", bare) else single or double or bare or name)
    return [step for step in found if step != ""]


def child(node, step):
    if isinstance(step, int) and isinstance(node, dict):
        return next((value for key, value in node.items() if type(key) is int and key == step), MISSING)
    if isinstance(step, int):
        return node[step] if isinstance(node, (list, tuple)) and -len(node) <= step < len(node) else MISSING
    return node.get(step, MISSING) if isinstance(node, dict) else MISSING


def as_json(value):
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if value is None or isinstance(value, (str, int, float)):
        return value
    if isinstance(value, (list, tuple)):
        return [as_json(item) for item in value]
    if isinstance(value, dict):
        return {json_key(key): as_json(item) for key, item in value.items()}
    if isinstance(value, (dt.date, dt.time)):
        return value.isoformat()
    if isinstance(value, dt.timedelta):
        return value.total_seconds()
    raise TypeError("only data can be stored")


def json_key(key):
    if isinstance(key, tuple):
        raise TypeError("a tuple key has no JSON spelling")
    key = as_json(key)
    return key if isinstance(key, str) else json.dumps(key)


class Variables:
    def __init__(self, request):
        self.table = copy.deepcopy(request.get("variables") or {})
        policy = {key: value for key, value in (request.get("policy") or {}).items() if value is not None}
        strict = policy.get("undefined_get", "error").lower() == "error"
        self.token = policy.get("error_token", "[UndefinedVar:{name}]") if strict else ""

    def find(self, path):
        route = steps(str(path))
        node = self.table if route else copy.deepcopy(self.table)
        for step in route:
            node = child(node, step)
        return node

    def __contains__(self, path):
        return self.find(path) is not MISSING

    def __getitem__(self, path):
        value = self.find(path)
        return self.token.replace("{name}", str(path)) if value is MISSING else value

    def __setitem__(self, path, value):
        route = steps(str(path))
        if not route:
            raise ValueError("empty path")
        try:
            as_json(value)
        except RecursionError:
            raise ValueError("a value that holds itself cannot be stored") from None
        node = self.table
        while len(route) > 1 and isinstance(child(node, route[0]), (list, tuple, dict)):
            node = node[route.pop(0)]
        for step in reversed(route[1:]):
            value = put([] if isinstance(step, int) else {}, step, value)
        put(node, route[0], value)


def put(node, step, value):
    if isinstance(step, int) != isinstance(node, list):
        raise TypeError("an index needs a list and a key needs a dict")
    if isinstance(step, int):
        node += [None] * (step + 1 - len(node))
    node[step] = value
    return node


# ---- Helpers ---------------------------------------------------------------


def number(text):
    try:
        return float(text)
    except ValueError:
        return None


def moment(text):
    for layout in ("%Y-%m-%d %H:%M:%S", "%Y-%m-%d", "%H:%M:%S"):
        try:
            return dt.datetime.strptime(str(text), layout)
        except ValueError:
            pass
    return None


class Helpers:
    """getvar, setvar and the legacy_* functions, over one table and one instant."""

    def __init__(self, request):
        self.vars = Variables(request)
        self.now = dt.datetime.fromisoformat(request["now"]) if request.get("now") else dt.datetime.now().astimezone()

    def local(self):
        return self.now.replace(tzinfo=None)

    def utc(self):
        return self.now.astimezone(dt.UTC).replace(tzinfo=None)

    def getvar(self, name):
        return self.vars[name]

    def setvar(self, name, value):
        self.vars[name] = value
        return ""

    def legacy_upper(self, s):
        return str(s).upper()

    def legacy_lower(self, s):
        return str(s).lower()

    def legacy_reverse(self, s):
        return str(s)[::-1]

    def legacy_roll(self, expr_or_n, sides=None):
        dice = str(expr_or_n) if sides is None else f"{expr_or_n}d{sides}"
        parts = re.fullmatch(r"(?i)\s*([-+]?\d+)?\s*d\s*([-+]?\d+)\s*(?:([-+])\s*(\d+)\s*)?", dice)
        if not parts:
            return "1"
        count, sides = sorted((1, int(parts[1] or 1), 50))[1], sorted((2, int(parts[2]), 1000))[1]
        bonus = int(parts[3] + parts[4]) if parts[3] else 0
        return str(sum(random.randint(1, sides) for _ in range(count)) + bonus)

    def legacy_time(self, fmt="%H:%M:%S"):
        return self.local().strftime(fmt) if isinstance(fmt, str) else ""

    def legacy_time_utc(self, offset=0, fmt="%H:%M:%S"):
        hours = int(str(offset)) if re.fullmatch(r"\s*[-+]?\d+\s*", str(offset)) else 0
        try:
            return (self.utc() + dt.timedelta(hours=hours)).strftime(fmt)
        except (OverflowError, TypeError):
            return ""

    def legacy_weekday_cn(self):
        return "星期" + "一二三四五六日"[self.now.weekday()]

    def legacy_timediff(self, t1, t2):
        start, end = moment(t1), moment(t2)
        if not (start and end):
            return ""
        gap = end - start
        return f"{gap.days}天{gap.seconds // 3600}小时{gap.seconds // 60 % 60}分钟"

    def legacy_num(self, v, default=0.0):
        value = number(str(v))
        return float(default) if value is None else value

    def legacy_addvar(self, var_name, inc):
        held = self.vars.find(var_name)
        old, extra = ("" if part in (None, MISSING) else str(part).strip() for part in (held, inc))
        numeric = number(old) is not None and number(extra) is not None
        return self.setvar(var_name, str(number(old) + number(extra)) if numeric else old + extra)

    def legacy_inc(self, var_name):
        return self.setvar(var_name, str(self.legacy_num(self.vars.find(var_name)) + 1))

    def legacy_dec(self, var_name):
        return self.setvar(var_name, str(self.legacy_num(self.vars.find(var_name)) - 1))


# ---- The language ----------------------------------------------------------

BUILTINS = {f.__name__: f for f in (len, abs, min, max, sum, str, int, float, bool, round, sorted)}
HELPERS = ["getvar", "setvar"] + [name for name in vars(Helpers) if name.startswith("legacy_")]
MODULES = {"random": random, "math": math, "datetime": dt, "re": re}
ON_OBJECT = {
    random: "randint choice random shuffle",
    math: "sqrt sin cos tan floor ceil",
    re: "match search findall sub",
    dt: "datetime date time",
    dt.datetime: "now utcnow strptime",
    dt.date: "today fromtimestamp",
}
ON_VALUE = {
    dt.datetime: "year month day hour minute second microsecond strftime isoformat weekday isoweekday date time",
    dt.date: "year month day strftime isoformat weekday isoweekday",
    dt.time: "hour minute second microsecond strftime isoformat",
    dt.timedelta: "days seconds microseconds total_seconds",
    re.Match: "group groups groupdict start end span",
}
ATTRIBUTES = set(" ".join([*ON_OBJECT.values(), *ON_VALUE.values()]).split())
NODES = tuple(
    getattr(ast, name)
    for name in """Module Expr Assign AugAssign AnnAssign If BinOp UnaryOp BoolOp Compare IfExp Call keyword Name
    Constant JoinedStr FormattedValue Subscript Dict List Tuple Attribute
    operator unaryop boolop cmpop Load Store""".split()
)


def extend():
    """Turns on the extended whitelist."""
    BUILTINS.update({f.__name__: f for f in (any, all, list, range, divmod)})
    ON_VALUE[str] = "upper lower strip lstrip rstrip split join replace startswith endswith find count title capitalize zfill isdigit"
    ON_VALUE.update({dict: "get keys values items", list: "append extend pop index count", tuple: "index count", range: "index count"})
    more = {math: "pi e log log10 exp pow", dt: "timedelta", dt.date: "fromisoformat", dt.time: "fromisoformat", dt.datetime: "fromisoformat"}
    ON_OBJECT.update({owner: f"{ON_OBJECT.get(owner, '')} {names}" for owner, names in more.items()})
    ATTRIBUTES.update(" ".join([*ON_OBJECT.values(), *ON_VALUE.values()]).split())


def is_vars(node):
    return isinstance(node, ast.Name) and node.id == "vars"


def check(tree):
    uses_of_vars = set()
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(value=base):
                allowed = is_vars(base)
                uses_of_vars.add(base)
            case ast.Compare(ops=[*_, ast.In() | ast.NotIn()], comparators=[*_, last]):
                allowed = True
                uses_of_vars.add(last)
            case ast.Name(id=name):
                allowed = node in uses_of_vars if is_vars(node) else not name.startswith("__")
            case ast.Attribute(attr=name, ctx=ctx):
                allowed = name in ATTRIBUTES and isinstance(ctx, ast.Load)
            case ast.Call(func=ast.Name(id=name)):
                allowed = name in BUILTINS or name in HELPERS
            case ast.Call(func=callee):
                allowed = isinstance(callee, ast.Attribute)
            case ast.keyword(arg=name):
                allowed = name is not None
            case ast.Constant(value=str(text)):
                allowed = not re.search("[\ud800-\udfff]", text)
            case ast.Constant(value=value):
                allowed = value is None or isinstance(value, (int, float))
            case _:
                allowed = isinstance(node, NODES)
        if not allowed:
            raise Refused(type(node).__name__)


class Guard(ast.NodeTransformer):
    """Sends attribute reads and powers through checks, and drops annotations."""

    def visit_Attribute(self, node):
        return ast.Call(ast.Name("<attribute>", ast.Load()), [self.visit(node.value), ast.Constant(node.attr)], [])

    def visit_BinOp(self, node):
        self.generic_visit(node)
        return ast.Call(ast.Name("<real>", ast.Load()), [node], []) if isinstance(node.op, ast.Pow) else node

    def visit_AugAssign(self, node):
        if not isinstance(node.op, ast.Pow):
            return self.generic_visit(node)
        old = copy.deepcopy(node.target)
        old.ctx = ast.Load()
        return self.visit(ast.Assign([node.target], ast.BinOp(old, node.op, node.value)))

    def visit_AnnAssign(self, node):
        return self.visit(ast.Assign([node.target], node.value)) if node.value else ast.Pass()


def real(value):
    if isinstance(value, complex):
        raise ValueError("the result is not a real number")
    return value


def strptime(text, layout, /):
    value = dt.datetime.strptime(text, layout)
    if value.tzinfo:
        raise ValueError("%z is not supported")
    return value


def parse(source):
    try:
        return ast.parse(source.lstrip())
    except IndentationError:
        wrapped = ast.parse("if 1:\n" + source).body
        if len(wrapped) != 1 or wrapped[0].orelse:
            raise
        return ast.Module(wrapped[0].body, [])


def compile_source(source):
    source = source.removeprefix("\ufeff")
    try:
        parse(source.replace("\\N{", "\\N{?"))  # Fails where that is an escape.
        tree = parse(source)
        check(tree)
        match tree.body:
            case [ast.Expr(value=value)]:
                tree.body = [ast.Assign([ast.Name("result", ast.Store())], value)]
        return compile(ast.fix_missing_locations(Guard().visit(tree)), "<source>", "exec")
    except (SyntaxError, ValueError) as error:
        raise Refused(error) from error


def run(source, helpers):
    replaced = {
        "now": helpers.local,
        "utcnow": helpers.utc,
        "today": helpers.now.date,
        "fromtimestamp": lambda seconds, /: dt.datetime.fromtimestamp(seconds // 1 if isinstance(seconds, float) and math.isfinite(seconds) else seconds, helpers.now.tzinfo).date(),
        "strptime": strptime,
    }

    def attribute(owner, name):
        named = isinstance(owner, (type, types.ModuleType))
        if name not in (ON_OBJECT.get(owner, "") if named else ON_VALUE.get(type(owner), "")).split():
            raise AttributeError(name)
        return replaced.get(name) or getattr(owner, name)

    code = compile_source(source)
    # CPython's strftime and strptime import through the caller's builtins.
    scope = {"__builtins__": {"__import__": __import__}, "<attribute>": attribute, "<real>": real, "vars": helpers.vars}
    scope |= BUILTINS | MODULES | {name: getattr(helpers, name) for name in HELPERS}
    try:
        exec(code, scope)
        return text_of(scope.get("result"))
    except (MemoryError, RecursionError, OverflowError) as error:
        if isinstance(error, OverflowError) and not re.search("index-sized|too long|ssize_t", str(error)):
            raise
        raise Unspecified from error  # CPython met a limit of its own.


def text_of(value):
    return "" if value is None else str(value)


# ---- Macros ----------------------------------------------------------------

FROM_VARIABLE = {
    "user": "user_name",
    "char": "character_name",
    "description": "character_description",
    "personality": "character_personality",
    "scenario": "scenario_description",
    "persona": "persona_description",
    "input": "user_input_text",
    "lastmessage": "chat_last_message",
    "lastusermessage": "chat_last_user_message",
    "lastcharmessage": "chat_last_assistant_message",
    "messagecount": "chat_message_count",
    "usermessagecount": "chat_user_message_count",
    "conversationlength": "chat_conversation_length",
}
ARITHMETIC = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b if b else 0.0,
    "max": max,
    "min": min,
}


def items(text):
    return [item.strip() for item in text.split("::" if "::" in text else ",")]


def pair(text):
    first, _, second = text.partition("::" if "::" in text else ":")
    return first.strip(), second


def name_and_amount(text):
    return [*items(text), "0"][:2] if "::" in text or "," in text or ":" not in text else pair(text)


def keywords(text, history):
    mode, *lists = items(text) if "::" in text else ("expr", text)
    lists += [""] * 3
    found, _, unwanted = ([word in history for word in items(part) if word] for part in lists[:3])
    match mode.lower():
        case "any" | "some":
            return any(found)
        case "all":
            return bool(found) and all(found)
        case "none":
            return not any(found)
        case "xor":
            return sum(found) == 1
        case "include":
            return all(found) and not (lists[1].lower() == "exclude" and any(unwanted))
    formula = (lists[0] if mode.lower() == "expr" else text).strip()
    # On -1 and 0, Python's ~ ^ & | are the logical operators, in the right precedence.
    symbols = {"!": "~", ",": "|", ";": "|"} | {symbol: symbol for symbol in "&|^()"}
    tokens = [token.strip() for token in re.split(r"([!,;&|^()])", formula) if token.strip()]
    python = " ".join(symbols.get(token) or ("(-1)" if token in history else "(0)") for token in tokens)
    if "( )" in python:
        raise SyntaxError("empty parentheses")
    return bool(tokens) and bool(eval(python))


def macro(inner, h):
    """The function that expands `inner`, or None where `inner` is no macro."""
    inner = inner.strip()
    if inner.startswith("//"):
        return str
    if code := re.fullmatch(r"(?is)python\s*::?(.*)", inner):
        return lambda: run(code[1], h)
    spaced = re.fullmatch(r"(?is)([gs]etvar)\s+(?!:)(.*)", inner)
    name, text = spaced.groups() if spaced else re.fullmatch(r"(?s)([^:]*):?:?(.*)", inner).groups()
    name = name.strip().lower()
    if name in FROM_VARIABLE:
        return lambda: h.getvar(FROM_VARIABLE[name])
    if name in ARITHMETIC:
        return lambda: ARITHMETIC[name](*map(h.legacy_num, [*items(text), 0][:2]))
    if re.fullmatch(r"time_utc([-+]?[0-9]+)?", name):
        return lambda: h.legacy_time_utc(name[8:] or text)
    history = h.vars.find("chat_history_text")
    history = "" if history is MISSING else text_of(history)
    return {
        "getvar": lambda: h.getvar(text.strip()),
        "setvar": lambda: h.setvar(*pair(text)),
        "addvar": lambda: h.legacy_addvar(*name_and_amount(text)),
        "incvar": lambda: h.legacy_inc(text.strip()),
        "decvar": lambda: h.legacy_dec(text.strip()),
        "newline": lambda: "\n",
        "noop": str,
        "trim": str,
        "enable": lambda: "True",
        "random": lambda: random.choice(items(text)),
        "pick": lambda: random.choice(items(text)),
        "roll": lambda: h.legacy_roll(text.strip() or "1d6"),
        "upper": text.upper,
        "lower": text.lower,
        "length": lambda: len(text),
        "reverse": lambda: text[::-1],
        "time": h.legacy_time,
        "isotime": h.legacy_time,
        "date": lambda: h.legacy_time("%Y-%m-%d"),
        "isodate": lambda: h.legacy_time("%Y-%m-%d"),
        "datetimeformat": lambda: h.legacy_time(text if text.strip() else "%Y-%m-%d %H:%M:%S"),
        "weekday": h.legacy_weekday_cn,
        "timediff": lambda: h.legacy_timediff(*map(str.strip, pair(text))),
        "keywords": lambda: str(keywords(text, history)).lower(),
    }.get(re.sub(r"^(get|set|add|inc|dec)globalvar$", r"\1var", name))


def expand_first(text, helpers):
    opened = {"{{": [], "<<": []}
    for mark in re.finditer(r"\{\{|<<|\}\}|>>", text):
        if mark[0] in opened:
            opened[mark[0]].append(mark.start())
        elif starts := opened["{{" if mark[0] == "}}" else "<<"]:
            start = starts.pop()
            if expand := macro(text[start + 2 : mark.start()], helpers):
                try:
                    output = text_of(expand())
                except Exception:
                    output = ""
                return text[:start] + output + text[mark.end() :]
    return None


def render(text, helpers):
    for _ in range(500):
        expanded = expand_first(text, helpers)
        if expanded is None:
            return text
        if len(expanded) > 200_000:
            break
        text = expanded
    raise Unspecified


# ---- Requests --------------------------------------------------------------


def expected(request):
    """What a response to `request` must hold, in the form that check.py reads."""
    helpers = Helpers(request)
    if "texts" in request:
        initial = request.get("variables") or {}
        shared = {key: value for key, value in request.items() if key != "texts"}
        each = [expected(shared | {"text": text}) for text in request["texts"]]
        return {
            "texts": [one["text"] for one in each],
            "variables_list": [{"initial": initial, "final": one.get("final", initial)} for one in each],
        }
    if "code" in request:
        try:
            answer = {"result": run(request["code"], helpers)}
        except Refused:
            answer = {"error": "refused"}
        except Exception as error:
            answer = {"error": "PatternError" if isinstance(error, re.error) else type(error).__name__}
    elif "text" in request:
        answer = {"text": render(request["text"], helpers)}
    else:
        answer = {
            "messages": [
                message | {"content": render(message["content"], helpers)}
                if isinstance(message.get("content"), str)
                else message
                for message in request["messages"]
            ]
        }
    try:
        final = as_json(helpers.vars.table)
    except (TypeError, RecursionError) as error:
        raise Unspecified from error
    if json.dumps(final) != json.dumps(request.get("variables") or {}):
        answer["final"] = final
    return answer
