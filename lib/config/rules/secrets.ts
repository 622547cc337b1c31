import type { Context } from "./context";

export const SECRET_RULES: ((context: Context) => void)[] = [];
