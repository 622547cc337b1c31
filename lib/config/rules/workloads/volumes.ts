import type { Context } from "../context";

export const VOLUME_RULES: ((context: Context) => void)[] = [];
