import { Beacon } from '../../kernels/beacon.ts';

/** A task that waits behind a long call can be taken back. Its ticket settles who has it. */
export type Ticket = number;

const slotOf = (ticket: Ticket): number =>
  Beacon.tickets + (ticket % (Beacon.length - Beacon.tickets));

let latest = 0;

/** Undefined if its slot is taken, in which case the task stays where it is sent. */
export function issueTicket(beacon: Int32Array): Ticket | undefined {
  latest = (latest % 2 ** 30) + 1;
  return Atomics.compareExchange(beacon, slotOf(latest), 0, latest) === 0 ? latest : undefined;
}

/** True for only one of the thread, which would run the task, and the pool, which would move it. */
export function claim(beacon: Int32Array, ticket: Ticket): boolean {
  return Atomics.compareExchange(beacon, slotOf(ticket), ticket, 0) === ticket;
}
