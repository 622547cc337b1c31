const FIELDS: readonly [least: number, most: number, names?: string][] = [
  [0, 59],
  [0, 59],
  [0, 23],
  [1, 31],
  [1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"],
  [0, 6, "sun mon tue wed thu fri sat"],
];

function rangeProblem(range: string, [least, most, names]: (typeof FIELDS)[number]): string | undefined {
  const [span = "", step = "1"] = range.split("/");
  const words = /^[*?]$/.test(span) ? [] : span.split("-");
  const named = (word: string): number => names?.split(" ").indexOf(word.toLowerCase()) ?? -1;
  const odd = [...words.filter((word) => named(word) < 0), step].find((word) => !/^\d+$/.test(word));
  if (odd !== undefined) return `Failed to parse int from ${odd}: strconv.Atoi: parsing "${odd}": invalid syntax`;
  const [start = least, end = range.includes("/") ? most : start] = words.map((word) =>
    named(word) < 0 ? Number(word) : named(word) + least,
  );
  if (start < least) return `Beginning of range (${start}) below minimum (${least}): ${range}`;
  if (end > most) return `End of range (${end}) above maximum (${most}): ${range}`;
  if (start > end) return `Beginning of range (${start}) beyond end of range (${end}): ${range}`;
  return Number(step) === 0 ? `Step of range should be a positive number: ${range}` : undefined;
}

/** Upstream only warns about five fields, and then reads the minutes as seconds. Here that is refused, so it shows. */
export function scheduleProblem(schedule: string): string | undefined {
  if (schedule.startsWith("@")) return undefined;
  const fields = schedule.trim().split(/\s+/);
  if (fields.length !== FIELDS.length) return "six fields are needed, seconds first";
  const problems = FIELDS.flatMap((field, index) => fields[index]?.split(",").map((each) => rangeProblem(each, field)));
  return problems.find(Boolean);
}
