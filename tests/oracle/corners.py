#!/usr/bin/env python3
"""Prints random cases from the corners that generate.py does not reach, answered by model.py. Needs CPython 3.12.

usage: corners.py KIND SEED COUNT | check.py HOGNOSE -

KIND is one of the functions listed in KINDS, `all` for those, or `extended`, for which check.py needs --extended. Most
cases are made of pieces thrown together, so many are errors: whether source, a spec or a pattern is refused matters as
much as what it gives.
"""

import contextlib
import io
import json
import os
import random
import re
import struct
import sys
import time

import model

NOW = "2024-02-29T23:05:09.120034-03:30"
VARIABLES = {"n": 7, "s": "a,b", "l": [3, [1], 2], "o": {"k": {"z": 1}}, "user_name": "Mara", "open": "{{", "brace": "{"}
VARIABLES |= {"shut": "}}", "angle": ">", "chat_history_text": "a b, c d"}
R = random.Random()


def one(choices):
    return R.choice(choices.split(" ¦ "))


def maybe(choices, chance=0.3):
    return one(choices) if R.random() < chance else ""


def soup(choices, most):
    return "".join(one(choices) for _ in range(R.randint(1, most)))


def a_float():
    match R.randrange(5):
        case 0:
            return f"float('{struct.unpack('d', R.randbytes(8))[0]!r}')"
        case 1:
            return f"({R.randint(-4000, 4000) / R.choice([1, 2, 8, 16, 10, 100, 1000])!r})"
        case 2:
            return f"({R.choice([1, 5, 9.5, 25, 9.995, -1.5])}e{R.randint(-20, 24)})"
        case 3:
            return f"(2.0 ** {R.randint(-1074, 1023)})"
    return one("0.0 ¦ (-0.0) ¦ 1e999 ¦ (-1e999) ¦ float('nan') ¦ 5e-324 ¦ 1.7976931348623157e308 ¦ (-0.0004) ¦ 0.5")


def an_int():
    bits = R.choice([1, 3, 7, 20, 53, 54, 63, 64, 65, 128, 1023, 1024, 1100])
    return f"({R.choice([1, -1]) * R.choice([R.getrandbits(bits), 2**bits + R.randint(-2, 2)])})"


def a_number():
    return R.choice([a_float, an_int, lambda: one("True ¦ False ¦ 0 ¦ 1 ¦ (-1) ¦ 2 ¦ 65")])()


def a_moment():
    year = R.choice([1, 99, 999, 1900, 9999, R.randint(1995, 2030), R.randint(1995, 2030)])
    month, day = R.choice([(1, R.randint(1, 8)), (12, R.randint(24, 31)), (R.randint(1, 12), R.randint(1, 28))])
    clock = f"{R.choice([0, 9, 12, 23])}, {R.randrange(60)}, {R.choice([0, 59])}, {R.choice([0, 7, 999999])}"
    return f"datetime.datetime({year}, {month}, {day}, {clock})"


def a_value():
    others = (
        "None ¦ '' ¦ 'a' ¦ 'Zé港' ¦ '12' ¦ ' 1.5 ' ¦ '%H' ¦ '2d1' ¦ 'n' ¦ 'l[1]' ¦ 'hours' ¦ '2024-01-02' ¦ [] ¦ [2] ¦ () ¦ ('b',)"
        " ¦ [3, 1.5, True] ¦ [(1, 2), 'ab'] ¦ [[2], [1]] ¦ {} ¦ {0: 1} ¦ {'a': 'b', 'n': 2} ¦ vars['l'] ¦ vars['o']"
        " ¦ re.match('(?P<a>x)(y)?', 'x') ¦ datetime.time(1, 2, fold=1) ¦ datetime.date(2024, 1, 31) ¦ 0 ¦ 1 ¦ 2 ¦ 12"
    )
    gap = f"({a_moment()} - {a_moment()})"
    return R.choice([a_number(), a_number(), one(others), one(others), one(others), a_moment(), gap])


