import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { PostRenderError } from "../../lib/clients/helm";
import { problemsOf, TerraformError } from "../../lib/clients/terraform/failure";
import { postRender } from "../../lib/runtime/post-render";
import { run } from "../support/cli";
import { ROOT } from "../support/project";

const head = (kind, name = "a") =>
  `---\n# Source: chart/${name}.yaml\napiVersion: v1\nkind: ${kind}\nmetadata: { name: ${name} }\n`;
const patch = [{ kind: "ConfigMap", merge: { extra: "on" } }];
const rendered = (text) => String(postRender(Buffer.from(text), { patch }));
const values = (text) => parseAllDocuments(text, { version: "1.1", intAsBigInt: true }).map((each) => each.toJS());

test("documents that nothing touches keep their bytes, even those that only Helm can read", () => {
  const before = Buffer.concat([Buffer.from(`${head("Service")}x:   0644 # é\r\n# `), Buffer.from([0xff, 0x0a])]);
  const after = Buffer.from(`${head("Secret")}x: "one\ntwo"\n---\n# empty\n`);
  const output = postRender(Buffer.concat([before, Buffer.from(head("ConfigMap")), after]), { patch });
  expect(output.subarray(0, before.length)).toEqual(before);
  expect(output.subarray(-after.length)).toEqual(after);
  expect(String(output)).toContain('# Source: chart/a.yaml\n"apiVersion"');
});

test("a touched document keeps its meaning", () => {
  const data = `data:\n  mode: 0644\n  flag: on\n  word: "on"\n  big: 9223372036854775807\n  day: 2026-01-02\n  time: 12:30\n  odd: "é\\u2028\\x85"\n  text: |\n    --- a\n`;
  const output = rendered(head("ConfigMap") + data);
  expect(values(output)).toMatchObject([
    {
      extra: "on",
      data: {
        mode: 420n,
        flag: true,
        word: "on",
        big: 2n ** 63n - 1n,
        day: "2026-01-02",
        time: "12:30",
        odd: "é\u2028\x85",
        text: "--- a\n",
      },
    },
  ]);
  expect(output).not.toMatch(/[\u2028\x85]/);
});

test("the items of a List are patched", () => {
  const item = (kind) => `- { apiVersion: v1, kind: ${kind}, metadata: { name: a } }\n`;
  const output = rendered(`---\napiVersion: v1\nkind: List\nitems:\n${item("ConfigMap")}${item("Service")}`);
  expect(values(output).map(({ kind, extra }) => [kind, extra])).toEqual([
    ["ConfigMap", "on"],
    ["Service", undefined],
  ]);
});

test("a document that must change and cannot be read is named", () => {
  expect(() => rendered(`${head("ConfigMap")}data: [\n`)).toThrow("cannot change what chart/a.yaml renders");
});

test("the runtime joins its arguments, and its refusal reads the same after Helm and Terraform", async () => {
  const json = JSON.stringify({ patch });
  const args = [join(ROOT, "dist", "runtime.cjs"), "post-render", json.slice(0, 9), json.slice(9)];
  expect(await run(process.execPath, args, { input: head("ConfigMap") })).toMatchObject({
    code: 0,
    stdout: rendered(head("ConfigMap")),
  });

  const { code, stderr } = await run(process.execPath, args, { input: head("Service") });
  const detail = `error while running post render on files: error while running command /bin/node. error output:\n${stderr}: exit status ${code}`;
  const problems = problemsOf(
    [{ severity: "error", summary: "installation failed", detail, address: "helm_release.a" }],
    { code: 1, stderr: "" },
  );
  expect(new TerraformError("apply", problems)).toMatchObject({
    details: ["helm_release.a: patch[0] matches no ConfigMap; there is Service a"],
    next: [expect.stringContaining("neither a chart's hooks nor its crds/")],
  });
  expect(PostRenderError.within("another error")).toBeUndefined();
});
