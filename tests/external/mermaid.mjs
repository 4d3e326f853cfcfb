// Prints the states, regions and arrows that Mermaid's own parser finds in each diagram.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const entry = createRequire(import.meta.url).resolve("@mermaid-js/diagram-state/language");
const { parseState } = await import(pathToFileURL(entry));

function read(text) {
  const { model, diagnostics } = parseState(text);
  if (diagnostics.some((problem) => problem.severity === "error")) return null;
  const all = [...model.states, ...model.regions.map((region) => ({ ...region, kind: "region" }))];
  return {
    states: all.map(({ id, parent, kind }) => [id, id, parent ?? "", kind]),
    arrows: model.transitions.map(({ from, to, label }) => [from, to, label]),
  };
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(read)));
