// Keeps the page current, for as long as it can be seen.

import {showAnswer} from './answer.js';
import {getNodes, getOverview, getPast} from './api.js';
import {byId} from './dom.js';
import {showNodes} from './nodes.js';
import {showOverview} from './overview.js';

const PAUSE_MS = 2000;
const NODES_PAUSE_MS_EACH = 2;  // A long list is asked for less often.

let nodesDue = 0;

async function refresh() {
  const [overview, past] = await Promise.all([getOverview(), getPast()]);
  showOverview(overview, past);
  if (performance.now() >= nodesDue) {
    showNodes(await getNodes());
    nodesDue = performance.now() + NODES_PAUSE_MS_EACH * overview.nodes;
  }
  await showAnswer();
}

async function keepCurrent() {
  const pulse = byId('pulse');
  try {
    if (!document.hidden) await refresh();
    [pulse.className, pulse.textContent] = ['live', 'Live'];
  } catch (error) {
    const cause = error instanceof TypeError ? 'the daemon cannot be reached' : /** @type {Error} */ (error).message;
    [pulse.className, pulse.textContent] = ['lost', `Not current: ${cause}`];
  }
  setTimeout(keepCurrent, PAUSE_MS);
}

keepCurrent();