def operators():
    op = one("+ ¦ - ¦ * ¦ / ¦ // ¦ % ¦ & ¦ | ¦ ^ ¦ >> ¦ @ ¦ < ¦ <= ¦ == ¦ != ¦ > ¦ >= ¦ in ¦ not in ¦ and ¦ or")
    make = R.choice([a_number, a_value])
    left, right = make(), make()
    if op == "*" and re.search(r"\d{5}", left + right) and re.search(r"['\[]|\(\)", left + right):
        right = left = "2"
    forms = [f"{left} {op} {right}"] * 4 + [
        f"a = b = {left}; a {op}= {right}; result = a, b",
        f"{one('- ¦ + ¦ ~ ¦ not ')}{left}",
        f"{a_number()} {one('** ¦ <<')} {one('0 ¦ 1 ¦ 3 ¦ 63 ¦ 64 ¦ -1 ¦ -2 ¦ 2.0 ¦ True')}",
        f"{{{left}: 1, {right}: 2}}" if "nan" not in left else "0",
        f"round({a_number()}, {R.choice([R.randint(-5, 18), R.randint(-330, 330)])})",
        f"sum([{', '.join(a_number() for _ in range(4))}], {a_number()})",
        f"setvar('x', [{left}, {{{right}: 1}}])",
    ]
    return {"code": R.choice(forms), "variables": VARIABLES}


def calls():
    moment, found = a_moment(), "re.search('(?P<a>x)(y)?', 'éx')"
    functions = [*model.BUILTINS, *(name for name in model.HELPERS if name != "legacy_roll")]
    functions += [f"math.{name}" for name in model.ON_OBJECT[model.math].split()]
    functions += ["re.match", "re.findall", "re.sub", "datetime.date", "datetime.time", "datetime.datetime"]
    functions += ["datetime.date.fromtimestamp", "datetime.datetime.strptime", "datetime.datetime.now"]
    methods = [f"{owner}.{name}" for owner in (moment, moment + ".date()", moment + ".time()") for name in ("isoformat", "strftime")]
    methods += [f"{found}.{name}" for name in model.ON_VALUE[re.Match].split()]
    names = "default ¦ start ¦ base ¦ ndigits ¦ reverse ¦ object ¦ number ¦ x ¦ sep ¦ timespec ¦ format ¦ fmt ¦ fold ¦ name ¦ v ¦ count"
    arguments = [a_value() for _ in range(R.choice([0, 1, 1, 1, 2, 2, 3]))]
    arguments += [f"{one(names)}={a_value()}"] * (R.random() < 0.25)
    arguments += [f"key={one('len ¦ abs ¦ str ¦ None ¦ 1 ¦ int ¦ sorted ¦ getvar')}"] * (R.random() < 0.08)
    call = f"{R.choice(functions + methods)}({', '.join(arguments)})"
    attribute = f"[({a_value()}).{R.choice('year day hour microsecond days seconds microseconds'.split())}]"
    # NaN has no sort order, and CPython works out the whole power of ten that an integer is rounded to.
    # Which of two faults in one call is reported is not specified either.
    unfit = r"sorted.*nan|round.*\(-\d{5}|datetime\.(date|time|datetime)\(.*\(-?\d{10}"
    if re.match(unfit, call) or R.random() < 0.05:
        call = attribute
    return {"code": f"[{call}]", "variables": VARIABLES, "now": NOW}


def numerals():
    text = soup("0 ¦ 0 ¦ 1 ¦ 7 ¦ 9 ¦ _ ¦ x ¦ b ¦ O ¦ f ¦ e ¦ E ¦ . ¦ - ¦ + ¦   ¦ \u3000 ¦ \x1c ¦ ٣ ¦ 𝟡 ¦ inf ¦ nan ¦ inity ¦ j ¦ d", 5)
    forms = [f"int({text!r})", f"int({text!r}, {R.choice([0, 0, 2, 8, 16, 36])})", f"float({text!r})", text]
    return {"code": R.choice([*forms, f"legacy_time_utc({text!r})", f"legacy_roll({text!r}) == '1'"][: 5 + ("d" not in text)]), "now": NOW}


