import type { Dirent } from 'node:fs';
import type { Walked } from './folder-reader.ts';

// globby's wildcards pass over a name with a line break in it, as the dot of a regular expression
// does. So it is shown stand-ins, from the characters that Unicode keeps for a program's own use.
const BREAKS = '\n\r\u2028\u2029';
const STAND_INS = '\uFDD0\uFDD1\uFDD2\uFDD3';

function replacing(from: string, to: string): (text: string) => string {
  const pattern = new RegExp(`[${from}]`, 'g');
  return (text) => text.replace(pattern, (found) => to[from.indexOf(found)]);
}

export const hideLineBreaks = replacing(BREAKS, STAND_INS);
const reveal = replacing(STAND_INS, BREAKS);

function disguise(entry: Dirent): Dirent {
  entry.name = hideLineBreaks(entry.name);
  return entry;
}

export function withLineBreaksHidden(walked: Walked): Omit<Walked, 'failure'> {
  const { stat } = walked;
  return {
    cwd: hideLineBreaks(walked.cwd),
    readdir: (path, options, reply) =>
      walked.readdir(reveal(path), options, (error, entries) =>
        reply(error, entries.map(disguise)),
      ),
    lstat: (path, reply) => walked.lstat(reveal(path), reply),
    stat: stat && ((path, reply) => stat(reveal(path), reply)),
    pathOf: (match) => walked.pathOf(reveal(match)),
  };
}
