// The system of probe.tspec.

import { writeFileSync } from "node:fs";

import type { System } from "./interface.js";

export class Driver implements System {
  #ticks = 0n;
  #left = 100n;
  #log = `${process.pid}.csv`;

  echo = (text: string) => ({ out: text });
  pair = async (x: bigint, y: bigint) => ({ x, y });
  real = (r: number) => ({ r });
  tenths = (d: number) => ({ d });
  notANumber = () => ({ r: NaN });
  crash = () => Promise.reject(new Error("broken"));
  idle = () => {};
  writeLog = (text: string) => writeFileSync(this.#log, text);
  split = (n: bigint) => ({ sameN: n, next: n });
  take = (handle: bigint) => ({ isValid: handle % 2n === 1n });
  left = () => this.#left;
  logs = () => [this.#log];
  tearDown = () => {};

  ticks() {
    this.#ticks++;
    return this.#ticks;
  }

  pop() {
    this.#left--;
    return { popped: 1n };
  }
}
