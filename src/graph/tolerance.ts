import { MillraceError } from '../errors.ts';
import type { Failure } from './chunk.ts';
import type { Tolerance } from './operator.ts';

/** Whether one more failure may be dropped. If not, its message is made to say why it goes on. */
export function tolerates({ limit }: Tolerance, dropped: number, failure: Failure): boolean {
  if (dropped < limit || failure.isDismissed) return true;
  const { error } = failure;
  const message = `${error.message} (ignoreErrors has reached its limit of ${limit}.)`;
  failure.error = new MillraceError(error.code, message, error);
  return false;
}
