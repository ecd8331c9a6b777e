#!/usr/bin/env python3
"""Prints random cases of decimals or of times with offsets, each with the answer of CPython 3.12.

usage: values.py decimals|zones SEED COUNT | check.py HOGNOSE --extended -

ORACLE_TZ names the local zone for both programs. It is UTC by default.
"""

import datetime
import decimal
import json
import math
import os
import random
import re
import sys
import time

# In CPython a float beside a decimal is an error or its binary value, so there it is written as the decimal that it means.
FLOAT = re.compile(r"float\(('[^']*')\)")
KINDS = {decimal.DivisionByZero: "ZeroDivisionError", decimal.Overflow: "OverflowError", re.error: "PatternError"}


def digits(most):
    return "".join(random.choices(random.choice(["0123456789", "0123456789", "09", "05", "9"]), k=random.randint(1, most)))


def decimal_text():
    sign = random.choice(["", "", "", "-"])
    shape = random.random()
    if shape < 0.45:
        return f"{sign}{random.randrange(10 ** random.randint(1, 6))}.{random.randrange(100):02}"
    if shape < 0.6:
        return sign + random.choice(["0", "0.00", "1", "1.0", "2", "3", "7", "10", "100", "0.5", "0.1", "1.05", "0E+3", "1E+2"])
    if shape < 0.8:
        return f"{sign}{digits(20)}.{digits(20)}"
    if shape < 0.95:
        return f"{sign}{digits(32)}e{random.randint(-35, 35)}"
    if shape < 0.98:
        return f"{sign}{digits(30)}e{random.choice([-1, 1]) * (random.choice([500_000, 1_000_000]) + random.randint(-40, 40))}"
    return sign + random.choice(["Infinity", "inf", "NaN", "NaN7", "sNaN"])


def one_decimal():
    return f"Decimal('{decimal_text()}')"


def small_decimal():
    """One whose integer or plain text is short."""
    text = decimal_text()
    return small_decimal() if abs(decimal.Decimal(text).adjusted()) > 100 else f"Decimal('{text}')"


def other_number():
    if random.random() < 0.5:
        return random.choice(["0", "1", "(-1)", "2", "3", "12", "100", "True", f"({random.randint(-10**6, 10**6)})", str(int(digits(40)))])
    number = random.choice([0.15, 0.1, 2.0, -0.0, 1e-7, 1e16, math.inf, round(random.uniform(-100, 100), 2), random.random()])
    return f"float('{number!r}')"


def pair():
    both = [one_decimal(), one_decimal() if random.random() < 0.6 else other_number()]
    return random.sample(both, 2)


def spec():
    def maybe(*choices, chance=0.3):
        return random.choice(choices) if random.random() < chance else ""

    start = maybe("<", ">", "^", "=", "*>", "0=", "é^") + maybe("+", "-", " ") + maybe("z", chance=0.1) + maybe("#", chance=0.05)
    middle = maybe("0", chance=0.15) + maybe("1", "8", "14", "15") + maybe(",", ",", ",", "_")
    return start + middle + maybe(".0", ".1", ".2", ".2", ".5", ".30", chance=0.6) + maybe(*"fffFeEgGn%%ds", chance=0.85)


def decimals():
    left, right = pair()
    some = ", ".join(random.choice([one_decimal, one_decimal, lambda: str(random.randint(-5, 5))])() for _ in range(random.randint(1, 5)))
    exponent = random.choice([str(random.randint(-40, 400)), f"Decimal('{random.uniform(-5, 5):.3f}')", "Decimal('0.5')", one_decimal()])
    text = "".join(random.choices([*"0123456789..-+eE_ ", "nan", "Inf", "٣"], k=random.randint(0, 6)))
    ordered = some.replace("sNaN", "1").replace("NaN7", "2").replace("NaN", "3")
    return random.choice(
        [
            *(f"{left} {operator} {right}" for operator in ["+", "-", "*", "/", "/", "//", "%"]),
            f"{left} {random.choice(['==', '!=', '<', '<=', '>', '>='])} {right}",
            f"({left} * {right} + {one_decimal()}) / {one_decimal()}",
            f"{one_decimal()} ** {exponent}",
            f"divmod({left}, {right})",
            f"round({one_decimal()}, {random.randint(-4, 8)})",
            f"round({left} * {right}, 2)",
            f"{random.choice(['round', 'int', 'math.floor', 'math.ceil'])}({small_decimal()})",
            f"{random.choice(['abs', 'float', 'str', 'bool', '-', '+', '~', 'Decimal'])}({one_decimal()})",
            f"{random.choice(['sum', 'min', 'max', 'sorted'])}([{ordered}])",
            f"len({{{small_decimal()}: 0, {random.choice(['1', '0', '100', small_decimal()])}: 0, Decimal('1.0'): 0}})",
            f"{one_decimal()} in {random.choice(['range(-3, 101)', '(1, 2, 100)', '{0: 0, 1: 0, 0.5: 0}'])}",
            *(f"f\"{{{small_decimal()}:{spec()}}}\"" for _ in range(3)),
            f"'{random.choice(['%s', '%r', '%d', '%.2f', '%8.1e', '%x'])}' % {small_decimal()}",
            f"[Decimal('{text}'), Decimal({random.choice([random.random(), 2.5, 1e22, 5e-324, -0.0])!r})]",
        ]
    )