def specs():
    spec = maybe("< ¦ > ¦ ^ ¦ = ¦ 0= ¦ 0< ¦ 港^ ¦ x= ¦ <<") + maybe("+ ¦ - ¦  ") + maybe("z", 0.1) + maybe("#") + maybe("0")
    spec += maybe("1 ¦ 4 ¦ 8 ¦ 9 ¦ 10 ¦ 13 ¦ 25 ¦ ٣", 0.6) + maybe(", ¦ _ ¦ , ¦ _ ¦ ,_") + maybe(".0 ¦ .1 ¦ .2 ¦ .5 ¦ .17 ¦ .30 ¦ .1200 ¦ .", 0.5)
    spec += maybe("b ¦ c ¦ d ¦ e ¦ E ¦ f ¦ F ¦ g ¦ G ¦ n ¦ o ¦ s ¦ x ¦ X ¦ % ¦ q", 0.8)
    return {"code": f'f"{{{R.choice([a_number, a_number, a_value])()}{maybe("!r ¦ !s ¦ !a", 0.1)}:{spec}}}"'}


def percent():
    def conversion():
        flags = "".join(maybe(flag, 0.15) for flag in "-+ #0")
        sizes = maybe("3 ¦ 12 ¦ *", 0.4) + maybe(". ¦ .0 ¦ .3 ¦ .20 ¦ .*", 0.4) + maybe("l ¦ h", 0.05)
        return "%" + maybe("(a) ¦ (n) ¦ ((a)) ¦ (", 0.1) + flags + sizes + R.choice([*"diouxXeEfFgGcrsa%y", ""])

    layout = "|".join(conversion() for _ in range(R.choice([0, 1, 1, 1, 2])))
    values = [str(R.randint(-9, 9)) if mark == "*" else R.choice([a_number, a_value])() for mark in re.findall(r"[%*]", layout)]
    operand = R.choice([a_value(), *["(" + "".join(value + ", " for value in values) + ")"] * 3])
    # CPython overflows when it negates a width of -2**63.
    return {"code": f"{layout!r} % {operand.replace(str(-(2**63)), '-8') if '*' in layout else operand}"}


def dates():
    layout = "".join(f"%{letter}{maybe('  ¦ - ¦ T ¦ .', 0.6)}" for letter in R.sample("aAwdbBmyYHIpMSfjUWcxX%GuV", R.randint(1, 4)))
    layout = R.choice([layout, layout, layout, "%G %V %u", "%Y %U %a", "%Y %W %w", "%y%m%d", "%m%d%H", "%Y%j"])
    moment = a_moment()
    if R.random() < 0.3:
        extra = f"%{one('F ¦ T ¦ D ¦ R ¦ e ¦ z ¦ Z ¦ :z')}%-{R.choice('dmHIMSjyUWVe')}"
        return {"code": f"{moment}{maybe('.date() ¦ .time()')}.strftime({layout + extra!r})"}
    text = list(eval(moment, {"datetime": model.dt}).strftime(layout))
    for _ in range(R.choice([0, 0, 1, 2])):
        at = R.randrange(len(text) + 1)
        text[at : at + R.randrange(2)] = maybe("0 ¦ 1 ¦ 3 ¦ 6 ¦   ¦ ٣", 0.6)
    return {"code": f"[datetime.datetime.strptime({R.choice([str, str.upper])(''.join(text))!r}, {layout!r})]"}


