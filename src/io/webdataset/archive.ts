import { isUtf8 } from 'node:buffer';
import { MillraceError } from '../../errors.ts';
import { endsInside, type Contents, type Window } from '../reading/contents.ts';
import { BLOCK, padded } from './blocks.ts';
import { parseHeader, parseLongName, parsePax, sparseFile } from './header.ts';
import type { Header, Overrides } from './header.ts';
import { splitName, type MemberName } from './names.ts';

/** A file, folder or link, with the extended headers before it. */
export interface Member {
  /** Undefined if it is no part of a sample. */
  readonly name: MemberName | undefined;
  /** Otherwise the name is only near enough to group by. */
  readonly isNameExact: boolean;
  readonly contentStart: number;
  readonly size: number;
  readonly end: number;
}

const REGULAR_TYPES = '\x0007';
/** Links, devices, folders and pipes. No content follows them, whatever size they state. */
const EMPTY_TYPES = '123456';
const EXTENSION_TYPES = 'xXgLK';
const MAX_EXTENSION_BYTES = 4 * 1024 * 1024;
/** Room for the headers after the last content that is wanted. */
const OVERHANG_BYTES = 8 * 1024;
const ZEROS = Buffer.alloc(64 * 1024);

/**
 * The members of a tar file. It never asks for bytes before the start of the latest member, since
 * going back in a compressed file means starting again.
 */
export class Archive {
  readonly #contents: Contents;
  readonly #stop: number;
  #window: Window = { bytes: ZEROS.subarray(0, 0), isEnd: false };
  #windowAt = 0;

  /** The bytes up to `stop` are fetched at once. */
  constructor(contents: Contents, stop: number) {
    this.#contents = contents;
    this.#stop = stop;
  }

  /** The member whose first header is at `start`, or undefined if the end blocks are there. */
  async memberAt(start: number): Promise<Member | undefined> {
    const overrides: Overrides = {};
    for (let at = start; ;) {
      const contentStart = at + BLOCK;
      if (!this.#holds(contentStart))
        await this.#need(start, contentStart, 'a header, or lacks its end blocks');
      const header = parseHeader(this.#window.bytes, at - this.#windowAt);
      if (header === undefined) {
        if (at === start && (await this.#isEndAt(start))) return undefined;
        throw damagedHeader(at);
      }
      if (!EXTENSION_TYPES.includes(header.type)) {
        return toMember(header, overrides, contentStart);
      }
      at = contentStart + padded(header.size);
      if (at - start > MAX_EXTENSION_BYTES) throw longExtension(start);
      if (!this.#holds(at)) await this.#need(start, at, 'an extended header');
      Object.assign(overrides, parseExtension(header, this.#view(contentStart, header.size)));
    }
  }

  async contentOf({ contentStart, size }: Member): Promise<Buffer> {
    const end = contentStart + size;
    if (!this.#holds(end)) await this.#need(contentStart, end, 'the content of a member');
    return this.#view(contentStart, size);
  }

  /** Whatever followed the end blocks would be lost without a word. This also reaches gzip's checksum. */
  async checkTrailer(start: number): Promise<void> {
    for (let at = start; ; at += ZEROS.length) {
      const { bytes, isEnd, damage } = await this.#contents.peek(at, ZEROS.length);
      if (!isBlank(bytes)) {
        throw new MillraceError(
          'ERR_DATA_LOSS',
          `data follows the end of the archive at offset ${start}. If several archives were ` +
            'joined, read them one by one, or join them with tar --concatenate.',
        );
      }
      if (damage !== undefined) throw damage.error;
      if (isEnd) return;
    }
  }

  /** One blank block with data after it is a header that was wiped out. */
  async #isEndAt(start: number): Promise<boolean> {
    if (!this.#holds(start + 2 * BLOCK)) await this.#fetch(start, start + 2 * BLOCK);
    return isBlank(this.#view(start, 2 * BLOCK));
  }

  #holds(end: number): boolean {
    return end <= this.#windowAt + this.#window.bytes.length;
  }

  #view(start: number, length: number): Buffer {
    return this.#window.bytes.subarray(start - this.#windowAt, start - this.#windowAt + length);
  }

  async #need(start: number, end: number, what: string): Promise<void> {
    if (end > (this.#contents.size ?? Infinity)) throw endsInside(what);
    await this.#fetch(start, end);
    if (!this.#holds(end)) throw this.#window.damage ? this.#window.damage.error : endsInside(what);
  }

  async #fetch(start: number, end: number): Promise<void> {
    const length = Math.max(end, this.#stop) - start + OVERHANG_BYTES;
    this.#window = await this.#contents.peek(start, length);
    this.#windowAt = start;
  }
}

const isBlank = (bytes: Buffer): boolean => bytes.equals(ZEROS.subarray(0, bytes.length));

function toMember(header: Header, overrides: Overrides, contentStart: number): Member {
  const { type } = header;
  const { name = header.name, size: stated = header.size } = overrides;
  if (type === 'S') throw sparseFile();
  const size = EMPTY_TYPES.includes(type) ? 0 : stated;
  return {
    name: REGULAR_TYPES.includes(type) ? splitName(name.toString()) : undefined,
    isNameExact: isUtf8(name),
    contentStart,
    size,
    end: contentStart + padded(size),
  };
}

function parseExtension({ type }: Header, body: Buffer): Overrides {
  if (type === 'K') return {};
  if (type === 'L') return parseLongName(body);
  const overrides = parsePax(body);
  if (type !== 'g' || Object.keys(overrides).length === 0) return overrides;
  throw new MillraceError(
    'ERR_UNSUPPORTED',
    'a global header gives all members one path or size. Make the archive again without it.',
  );
}

function damagedHeader(offset: number): MillraceError {
  const advice =
    offset === 0 ? ' Is it a tar file? If it is compressed, set the option compression.' : '';
  return new MillraceError(
    'ERR_DATA_LOSS',
    `the tar header at offset ${offset} is damaged: its checksum or size is wrong.${advice}`,
  );
}

function longExtension(offset: number): MillraceError {
  return new MillraceError(
    'ERR_LIMIT',
    `the extended headers at offset ${offset} take more than ${MAX_EXTENSION_BYTES} bytes.`,
  );
}
