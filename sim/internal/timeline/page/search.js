// The search box.

// matchesOf returns the steps that a query names, in the order in which they ran.
function matchesOf(query) {
  const number = +query.match(/^step\s*(\d+)$/i)?.[1];
  if (number >= 0) return number < count ? [number] : [];

  const has = (text, part) => text.toLowerCase().includes(part.toLowerCase());
  const [, file, line] = query.match(/^(?:(.*):|line\s*)?(\d+)$/i) ?? [];
  const [, buffer] = query.match(/^buffer\s+(.+)$/i) ?? [];
  const loose = !line && !buffer;
  const inText = texts.map(text => loose && has(text, query));
  const inSite = (run.sites ?? []).map(site => line ? site.line === +line && has(site.place, `${file ?? ''}:`) : loose && has(site.place, query));

  const inStack = (run.stacks ?? []).map(frames => frames.some(frame => inSite[frame.site] || inText[frame.function]));

  const found = new Uint8Array(count), mark = list => list?.forEach(step => { found[step] = 1; });
  inSite.forEach((matches, at) => matches && mark(run.sites[at].inside));
  for (const {name, steps} of run.buffers ?? []) if (buffer ? name === buffer : loose && has(name, query)) mark(steps);
  const matches = [];
  for (let i = 0; i < count; i++) {
    if (!idle.has(i) && (found[i] || inText[steps.action[i]] || inText[steps.agent[i]] || inSite[steps.site[i]] || inStack[steps.stack[i]])) matches.push(i);
  }
  return matches;
}

// find selects the next match, or with a direction of -1 the one before, and goes round at the end.
function find(direction) {
  const query = byId('query').value.trim(), matches = query ? matchesOf(query) : [];
  byId('query').ariaInvalid = query !== '' && !matches.length;
  byId('matches').textContent = query && 'no match';
  if (!matches.length) return;
  const at = direction > 0 ? Math.max(matches.findIndex(step => step > view.selected), 0) :
    (matches.findLastIndex(step => step < view.selected) + matches.length) % matches.length;
  byId('matches').textContent = `${(at + 1).toLocaleString('en')} of ${matches.length.toLocaleString('en')}`;
  select(matches[at]);
}

byId('query').oninput = event => {
  event.target.ariaInvalid = false;
  byId('matches').textContent = '';
};
let backwards = false;
byId('query').onkeydown = event => { backwards = event.key === 'Enter' && event.shiftKey; };
byId('search').onsubmit = event => {
  event.preventDefault();
  find(backwards ? -1 : 1);
  backwards = false;
};
byId('previous').onclick = () => find(-1);
