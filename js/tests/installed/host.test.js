import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";

import { Engine, HognoseError } from "hognose";

test("a function gets real values, with its keywords last", () => {
  const engine = new Engine({ functions: { echo: (...parameters) => parameters } });
  assert.deepEqual(engine.value("echo(1, 2 ** 70, ['é'], by=None)"), [1, 2n ** 70n, ["é"], { by: null }]);
});

test("a function costs its price", () => {
  const engine = new Engine({ instructions: 1000, functions: { cheap: () => 1, dear: [() => 1, 2000] } });
  assert.equal(engine.value("cheap()"), 1);
  assert.throws(() => engine.value("dear()"), { kind: "LimitError" });
});

test("whatever a function throws, the engine stays usable", () => {
  let thrown;
  const fail = () => {
    throw thrown;
  };
  const program = new Engine({ names: true, functions: { fail } }).compile("fail() if fails else 42");
  for (const [error, kind] of [
    [new Error("no"), "HostError"],
    [new TypeError("no"), "TypeError"],
    [new HognoseError("KeyError", "no"), "KeyError"],
    ["a text", "HostError"],
    [undefined, "HostError"],
    [Object.create(null), "HostError"],
  ]) {
    thrown = error;
    for (let run = 0; run < 2000; run++) {
      assert.throws(() => program.value({ fails: true }), (caught) => caught.kind === kind && caught.cause === error);
    }
    assert.equal(program.value({ fails: false }), 42);
  }
});

test("an async function is an error that says so", () => {
  const engine = new Engine({ functions: { later: () => Promise.reject(new Error("unheard")) } });
  assert.throws(() => engine.value("later()"), { kind: "TypeError", message: /async/ });
});

test("a function can call the engine, and one that does so without end fails", () => {
  const engine = new Engine({ names: true, functions: { factorial: (n) => program.value({ n }) } });
  const program = engine.compile("1 if n == 0 else n * factorial(n - 1)");
  assert.equal(program.value({ n: 10 }), 3628800);
  assert.throws(() => program.value({ n: -1 }), { name: "HognoseError", message: /stack/ });
  assert.equal(program.value({ n: 5 }), 120);
});

test("a call from the end of the caller's stack leaves the engine usable", () => {
  const template = new Engine().template("{{python:sorted([3, 1, 2])}}");
  let failures = 0;
  function descend() {
    try {
      return descend();
    } catch {
      failures++;
      return template.render();
    }
  }
  assert.equal(descend(), "[1, 2, 3]");
  assert.ok(failures > 1);
  assert.equal(template.render(), "[1, 2, 3]");
});

test("what a macro changes in its table is kept", () => {
  function move(parameters, variables) {
    variables.bag.push(parameters);
    delete variables.gone;
  }
  const table = { bag: [], gone: 1, kept: 2 };
  const response = new Engine({ macros: { move } }).template("{{move:rope}}{{python:vars['bag']}}").run(table);
  assert.equal(response.text, "['rope']");
  assert.deepEqual(response.variables.final, { bag: ["rope"], kept: 2 });
  assert.deepEqual(table.bag, []);
});

test("a macro can render another template with its table", () => {
  const parts = { outer: "<{{include:inner}}>", inner: "Hello, {{name}}." };
  const engine = new Engine({ macros: { include: (name, variables) => engine.render(parts[name], variables) } });
  const table = {
    name: "Mara",
    get unrelated() {
      throw new Error("locked");
    },
  };
  assert.equal(engine.render("{{include:outer}}", table), "<Hello, Mara.>");
});

test("a macro's table inherits nothing that a template can name, and prints what it holds", () => {
  const engine = new Engine({ macros: { type: (name, variables) => typeof variables[name], show: (_, variables) => inspect(variables) } });
  assert.equal(engine.render("{{type:constructor}} {{type:__proto__}} {{show}}", { hp: 3 }), "undefined undefined { hp: 3 }");
});

test("a macro can write any name, before or after it lists the table", () => {
  for (const name of ["a.b[0]", "it's", "", "__proto__", "x] y", "second"]) {
    for (const lists of [false, true]) {
      function put(_, variables) {
        variables[name] = [variables.second];
        return lists ? Object.keys(variables).join() : "";
      }
      const { text, variables } = new Engine({ macros: { put } }).template("{{put}}").run({ first: 1, second: 2 });
      const expected = new Map([["first", 1], ["second", 2], [name, [2]]]);
      assert.deepEqual(Object.entries(variables.final), [...expected]);
      assert.equal(text, lists ? [...expected.keys()].join() : "");
    }
  }
});