def a_pattern(depth):
    if depth == 0 or R.random() < 0.2:
        return one(r"a ¦ a ¦ b ¦ b ¦ . ¦  ¦ [ab] ¦ \w ¦ \s ¦ é ¦ ^ ¦ $ ¦ \b ¦ \B ¦ \1 ¦ a* ¦ b? ¦ a+? ¦ [^a]*")
    left, right = a_pattern(depth - 1), a_pattern(depth - 1)
    count = one("* ¦ + ¦ ? ¦ {2} ¦ {0,2} ¦ {1,3} ¦ {2,} ¦ {0}") + maybe("? ¦ ? ¦ +")
    group = one("( ¦ ( ¦ (?:")
    forms = [left + right] * 3 + [f"{left}|{right}", f"({left})", f"{group}{left}){count}", f"{group}{left}|{right}){count}"]
    return R.choice([*forms, f"{one('(?= ¦ (?! ¦ (?<= ¦ (?<! ¦ (?> ¦ (?(1)')}{left}){right}"])


def searching(pattern, subject, flags=0):
    arguments = f"{pattern!r}, {subject!r}, {flags}"
    replacement = soup(r"- ¦ \1 ¦ \g<0> ¦ \g<n> ¦ \g ¦ \0 ¦ \101 ¦ \18 ¦ \400 ¦ \n ¦ \b ¦ \q ¦ \- ¦ \ ¦ \é", 2)
    forms = [
        f"re.findall({arguments})",
        f"m = re.search({arguments}); result = m and (m, m.groups(), m.groupdict())",
        f"re.sub({pattern!r}, {R.choice([repr(replacement), repr('<\\g<0>>'), 'str'])}, {subject!r}, flags={flags})",
    ]
    return {"code": R.choice(forms)}


def matching():
    return searching(a_pattern(R.randint(1, 4)), soup("a ¦ a ¦ b ¦ ab ¦ é ¦   ¦ \n ¦ ", 7))


def pattern_syntax():
    pieces = (
        r"a ¦ k ¦ S ¦ ß ¦ ſ ¦ İ ¦ σ ¦ 1 ¦ ( ¦ ( ¦ ) ¦ ) ¦ ) ¦ [ ¦ [^ ¦ ] ¦ ] ¦ - ¦ | ¦ * ¦ + ¦ ? ¦ { ¦ } ¦ , ¦ {1} ¦ {,} ¦ {2,1} ¦ ^ ¦ $ ¦ . ¦   ¦ #"
        r" ¦ \ ¦ \d ¦ \D ¦ \s ¦ \S ¦ \w ¦ \W ¦ \A ¦ \Z ¦ \b ¦ \1 ¦ \0 ¦ \141 ¦ \8 ¦ \x6 ¦ \u00e9 ¦ \ud800 ¦ \U0001F642 ¦ \N{DIGIT ONE} ¦ \z"
        r" ¦ (? ¦ (?: ¦ (?P<n> ¦ (?P=n) ¦ (?<n> ¦ (?#c) ¦ (?(1) ¦ (?(n) ¦ (?i) ¦ (?x) ¦ (?a) ¦ (?u: ¦ (?a: ¦ (?-i: ¦ (?s-m: ¦ (?L)"
        r" ¦ [a-z] ¦ [^k-s] ¦ [À-ÿ] ¦ [\W\d] ¦ [^\S] ¦ [ı] ¦ [\b]"
    )
    subject = soup("a ¦ A ¦ K ¦ \u212a ¦ s ¦ ſ ¦ ẞ ¦ i ¦ I ¦ ı ¦ ς ¦ Σ ¦ É ¦ 1 ¦ ² ¦ ٣ ¦ _ ¦   ¦ \x1c ¦ \xa0 ¦ \n ¦ - ¦ ] ¦ { ¦ 🙂 ¦ e\u0301", 9)
    return searching(soup(pieces, 5), subject, R.choice([0, 0, 0, 2, 2, 8, 16, 64, 256, 258]))


