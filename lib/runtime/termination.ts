/** Fires just before a signal ends this process, which would otherwise leave a sign-in plugin running. */
export function terminationSignal(): AbortSignal {
  const ending = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) {
    process.once(name, () => {
      ending.abort();
      process.kill(process.pid, name);
    });
  }
  return ending.signal;
}
