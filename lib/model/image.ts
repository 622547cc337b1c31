import { nameOf } from "./ids";

export function imageTag(image: string): string | undefined {
  return /:([^:/]+)$/.exec(image.replace(/@.*/s, ""))?.[1];
}

/** What Deployment Safeguards has against an image reference, if anything. A digest pins any tag. */
export function unpinned(image: string): string | undefined {
  if (image.includes("@")) return undefined;
  const tag = imageTag(image);
  return tag === undefined ? "has no tag" : tag === "latest" ? "uses the tag latest" : undefined;
}

/** The version that CNPG reads at the start of an image's tag, if it reads one. */
export function postgresVersion(image: string): { major: number; minor: number } | undefined {
  const [, major, minor] = /^(\d+)(?:\.(\d*))?/.exec(imageTag(image) ?? "") ?? [];
  return major && minor !== "" ? { major: Number(major), minor: Number(minor ?? 0) } : undefined;
}

/** The name of the Azure registry that an image is in, unless it is among these ids. Its host may add a hash to the name. */
export function unlistedRegistry(image: string, registries: readonly string[] = []): string | undefined {
  const name = /^([a-z\d]+)(-[a-z\d]+)?\.azurecr\.(io|cn|us)(:443)?\//.exec(image.toLowerCase())?.[1];
  return registries.some((id) => nameOf(id).toLowerCase() === name) ? undefined : name;
}