def source():
    tokens = (
        "a ¦ b ¦ 1 ¦ 2 ¦ 0 ¦ 1. ¦ 'x' ¦ a ¦ 1 ¦   ¦   ¦ ( ¦ ) ¦ [ ¦ ] ¦ { ¦ } ¦ , ¦ , ¦ : ¦ ; ¦ = ¦ += ¦ + ¦ - ¦ * ¦ ** ¦ < ¦ == ¦ ~ ¦ . ¦ # ¦ \n ¦ \\\n"
        " ¦  if  ¦  else  ¦  not  ¦  in  ¦  is None ¦ or ¦  and  ¦ vars ¦ vars['n'] ¦  in vars ¦ (vars) ¦ max( ¦ ａ ¦ ｌｅｎ('') ¦ \f ¦ \xa0 ¦ result = "
    )
    return {"code": f"a = 3; b = [4]\n{one('result =  ¦ result = 0;  ¦ result = (a,b) ')}{soup(tokens, 6)}", "variables": VARIABLES}


def precedence():
    def operand():
        return maybe("- ¦ ~ ¦ + ¦ not ", 0.15) + one("0 ¦ 1 ¦ 2 ¦ 3 ¦ 5 ¦ (2 if 0 else 1) ¦ (0 or 2) ¦ (1 and 3) ¦ (1 < 2)")

    operators = "+ ¦ - ¦ * ¦ // ¦ % ¦ & ¦ | ¦ ^ ¦ >> ¦ < ¦ >= ¦ == ¦ != ¦ and ¦ or ¦ if 0 else ¦ if 1 else"
    return {"code": "".join(f"{operand()} {one(operators)} " for _ in range(R.randint(1, 7))) + operand() + maybe(" ** 2 ¦  << 1")}


def strings():
    body = soup(r"""a ¦ é ¦ { ¦ } ¦ {{ ¦ }} ¦ {1} ¦ {1 ¦ {'b' ¦ 2} ¦ : ¦ :> ¦ ! ¦ !r ¦ = ¦   ¦ \ ¦ \n ¦ \x4 ¦ \77 ¦ ' ¦ " ¦ # ¦ ( ¦ )""" + " ¦ \n ¦ \r\n", 6)
    quote = one("' ¦ \" ¦ ''' ¦ \"\"\"")
    return {"code": f"[{one('f ¦ f ¦ f ¦ rf ¦ Fr ¦ r ¦  ¦ u')}{quote}{body}{quote}{maybe(''' 'z' ¦  f'{3}' ''', 0.2)}]"}


def indentation():
    lines = "if 1: ¦ if 0: ¦ else: ¦ elif 1: ¦ result = 1 ¦ result = 2 ¦ result = 3 ¦ if 1: result = 4 ¦ # c ¦  ¦ \\ ¦ 5"
    margins = R.choice([["", "  "], ["  ", "    "], ["", " ", "  ", "\t", " \t", "        ", "\f"]])
    return {"code": "".join(R.choice(margins) + one(lines) + one("\n ¦ \n ¦ \r\n ¦ \r") for _ in range(R.randint(1, 4)))}


def paths():
    def path():
        return repr(soup("l ¦ o ¦ k ¦ n ¦ . ¦ . ¦ [ ¦ ] ¦ [1] ¦ [0] ¦ [-1] ¦ [4] ¦ [-9] ¦ ' ¦ \" ¦   ¦ ['k'] ¦ [ z ] ¦ []", 4))

    value = one("1 ¦ [5] ¦ (6, [7]) ¦ vars['o.k'] ¦ getvar('') ¦ vars['l[1]']")
    return {"code": f"setvar({path()}, {value}); vars[{path()}] = 8; result = vars[{path()}], {path()} in vars", "variables": VARIABLES}


