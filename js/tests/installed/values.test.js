import assert from "node:assert/strict";
import { test } from "node:test";

import { Engine, HognoseError } from "hognose";

const engine = new Engine({ names: true, extended: true });

/** Checks a source that is used once, a program's first run and its later ones, and a whole response. */
function prints(code, variables, expected) {
  const program = engine.compile(code);
  assert.equal(engine.eval(code, variables), expected);
  for (let run = 0; run < 40; run++) assert.equal(program.eval(variables), expected);
  assert.equal(program.run(variables).result, expected);
}

test("a value reads as the manual says, alone and in a list", () => {
  class Masked {
    secret = 1;
    toJSON() {
      return { shown: 2 };
    }
  }
  for (const [x, text, inList = text] of [
    [null, "", "None"],
    [true, "True"],
    [3, "3"],
    [-0, "0"],
    [2 ** 53, "9007199254740992"],
    [2 ** 63, "9223372036854775808"],
    [1e21, "1e+21"],
    [0.1, "0.1"],
    [NaN, "nan"],
    [-Infinity, "-inf"],
    [10n ** 30n, `1${"0".repeat(30)}`],
    ["\ud800é", "\ufffdé", "'\ufffdé'"],
    [[1, undefined], "[1, None]"],
    [Uint8Array.of(1, 2), "[1, 2]"],
    [new Set(["a"]), "['a']"],
    [new Map([["a", 1], [2, 1], [3n, 1]]), "{'a': 1, 2: 1, 3: 1}"],
    [{ a: undefined, b: 1 }, "{'b': 1}"],
    [new Masked(), "{'shown': 2}"],
  ]) {
    prints("x", { x }, text);
    prints("x", { x: [x] }, `[${inList}]`);
  }
  prints("x.isoformat()", { x: new Date("2026-01-02T03:04:05.678Z") }, "2026-01-02T03:04:05.678000+00:00");
  assert.throws(() => engine.value("x.secret", { x: new Masked() }), { kind: "NameError" });
});

test("a result is a real value", () => {
  const zoned = new Engine({ extended: true, now: "2026-01-02T03:04:05+08:00" });
  for (const [code, value] of [
    ["2 ** 53 - 1", 2 ** 53 - 1],
    ["-2 ** 53", -(2n ** 53n)],
    ["(1.5, [None], {'a': True})", [1.5, [null], { a: true }]],
    ["datetime.datetime.now()", new Date("2026-01-01T19:04:05Z")],
    ["datetime.datetime.now().date()", "2026-01-02"],
    ["datetime.timedelta(minutes=1.5)", 90],
  ]) {
    assert.deepEqual(zoned.value(code), value);
  }
});

test("a text comes back whole, at any length", () => {
  const template = engine.template("{{x}}");
  for (const piece of ["a", "é", "\ufeff港", "a😀", "\0"]) {
    for (const count of [0, 1, 12, 13, 49, 129, 4097, 65_536, 200_001]) {
      const x = piece.repeat(count);
      assert.ok(template.render({ x }) === x && engine.value("x", { x }) === x, `${count} times ${piece}`);
    }
  }
});

test("only own properties are variables", () => {
  const inheriting = Object.create({ inherited: 1 });
  Object.defineProperty(inheriting, "hidden", { value: 1 });
  for (const name of ["constructor", "__proto__", "toString", "inherited", "hidden"]) {
    for (const table of [{}, inheriting]) {
      prints(`'${name}' in vars, 'x.${name}' in vars`, Object.assign(Object.create(table), { x: table }), "(False, False)");
      assert.throws(() => engine.compile(`vars['${name}']`).value(table), { kind: "KeyError" });
    }
  }
  prints("'x.length' in vars", { x: [] }, "False");
});

test("a key named __proto__ stays a key", () => {
  const made = engine.value("{'__proto__': {'polluted': 1}}");
  assert.deepEqual([Object.keys(made), made.polluted], [["__proto__"], undefined]);
  const { final } = engine.compile("setvar('__proto__.polluted', 1)").run({}).variables;
  assert.deepEqual([Object.keys(final), final.polluted, {}.polluted], [["__proto__"], undefined, undefined]);
});

