import { Account } from '../../src/engine/measuring/account.ts';
import { Meter } from '../../src/engine/measuring/meter.ts';
import { Sampler } from '../../src/engine/measuring/sampler.ts';
import { Stopwatch } from '../../src/engine/measuring/stopwatch.ts';
import { Distribution } from '../../src/stats/distribution.ts';

// Statistics have no switch. Preloaded on every thread, this takes out their work to show its cost.
const nothing = (): undefined => undefined;
Object.assign(Stopwatch.prototype, {
  begin: nothing,
  pause: nothing,
  work: (run: () => unknown) => run(),
});
Object.assign(Meter.prototype, { count: nothing });
Object.assign(Account.prototype, { enterCalls: nothing, enterTask: nothing });
Object.assign(Distribution.prototype, { add: nothing });
Object.assign(Sampler.prototype, {
  begin(this: Sampler) {
    this.countdown = 2 ** 29;
  },
});
