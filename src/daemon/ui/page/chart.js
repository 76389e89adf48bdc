// Step charts, as wide and high as their place on the page.

/** @typedef {[time: number, value: number][]} Series */
/** @typedef {{from: number, to: number, top: number}} Frame */

const SIDE = 100;

/** @type {(tag: string, attributes: Record<string, string>) => SVGElement} */
function shape(tag, attributes) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** @type {(series: Series, frame: Frame) => string[]} */
function corners(series, {from, to, top}) {
  const x = (/** @type {number} */ time) => (SIDE * Math.max(0, time - from)) / Math.max(1, to - from);
  return series.flatMap(([time, value], index) => {
    const y = (SIDE - (SIDE * value) / (top || 1)).toFixed(1);
    const end = index + 1 < series.length ? x(series[index + 1][0]) : SIDE;
    return [`${x(time).toFixed(1)},${y}`, `${end.toFixed(1)},${y}`];
  });
}

/** @type {(style: string, upper: Series, lower: Series, frame: Frame) => SVGElement} */
const between = (style, upper, lower, frame) =>
  shape('polygon', {
    class: style,
    points: [...corners(upper, frame), ...corners(lower, frame).reverse()].join(' '),
  });

/**
 * @param {Series} series
 * @param {{from: number, to: number}} span
 * @param {{min: Series, max: Series}} [bounds]
 */
export function chart(series, span, bounds) {
  const svg = shape('svg', {class: 'chart', viewBox: `0 0 ${SIDE} ${SIDE}`, preserveAspectRatio: 'none'});
  if (series.length === 0) return svg;
  const highest = (/** @type {Series} */ points) => Math.max(...points.map(([, value]) => value));
  // A maximum far above the size would flatten it.
  const ceiling = bounds ? Math.min(highest(bounds.max), 4 * highest(series) + 10) : 0;
  const frame = {...span, top: Math.max(highest(series), ceiling)};
  const line = (/** @type {string} */ style, /** @type {Series} */ points) =>
    shape('polyline', {class: style, points: corners(points, frame).join(' ')});
  if (bounds) {
    /** @type {Series} */
    const max = bounds.max.map(([time, value]) => [time, Math.min(value, frame.top)]);
    svg.append(between('band', max, bounds.min, frame), line('bound', bounds.min));
    if (highest(bounds.max) <= frame.top) svg.append(line('bound', max));
  }
  svg.append(between('area', series, [[series[0][0], 0]], frame), line('line', series));
  return svg;
}
