// The call whose number is in PUMP_FAULT gives a wrong result.

import type { DoseOutputs, Int, PopOutputs, PushOutputs, System } from "./interface.js";

export class Driver implements System {
  private count = 0;
  private top = 0;
  private level = 0;

  private error(): number {
    return Number(++this.count === Number(process.env.PUMP_FAULT));
  }

  push(size: Int): PushOutputs {
    this.top = size;
    return { id_: size + this.error() };
  }

  pop(): PopOutputs {
    return { id_: this.top + this.error(), name: "top" };
  }

  dose(rate: number, pause: Int): DoseOutputs {
    this.level += 0.01 * (100 - this.level);
    return { echo: rate, waited: pause, level: this.level + this.error() };
  }

  calls(): Int {
    return this.count;
  }

  tearDown(): void {}
}
