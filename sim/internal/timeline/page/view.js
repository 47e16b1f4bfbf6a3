// What is on the screen: the layout, the scroll, the zoom and the selection.

const longestTitle = lanes.reduce((most, lane) => Math.max(most, lane.title.length), 0);
const GUTTER = Math.min(Math.max(26 + 8.2 * longestTitle | 0, 156), 250, Math.max(innerWidth / 4 | 0, 100));
const RULER = 24, LANE = 68, BOX = 36, MARGIN = 16;
const canvas = byId('lanes'), overview = byId('overview');
const layouts = {order: modes.order()};
const stuckRoom = findings.some(finding => finding.stuck.length) ? 2 * (STUCK_WIDTH + STUCK_GAP) + 40 : 0;

const view = {
  mode: 'order', layout: layouts.order,
  origin: 0, scale: 1, top: 0,
  selected: -1, related: null, finding: -1,
  stuck: -1, // the selected party of the finding's deadlock
  onFinding: false, // the selection is the finding itself, and not some step
  laneAt: [...lanes.keys()], rowOf: [...lanes.keys()], // a finding may move a lane next to another
};

const plotWidth = () => Math.max(canvas.clientWidth - GUTTER - 2 * MARGIN, 50);
const plotHeight = () => canvas.clientHeight - RULER;
const toX = at => GUTTER + MARGIN + (at - view.origin) * view.scale;
const fromX = x => (x - GUTTER - MARGIN) / view.scale + view.origin;
const laneY = lane => RULER + (view.rowOf[lane] + 0.5) * LANE - view.top;
const wholeScale = () => Math.max(plotWidth() - stuckRoom, 50) / view.layout.size;
const clamp = (value, lo, hi) => Math.max(lo, Math.min(value, hi));

function boxOf(step) {
  const x = toX(view.layout.left[step]);
  return {x, y: laneY(steps.lane[step]), width: Math.max(toX(view.layout.right[step]) - x, 2)};
}

// stuckBox is where the nth party of a deadlock would have gone on: past the end of the run.
function stuckBox(finding, n) {
  const lane = finding.stuck[n].lane;
  const second = finding.stuck.slice(0, n).some(party => party.lane === lane);
  return {x: toX(view.layout.size) + STUCK_GAP + second * (STUCK_WIDTH + STUCK_GAP), y: laneY(lane), width: STUCK_WIDTH};
}

let frameAsked = false;

// moved keeps the view inside the run, and asks for a new frame.
function moved() {
  view.scale = clamp(view.scale, Math.min(wholeScale(), 1), Math.max(view.layout.maxScale, wholeScale()));
  view.origin = clamp(view.origin, 0, view.layout.size - (plotWidth() - stuckRoom) / view.scale);
  view.top = clamp(view.top, 0, lanes.length * LANE - plotHeight());
  if (frameAsked) return;
  frameAsked = true;
  requestAnimationFrame(() => {
    frameAsked = false;
    draw();
  });
}

function zoom(factor, x) {
  x ??= view.selected >= 0 ? clamp(boxOf(view.selected).x, GUTTER, canvas.clientWidth) : GUTTER + plotWidth() / 2;
  const at = fromX(x);
  view.scale *= factor;
  moved();
  view.origin += at - fromX(x);
  moved();
}

function zoomAll() {
  view.layout = layouts[view.mode];
  view.scale = view.mode !== 'time' ? Math.min(wholeScale(), 1.25) : wholeScale();
  view.origin = 0;
  moved();
}

// readable returns to a scale at which labels can be read, the whole run if it allows that.
function readable() {
  zoomAll();
  if (view.mode !== 'time' && view.scale < 0.85) view.scale = 1;
}

// frame brings a stretch of the run and of the lanes to the middle, zooming out if it must.
function frame(from, to, firstLane, lastLane) {
  view.scale = Math.min(view.scale, 0.9 * plotWidth() / (to - from));
  moved();
  view.origin = (from + to) / 2 - plotWidth() / 2 / view.scale;
  const tooTall = (lastLane - firstLane + 1) * LANE > plotHeight();
  view.top = tooTall ? (lastLane + 1) * LANE - plotHeight() : (firstLane + lastLane + 1) / 2 * LANE - plotHeight() / 2;
  moved();
}

