import type { Context } from "../context";

export const MANIFEST_RULES: ((context: Context) => void)[] = [];
