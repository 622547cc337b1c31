import { execa } from "execa";
import { DrydockError } from "../errors";

/** Runs `helm template` in a folder, and returns the manifests. Its error's summary is Helm's own reason. */
export async function helmTemplate(args: readonly string[], cwd: string, maxBuffer: number): Promise<Buffer> {
  const options = { cwd, encoding: "buffer", maxBuffer, timeout: 60_000, reject: false } as const;
  const result = await execa("helm", ["template", ...args], options);
  const { failed, isMaxBuffer, timedOut, stdout, stderr, shortMessage = "" } = result;
  if (!failed) return Buffer.from(stdout);
  if (isMaxBuffer) throw new DrydockError(`it wrote more than ${maxBuffer / 2 ** 20} MiB`);
  const said = String(Buffer.from(stderr ?? ""))
    .replace(/^[^]*?Error: |Use --debug.*/g, "")
    .replace(/\s+/g, " ")
    .trim();
  throw new DrydockError(timedOut ? "it took more than a minute" : said.slice(0, 500) || shortMessage);
}
