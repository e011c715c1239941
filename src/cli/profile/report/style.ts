/** `--tone` is the colour of whatever a venue, a series or the bottleneck marks. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f4f5f7; --panel: #fff; --raised: #f8f9fb; --rule: #dde1e7; --track: #e8ebf0;
  --ink: #1b2230; --soft: #566072; --link: #8791a3;
  --blue: #2b62c9; --teal: #0a7d70; --violet: #7a4bc4; --gold: #94690a; --pink: #b93480;
  --alarm: #b93a12; --alarm-wash: #fff3ed; --good: #1c7538; --good-wash: #eef9f1;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101318; --panel: #191d25; --raised: #20252f; --rule: #313846; --track: #2c3340;
    --ink: #e6e9ef; --soft: #a0aabb; --link: #717c90;
    --blue: #7aa7ff; --teal: #45ccb8; --violet: #b899f5; --gold: #e2b84c; --pink: #f287c2;
    --alarm: #ff9468; --alarm-wash: #2e1f1a; --good: #6ad68c; --good-wash: #17281e;
  }
}
.here, .series-0 { --tone: var(--blue); }
.pool, .series-1 { --tone: var(--teal); }
.remote, .series-2 { --tone: var(--violet); }
.series-3 { --tone: var(--gold); }
.series-4 { --tone: var(--pink); }
.series-5, .consumer, .again { --tone: var(--link); }
.culprit { --tone: var(--alarm); --wash: var(--alarm-wash); }
.clear { --tone: var(--good); --wash: var(--good-wash); }

* { box-sizing: border-box; }
body {
  max-width: 82rem; margin: 0 auto; padding: clamp(0.75rem, 3vw, 1.75rem);
  background: var(--page); color: var(--ink);
  font: 0.9375rem/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums;
}
h1, h2, p, ul, figure { margin: 0; }
h1 { font-size: 1.375rem; }
h2 { font-size: 1rem; }
h1, .verdict, .key, tbody th { overflow-wrap: anywhere; }
b, h1, h2, th { font-weight: 600; }
main { display: grid; grid-template-columns: minmax(0, 1fr); gap: 0.875rem; margin-top: 1rem; }
section, .figures > div {
  padding: 0.875rem clamp(0.75rem, 2vw, 1.125rem);
  background: var(--panel); border: 1px solid var(--rule); border-radius: 10px;
}
section > h2, .title { margin-bottom: 0.625rem; }
.title { display: flex; flex-wrap: wrap; justify-content: space-between; gap: 0.25rem 1rem; }
.note, .legend, figcaption span, .figures span, .heading { color: var(--soft); font-size: 0.8125rem; }
.bars + .note { margin-top: 0.5rem; }
.legend { display: flex; flex-wrap: wrap; align-items: center; gap: 0.125rem 1rem; }
.key::before {
  content: ''; display: inline-block; width: 0.625rem; height: 0.625rem; margin-right: 0.375rem;
  border-radius: 3px; background: var(--tone);
}
.meter, .meter i { display: block; height: 100%; border-radius: 3px; background: var(--tone); }
.meter { height: 4px; background: var(--track); }

.verdict { background: var(--wash); border-color: var(--tone); }
.verdict h2 { margin-bottom: 0.125rem; font-size: 1.1875rem; }
.verdict em { color: var(--tone); font-style: normal; }
.verdict ul { margin-top: 0.5rem; padding-left: 1.125rem; }
.verdict li + li { margin-top: 0.25rem; }

.figures { display: grid; grid-template-columns: repeat(4, minmax(0, 1fr)); gap: 0.875rem; }
.figures > div { display: grid; }
.figures b { font-size: 1.5rem; line-height: 1.3; }

.diagram { --gap: 1.375rem; padding: 0.625rem 0 0.125rem; overflow-x: auto; }
.chain { display: flex; flex-wrap: wrap; align-items: center; row-gap: 0.875rem; }
.diagram > .chain + .chain { margin-top: 1rem; padding-top: 1rem; border-top: 1px solid var(--rule); }
.step { position: relative; flex: none; }
.step:not(:first-child) { padding-left: var(--gap); }
.step:not(:first-child)::before, .step:not(:first-child)::after {
  content: ''; position: absolute; top: 50%; translate: 0 -50%;
}
.step:not(:first-child)::before {
  left: 0; width: calc(var(--gap) - 6px); border-top: 2px solid var(--link);
}
.step:not(:first-child)::after {
  left: calc(var(--gap) - 8px); border: 5px solid transparent; border-left: 8px solid var(--link);
  border-right: 0;
}
.join {
  display: grid; gap: 0.875rem; padding: 0.375rem 0.75rem 0.375rem 0;
  border-right: 2px solid var(--link); border-radius: 0 12px 12px 0;
}
.join > .chain::after {
  content: ''; flex: 1 0 0.75rem; margin-right: -0.75rem; border-top: 2px solid var(--link);
}
.card {
  position: relative; display: grid; min-width: 8rem; max-width: 13.5rem;
  padding: 0.4375rem 0.625rem 0.5rem; background: var(--raised);
  border: 1px solid var(--rule); border-top: 3px solid var(--tone); border-radius: 7px;
}
.card b { font-size: 0.875rem; }
.dense .kind { display: none; }
.dense .card { padding-block: 0.25rem 0.375rem; }
.dense .card.culprit { padding-top: 0.4375rem; }
.dense .join { gap: 0.5rem; }
.card > span { color: var(--soft); font-size: 0.75rem; }
.card b, .row b { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.card .meter { margin-top: 0.3125rem; }
.card.culprit { background: var(--wash); border-color: var(--tone); }
.card.consumer, .card.again { min-width: 0; background: none; border: 1px dashed var(--tone); }
.card > .badge {
  position: absolute; top: -0.6875rem; right: 0.5rem; padding: 0 0.4375rem; border-radius: 1rem;
  background: var(--tone); color: var(--panel); font-size: 0.6875rem; font-weight: 600;
}

.bars { display: grid; grid-template-columns: fit-content(30%) 1fr 1fr; gap: 0.25rem 1.25rem; }
.row { display: contents; }
.row.culprit b, tr.culprit th { color: var(--tone); }
.bar { display: grid; grid-template-columns: 1fr auto; align-items: center; gap: 0.5rem; }
.bar .meter { height: 0.75rem; }
.bar > span { width: 4.75rem; font-size: 0.8125rem; white-space: nowrap; }

.charts { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 1rem 2rem; }
.plot {
  display: grid; grid-template-columns: 3.75rem minmax(0, 1fr); margin-top: 0.875rem;
  color: var(--soft); font-size: 0.75rem; white-space: nowrap;
}
.scale {
  display: flex; flex-direction: column; justify-content: space-between; align-items: end;
  padding-right: 0.5rem;
}
.scale span { line-height: 0; }
.plot svg { width: 100%; height: 7rem; overflow: visible; }
.plot svg * { vector-effect: non-scaling-stroke; }
.grid { stroke: var(--rule); }
polyline { fill: none; stroke: var(--tone); stroke-width: 2; stroke-linejoin: round; }
polygon { fill: var(--tone); opacity: 0.14; }
rect { fill: var(--ink); opacity: 0; }
rect:hover { opacity: 0.1; }
.ticks { position: relative; grid-column: 2; height: 1.5rem; }
.ticks span { position: absolute; top: 0.25rem; translate: -50%; }
figure .legend { margin-left: 3.75rem; }

.table { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 0.8125rem; }
th, td { padding: 0.3125rem 0.5rem; text-align: right; white-space: nowrap; }
thead th { color: var(--soft); }
tbody tr { border-top: 1px solid var(--rule); }
tbody th { min-width: 11rem; white-space: normal; }
tbody th, .words { text-align: left; }
tr.culprit { background: var(--wash); }

@media (max-width: 44rem) {
  .figures { grid-template-columns: repeat(2, minmax(0, 1fr)); }
  .charts { grid-template-columns: minmax(0, 1fr); }
  .diagram { --gap: 1.125rem; }
  .card { min-width: 7.5rem; max-width: 11rem; }
  .bars { grid-template-columns: 1fr 1fr; gap: 0 0.5rem; }
  .row b { grid-column: 1 / -1; margin-top: 0.375rem; }
  .heading b { display: none; }
}
`;
