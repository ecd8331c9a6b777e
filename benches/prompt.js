// Times Node on the regex scripts of `prompt.rs` alone. It reads them and the history as JSON, and prints what they make.
// For each further line that it reads, it prints the mean microseconds of one pass over the history.
const lines = require("node:readline").createInterface({ input: process.stdin });
let apply;
lines.on("line", (line) => {
  if (!apply) {
    const { scripts, history } = JSON.parse(line);
    const compiled = scripts.map((script) => {
      const [, pattern, flags] = script.findRegex.match(/^\/(.*)\/(\w*)$/);
      return { ...script, pattern: new RegExp(pattern, flags), replacement: script.replaceString.replaceAll("{{match}}", "$$&") };
    });
    apply = () =>
      history.map(({ role, content }, at) => {
        const [placement, depth] = [role === "user" ? 1 : 2, history.length - 1 - at];
        for (const script of compiled) {
          if (script.placement.includes(placement) && depth >= script.minDepth) content = content.replace(script.pattern, script.replacement);
        }
        return content;
      });
    for (let round = 0; round < 300; round++) apply();
    return console.log(JSON.stringify(apply()));
  }
  const started = performance.now();
  let passes = 0;
  do apply(), passes++;
  while (performance.now() - started < 10);
  console.log((1000 * (performance.now() - started)) / passes);
});
