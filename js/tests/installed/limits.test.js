import assert from "node:assert/strict";
import { test } from "node:test";

import { Engine } from "hognose";

const engine = new Engine({ names: true, extended: true });

test("each limit ends a run, and names its option", () => {
  const slow = String.raw`re.match(r'(a*)*\1b', 'a' * 99)`;
  for (const [options, code, kind] of [
    [{ instructions: 1000 }, slow, "LimitError"],
    [{ memoryBytes: 1000 }, "'a' * 2000", "LimitError"],
    [{ sourceBytes: 4 }, "1 + 2", "LimitError"],
    [{ timeoutMs: 20, instructions: 2n ** 63n }, slow, "TimeoutError"],
  ]) {
    assert.throws(() => new Engine(options).value(code), { kind, message: new RegExp(Object.keys(options)[0]) });
  }
  assert.match(new Engine({ requestBytes: 4 }).handle('{"code": "1"}'), /RequestError.*requestBytes/);
  assert.throws(() => new Engine({ memoryBytes: 2 ** 32 + 1 }), { kind: "RequestError", message: /512 MiB/ });
});

test("a count that has more than 32 bits does not wrap", () => {
  for (const count of [2 ** 31, 2 ** 32, 2 ** 32 + 1]) {
    for (const code of ["'ab' * n", "[0] * n", "f'{1:{n}}'", "'1'.zfill(n)", "list(range(n))", "1 << n", "2 ** n"]) {
      assert.throws(() => engine.value(code, { n: count }), (error) => error.kind === "LimitError" && !error.cause, code);
    }
    assert.equal(engine.value("len(range(n))", { n: count }), count);
    assert.deepEqual(engine.value("'a,b,c'.split(',', n), 'aaa'.replace('a', 'b', n), 8 >> n", { n: count }), [["a", "b", "c"], "bbb", 0]);
    assert.equal(engine.value(`'x[${count}]' in vars`, { x: [1, 2] }), false);
  }
});

test("objects that are dropped in a loop take no more memory, and those that are kept still work", () => {
  const kept = engine.compile("hp + 1");
  const text = `{{hp}}${"a".repeat(10_000)}`;
  const megabytes = [];
  for (let round = 0; round < 4; round++) {
    for (let at = 0; at < 10_000; at++) engine.template(`${text}${round} ${at}`);
    megabytes.push(process.memoryUsage().external / 1e6);
  }
  assert.ok(megabytes[3] < megabytes[0] + 30, String(megabytes));
  assert.equal(kept.value({ hp: 1 }), 2);
});
