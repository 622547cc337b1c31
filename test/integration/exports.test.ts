import { join, relative } from "node:path";
import ts from "typescript";
import { ROOT } from "../support/project";

test("every type that the public API reaches is exported", () => {
  const index = join(ROOT, "index.ts");
  const { options } = ts.parseJsonConfigFileContent(
    ts.readConfigFile(join(ROOT, "tsconfig.json"), ts.sys.readFile).config,
    ts.sys,
    ROOT,
  );
  const program = ts.createProgram([index], options);
  const checker = program.getTypeChecker();
  const target = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const exported = new Set(
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(index))).map(target),
  );
  const isOurs = (node) => !relative(ROOT, node.getSourceFile().fileName).includes("node_modules");
  // A user never calls the constructor of a class that is exported only as a type.
  const isHidden = (node) =>
    ts.isBlock(node) ||
    ts.getJSDocTags(node).some(({ tagName }) => tagName.text === "internal") ||
    (ts.isConstructorDeclaration(node) && /Stack$|^Operator$/.test(node.parent.name.text)) ||
    ts.getCombinedModifierFlags(node) & (ts.ModifierFlags.Private | ts.ModifierFlags.Protected) ||
    (node.name && ts.isPrivateIdentifier(node.name));

  const reached = new Set(exported);
  const visit = (node) => {
    if (isHidden(node)) return;
    const name = ts.isTypeReferenceNode(node)
      ? node.typeName
      : ts.isExpressionWithTypeArguments(node) && node.expression;
    const symbol = name && target(checker.getSymbolAtLocation(name));
    if (symbol && !(symbol.flags & ts.SymbolFlags.TypeParameter) && symbol.declarations.some(isOurs))
      reached.add(symbol);
    ts.forEachChild(node, visit);
  };
  for (const symbol of reached) symbol.declarations.forEach(visit);
  expect(reached.size).toBeGreaterThan(80);
  expect(
    [...reached]
      .filter((symbol) => !exported.has(symbol))
      .map(({ name, declarations }) => `${name} ${relative(ROOT, declarations[0].getSourceFile().fileName)}`),
  ).toEqual([]);
});
