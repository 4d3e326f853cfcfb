// Runs lists of steps on XState machines that are given as JSON. Prints the active leaves and the
// context after each step.
const versions = { 4: require("xstate4"), 5: require("xstate") };
const clocks = {
  4: require("xstate4/lib/SimulatedClock").SimulatedClock,
  5: versions[5].SimulatedClock,
};

// The values that the present step gives to the guards that have only a name.
let inputs = {};

function compile(version, text) {
  const evaluate = new Function("context", `return ${text.slice(2, -2)};`);
  return version === 4 ? evaluate : ({ context }) => evaluate(context);
}

// Turns the guards and actions of a config into what the library takes.
function revive(version, key, value) {
  const xstate = versions[version];
  if (typeof value === "string" && value.startsWith("{{")) return compile(version, value);
  if (["guard", "cond"].includes(key) && typeof value === "string") return () => !!inputs[value];
  if (value?.type === "xstate.assign") return xstate.assign(value.assignment);
  if (value?.type === "xstate.raise") return xstate.raise(value.event);
  if (value?.type === "stateIn") return xstate.stateIn(value.stateValue);
  if (key !== "src") return value;
  return version === 4 ? () => () => {} : xstate.fromCallback(() => {});
}

function leaves(value) {
  if (typeof value === "string") return [value];
  const inside = ([key, inner]) => (Object.keys(inner).length > 0 ? leaves(inner) : [key]);
  return Object.entries(value).flatMap(inside);
}

function play(version, text, steps) {
  const xstate = versions[version];
  const config = JSON.parse(text, (key, value) => revive(version, key, value));
  const clock = new clocks[version]();
  const machine = xstate.createMachine(config);
  const start = version === 4 ? xstate.interpret : xstate.createActor;
  inputs = steps[0]?.starts ? steps[0].inputs : {};
  const actor = start(machine, { clock }).start();
  return steps.map((step) => {
    inputs = step.inputs;
    // A millisecond at a time, so that a timer which another starts is counted from there.
    for (let waited = 0; waited < step.wait; waited++) clock.increment(1);
    if (step.event) actor.send({ type: step.event });
    const { value, context, done, status } = actor.getSnapshot();
    return { leaves: leaves(value), data: context, done: done || status === "done" };
  });
}

const jobs = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const results = jobs.map(({ version, text, runs }) => runs.map((it) => play(version, text, it)));
console.log(JSON.stringify(results));
