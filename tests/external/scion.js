// Runs lists of events on SCXML charts. Prints the active leaves, the data and whether a transition
// was taken, at the start of each run and after each event.
const scxml = require("@scion-scxml/scxml");
const { promisify } = require("node:util");

// SCION works out what a transition leaves from its first target, and the recommendation from all.
function widen(transition) {
  const holdsAll = (state) =>
    state.$type !== "parallel" && transition.targets.every((it) => it.ancestors.includes(state));
  if (transition.targets?.length > 1) transition.scope = transition.source.ancestors.find(holdsAll);
}

// For SCION's `In`, a state is active while a leaf in it is. In the recommendation it is active from
// before its `onentry` until after its `onexit`.
let active = new Set();
scxml.core.Statechart.prototype.isIn = (id) => active.has(id);

function watch(chart) {
  let leaving;
  active = new Set();
  const finishExit = (next) => {
    active.delete(leaving);
    leaving = next;
  };
  chart.registerListener({
    onExit: finishExit,
    onTransition: () => finishExit(),
    onEntry: (id) => active.add(id),
  });
}

function play(model, events) {
  const sent = [];
  const options = { customSend: (event) => sent.push(event) };
  // As the recommendation says, a transition between regions then leaves their parallel state.
  // SCION's constructor would switch this off.
  Object.defineProperty(options, "legacySemantics", { get: () => true, set() {} });
  const chart = new scxml.core.Statechart(model, options);
  // SCION enters and leaves states by depth, and the recommendation in document order.
  for (const state of chart._model.$idToStateMap.values()) {
    state.depth = 0;
    state.transitions.forEach(widen);
  }
  // SCION would also halt in a final state that lies inside another.
  chart._exitInterpreter = () => {};
  watch(chart);
  let moved = false;
  chart.registerListener({ onTransition: () => (moved = true) });
  return [null, ...events].map((name) => {
    moved = false;
    name === null ? chart.start() : chart.gen({ name });
    while (sent.length > 0) chart.gen(sent.shift());
    return { leaves: chart.getConfiguration(), data: chart.getSnapshot()[3], moved };
  });
}

async function main() {
  const results = [];
  for (const { text, runs } of JSON.parse(require("node:fs").readFileSync(0, "utf8"))) {
    const factory = await promisify(scxml.documentStringToModel)("chart.scxml", text);
    const played = [];
    for (const events of runs) {
      // The charts of one prepared model would share their data.
      played.push(play(await promisify(factory.prepare.bind(factory))(), events));
    }
    results.push(played);
  }
  console.log(JSON.stringify(results));
}

main();