test("what cannot be read fails only a run that reads it", () => {
  const cause = new Error("locked");
  const cyclic = {};
  cyclic.self = cyclic;
  const table = {
    fine: 1,
    callback() {},
    cyclic,
    invalid: new Date(NaN),
    get locked() {
      throw cause;
    },
  };
  prints("fine if fine else locked", table, "1");
  for (const name of ["callback", "cyclic", "invalid"]) {
    assert.throws(() => engine.eval(name, table), { kind: "RequestError", message: new RegExp(name) });
  }
  assert.throws(() => engine.compile("locked").value(table), (error) => error.cause === cause);
});

test("shared data that is exponentially large is refused", () => {
  let x = [1];
  for (let level = 0; level < 60; level++) x = [x, x];
  assert.throws(() => engine.eval("x", { x }), { message: /8 million values/ });
});

test("a run reports its writes, and changes no input", () => {
  const table = { bag: ["rope"], hp: 3 };
  const { variables } = engine.compile("bag.append('lamp'); setvar('hp', 4)").run(table);
  assert.deepEqual(variables, { initial: { bag: ["rope"], hp: 3 }, final: { bag: ["rope", "lamp"], hp: 4 } });
  assert.deepEqual(table, variables.initial);
});

test("an error has its kind, its place, its help and its row", () => {
  assert.throws(() => engine.compile("1 +\nimport os"), (error) => error instanceof HognoseError && error instanceof Error);
  assert.throws(() => engine.value("a = 1\nb = 1 / 0"), { kind: "ZeroDivisionError", line: 2, column: 5 });
  assert.throws(() => engine.compile("[a for a in b]"), { kind: "NotAllowedError", line: 1 });
  assert.throws(() => [...engine.compile("1 / x").map([{ x: 1 }, { x: 0 }])], { row: 1 });
  assert.throws(() => new Engine({ name: true }), { kind: "RequestError", message: /'name'/ });
  assert.throws(() => engine.compile(1), { kind: "RequestError" });
});

test("powers and the functions of math have CPython's last digit", () => {
  prints("math.exp(1) == math.e, 7 ** -2, 1e16 ** -2, math.sin(2.5)", {}, "(True, 0.02040816326530612, 1e-32, 0.5984721441039565)");
});

test("a name is compared as Python compares it", () => {
  prints("ｈｐ = 3; result = hp", {}, "3");
});

test("the names of characters are a separate import", async () => {
  const code = String.raw`re.sub(r'\N{BULLET}', '-', '•')`;
  assert.throws(() => engine.value(code), { message: /hognose\/unicode-names/ });
  await import("hognose/unicode-names");
  assert.equal(engine.value(code), "-");
});

test("what a proxy or toJSON hides stays hidden", () => {
  const masked = new Proxy({ password: "secret" }, { get: (target, name) => (name === "password" ? "***" : target[name]) });
  prints("password", masked, "***");
  prints("x.password", { x: masked }, "***");
  const hiding = (Base, ...parameters) => Object.assign(new Base(...parameters), { toJSON: () => ["***"] });
  for (const x of [hiding(Map, [[0, "secret"]]), hiding(Array, "secret"), hiding(Object)]) prints("x[0]", { x }, "***");
  const user = {
    password: "secret",
    toJSON() {
      return { ...this, password: "***" };
    },
  };
  prints("user", { user }, "{'password': '***'}");
  prints("password", user, "***");
});

test("a graph with many cycles can be read near its root", () => {
  const users = Array.from({ length: 40 }, (_, at) => ({ tags: [at] }));
  for (const user of users) user.friends = users.filter((other) => other !== user);
  assert.deepEqual(engine.value("user.tags, user.friends[38].tags", { user: users[0] }), [[0], [39]]);
});

test("a table that throws fails as any other does", () => {
  const fail = () => assert.fail("locked");
  assert.match(engine.compile("x").run(new Proxy({ x: 1 }, { get: (_, name) => name === "x" && fail() })).error, /locked/);
  assert.throws(() => engine.value("x", { toJSON: fail }), { kind: "RequestError", message: /locked/ });
});
