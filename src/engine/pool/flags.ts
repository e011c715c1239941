import { parseArgs } from 'node:util';

const LOADS_ESM = /--(import|(experimental-)?loader)\b/;
const LIST = { type: 'string', multiple: true } as const;
const LOADING_FLAGS = {
  conditions: { ...LIST, short: 'C' },
  'experimental-loader': LIST,
  import: LIST,
  loader: LIST,
  require: { ...LIST, short: 'r' },
};

/**
 * Node's flags for a pool thread, or undefined to inherit them all. A thread cannot start under both
 * --input-type and a loader, and cannot be handed V8's flags, so then it gets only those for loading.
 */
export function threadFlags(): string[] | undefined {
  const { execArgv: args, env } = process;
  const hasInputType = args.some((flag) => flag.startsWith('--input-type'));
  if (!hasInputType || !LOADS_ESM.test([...args, env.NODE_OPTIONS].join(' '))) return undefined;
  const { tokens } = parseArgs({ args, options: LOADING_FLAGS, strict: false, tokens: true });
  return tokens.flatMap((token) =>
    token.kind === 'option' && Object.hasOwn(LOADING_FLAGS, token.name)
      ? `--${token.name}=${token.value}`
      : [],
  );
}
