import which from "which";

export function findOnPath(name: string): string | undefined {
  return which.sync(name, { nothrow: true }) ?? undefined;
}

/** The program that installs the pinned tools from conda-forge. */
export function findInstaller(): string | undefined {
  return (
    ["micromamba", "mamba", "conda"].map(findOnPath).find(Boolean) ?? process.env.MAMBA_EXE ?? process.env.CONDA_EXE
  );
}
