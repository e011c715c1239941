/** The port of a control input, which orders two nodes and carries no value. */
export const CONTROL = -1;

/** One output of a node. */
export interface Output {
  readonly node: string;
  readonly port: number;
}

const NUMBERED = /:(\d{1,9})$/;

/** Reads `node`, `node:1` or `^node`. */
export function parseInput(input: string): Output {
  if (input.startsWith('^')) return { node: input.slice(1), port: CONTROL };
  const match = NUMBERED.exec(input);
  return match
    ? { node: input.slice(0, match.index), port: Number(match[1]) }
    : { node: input, port: 0 };
}

export function spellInput({ node, port }: Output): string {
  return port === CONTROL ? `^${node}` : port === 0 ? node : `${node}:${port}`;
}

/** Whether an input that names it could mean nothing else. */
export const isNodeName = (name: string): boolean =>
  name !== '' && !name.startsWith('^') && !NUMBERED.test(name);
