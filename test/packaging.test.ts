import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { join } from "node:path";
import { ROOT } from "./support/project";

const read = (...path) => readFileSync(join(ROOT, ...path), "utf8");
const { dependencies, peerDependencies, devDependencies } = JSON.parse(read("package.json"));

test("the package declares what its code imports, and no more", () => {
  const imported = ["constructs", "lib", "sandbox", "stacks"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true })
      .filter((file) => file.endsWith(".ts"))
      .flatMap((file) => [...read(folder, file).matchAll(/(?:from |import\()"((?:@[\w-]+\/)?[\w-][\w.-]*)["/]/g)])
      .map(([, name]) => name),
  );
  expect([...new Set(imported)].sort()).toEqual(Object.keys({ ...dependencies, ...peerDependencies }).sort());
});

test("cdktf and constructs are peers, so that an app and this package share one copy", () => {
  expect(Object.keys(peerDependencies)).toEqual(["cdktf", "constructs"]);
  expect(devDependencies).toMatchObject(peerDependencies);
  expect(Object.keys(dependencies).filter((name) => name in peerDependencies)).toEqual([]);
});

test("the one bundle needs only Node, and comes with the licences of what it holds", () => {
  const required = [...read("dist", "runtime.cjs").matchAll(/\brequire\("([^"]+)"\)/g)].map(([, name]) => name);
  // `debug` tries for this one, and does without.
  expect([...new Set(required)].filter((name) => !isBuiltin(name) && name !== "supports-color")).toEqual([]);
  const notices = read("dist", "runtime-notices.txt");
  for (const name of ["yaml", "https-proxy-agent", "socks-proxy-agent"]) {
    const { version } = JSON.parse(read("node_modules", name, "package.json"));
    expect(notices).toContain(`${name} ${version}\n\n${read("node_modules", name, "LICENSE").trim()}`);
  }
});

test("cdktf.json runs main.ts", () => {
  expect(JSON.parse(read("cdktf.json")).app).toMatch(/ main\.ts$/);
});
