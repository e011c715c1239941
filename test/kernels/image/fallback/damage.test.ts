// The same tests, of the decoders that serve where the addon does not load.
import '../without-addon.ts';
import '../damage.test.ts';
