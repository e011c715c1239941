/** The port of a control input, which orders two nodes and carries no value. */
export const CONTROL = -1;

/** One output of a node. */
export interface Output {
  readonly node: string;
  readonly port: number;
}

const MAX_PORT_DIGITS = 9;

const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;

/** Where the colon before a final port number is, or -1. */
function portColon(text: string): number {
  const last = text.length - 1;
  let at = last;
  while (at > 0 && last - at < MAX_PORT_DIGITS && isDigit(text.charCodeAt(at))) at--;
  return at < last && text[at] === ':' ? at : -1;
}

/** Reads `node`, `node:1` or `^node`. */
export function parseInput(input: string): Output {
  if (input[0] === '^') return { node: input.slice(1), port: CONTROL };
  const colon = portColon(input);
  return colon < 0
    ? { node: input, port: 0 }
    : { node: input.slice(0, colon), port: Number(input.slice(colon + 1)) };
}

export function spellInput({ node, port }: Output): string {
  return port === CONTROL ? `^${node}` : port === 0 ? node : `${node}:${port}`;
}

/** Whether an input that names it could mean nothing else. */
export const isNodeName = (name: string): boolean =>
  name !== '' && name[0] !== '^' && portColon(name) < 0;
