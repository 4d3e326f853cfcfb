// The system of tank.tspec.

import assert from "node:assert";

import type { System } from "./interface.js";

const fault = (place: string) => Number(process.env.FAULT === place);
const breakAt = (place: string) => assert.ok(!fault(place), "broken");

export class Driver implements System {
  constructor() {
    breakAt("set-up");
  }

  fill = () => ({ level: 5 });
  peek = () => ({ level: 5 + fault("peek") });
  seal = () => ({ level: 0 });
  tearDown = () => breakAt("tear-down");

  drain() {
    breakAt("crash");
    return { level: fault("drain") };
  }
}
