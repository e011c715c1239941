import { MillraceError, type ErrorCode } from '../../errors.ts';
import { derive, fold } from '../../graph/derive.ts';
import { nodesOf } from '../../graph/node.ts';
import type { Node, Share } from '../../graph/operator.ts';
import { isFileNames } from '../../operators/file-names.ts';
import { isImported } from '../../operators/imported.ts';
import { isShardHint } from '../../operators/shard-hint.ts';
import { shard } from '../../operators/shard.ts';
import { checkAgreement } from './agreement.ts';

/** A pipeline that gives only one host's part. */
export interface Division {
  readonly root: Node;
  /** The nodes whose elements are dealt out as files. */
  readonly lists: readonly Node[];
}

const isRefusal = (outcome: unknown): outcome is MillraceError => outcome instanceof MillraceError;

function refusal(code: ErrorCode, { name }: Node, reason: string): MillraceError {
  return new MillraceError(code, `Cannot shard the pipeline: ${name} ${reason}`, { node: name });
}

/** The node as it runs on inputs that give only this host's part. */
function onShare(node: Node, inputs: readonly Node[], share: Share): Node {
  const params = node.operator.forShare?.(node.params, share, inputs) ?? node.params;
  return derive(node, { inputs, params, share });
}

function shardOf(input: Node, share: Share, name = input.name): Node {
  return derive(shard(input, share.count, share.index, { name }), { share });
}

/** Beside a hinted input, its elements would be repeated or wrongly paired. Endless ones only tag along. */
function needsHint({ operator: { traits } }: Node, input: Node): boolean {
  return Boolean(traits?.isSeparable || (traits?.pairsInputs && input.cardinality !== Infinity));
}

/** Puts a `shard` in the place of each hint. With no hint nothing changes, as in tf.data. */
export function divideAtHints(root: Node, share: Share): Node {
  return fold<Node>(root, (node, inputs) => {
    const divided = inputs.filter((input) => input.share !== undefined).length;
    if (isShardHint(node)) {
      if (divided > 0)
        throw refusal(
          'ERR_INVALID_ARGUMENT',
          node,
          'would divide what another hint has. Keep one.',
        );
      if (share.count > 1) checkAgreement(inputs[0]);
      return shardOf(inputs[0], share, node.name);
    }
    if (divided === 0) return node;
    const whole = inputs.filter((input) => input.share === undefined);
    if (!whole.some((input) => needsHint(node, input))) return onShare(node, inputs, share);
    throw refusal(
      'ERR_INVALID_ARGUMENT',
      node,
      'has an input with no hint, which every host would read whole. Move the hint after it.',
    );
  });
}

/**
 * Divides each outermost list of files, or says why that would lose or repeat elements. A user who
 * names this policy vouches for the steps that `mayBeDivided`. An imported graph follows tf.data,
 * which lets any step run on each host's own files.
 */
export function divideFiles(root: Node, share: Share, isNamed: boolean): Division | MillraceError {
  const lists = new Map<Node, Node>();
  const imported = new Set(nodesOf(root).filter(isImported).flatMap(nodesOf));

  /** It goes ahead of shuffles, so that hosts need not agree on their draws. */
  function divideList(end: Node): Node {
    const later: Node[] = [];
    for (let node = end; keepsSeparately(node); [node] = node.inputs) later.push(node);
    if (imported.has(end)) later.length = later.findLastIndex(draws) + 1;
    const list = later.at(-1)?.inputs[0] ?? end;
    const own = list.operator.traits?.listsFiles ? onShare(list, [], share) : shardOf(list, share);
    lists.set(own, list);
    return later.reduceRight((input, node) => onShare(node, [input], share), own);
  }

  const outcome = fold<Node | MillraceError>(root, (node, outcomes) => {
    const { takesFiles, listsFiles } = node.operator.traits ?? {};
    if (listsFiles) return divideList(node);
    const earlier = outcomes.find(isRefusal);
    const isVouchedFor = imported.has(node) || (isNamed && mayBeDivided(node));
    const isSound =
      !isFileNames(node) && node.inputs.length > 0 && (isSeparable(node) || isVouchedFor);
    if (isSound && earlier === undefined) return onShare(node, outcomes as Node[], share);
    if (takesFiles) return onShare(node, [divideList(node.inputs[0])], share);
    return namesFiles(node) ? divideList(node) : (earlier ?? whyNot(node));
  });
  if (isRefusal(outcome)) return outcome;
  return { root: outcome, lists: nodesOf(outcome).flatMap((node) => lists.get(node) ?? []) };
}

const isSeparable = ({ operator, params }: Node): boolean =>
  Boolean(operator.traits?.isSeparable ?? operator.isNoOp?.(params));

/** Inputs stay paired if their files are alike, and each host may count its own part of an endless one. */
function mayBeDivided({ operator, params, inputs }: Node): boolean {
  if (operator.traits?.pairsInputs) return true;
  return operator.selection?.(params).step === 1 && inputs[0].cardinality === Infinity;
}

const keepsElements = ({ operator, inputs }: Node): boolean =>
  inputs.length === 1 && operator.traits?.keepsElements === true;

const draws = ({ operator }: Node): boolean => operator.traits?.draws === true;

const keepsSeparately = (node: Node): boolean => keepsElements(node) && isSeparable(node);

function namesFiles(node: Node): boolean {
  while (keepsElements(node)) [node] = node.inputs;
  return node.operator.traits?.listsFiles === true;
}

function whyNot(node: Node): MillraceError {
  const advice = "Use the 'data' policy, or put shardHint() where it is safe to divide.";
  return node.inputs.length === 0
    ? refusal('ERR_NOT_FOUND', node, `is a source with no files to divide. ${advice}`)
    : refusal(
        'ERR_INVALID_ARGUMENT',
        node,
        `depends on all of its input, and each host would see only its own files. ${advice}`,
      );
}
