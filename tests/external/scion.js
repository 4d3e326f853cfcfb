// Runs lists of events, and of milliseconds to wait, on SCXML charts.
// Prints the active leaves, the data and whether a transition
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
  let [now, timers] = [0, []];
  const options = {
    customSend(event, { delay }) {
      delay ? timers.push({ due: now + delay, event }) : sent.push(event);
    },
    customCancel: (sendid) => (timers = timers.filter((timer) => timer.event.sendid !== sendid)),
  };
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
    if (name === null) chart.start();
    else if (typeof name === "string") chart.gen({ name });
    else now += name;
    for (;;) {
      const due = sent.length > 0 ? -1 : timers.findIndex((timer) => timer.due <= now);
      const event = due < 0 ? sent.shift() : timers.splice(due, 1)[0].event;
      if (!event) break;
      chart.gen(event);
    }
    const data = JSON.parse(JSON.stringify(chart.getSnapshot()[3]));
    return { leaves: chart.getConfiguration(), data, moved };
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
