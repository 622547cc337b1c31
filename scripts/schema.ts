import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { jsonSchema } from "../lib/config/schema/json-schema";
import { referencePage } from "../lib/config/schema/reference-page";

// Run after changing lib/config/schema: npm run schema
const root = join(__dirname, "..");
const page = join(root, "docs", "environment.md");
writeFileSync(join(root, "environment.schema.json"), `${JSON.stringify(jsonSchema(), null, 2)}\n`);
writeFileSync(page, referencePage(readFileSync(page, "utf8")));
