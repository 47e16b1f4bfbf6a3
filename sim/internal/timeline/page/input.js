// The mouse, the keyboard, and the start.

function setDark(dark) {
  document.documentElement.classList.toggle('dark', dark);
  palette = {};
  moved();
}

// A browser may refuse storage to a file, and the choice then lasts for this visit.
function storage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function toggleTheme() {
  const dark = !document.documentElement.classList.contains('dark');
  storage(kept => kept.setItem('streamsim-theme', dark ? 'dark' : 'light'));
  setDark(dark);
}

function stepBy(direction, inLane) {
  if (!count) return;
  if (view.selected < 0) return select(Math.max(nearest(view.laneAt[Math.round(view.top / LANE)], view.origin), 0));
  if (!inLane || idle.has(view.selected)) {
    let next = view.selected + direction;
    while (direction && idle.has(next)) next += direction;
    return select(next >= 0 && next < count ? next : view.selected);
  }
  const list = laneSteps[steps.lane[view.selected]];
  select(list[list.indexOf(view.selected) + direction] ?? view.selected);
}

function laneBy(direction) {
  if (view.selected < 0) return stepBy(0);
  for (let row = view.rowOf[steps.lane[view.selected]] + direction; lanes[row]; row += direction) {
    const lane = view.laneAt[row];
    if (laneSteps[lane].length) return select(nearest(lane, view.layout.left[view.selected]));
  }
}

const keys = {
  ArrowLeft: event => stepBy(-1, event.shiftKey),
  ArrowRight: event => stepBy(1, event.shiftKey),
  ArrowUp: () => laneBy(-1),
  ArrowDown: () => laneBy(1),
  Home: () => select(count ? 0 : -1),
  End: () => select(count - 1),
  Escape: () => select(-1),
  '+': () => zoom(1.5),
  '=': () => zoom(1.5),
  '-': () => zoom(1 / 1.5),
  '0': zoomAll,
  f: () => findings.length && selectFinding((view.finding + 1) % findings.length),
  t: () => setMode({order: 'time', time: 'steps', steps: 'order'}[view.mode]),
  d: toggleTheme,
  '/': () => byId('query').select(),
  '?': () => byId('help').showModal(),
};

addEventListener('keydown', event => {
  if (event.target === byId('query')) {
    if (event.key === 'Escape') canvas.focus();
  } else if (keys[event.key] && !(event.ctrlKey || event.metaKey || event.altKey || byId('help').open)) {
    event.preventDefault();
    keys[event.key](event);
  }
});

for (const mode in modes) byId('by-' + mode).onclick = () => setMode(mode);
byId('zoom-in').onclick = keys['+'];
byId('zoom-out').onclick = keys['-'];
byId('zoom-all').onclick = zoomAll;
byId('theme').onclick = toggleTheme;
byId('keys').onclick = keys['?'];

function clickAt(x, y) {
  if (inFold(x)) return unfold();
  const stuck = stuckAt(x, y);
  if (stuck >= 0) selectStuck(stuck); else select(stepAt(x, y));
}

let drag = null;
canvas.onpointerdown = event => {
  canvas.setPointerCapture(event.pointerId);
  drag = {x: event.clientX, y: event.clientY, origin: view.origin, top: view.top, far: false};
};
canvas.onpointermove = event => {
  if (!drag) {
    const step = stepAt(event.offsetX, event.offsetY), stuck = stuckAt(event.offsetX, event.offsetY);
    canvas.style.cursor = step >= 0 || stuck >= 0 || inFold(event.offsetX) ? 'pointer' : 'grab';
    canvas.title = stuck >= 0 ? stuckTip(findings[view.finding].stuck[stuck]) :
      step >= 0 ? `step ${step}: ${texts[steps.action[step]]}\n${placeOf(step)}` : '';
    return;
  }
  const dx = event.clientX - drag.x, dy = event.clientY - drag.y;
  drag.far ||= Math.hypot(dx, dy) > 4;
  view.origin = drag.origin - dx / view.scale;
  view.top = drag.top - dy;
  moved();
};
canvas.onpointerup = event => {
  if (drag && !drag.far) clickAt(event.offsetX, event.offsetY);
  drag = null;
};
canvas.onpointercancel = () => { drag = null; };

canvas.addEventListener('wheel', event => {
  event.preventDefault();
  const unit = event.deltaMode ? 24 : 1, dx = event.deltaX * unit, dy = event.deltaY * unit;
  if (event.ctrlKey || event.metaKey) return zoom(Math.exp(-clamp(dy, -60, 60) / 150), event.offsetX);
  const sideways = event.shiftKey || lanes.length * LANE <= plotHeight();
  view.origin += (dx + (sideways ? dy : 0)) / view.scale;
  view.top += sideways ? 0 : dy;
  moved();
}, {passive: false});

overview.onpointerdown = overview.onpointermove = event => {
  if (!event.buttons) return;
  overview.setPointerCapture(event.pointerId);
  view.origin = (event.offsetX - GUTTER - MARGIN) / overviewScale() - plotWidth() / 2 / view.scale;
  moved();
};

function addressOfSelection() {
  const finding = findings[view.finding];
  if (view.onFinding && (view.stuck >= 0 || view.selected === Math.max(-1, ...finding.steps))) return '#finding=' + (view.finding + 1);
  return view.selected >= 0 ? '#step=' + view.selected : '';
}

let shownAddress;

function updateAddress() {
  const address = addressOfSelection();
  if (address && address !== shownAddress) history.pushState(null, '', address);
  shownAddress = address || shownAddress;
}

// followAddress selects what the address names, or else the first finding.
function followAddress() {
  const step = +location.hash.match(/^#step=(\d+)$/)?.[1], index = location.hash.match(/^#finding=(\d+)$/)?.[1] - 1;
  if (findings[index] || findings.length && (view.finding < 0 || !(step < count))) selectFinding(findings[index] ? index : 0);
  if (step < count) select(step); else if (!findings.length) select(-1);
  shownAddress = addressOfSelection();
}

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
prefersDark.onchange = () => {
  storage(kept => kept.removeItem('streamsim-theme'));
  setDark(prefersDark.matches);
};
addEventListener('resize', moved);
addEventListener('popstate', followAddress);
// A key that is held down leaves one entry in the history, and not one for each step.
for (const type of ['click', 'keyup']) addEventListener(type, updateAddress);

canvas.style.setProperty('--wanted', `${RULER + Math.max(lanes.length, 1) * LANE}px`);
byId('totals').textContent = `${count.toLocaleString('en')} ${count === 1 ? 'step' : 'steps'} · makespan ${duration(makespan)}`;
byId('verdict').classList.toggle('failed', findings.length > 0);
const keptTheme = storage(kept => kept.getItem('streamsim-theme'));
setDark(keptTheme ? keptTheme === 'dark' : prefersDark.matches);
showFindings();
setMode('order');
followAddress();
