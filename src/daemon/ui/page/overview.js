// The totals, the findings, the groups and the decisions.

import {chart} from './chart.js';
import {badge, byId, clock, counted, link, make, money, more, prose, show, whole} from './dom.js';

/** @typedef {import('./api.js').Overview} Overview */
/** @typedef {import('./api.js').Past} Past */
/** @typedef {import('./api.js').Totals} Totals */
/** @typedef {{from: number, to: number}} Span */

const MOST_GROUPS = 60;

/** @type {(overview: Overview, past: Past, span: Span) => HTMLElement[]} */
function tiles(overview, {totals}, span) {
  /** @type {(title: string, figure: string, note: string, value: (totals: Totals) => number) => HTMLElement} */
  const tile = (title, figure, note, value) =>
    make('section.tile', make('h2', title), make('.figure', figure, make('small', note)),
      chart(totals.map((point) => [point.at, value(point)]), span));
  const unknown = {monthly: 0, source: 'estimate'};
  const {cost = unknown, waste = unknown} = totals[totals.length - 1] ?? {};
  const share = cost.monthly > 0 ? `, ${whole((100 * waste.monthly) / cost.monthly)}% of the cost` : '';
  const stuck = overview.waiting.filter((one) => one.verdict === 'stuck').reduce((sum, one) => sum + one.count, 0);
  return [
    tile('Nodes', whole(overview.nodes), `in ${counted(overview.groups.length, 'group')}`, (point) => point.nodes),
    tile('Waiting pods', whole(overview.waitingPods), stuck > 0 ? `${overview.moreWaiting > 0 ? 'at least ' : ''}${whole(stuck)} stuck` : '', (point) => point.waitingPods),
    tile('Cost', `$${whole(cost.monthly)}`, `a month · ${cost.source}`, (point) => point.cost.monthly),
    tile(`Waste${share}`, `$${whole(waste.monthly)}`, `a month · ${waste.source}`, (point) => point.waste.monthly),
  ];
}

/** @type {(kind: string, list: import('./api.js').Finding[], beyond: number, ifNone: string) => HTMLElement[]} */
function findings(kind, list, beyond, ifNone) {
  if (list.length === 0) return [make('p.aside', ifNone)];
  const rows = list.map((one) =>
    make('.finding',
      make('.heading', badge(one.verdict), link(kind, one.example, one.subject || one.example),
        make('span.count', counted(one.count, kind)), money(one.cost)),
      make('p', ...prose(one.text)),
      ...one.remedy.map((step) => make('p.remedy', ...prose(step)))));
  return [...rows, ...more(beyond)];
}

/** @type {(overview: Overview, past: Past, span: Span) => HTMLElement[]} */
function groups(overview, past, span) {
  if (overview.groups.length === 0) return [make('p.aside', 'No group is managed.')];
  const isCalm = (/** @type {{verdict: string}} */ group) => Number(group.verdict === 'steady');
  const ranked = [...overview.groups];
  if (ranked.length > MOST_GROUPS) ranked.sort((a, b) => isCalm(a) - isCalm(b) || b.target - a.target);
  const rows = ranked.slice(0, MOST_GROUPS).map((group) => {
    const sizes = Object.entries(past.sizes).find(([name]) => name === group.name)?.[1] ?? [];
    /** @type {(column: number) => import('./chart.js').Series} */
    const series = (column) => sizes.map((size) => [size[0], size[column]]);
    return make('.group',
      make('.name', link('group', group.name, group.name.split('/').pop()), make('div', money(group.nodeCost), make('small', ' · each'))),
      badge(group.verdict),
      make('.size', make('b', whole(group.target)), make('small', ` of ${whole(group.min)}–${whole(group.max)}`),
        make('div', make('small', `${whole(group.ready)} ready`))),
      chart(series(1), span, {min: series(2), max: series(3)}));
  });
  return [...rows, make('.axis', make('small', clock(span.from)), make('small', 'now')), ...more(ranked.length - MOST_GROUPS)];
}

/** @param {Past} past */
function decisions(past) {
  if (past.decisions.length === 0) return [make('p.aside', 'None yet.')];
  return [...past.decisions].reverse().map((one) => {
    const [kind, ...name] = one.subject.split(' ');
    return make(one.warning ? '.decision.warning' : '.decision',
      make('.heading', make('b', one.reason), kind && link(kind, name.join(' '), one.subject.split(/[ /]/).pop()), make('time', clock(one.at))),
      make('p', ...prose(one.message)));
  });
}

/** @param {import('./api.js').DryRun} report */
const dryRun = (report) => [
  make('h2', 'Dry run', make('small', `${report.agreed} agreed, ${report.differed} differed, ${report.lapsed} lapsed`)),
  make('p', 'Nothing is written. The cluster would cost ', money(report.wouldCost), '.'),
  ...report.open.map((entry) => make('p.remedy', `${entry.subject}: ${entry.text}`)),
  ...more(report.moreOpen),
];

/** @type {(overview: Overview, past: Past) => void} */
export function showOverview(overview, past) {
  const to = Date.parse(overview.at) / 1000;
  const span = {from: past.totals[0]?.at ?? to, to};
  show(byId('warnings'), overview.warnings.map((text) => make('p', ...prose(text))));
  show(byId('totals'), tiles(overview, past, span));
  show(byId('waiting'), findings('pod', overview.waiting, overview.moreWaiting, 'Every pod has a node.'));
  show(byId('underused'), findings('node', overview.underused, overview.moreUnderused, 'No under-used node was found.'));
  show(byId('groups'), groups(overview, past, span));
  show(byId('decisions'), decisions(past));
  byId('dry-run').hidden = !overview.dryRun;
  if (overview.dryRun) show(byId('dry-run'), dryRun(overview.dryRun));
}
