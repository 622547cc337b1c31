/** Text from UTF-8, UTF-16 or UTF-32, with or without a byte-order mark, with every kind of line ending as `\n`. */
export function decode(bytes: Buffer): string {
  return (
    inItsEncoding(bytes)
      .replace(/\r\r?\n|\r/g, "\n")
      // Joining files leaves their marks at the start of a line, and DOS tools end a file with Ctrl-Z.
      .replace(/^\uFEFF+/gm, "")
      // eslint-disable-next-line no-control-regex
      .replace(/\x1a\n?$/, "")
  );
}

/** As the YAML specification has it: a file starts with a mark or an ASCII character, whose zero bytes give it away. */
function inItsEncoding(bytes: Buffer): string {
  const start = bytes.toString("hex", 0, 4);
  if (/^0000(feff|00..)$/.test(start)) return utf32(bytes, (offset) => bytes.readUInt32BE(offset));
  if (/^(fffe|..00)0000$/.test(start)) return utf32(bytes, (offset) => bytes.readUInt32LE(offset));
  if (/^(feff|00)/.test(start))
    return Buffer.from(bytes.subarray(0, bytes.length & ~1))
      .swap16()
      .toString("utf16le");
  return bytes.toString(/^(fffe|..00)/.test(start) ? "utf16le" : "utf8");
}

function utf32(bytes: Buffer, read: (offset: number) => number): string {
  const points = Array.from({ length: bytes.length >> 2 }, (_, index) => read(index * 4));
  return points.map((point) => String.fromCodePoint(point > 0x10ffff ? 0xfffd : point)).join("");
}

/** `1 error`, `2 errors`. */
export function counted(count: number, noun: string): string {
  return `${count} ${plural(count, noun)}`;
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return count === 1 ? one : many;
}
