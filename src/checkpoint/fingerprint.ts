import { digest } from '../digest.ts';
import { MillraceError } from '../errors.ts';
import { kernelOf, type KernelDefinition } from '../graph/functions.ts';
import { callOf, placesOf, withoutReadAhead } from '../graph/node.ts';
import type { Node } from '../graph/operator.ts';
import { isRecord, mapFields } from '../tensor/structure.ts';

/** For each node: its op, a digest of its parameters and inputs, and its kernel's name if known. */
export type Fingerprint = readonly (readonly [op: string, digest: string, kernel: string | null])[];

/** Gives the name that a kernel is exported under, where that is known. */
export type KernelNames = (definition: KernelDefinition) => string | undefined;

/** How deep in a kernel's arguments shared memory is taken for a channel. */
export const MAX_CHANNEL_DEPTH = 3;

const paramDigests = new WeakMap<Node, string>();

/** The pipeline without the read-ahead and dropping of failures at its end, which a restore may change. */
export function bodyOf(root: Node): Node {
  while (root.operator.readAhead ?? root.operator.tolerance) [root] = root.inputs;
  return root;
}

export function fingerprintOf(root: Node, nameOf: KernelNames): Fingerprint {
  const nodes = placesOf(bodyOf(root));
  const places = new Map(nodes.map((node, place) => [node, place]));
  return nodes.map((node) => {
    const inputs = node.inputs.map((input) => places.get(withoutReadAhead(input)));
    const kernel = kernelOf(callOf(node)?.fn);
    const name = kernel && nameOf(kernel.definition);
    return [node.op, digest([digestParams(node), inputs]), name ?? null];
  });
}

/** Functions count only by a kernel's arguments, so that a bug can be fixed before a restore. */
function digestParams(node: Node): string {
  const { operator, params } = node;
  const call = callOf(node);
  const known =
    paramDigests.get(node) ??
    digest(
      operator.identity
        ? operator.identity(params)
        : {
            ...(params as object),
            call: call && [call.ordered, withoutSharedMemory(kernelOf(call.fn)?.args)],
          },
    );
  paramDigests.set(node, known);
  return known;
}

/** Shared memory in a kernel's arguments is a channel, such as a counter, and its contents come and go. */
function withoutSharedMemory(args: unknown, depth = 0): unknown {
  if (ArrayBuffer.isView(args)) return args.buffer instanceof SharedArrayBuffer ? null : args;
  if (depth === MAX_CHANNEL_DEPTH) return args;
  const strip = (part: unknown): unknown => withoutSharedMemory(part, depth + 1);
  if (Array.isArray(args)) return args.map(strip);
  return isRecord(args) ? mapFields(args, strip) : args;
}

export function checkFingerprint(saved: Fingerprint, root: Node, nameOf: KernelNames): void {
  const current = fingerprintOf(root, nameOf);
  const spell = (fingerprint: Fingerprint): string => fingerprint.map(([op]) => op).join(' > ');
  if (spell(saved) !== spell(current)) {
    throw mismatch(`it was saved by ${spell(saved)}, and this is ${spell(current)}.`);
  }
  placesOf(bodyOf(root)).forEach(({ name }, place) => {
    const [, savedDigest, savedKernel] = saved[place];
    const [, currentDigest, kernel] = current[place];
    if (savedKernel !== null && kernel !== null && savedKernel !== kernel) {
      throw mismatch(`${name} ran the kernel ${savedKernel}, and now runs ${kernel}.`, name);
    }
    if (savedDigest !== currentDigest) {
      throw mismatch(`${name} has other arguments, options or data than it had.`, name);
    }
  });
}

function mismatch(reason: string, node?: string): MillraceError {
  const message = `The checkpoint belongs to another pipeline: ${reason}`;
  return new MillraceError('ERR_CHECKPOINT_MISMATCH', message, { node });
}
