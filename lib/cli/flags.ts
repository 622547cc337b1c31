import { InvalidArgumentError } from "commander";
import { parseDuration } from "../duration";

export function seconds(text: string): number {
  const value = text === "0" ? 0 : parseDuration(text);
  if (value === undefined) throw new InvalidArgumentError("Give a duration with its unit, such as 90s, 20m or 1h30m.");
  return value;
}

/** For a flag that may be repeated. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
