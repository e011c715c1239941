/** Every key starts with this and a colon, BullMQ's too, so that one ACL pattern covers them. */
export const PREFIX = 'millrace';
export const QUEUE = 'splits';

/** A sorted set with a member for each slot of each worker, scored by when it lapses. */
export const FLEET = `${PREFIX}:fleet`;

/** A hash: the `identity` of the job's pipeline, and for each session its consumer's index. */
export const jobKey = (job: string): string => `${PREFIX}:job:${encodeURIComponent(job)}`;

export const SESSION = `${PREFIX}:session:`;

/**
 * All that one connection of one consumer has in the broker: a stream of frames, and a hash with the
 * `plan`, the `epoch`, the `room` left in the stream, workers' refusals, and these fields for each open lane N:
 *
 * - `N`: its order
 * - `N:credit`: the bytes that the consumer will still take
 * - `N:owner`, `N:frames`: the attempt that may append, and how many frames have been
 * - `N:state`: the checkpoint after its last whole message
 */
export const sessionKeys = (session: string): readonly [hash: string, stream: string] => [
  SESSION + session,
  `${SESSION}${session}:frames`,
];
