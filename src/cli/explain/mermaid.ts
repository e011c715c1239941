import { describePlacement, type Outline } from '../../engine/explain.ts';
import { printable } from '../output/text.ts';

/** Mermaid looks for HTML, Markdown, formulas, icons and its own directives even inside quotes. */
const MAY_MEAN_MORE = /[^\p{Letter}\p{Number} ]|(?<=direction) /gu;

const label = (text: string): string =>
  `"${printable(text).replace(MAY_MEAN_MORE, (character) => `#${character.codePointAt(0)};`)}"`;

/** The lines of a flowchart, with a box around each stage. */
export function toMermaid({ stages }: Outline): string[] {
  const id = (stage: number, node: number): string => `s${stage + 1}n${node + 1}`;
  const boxes = stages.flatMap((stage, place) => [
    `  subgraph s${place + 1} ["stage ${place + 1}: ${describePlacement(stage)}"]`,
    ...stage.nodes.map(({ name }, i) => `    ${id(place, i)}[${label(name)}]`),
    '  end',
  ]);
  const links = stages.flatMap(({ inputs, nodes }, place) => [
    ...inputs.map((input) => `  ${id(input, stages[input].nodes.length - 1)} --> ${id(place, 0)}`),
    ...nodes.slice(1).map((_, i) => `  ${id(place, i)} --> ${id(place, i + 1)}`),
  ]);
  return ['flowchart TD', ...boxes, ...links];
}
