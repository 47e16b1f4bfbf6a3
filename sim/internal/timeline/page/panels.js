// The findings and the details of a step. Text reaches the page only as text nodes.

const MAX_LISTED = 50;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const faint = text => element('span', {className: 'faint'}, text);

function link(address, text, action) {
  return element('a', {href: address, onclick: event => {
    event.preventDefault();
    action();
    canvas.scrollIntoView({block: 'nearest'});
  }}, text);
}

const stepLink = (step, text) => link('#step=' + step, text, () => select(step));

// definitions lists rows of a heading and its content, and gives each heading once.
function definitions(rows) {
  const list = element('dl', {}), seen = new Map();
  for (const [heading, ...content] of rows) {
    const n = (seen.get(heading) ?? 0) + 1;
    seen.set(heading, n);
    if (n === 1) list.append(element('dt', {}, heading));
    if (n <= MAX_LISTED) list.append(element('dd', {}, ...content));
    if (n === MAX_LISTED + 1) list.append(element('dd', {}, faint('and more')));
  }
  return list;
}

function source(site) {
  const lines = Object.entries(site.lines).map(([number, text]) =>
    element('div', {className: +number === site.line ? 'here' : ''}, element('span', {}, number), text));
  return lines.length ? element('div', {className: 'source'}, ...lines) : '';
}

// stackList shows the frames of some stacks, each of which opens to its source.
function stackList(...stacks) {
  return element('div', {className: 'stack'}, ...stacks.flatMap(stack => run.stacks[stack]).map(frame => {
    const site = run.sites[frame.site], name = element('code', {}, texts[frame.function]);
    if (!site) return element('div', {className: 'faint'}, name);
    return element('details', {}, element('summary', {}, name, ' ', faint(site.place)), source(site));
  }));
}

// partyRow shows a party with its source, and with the line inside its kernel.
function partyRow(index, party) {
  const n = findings[index].stuck.indexOf(party), inside = run.sites[party.inside];
  let what = party.what;
  if (n >= 0) {
    what = link('#finding=' + (index + 1), what, () => { selectFinding(index); selectStuck(n); });
  } else if (party.step >= 0) {
    what = link('#step=' + party.step, what, () => selectFinding(index, party.step));
  }
  const place = run.sites[party.site].place + (inside ? ` (at ${inside.place})` : '');
  const sources = n >= 0 ? [] : [source(run.sites[party.site]), inside ? source(inside) : ''];
  return [element('dt', {}, party.role), element('dd', {}, what, ' ', faint(place), ...sources, party.stacks ? stackList(...party.stacks) : '')];
}

function article(finding, index) {
  return element('article', {},
    element('h2', {}, link('#finding=' + (index + 1), finding.summary, () => selectFinding(index))),
    finding.fix ? element('p', {className: 'fix'}, element('b', {}, 'Fix'), finding.fix) : '',
    element('dl', {}, ...finding.parties.concat(finding.related ?? []).slice(0, MAX_LISTED).flatMap(party => partyRow(index, party))),
    ...(finding.notes ?? []).map(note => element('p', {className: 'faint'}, note)));
}

const articles = [], moreFindings = element('button', {onclick: () => listFindings(articles.length + MAX_LISTED)});

// listFindings makes the list at least so long.
function listFindings(length) {
  while (articles.length < Math.min(length, findings.length)) {
    articles.push(article(findings[articles.length], articles.length));
    moreFindings.before(articles.at(-1));
  }
  moreFindings.textContent = `and ${findings.length - articles.length} more`;
  moreFindings.hidden = articles.length === findings.length;
}

function showFindings() {
  const panel = byId('findings');
  panel.append(moreFindings);
  listFindings(MAX_LISTED);
  if (!findings.length) panel.append(element('p', {}, 'Nothing was found in this one execution.'));
  if (run.token) panel.append(element('p', {}, faint('Replay token '), element('code', {}, run.token)));
}

function markFinding(index) {
  const panel = byId('findings');
  listFindings(index + 1);
  articles.forEach((article, i) => article.classList.toggle('current', i === index));
  panel.scrollTop += articles[index].getBoundingClientRect().top - panel.getBoundingClientRect().top - 12;
}

const describeStep = step => `${texts[steps.agent[step]]}: ${texts[steps.action[step]]}`;
const placeOf = step => run.sites[steps.site[step]].place;

function stuckTip(party) {
  const bound = party.bound.map(step => `\nbound to step ${step}: ${texts[steps.action[step]]} (${placeOf(step)})`);
  return `${party.what}\n${run.sites[party.site].place}${bound.join('')}`;
}

function showStuck(finding, n) {
  const party = finding.stuck[n], site = run.sites[party.site];
  const row = (heading, step) => [heading, stepLink(step, `step ${step}`), ` ${describeStep(step)} `, faint(placeOf(step))];
  byId('details').replaceChildren(
    element('h2', {}, `Stuck · ${party.what} `, faint(site.place)),
    source(site),
    definitions([...(party.step >= 0 ? [row('call', party.step)] : []), ...party.bound.map(step => row('bound to', step))]));
}

function showDetails(step) {
  if (step < 0) {
    byId('details').replaceChildren(element('p', {}, faint('Click a step, or use the arrow keys. Steps that nothing orders with it fade.')));
    return;
  }
  const site = run.sites[steps.site[step]], took = steps.end[step] - steps.start[step];
  const neighbour = (heading, other, kind) => [
    heading, stepLink(other, `step ${other}`), ` ${texts[steps.agent[other]]}: ${texts[steps.action[other]]} `,
    element('span', {className: 'faint', title: run.reasons[kind] ?? ''}, `(${kind})`),
  ];
  const own = edges.filter(edge => edge.to === step || edge.from === step), ordering = own.filter(edge => edge.kind !== 'held');
  const rows = [
    ['time', duration(steps.start[step]), took ? `, for ${duration(took)}` : '', took && critical.has(step) ? ', on the critical path' : ''],
    ...waitsBefore(step).slice(-MAX_LISTED).flatMap(wait => [
      neighbour('after', wait, 'same stream'),
      ...edges.filter(edge => edge.to === wait && edge.kind === 'wait').map(edge => neighbour('after', edge.from, edge.kind)),
    ]),
    ...ordering.filter(edge => edge.to === step).map(edge => neighbour('after', edge.from, edge.kind)),
    ...ordering.filter(edge => edge.from === step).map(edge => neighbour('before', edge.to, edge.kind)),
    ...own.filter(edge => edge.to === step && edge.kind === 'held').map(edge => neighbour('delayed by', edge.from, edge.kind)),
  ];
  if (run.stacks[steps.stack[step]].length > 1) rows.push(['stack', stackList(steps.stack[step])]);
  const facts = steps.facts[step];
  for (let k = 0; k < facts.length; k += 2) rows.push([texts[facts[k]], texts[facts[k + 1]]]);
  byId('details').replaceChildren(
    element('h2', {}, `Step ${step} · ${texts[steps.agent[step]]}: ${texts[steps.action[step]]} `, faint(site.place)),
    source(site),
    definitions(rows));
}
