import { resolveCloud } from "../../lib/clients/azure/cloud";

/** A reporter that keeps what it is told. */
export function recorder(onLine = (line) => void line) {
  const said = [];
  return { said, say: (text) => (said.push(text), onLine(text)) };
}

/** What the command line would hand to a command that is run in this folder. */
export function contextIn(projectDirectory, reporter = recorder()) {
  return { projectDirectory, cloud: resolveCloud(process.env), reporter };
}
