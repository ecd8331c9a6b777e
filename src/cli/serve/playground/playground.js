// Everything that the server sends is put into the page as text, never as markup.

const scene = { user_name: "Mara", character_name: "Ilse", hp: 42, bag: ["rope", "lamp"] };
const preset = {
  prompts: [
    { identifier: "main", name: "Main", role: "system", content: "{{.tone = dry}}You are {{char}}. Answer {{user}} in a {{.tone}} voice." },
    { identifier: "nudge", name: "Nudge", role: "user", content: "{{if {{.hp < 50}}}}I am hurt.{{else}}I am well.{{/if}}" },
  ],
  prompt_order: [{ character_id: 100001, order: [{ identifier: "main", enabled: true }, { identifier: "nudge", enabled: true }] }],
};
const examples = {
  "A snippet": ["code", "vars['hp'] -= 15\nif vars['hp'] < 30:\n    setvar('state', 'hurt')\nresult = f\"{vars['user_name']} is at {vars['hp'] / 120:.0%}\""],
  "A template": ["smarttavern", "{{char}} hands {{user}} the {{getvar:bag[1]}}.{{setvar:mood:warm}}\nRoll: {{roll:2d6}}. {{python:'Rest.' if vars['hp'] < 50 else 'Go on.'}}"],
  "Blocks and shorthands": ["sillytavern", "{{.hp -= 5}}{{if {{.hp < 40}}}}\n  {{user}} limps in with {{.hp}} HP.\n{{else}}\n  {{user}} strides in.\n{{/if}}"],
  "A preset": ["sillytavern", JSON.stringify(preset, null, 2)],
  "Mistakes": ["smarttavern", "{{chra}} counts {{python:vars['bag'][0]}}\nand splits it {{python:vars['hp'] // 0}} ways."],
};

const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((element) => [element.id, element]));
let card = "";
let spans = [];
let running;
let timer;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter(Boolean));
  return made;
}

function goTo([start, end]) {
  page.source.setSelectionRange(start, start);
  page.source.blur();
  page.source.focus();
  page.source.setSelectionRange(start, end);
}

function showProblem({ severity, message, help, place, span, excerpt }) {
  const where = place && element(span ? "button" : "span", "place", place);
  if (span) where.onclick = () => goTo(span);
  return element("li", severity, where, severity === "warning" && "Warning: ", message, excerpt && element("code", "excerpt", excerpt), help && element("span", "help", help));
}

function mark(problems) {
  const text = `${page.source.value} \n`;
  const placed = problems.filter(({ span }) => span).sort((a, b) => a.span[0] - b.span[0]);
  const parts = [];
  let done = 0;
  for (const { span: [start, end], severity } of placed) {
    if (start < done) continue;
    parts.push(text.slice(done, start));
    done = Math.max(end, start + 1);
    parts.push(element("mark", severity, text.slice(start, done)));
  }
  spans = placed.map(({ span }) => span);
  page.marks.replaceChildren(...parts, parts.length ? text.slice(done) : "");
  page.marks.scrollTop = page.source.scrollTop;
}

function show({ output = "", kind, unapplied = [], problems = [], changed = [], bytecode = "", cost }) {
  const count = (number) => number.toLocaleString("en");
  const showChange = ({ name, before, after }) => element("li", "", element("code", "", `${name}: ${before ?? "unset"} → ${after ?? "unset"}`));
  page.output.textContent = output;
  page.bytecode.textContent = bytecode;
  page.note.textContent = [kind && `read as a ${kind}`, unapplied.length && `not applied: ${unapplied.join(", ")}`].filter(Boolean).join(" · ");
  page.cost.textContent = cost ? `Cost: ${count(cost.instructions)} instructions · ${count(cost.bytes)} bytes · ${count(cost.microseconds)} µs` : "";
  page.problems.replaceChildren(...problems.map(showProblem));
  page.changed.replaceChildren(...changed.map(showChange));
  page.results.ariaBusy = "false";
  mark(problems);
}

function fail(message) {
  show({ problems: [{ severity: "error", message }] });
}

async function run() {
  clearTimeout(timer);
  running?.abort();
  const { signal } = (running = new AbortController());
  const headers = { "Content-Type": "application/json", ...(page.token.value && { Authorization: `Bearer ${page.token.value}` }) };
  const body = JSON.stringify({ mode: page.mode.value, source: page.source.value, variables: page.variables.value, card });
  page.results.ariaBusy = "true";
  try {
    const response = await fetch("api/playground", { method: "POST", headers, body, signal });
    const answer = await response.json();
    if (response.status === 401) page["token-field"].hidden = false;
    if (response.ok) show(answer);
    else fail(response.status === 401 ? "Enter the server’s token above." : answer.message);
  } catch (error) {
    if (!signal.aborted) fail(`The server did not answer: ${error.message}`);
  }
}

function runSoon() {
  running?.abort();
  clearTimeout(timer);
  mark([]);
  timer = setTimeout(run, 80);
}

function decode(bytes) {
  const isLittle = (bytes[0] === 0xff && bytes[1] === 0xfe) || bytes[1] === 0;
  const isBig = (bytes[0] === 0xfe && bytes[1] === 0xff) || bytes[0] === 0;
  return new TextDecoder(isLittle ? "utf-16le" : isBig ? "utf-16be" : "utf-8", { fatal: true }).decode(bytes);
}

function setCard(name, bytes) {
  card = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  Object.assign(page["remove-card"], { hidden: !card, textContent: `Remove ${name}` });
  if (card && page.mode.value === "code") page.source.value = "";
  if (card && !page.source.value) page.mode.value = "sillytavern";
}

function openFile(name, bytes) {
  const isPng = String.fromCharCode(...bytes.slice(1, 4)) === "PNG" && bytes[0] === 0x89;
  page.source.value = isPng ? "" : decode(bytes);
  if (isPng) setCard(name, bytes);
  if (name.endsWith(".py")) page.mode.value = "code";
  else if (page.mode.value === "code" || name.endsWith(".json")) page.mode.value = "sillytavern";
}

function onFile(button, input, take) {
  button.onclick = () => input.click();
  input.onchange = async () => {
    const [file] = input.files;
    try {
      take(file.name, new Uint8Array(await file.arrayBuffer()));
      // A given variable wins over a card's, so the examples' character must not stay.
      page.variables.value = page.variables.value.replace(`\n  "character_name": "${scene.character_name}",`, "");
      page.example.value = "";
      run();
    } catch {
      fail(`${file.name} is not UTF-8 or UTF-16 text, or a card’s PNG.`);
    }
    input.value = "";
  };
}

function loadExample() {
  [page.mode.value, page.source.value] = examples[page.example.value];
  page.variables.value = JSON.stringify(scene, null, 2).replace(/\[\s+(.*),\s+(.*)\s+\]/, "[$1, $2]");
  setCard("", []);
  run();
}

page.example.append(...Object.keys(examples).map((name) => new Option(name)));
page.example.onchange = loadExample;
page.mode.onchange = run;
page.source.oninput = page.variables.oninput = page.token.oninput = runSoon;
page.source.onscroll = () => (page.marks.scrollTop = page.source.scrollTop);
page["remove-card"].onclick = () => {
  setCard("", []);
  page["add-card"].focus();
  run();
};
onFile(page.open, page.file, openFile);
onFile(page["add-card"], page.card, setCard);
document.onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run();
  else if (event.key === "F8" && spans.length) goTo(spans.find(([start]) => start > page.source.selectionStart) ?? spans[0]);
  else return;
  event.preventDefault();
};
loadExample();