def last_steps():
    parent = soup("l ¦ o ¦ o ¦ .k ¦ . ¦ [1] ¦ [ ¦ ] ¦ ['k'] ¦ n", 2)
    step = one("'k' ¦ 'z' ¦ 'k.z' ¦ 'k[z]' ¦ '' ¦ ' k' ¦ 'k]' ¦ '0' ¦ 0 ¦ 1 ¦ -1 ¦ 7 ¦ True ¦ 1.0 ¦ None ¦ [1] ¦ 2 ** 70")
    path = one(f'"{parent}." + x ¦ f"{parent}.{{x}}" ¦ f"{parent}[{{x}}]" ¦ f"{parent}[{{x}}" ¦ f"{parent}.{{x}}]" ¦ f"{parent}.{{x!r}}" ¦ "{parent}." + x * 1')
    before = maybe("vars['o.k'] = {'0': 5}; ¦ vars['l'] += [4]; ¦ vars['l'] = (8, 9); ¦ vars['o'] = {0: 1, 'k': None};")
    return {"code": f"{before}x = {step}; result = {one(f'vars[{path}] ¦ getvar({path})')}", "variables": VARIABLES}


def fusions():
    """Shapes for which the compiler joins instructions, beside ones that only look like them."""

    def value():
        return one("1 ¦ 0 ¦ 1.0 ¦ 'a' ¦ '' ¦ None ¦ [1] ¦ (1,) ¦ vars['n'] ¦ vars['s'] ¦ setvar('n', 0) ¦ 1 // 0 ¦ nothing")

    def display():
        items = "".join(value() + ", " for _ in range(R.randint(0, 3)))
        return one(f"({items}) ¦ [{items}] ¦ (({items}) if {value()} else ({value()},)) ¦ ({value()} or ({items}))")

    def test():
        compared = f"{value()} {one('< ¦ == ¦ != ¦ >=')} {value()}"
        path = one("'n' ¦ 'o.k' ¦ 'x' ¦ '' ¦ 'o' + '.k'")
        return R.choice([value(), compared, f"{value()} {one('in ¦ not in')} {display()}", f"{path} {one('in ¦ not in')} vars"])

    layout, before = one("'%s' ¦ '%s%%%r' ¦ '%d' ¦ 'a'"), maybe("2 * ¦ '%s' + ¦ '%s' % ")
    owner = one("re.match('a', 'a') ¦ datetime.date(2024, 1, 2) ¦ vars['s'] ¦ math")
    code = R.choice(
        [
            f"'y' if {test()}{''.join(one(' and  ¦  and  ¦  or ') + test() for _ in range(R.randint(0, 2)))} else 'n'",
            f"{before}{layout} % {R.choice([value, display])()}{maybe(' * 2 ¦  % 1')}",
            f"{owner}.{one('group ¦ strftime ¦ year ¦ sqrt')}({value()})",
        ]
    )
    return {"code": code, "variables": VARIABLES}


def macros():
    marks = "{{ ¦ {{ ¦ }} ¦ }} ¦ << ¦ >> ¦ { ¦ } ¦ < ¦ > ¦ user ¦ noop ¦ upper: ¦ reverse: ¦ // ¦ x ¦   ¦ {{user}} ¦ {{noop}} ¦ <<noop>>"
    marks += " ¦ {{getvar:open}} ¦ {{getvar:shut}} ¦ <<getvar:brace>> ¦ {{getvar:angle}}"
    name = one("setvar ¦ addvar ¦ getvar ¦ incvar ¦ add ¦ min ¦ div ¦ length ¦ Time_UTC ¦ timediff ¦ datetimeformat ¦ python ¦ wee\u212aday")
    arguments = soup(": ¦ :: ¦ , ¦ n ¦ s ¦ l[1] ¦ 1 ¦ +2 ¦ nan ¦ \t1 ¦ 2024-01-02 ¦ %d", 5)
    formula = soup("a ¦ z ¦ c d ¦   ¦ ! ¦ & ¦ | ¦ ^ ¦ , ¦ ; ¦ ( ¦ ) ¦ :: ¦ any:: ¦ ALL:: ¦ xor:: ¦ expr:: ¦ include:: ¦ ::exclude::", 7)
    text = R.choice([soup(marks, 12), soup(marks, 12), f"{{{{{name}{one(': ¦ :: ¦  : ¦   ¦ ')}{arguments}}}}}", f"{{{{keywords:{formula}}}}}"])
    return {"text": text.replace("var  :", "var :"), "variables": VARIABLES, "now": NOW, "dialect": "smarttavern"}


