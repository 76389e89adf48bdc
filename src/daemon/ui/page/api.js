// What the daemon answers, and how it is asked.

/**
 * @typedef {{monthly: number, source: string}} Cost
 * @typedef {{subject: string, example: string, count: number, verdict: string, text: string,
 *   remedy: string[], cost: Cost}} Finding
 * @typedef {{name: string, verdict: string, target: number, min: number, max: number,
 *   ready: number, nodeCost: Cost}} Group
 * @typedef {{name: string, group: string, cpu: number, memory: number, pods: number,
 *   verdict: string, text: string, cost: Cost}} NodeRow
 * @typedef {{wouldCost: Cost, agreed: number, differed: number, lapsed: number, moreOpen: number,
 *   open: {subject: string, text: string}[]}} DryRun
 * @typedef {{at: string, warnings: string[], nodes: number, cost: Cost, groups: Group[],
 *   waitingPods: number, waiting: Finding[], moreWaiting: number, underused: Finding[],
 *   moreUnderused: number, dryRun: ?DryRun}} Overview
 * @typedef {{at: number, nodes: number, waitingPods: number, cost: Cost, waste: Cost}} Totals
 * @typedef {[since: number, target: number, min: number, max: number]} Size
 * @typedef {{at: number, warning: boolean, reason: string, subject: string, message: string}} Decision
 * @typedef {{totals: Totals[], sizes: Record<string, Size[]>, decisions: Decision[]}} Past
 * @typedef {{subject: string, text: string, remedy: string, cost: ?Cost}} Reason
 * @typedef {{subject: string, verdict: string, summary: string, facts: Record<string, string>,
 *   reasons: Reason[], moreReasons: number, remedy: string[], cost: ?Cost}} Answer
 */

/** @param {string} path */
async function get(path) {
  const response = await fetch(`api/v1/${path}`);
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

/** @returns {Promise<Overview>} */
export const getOverview = () => get('overview');

/** @returns {Promise<Past>} */
export const getPast = () => get('history');

/** @returns {Promise<NodeRow[]>} */
export const getNodes = async () => (await get('nodes')).nodes;

/** @type {(kind: string, name: string) => Promise<Answer>} */
export const getAnswer = (kind, name) => get(`${kind}s/${encodeURIComponent(name)}`);
