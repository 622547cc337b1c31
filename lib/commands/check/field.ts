import type { Path } from "../../config/finding";

/** A place in a Kubernetes object. Manifests come in any shape, so a step into nothing gives an empty field. */
export class Field {
  constructor(
    readonly value: unknown,
    readonly path: Path = [],
  ) {}

  get(key: string | number, ...rest: (string | number)[]): Field {
    const held = typeof this.value === "object" && this.value !== null && Object.hasOwn(this.value, key);
    const child = new Field(held ? Reflect.get(this.value as object, key) : undefined, [...this.path, key]);
    return rest.reduce<Field>((field, step) => field.get(step), child);
  }

  get items(): Field[] {
    return Array.isArray(this.value) ? this.value.map((_, index) => this.get(index)) : [];
  }

  get keys(): string[] {
    return typeof this.value === "object" && this.value !== null ? Object.keys(this.value) : [];
  }

  /** A scalar as text; empty for anything else. */
  get text(): string {
    return this.value === undefined || typeof this.value === "object" ? "" : String(this.value);
  }

  /** The texts of a list. */
  get texts(): string[] {
    return this.items.map(({ text }) => text);
  }

  get isSet(): boolean {
    return this.value !== undefined && this.value !== null;
  }
}