def extended():
    def text():
        return repr(soup("a ¦ b ¦ A ¦ , ¦   ¦ \t ¦ \x1c ¦ \xa0 ¦ 1 ¦ ² ¦ ٣ ¦ - ¦ + ¦ ' ¦ ß ¦ Σ ¦ ǆ ¦ İ ¦ ﬁ ¦ ᾳ ¦ ა ¦ \u0345 ¦ 港 ¦ 🙂", 6) if R.random() < 0.9 else "")

    def small():
        return one("'' ¦ 'a' ¦ ',' ¦ ' ' ¦ 'ab' ¦ '港' ¦ ('a', 'b') ¦ ()")

    def index():
        return one("0 ¦ 1 ¦ 2 ¦ 3 ¦ 7 ¦ -1 ¦ -2 ¦ -9 ¦ True ¦ None ¦ 1.0 ¦ 10 ** 20 ¦ -10 ** 20")

    def bounds():
        return f"range({', '.join(one('0 ¦ 1 ¦ 2 ¦ 5 ¦ -1 ¦ -3 ¦ True') for _ in range(R.randint(1, 3)))})"

    def thing():
        held = "a ¦ d ¦ d.keys() ¦ d.values() ¦ d.items() ¦ vars['l'] ¦ vars['o'] ¦ [] ¦ ['x', 'y'] ¦ (1, 'a') ¦ [1] ¦ ('k', 2) ¦ 'k'"
        return R.choice([small, index, bounds, lambda: one(held), lambda: one(held)])()

    def arguments(*makers):
        return ", ".join(R.choice([maker] * 9 + [thing])() for maker in makers[: R.randint(0, len(makers) * 2)])

    code = R.choice(
        [
            f"{text()}.{one('upper ¦ lower ¦ title ¦ capitalize ¦ isdigit')}({maybe('1', 0.02)})",
            f"{text()}.{one('strip ¦ lstrip ¦ rstrip ¦ join')}({arguments(text)})",
            f"{text()}.{one('startswith ¦ endswith ¦ find ¦ count')}({arguments(small, index, index)})",
            f"{text()}.split({R.choice([arguments(small, index), 'None, ' + index(), 'maxsplit=' + index(), 'sep=' + small()])})",
            f"{text()}.replace({arguments(small, small, index)})",
            f"{text()}.zfill({index()})",
            f"{one('a ¦ a ¦ d ¦ (1, 2) ¦ ' + bounds())}.{one('get ¦ append ¦ extend ¦ pop ¦ index ¦ count')}({arguments(thing, index, index)})",
            f"vars['l'].{one('append ¦ extend ¦ pop')}({arguments(thing)})",
            f"{one('any ¦ all ¦ list ¦ range ¦ len ¦ sum ¦ max ¦ sorted ¦ bool ¦ str ¦ ' + text() + '.join')}({thing()})",
            f"({thing()}) {one('in ¦ == ¦ != ¦ +')} ({thing()})",
        ]
    )
    code = re.sub(r"range\((-?)10 \*\* 20", r"range(\g<1>10 ** 18", code)  # A range's bounds are held to 64 bits.
    return {"code": f"a = [1, 'a', [1], 1.0, 2]; d = {{'k': 2, 1: [1]}}; result = {code}, a", "variables": VARIABLES}


