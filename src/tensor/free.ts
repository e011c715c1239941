import { MessageChannel, type MessagePort } from 'node:worker_threads';

let closedPort: MessagePort | undefined;

/** Frees buffers at once. A message to a closed port takes what it transfers with it. */
export function free(buffers: ArrayBuffer[]): void {
  if (closedPort === undefined) (closedPort = new MessageChannel().port1).close();
  if (buffers.length > 0) closedPort.postMessage(null, buffers);
}

/** In a task's result: buffers that nothing needs once that result has been copied into its parcel. */
export class Scrap {
  readonly #buffers: ArrayBuffer[];

  constructor(buffers: ArrayBuffer[]) {
    this.#buffers = buffers;
  }

  /** Those that the parcel took as they were stay. */
  freeExcept(taken: readonly ArrayBufferLike[]): void {
    free(this.#buffers.filter((buffer) => !taken.includes(buffer)));
  }
}
