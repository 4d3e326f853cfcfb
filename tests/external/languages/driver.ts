// A till. TILL_FAULT=total or TILL_FAULT=log breaks it.

import { writeFileSync } from "node:fs";

import { Mode, type System } from "./interface.js";

const FAULT = process.env.TILL_FAULT;

export class Driver implements System {
  #total = 0;
  #label = "";

  open(mode: Mode) {
    return { type: mode in Mode ? mode : Mode.None, session: 77 };
  }

  async add(session: number, amount: number) {
    this.#total += amount + Number(FAULT === "total");
    return { ok: session === 77, half: Math.trunc(this.#total / 2) };
  }

  echo(text: string) {
    this.#label = text;
    return { 글자Back: text, isLong: Array.from(text).length > 3 };
  }

  tax(price: number) {
    const due = Math.round(price * 30) / 10;
    return { due, share: Math.sqrt(due) / 2 };
  }

  total() {
    return this.#total;
  }

  label() {
    return this.#label;
  }

  wait(milliseconds: number) {
    if (![1.5, 2].includes(milliseconds)) throw new Error("the time to wait");
  }

  logs() {
    writeFileSync("it's $(a) log.csv", `ms,what,n\n0,sale,1\n${FAULT === "log" ? 2000 : 5},stored,1\n`);
    return ["it's $(a) log.csv"];
  }

  tearDown() {}
}