def extended_numbers():
    def number():
        edge = "0 ¦ -0.0 ¦ 1 ¦ -1 ¦ True ¦ 2 ¦ 10 ¦ 0.5 ¦ -2.5 ¦ 1e308 ¦ 5e-324 ¦ 1e999 ¦ -1e999 ¦ float('nan') ¦ 710 ¦ 2 ** 1024 - 1 ¦ -10 ** 400 ¦ '1' ¦ None"
        wide = f"{R.randint(2, 99)} ** {R.randint(9, 900)} + {R.randint(-9, 9)}"
        return R.choice([one(edge), one(edge), wide, R.randint(-999, 999), R.uniform(-9, 9), R.expovariate(1e-4), R.randint(-99, 99) / 4])

    def delta():
        units = R.sample("days seconds microseconds milliseconds minutes hours weeks".split(), R.randint(0, 4))
        amounts = [R.choice([number(), R.randint(-9, 9) / 2, R.uniform(-99, 99), R.randint(-9, 9) / 2e6]) for _ in units]
        return f"datetime.timedelta({', '.join(map(str, amounts) if R.random() < 0.3 else map('{}={}'.format, units, amounts))})"

    calls = [f"math.{one('log ¦ log10 ¦ exp')}({number()})", f"{one('math.log ¦ math.pow ¦ divmod')}({number()}, {number()})"]
    return {"code": f"[{R.choice(calls * 3 + [delta(), delta(), f'divmod({delta()}, {R.choice([delta(), number()])})', 'math.pi, math.e'])}]"}


def extended_iso():
    day = one("2021-01-03 ¦ 20200229 ¦ 2020-W53-7 ¦ 2021-W01 ¦ 2020W011 ¦ 2020W53 ¦ 0001-W01-1 ¦ 9999-W52-5 ¦ 0000-01-01")
    clock = one("04 ¦ 0405 ¦ 04:05 ¦ 23:59:59 ¦ 040506 ¦ 04:05:06.7 ¦ 04:05:06,1234567 ¦ 040506.123 ¦ 24:00 ¦ T04:05")
    kind, text = R.choice([("date", day), ("time", clock), ("datetime", day), ("datetime", day + R.choice("TT 5é-") + clock)])
    for _ in range(R.choice([0, 0, 1, 1, 2])):
        at = R.randint(0, len(text))
        text = text[:at] + R.choice(["", "", *"0159-:.,WT é\0"]) + text[at + R.randint(0, 1) :]
    return {"code": f"[datetime.{kind}.fromisoformat({text!r})]"}


def directives():
    moment = f"datetime.datetime({R.choice([R.randint(1, 9999), R.randint(1990, 2040)])}, {one('1 ¦ 6 ¦ 12')}, {R.randint(1, 30)}, {R.randint(0, 23)}, 4, 5)"
    letter = R.choice("aAbBcCdDeFgGhHIjklmMnpPrRsStTuUVwWxXyYzZ%")
    layout = "%" + maybe(R.choice("-_0"), 0.4) + maybe(str(R.randint(1, 14)), 0.3) + maybe(R.choice("EO"), 0.3) + letter
    return {"code": f"{moment}.strftime('<{layout}>')"}


KINDS = [directives, operators, calls, numerals, specs, percent, dates, matching, pattern_syntax]
KINDS += [source, precedence, strings, indentation, paths, last_steps, fusions, macros]


def cases(makers, count):
    while count:
        request = R.choice(makers)()
        try:
            with contextlib.redirect_stdout(io.StringIO()):  # The DEBUG flag of `re` prints.
                expect = model.expected(request)
            case = json.dumps({"request": request, "expect": expect}, ensure_ascii=False)
            case.encode()
        except (model.Unspecified, ValueError):
            continue
        # A lone surrogate cannot be held, and a SystemError is a fault in CPython.
        if len(case) < 8000 and expect.get("error") != "SystemError" and not re.search(r"\\ud[89a-f]", str(expect)):
            yield case
            count -= 1


def main(kind, seed, count):
    if sys.version_info[:2] != (3, 12):
        return "corners.py needs CPython 3.12"
    os.environ["TZ"] = "UTC"
    time.tzset()
    R.seed(seed)
    if kind == "extended":
        model.extend()
    for case in cases([extended, extended, extended_numbers, extended_iso] if kind == "extended" else [maker for maker in KINDS if kind in ("all", maker.__name__)], int(count)):
        print(case)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 4 else __doc__)
