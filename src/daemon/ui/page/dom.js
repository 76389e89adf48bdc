// Builds elements. A string only ever becomes a text node, so no name or message is taken for markup.

/** @typedef {Node | string | false} Child */

/** @type {(selector: string, ...children: Child[]) => HTMLElement} */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag || 'div');
  for (const name of classes) element.classList.add(name);
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Leaves what has not changed alone, so that a selection or the focus outlasts an update.
 * @type {(parent: Element, children: Element[]) => void}
 */
export function show(parent, children) {
  const old = [...parent.children];
  children.forEach((child, index) => {
    if (index >= old.length) parent.append(child);
    else if (!old[index].isEqualNode(child)) old[index].replaceWith(child);
  });
  for (const extra of old.slice(children.length)) extra.remove();
}

/** @type {(kind: string, name: string) => string} */
export const hashOf = (kind, name) => `#${kind}/${encodeURIComponent(name)}`;

/** @type {(kind: string, name: string, text?: string) => HTMLElement} */
export function link(kind, name, text = name) {
  const anchor = make('a', text);
  anchor.setAttribute('href', hashOf(kind, name));
  anchor.title = name;
  return anchor;
}

/** @type {Record<string, string[]>} */
const VERDICTS_BY_TONE = {
  bad: ['stuck', 'backed-off'],
  warn: ['blocked', 'limited', 'held'],
  busy: ['node-coming', 'would-get-node', 'growing', 'starting', 'unneeded', 'due', 'leaving'],
  good: ['needed', 'steady', 'scheduled', 'has-room'],
};

/** @param {string} verdict */
export const toneOf = (verdict) =>
  Object.keys(VERDICTS_BY_TONE).find((tone) => VERDICTS_BY_TONE[tone].includes(verdict)) ?? 'quiet';

/** @param {string} verdict */
export const badge = (verdict) => make(`span.badge.${toneOf(verdict)}`, verdict.replaceAll('-', ' '));

/** @param {string} text In which backticks enclose commands. */
export const prose = (text) =>
  text.split('`').map((part, index) => (index % 2 ? make('code', part) : part));

/** @param {number} value */
export const whole = (value) => Math.round(value).toLocaleString('en-US');

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {import('./api.js').Cost} cost */
export const money = (cost) =>
  make('span.money', `$${whole(cost.monthly)}`, make('small', ` a month · ${cost.source}`));

/** @param {number} seconds Since 1970. */
export const clock = (seconds) => new Date(seconds * 1000).toLocaleTimeString('en-GB');

/** @param {number} count */
export const more = (count) => (count > 0 ? [make('p.aside', `And ${whole(count)} more.`)] : []);
