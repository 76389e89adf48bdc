// Every node on one canvas, and the emptiest in a table.

import {badge, byId, hashOf, link, make, more, prose, show, toneOf, whole} from './dom.js';

/** @typedef {import('./api.js').NodeRow} NodeRow */

const MOST_ROWS = 30;
const LARGEST_CELL = 34;
const MAP_HEIGHT = 240;

const map = /** @type {HTMLCanvasElement} */ (byId('map'));
const filter = /** @type {HTMLInputElement} */ (byId('filter'));

/** @type {NodeRow[]} */
let all = [];
/** @type {(event: MouseEvent) => NodeRow | undefined} */
let nodeAt = () => undefined;

/** @param {NodeRow} node */
const fullness = (node) => Math.min(1, Math.max(node.cpu, node.memory));

/** @param {NodeRow[]} nodes */
function drawMap(nodes) {
  const width = map.clientWidth;
  const cell = Math.max(4, Math.min(LARGEST_CELL, Math.floor(Math.sqrt((width * MAP_HEIGHT) / nodes.length))));
  const side = cell - Math.ceil(cell / 9);
  const columns = Math.max(1, Math.floor(width / cell));
  const height = Math.ceil(nodes.length / columns) * cell;
  [map.width, map.height] = [width * devicePixelRatio, height * devicePixelRatio];
  map.style.height = `${height}px`;

  const pen = /** @type {CanvasRenderingContext2D} */ (map.getContext('2d'));
  const style = getComputedStyle(map);
  const colours = new Map([...new Set(nodes.map((node) => node.verdict))].map(
    (verdict) => [verdict, style.getPropertyValue(`--${toneOf(verdict)}`)]));
  pen.scale(devicePixelRatio, devicePixelRatio);
  nodes.forEach((node, index) => {
    const [x, y] = [(index % columns) * cell, Math.floor(index / columns) * cell];
    pen.fillStyle = colours.get(node.verdict) ?? '';
    pen.globalAlpha = 0.2;
    pen.fillRect(x, y, side, side);
    pen.globalAlpha = 1;
    pen.fillRect(x, y + side, side, -side * fullness(node));
  });
  nodeAt = ({offsetX, offsetY}) =>
    offsetX < columns * cell ? nodes[Math.floor(offsetY / cell) * columns + Math.floor(offsetX / cell)] : undefined;
}

/** @param {number} share */
function gauge(share) {
  const fill = make('i');
  fill.style.width = `${Math.min(100, 100 * share)}%`;
  return make('td', make('.gauge', make('span', fill), `${whole(100 * share)}%`));
}

/** @param {NodeRow[]} nodes */
function table(nodes) {
  const heads = ['Node', 'CPU', 'Memory', 'Pods', 'What keeps it'].map((title) => make('th', title));
  const rows = nodes.map((node) =>
    make('tr', make('td.name', link('node', node.name)), gauge(node.cpu), gauge(node.memory),
      make('td', whole(node.pods)), make('td', badge(node.verdict), ' ', ...prose(node.text))));
  return make('table', make('tr', ...heads), ...rows);
}

function draw() {
  const wanted = filter.value.trim().toLowerCase();
  const nodes = all.filter((node) =>
    `${node.name} ${node.group} ${node.verdict} ${node.text}`.toLowerCase().includes(wanted));
  drawMap(nodes);
  const emptiest = [...nodes].sort((a, b) => fullness(a) - fullness(b)).slice(0, MOST_ROWS);
  show(byId('nodes'), nodes.length > 0 ? [table(emptiest), ...more(nodes.length - MOST_ROWS)] : [make('p.aside', 'None.')]);
}

/** @param {NodeRow[]} nodes */
export function showNodes(nodes) {
  const key = (/** @type {NodeRow} */ node) => `${node.group} ${node.name}`;
  all = nodes.sort((a, b) => (key(a) < key(b) ? -1 : 1));
  draw();
}

filter.addEventListener('input', draw);
addEventListener('resize', draw);
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
map.addEventListener('mousemove', (event) => {
  const node = nodeAt(event);
  map.title = node ? `${node.name}: ${whole(100 * fullness(node))}% full, ${node.verdict}` : '';
  map.style.cursor = node ? 'pointer' : '';
});
map.addEventListener('click', (event) => {
  const node = nodeAt(event);
  if (node) location.hash = hashOf('node', node.name);
});
