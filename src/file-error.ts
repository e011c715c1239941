import {
  describeSource,
  type ErrorCode,
  type ErrorSource,
  messageOf,
  MillraceError,
} from './errors.ts';
import { RemoteError } from './remote/failure.ts';
import { publicName } from './remote/location.ts';

const CODES: Readonly<Record<string, ErrorCode>> = {
  ENOENT: 'ERR_NOT_FOUND',
  ENOTDIR: 'ERR_NOT_FOUND',
  ELOOP: 'ERR_NOT_FOUND',
  ENAMETOOLONG: 'ERR_NOT_FOUND',
  EACCES: 'ERR_NOT_FOUND',
  EPERM: 'ERR_NOT_FOUND',
  EMFILE: 'ERR_LIMIT',
  ENFILE: 'ERR_LIMIT',
};

/** The `code` of an error from the operating system, such as `ENOENT`. */
export function systemCodeOf(thrown: unknown): string {
  return (thrown as NodeJS.ErrnoException | undefined)?.code ?? '';
}

/** Whether an error only says that nothing is at a path. */
export function isAbsence(thrown: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'ENAMETOOLONG', 'ELOOP'].includes(systemCodeOf(thrown));
}

export function codeOf(thrown: unknown): ErrorCode {
  if (thrown instanceof MillraceError) return thrown.code;
  if (thrown instanceof RemoteError) return thrown.kind;
  return CODES[systemCodeOf(thrown)] ?? 'ERR_DATA_LOSS';
}

/** Gives whatever went wrong with a file or folder a stable code and a place. */
export function fileError(thrown: unknown, place: ErrorSource): MillraceError {
  const source = { ...place, path: publicName(place.path) };
  const isOurs = thrown instanceof MillraceError;
  return new MillraceError(
    codeOf(thrown),
    `Cannot read ${describeSource(source)}: ${messageOf(thrown)}`,
    { source, cause: isOurs ? thrown.cause : thrown },
  );
}
