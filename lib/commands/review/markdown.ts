function backticks(text: string, atLeast: number): string {
  return "`".repeat(Math.max(atLeast, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

/** Any text as inline code, in which Markdown, HTML and mentions mean nothing. */
export function code(text: string): string {
  const line = text.replace(/\s+/g, " ");
  const mark = backticks(line, 1);
  return mark.length > 1 ? `${mark} ${line} ${mark}` : `${mark}${line}${mark}`;
}

export function fenced(language: string, text: string): string {
  const mark = backticks(text, 3);
  return `${mark}${language}\n${text}\n${mark}`;
}