function reveal(step) {
  if (view.layout.fold?.holds(step)) view.layout = layouts[view.mode];
  const row = view.rowOf[steps.lane[step]], box = boxOf(step), margin = Math.min(80, plotWidth() / 4);
  const pastRight = Math.max(box.x + Math.min(box.width, plotWidth() / 2) + margin - canvas.clientWidth, 0);
  const pastLeft = Math.max(GUTTER + margin - box.x, 0);
  view.origin += (pastRight - pastLeft) / view.scale;
  view.top = clamp(view.top, (row + 1) * LANE - plotHeight(), row * LANE);
  moved();
}

function select(step) {
  Object.assign(view, {selected: step, related: step >= 0 ? relations(step) : null, stuck: -1, onFinding: false});
  showDetails(step);
  if (step >= 0) reveal(step); else moved();
}

// selectFinding selects a finding, and the given step of it or else its last.
function selectFinding(index, step) {
  const finding = findings[index];
  view.finding = index;
  markFinding(index);
  select(step ?? (finding.steps.length ? Math.max(...finding.steps) : -1));
  view.related = null; // fading would hide the other party
  view.onFinding = true;
  frameFinding();
}

function selectStuck(n) {
  select(-1);
  Object.assign(view, {stuck: n, onFinding: true});
  showStuck(findings[view.finding], n);
}

// gather puts lanes next to each other if they do not fit the screen as they are, and returns their rows.
function gather(wanted) {
  const first = Math.min(...wanted), all = [...lanes.keys()], moves = new Set(wanted);
  const fits = (Math.max(...wanted) - first + 1) * LANE <= plotHeight();
  view.laneAt = fits ? all : [...all.slice(0, first), ...all.filter(lane => moves.has(lane)), ...all.slice(first).filter(lane => !moves.has(lane))];
  view.laneAt.forEach((lane, row) => { view.rowOf[lane] = row; });
  const rows = wanted.map(lane => view.rowOf[lane]);
  return [Math.min(...rows), Math.max(...rows)];
}

// frameFinding brings all the parties of the current finding onto the screen.
function frameFinding() {
  const finding = findings[view.finding];
  readable();
  if (finding.stuck.length) {
    frame(view.layout.size, view.layout.size, ...gather(finding.stuck.map(party => party.lane)));
    view.origin = view.layout.size;
  } else if (finding.steps.length) {
    const over = (pick, side) => pick(...finding.steps.map(step => view.layout[side][step]));
    const room = plotWidth() / 12, from = over(Math.min, 'right') + room, to = over(Math.max, 'left') - room;
    const tooWide = (over(Math.max, 'right') - over(Math.min, 'left')) * view.scale > plotWidth();
    if (tooWide && view.mode !== 'time' && finding.steps.length === 2 && to - from > FOLD) view.layout = folded(view.layout, from, to);
    frame(over(Math.min, 'left'), over(Math.max, 'right'), ...gather(finding.steps.map(step => steps.lane[step])));
  }
  moved();
}

function unfold() {
  view.layout = layouts[view.mode];
  moved();
}

function setMode(mode) {
  view.mode = mode;
  view.layout = layouts[mode] ??= modes[mode]();
  for (const other in modes) byId('by-' + other).ariaPressed = mode === other;
  if (view.onFinding) return frameFinding();
  readable();
  if (view.selected >= 0) reveal(view.selected); else moved();
}

// nearest returns the step of a lane that is closest to a point of the layout, or -1.
function nearest(lane, at) {
  const {left, right, sorted} = view.layout, list = sorted[lane] ?? [];
  const k = firstAtLeast(list.length, k => left[list[k]], at);
  const distance = step => step === undefined ? Infinity : Math.max(left[step] - at, at - right[step]);
  return (distance(list[k - 1]) <= distance(list[k]) ? list[k - 1] : list[k]) ?? -1;
}

function stepAt(x, y) {
  const lane = view.laneAt[Math.floor((y - RULER + view.top) / LANE)], step = nearest(lane, fromX(x));
  if (step < 0 || x < GUTTER || y < RULER || inFold(x)) return -1;
  const box = boxOf(step);
  return covers(box, x, y) ? step : -1;
}

const covers = (box, x, y) => x >= box.x - 3 && x <= box.x + box.width + 3 && Math.abs(y - box.y) <= BOX / 2 + 3;
const inFold = x => fromX(x) > view.layout.fold?.from && fromX(x) < view.layout.fold?.to;

// stuckAt returns the party of the current deadlock whose box is at a point, or -1.
function stuckAt(x, y) {
  const finding = findings[view.finding];
  return finding && x >= GUTTER ? finding.stuck.findIndex((_, n) => covers(stuckBox(finding, n), x, y)) : -1;
}