def offset_text():
    usual = random.choice(["Z", "+00:00", "-00:00", "+01:00", "-05:00", "+05:30", "+14:00", "-0330", "+09"])
    odd = f"{random.choice('+-')}{random.randint(0, 24):02}:{random.randint(0, 59):02}{random.choice(['', ':07', ':07.5', '07'])}"
    return usual if random.random() < 0.8 else odd


def clock_text():
    fields = f"{random.choice([0, 1, 1, 2, 2, 3, 12, 23]):02}:{random.choice([0, 30, 59]):02}"
    return fields + random.choice(["", ":00", ":59", f":07.{random.randrange(10**6):06}"])


def moment_text():
    # The first four are days on which New York or Berlin changed its clocks.
    some_day = datetime.date.fromordinal(random.randint(719_200, 760_000)).isoformat()
    day = random.choice(["2024-11-03", "2024-03-10", "2024-10-27", "2024-03-31", "2024-02-29", some_day, some_day])
    return f"{day}T{clock_text()}"


def zone():
    length = random.choice(["hours=2", "hours=-7", "minutes=330", "0", "seconds=-1", "microseconds=5", "hours=24"])
    return random.choice(["datetime.UTC", "datetime.timezone.utc", f"datetime.timezone(datetime.timedelta({length}))"])


def zoned():
    edge = random.choice(["0001-01-01T00:30", "9999-12-31T23:30"])
    return f"datetime.datetime.fromisoformat('{edge if random.random() < 0.02 else moment_text()}{offset_text()}')"


def naive():
    fields = datetime.datetime.fromisoformat(moment_text()).timetuple()[:6]
    return f"datetime.datetime{(*fields, random.choice([0, 123456]))}"[:-1] + f", fold={random.randint(0, 1)})"


def zoned_time():
    return f"datetime.time.fromisoformat('{clock_text()}{offset_text()}')"


def mangled(text):
    at = random.randrange(len(text) + 1)
    return text[:at] + random.choice(["", "", *"Z+-:.,0 5z"]) + text[at + random.randint(0, 1) :]


def zones():
    any_moment = random.choice([zoned, zoned, zoned, naive])
    gap = f"datetime.timedelta({random.choice(['days=1', 'hours=-36', 'minutes=90', 'microseconds=1', 'days=10**6'])})"
    comparison = random.choice(["==", "!=", "<", "<=", ">", ">="])
    layout = random.choice(["%z", "%:z", "%Z", "%Y-%m-%d %H:%M%z", "%d %b %Z %%z", "%c%z"])
    member = random.choice(["year", "day", "hour", "minute", "microsecond", "weekday()", "date()", "time()", "tzinfo", "utcoffset()"])
    return random.choice(
        [
            f"{zoned()} {comparison} {any_moment()}",
            f"{zoned()} - {any_moment()}",
            f"[{zoned()} {random.choice('+-')} {gap}, {gap} + {zoned()}]",
            f"[{any_moment()}.{member}]",
            f"{zoned()}.isoformat({random.choice(['', repr(' '), 'timespec=' + repr(random.choice(['minutes', 'milliseconds']))])})",
            f"{any_moment()}.strftime('{layout}') + f\"{{{zoned()}:{layout}}} {{{zoned()}}}\"",
            f"[{any_moment()}.astimezone({zone()})]",
            f"{random.choice([naive, lambda: zoned().replace('0001', '1999').replace('9999', '2001')])()}.astimezone().isoformat()",
            f"{any_moment()}.timestamp()",
            f"[datetime.datetime.fromisoformat('{moment_text()[:11]}{mangled(clock_text() + offset_text())}')]",
            f"[datetime.datetime.strptime('10:00 {mangled(offset_text())}', '%H:%M %z{random.choice(['', '', '%S'])}')]",
            f"{random.choice(['min', 'max', 'sorted'])}([{zoned()}, {zoned()}, {zoned()}])",
            f"a = {zoned()}\nresult = len({{a: 0, a.astimezone({zone()}): 0, {any_moment()}: 0}})",
            f"[datetime.datetime(2024, 1, 2, 3, tzinfo={zone()}, fold={random.randint(0, 1)}), datetime.time(4, tzinfo={zone()}, fold=1)]",
            f"[str({zone()}), {zone()}, {zone()} == {zone()}]",
            f"{zoned_time()} {comparison} {random.choice([zoned_time(), zoned_time(), 'datetime.time(1)'])}",
            f"a = {zoned_time()}\nresult = [a, str(a), a.isoformat('minutes'), a.strftime('%H%z'), a.utcoffset()]",
        ]
    )


def expectation(code):
    source = FLOAT.sub(r"Decimal(\1)", code)
    names = {"Decimal": decimal.Decimal, "datetime": datetime, "math": math}
    try:
        exec(source if "result = " in source else f"result = {source}", names)
    except Exception as error:
        return {"error": KINDS.get(type(error), type(error).__name__)}
    return {"result": str(names["result"])}


def main(kind, seed, count):
    os.environ["TZ"] = os.environ.get("ORACLE_TZ", "UTC")
    time.tzset()
    random.seed(seed)
    for _ in range(int(count)):
        code = {"decimals": decimals, "zones": zones}[kind]()
        print(json.dumps({"request": {"code": code}, "expect": expectation(code)}))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 4 and sys.version_info[:2] == (3, 12) else __doc__)
