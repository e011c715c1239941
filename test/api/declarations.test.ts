import { readFileSync } from 'node:fs';
import test from 'ava';
import { currentDeclarations, SNAPSHOT } from './declarations.ts';

test('the public declarations are those of the snapshot', (t) => {
  const advice = 'If the change breaks no user, run: npm run api:renew';
  t.is(currentDeclarations(), readFileSync(SNAPSHOT, 'utf8'), advice);
});
