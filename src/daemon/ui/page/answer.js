// The full explanation of the pod, node or group that the address names: #node/NAME.

import {getAnswer} from './api.js';
import {badge, byId, make, money, more, prose, show} from './dom.js';

const dialog = /** @type {HTMLDialogElement} */ (byId('answer'));

/** @param {import('./api.js').Answer} answer */
function parts(answer) {
  const facts = Object.entries(answer.facts).flatMap(([name, value]) => [make('dt', name), make('dd', value)]);
  const reasons = answer.reasons.map((reason) =>
    make('.finding',
      make('.heading', make('b', reason.subject), reason.cost ? money(reason.cost) : false),
      make('p', ...prose(reason.text)), reason.remedy && make('p.remedy', ...prose(reason.remedy))));
  const remedy = answer.remedy.map((step) => make('p.remedy', ...prose(step)));
  return [
    make('.heading', badge(answer.verdict), make('h2', answer.subject), answer.cost ? money(answer.cost) : false),
    make('p', ...prose(answer.summary)),
    make('dl', ...facts),
    ...reasons,
    ...more(answer.moreReasons),
    ...(remedy.length > 0 ? [make('h3', 'The smallest change'), ...remedy] : []),
  ];
}

export async function showAnswer() {
  const {hash} = location;
  const [, kind, name] = /^#(pod|node|group)\/(.+)/.exec(hash) ?? [];
  if (!kind) return dialog.close();
  let content;
  try {
    content = parts(await getAnswer(kind, decodeURIComponent(name)));
  } catch (error) {
    content = [make('p', /** @type {Error} */ (error).message)];
  }
  if (location.hash !== hash) return;
  show(dialog, [make('button', 'Close'), ...content]);
  if (!dialog.open) dialog.showModal();
}

addEventListener('hashchange', showAnswer);
dialog.addEventListener('close', () => history.replaceState(null, '', location.pathname));
dialog.addEventListener('click', ({target}) => target instanceof HTMLButtonElement && dialog.close());
