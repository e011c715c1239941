import { writeFileSync } from 'node:fs';
import { currentDeclarations, SNAPSHOT } from './declarations.ts';

writeFileSync(SNAPSHOT, currentDeclarations());
