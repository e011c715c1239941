// Draws the README's chart from the tables of the performance page, so that each figure stands once.
import { readFileSync, writeFileSync } from 'node:fs';
import { readComparisons } from './comparisons.ts';
import { drawChart } from './draw.ts';

const comparisons = readComparisons(readFileSync('docs/performance.md', 'utf8'));
writeFileSync('docs/comparison.svg', drawChart(comparisons));
