import type { EchoOutputs, GetOutputs, Int, MeasureOutputs, Order, QuoteOutputs, Sample, System } from "./interface.js";

class EmptyOrder extends Error {}
class LookupError extends Error {}
class KeyError extends LookupError {}

export class Driver implements System {
  private stored = new Map<string, Int>();

  echo(given: Sample): EchoOutputs {
    return { s: { ...given, marks: new Set([...given.marks].reverse()), blob: Buffer.from(given.blob) } };
  }

  quote(order: Order, seal: Uint8Array): QuoteOutputs {
    if (order.items.length === 0) throw new EmptyOrder();
    const copy = structuredClone(order);
    const pieces = order.items.reduce((sum, item) => sum + item.quantity, 0);
    if (process.env.DEPOT_FAULT && copy.items[1]) copy.items[1].quantity += 1;
    order.items.length = 0;
    return { copy, pieces, receipt: seal.reverse() };
  }

  set(key: string, value: Int): void {
    this.stored.set(key, value);
  }

  async get(key: string): Promise<GetOutputs> {
    const value = this.stored.get(key);
    if (value === undefined) throw new KeyError(key);
    return { value };
  }

  delete_(key: string): void {
    if (!this.stored.delete(key)) throw new KeyError(key);
  }

  misraise(): void {
    throw new EmptyOrder();
  }

  measure(): MeasureOutputs {
    return { readings: [1, NaN] };
  }

  stock(): Map<string, Int> {
    return this.stored;
  }

  size(): Int {
    return this.stored.size;
  }

  tearDown(): void {}
}
