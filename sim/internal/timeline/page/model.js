'use strict';
// The run, as data.go wrote it, and what follows from it.

const byId = id => document.getElementById(id);
const run = JSON.parse(byId('run').textContent);
const steps = run.steps, texts = run.texts ?? [], lanes = run.lanes ?? [], findings = run.findings ?? [];
const count = steps.lane?.length ?? 0;
const critical = new Set(run.critical);
const makespan = (steps.end ?? []).reduce((a, b) => Math.max(a, b), 0);

// An idle step takes no room, and only its number leads to it.
const idle = new Set(run.idle);
for (const finding of findings) finding.steps?.forEach(step => idle.delete(step));

const laneSteps = lanes.map(() => []);
for (let i = 0; i < count; i++) if (!idle.has(i)) laneSteps[steps.lane[i]].push(i);

// Edges are in the order of the steps that they lead to.
const edges = [];
for (let to = 0; to < count; to++) {
  const list = steps.edges[to];
  for (let k = 0; k < list.length; k += 2) edges.push({from: list[k], to, kind: texts[list[k + 1]]});
}

const blamed = new Set();
for (const finding of findings) {
  finding.parties ??= [];
  finding.steps ??= [];
  // A deadlock blames what never ran, not the last steps that did.
  finding.stuck = finding.kind === 'deadlock' ? finding.parties.filter(party => party.lane >= 0) : [];
  if (!finding.stuck.length) finding.steps.forEach(step => blamed.add(step));
}

const BEFORE = 1, AFTER = 2;

// relations returns, by step, whether it happens BEFORE or AFTER the given one; 0 if neither.
function relations(step) {
  const related = new Uint8Array(count);
  const causes = (i, visit) => {
    if (steps.previous[i] >= 0) visit(steps.previous[i]);
    const list = steps.edges[i];
    for (let k = 0; k < list.length; k += 2) if (texts[list[k + 1]] !== 'held') visit(list[k]);
  };
  related[step] = BEFORE | AFTER;
  for (let i = step; i >= 0; i--) if (related[i] & BEFORE) causes(i, from => { related[from] |= BEFORE; });
  for (let i = step + 1; i < count; i++) causes(i, from => { related[i] |= related[from] & AFTER; });
  return related;
}

const CHAR = 6.7, STUCK_WIDTH = 84, STUCK_GAP = 56;

// A layout gives each step a left and a right end, in units that are pixels at scale 1.

// packed puts each step as far left as lets every arrow point forwards. With
// inTurn, the left ends also keep the order in which the steps ran.
function packed(inTurn) {
  const left = new Float64Array(count), right = new Float64Array(count), laneEnd = new Float64Array(lanes.length);
  let size = 0;
  for (let i = 0; i < count; i++) {
    let x = Math.max(laneEnd[steps.lane[i]], inTurn && i ? left[i - 1] + 8 : 0);
    const list = steps.edges[i];
    for (let k = 0; k < list.length; k += 2) x = Math.max(x, right[list[k]] + (texts[list[k + 1]] === 'issue' ? 4 : 12));
    if (idle.has(i)) {
      left[i] = right[i] = x;
      continue;
    }
    const letters = Math.max(texts[steps.verb[i]].length, texts[steps.subject[i]].length);
    left[i] = x;
    right[i] = x + Math.min(letters, 22) * CHAR + 12;
    laneEnd[steps.lane[i]] = right[i] + 4;
    size = Math.max(size, right[i]);
  }
  return layoutOf(left, right, size, 3);
}

const modes = {
  order: () => packed(false),
  time: () => layoutOf(steps.start ?? [], steps.end ?? [], makespan, 50),
  steps: () => packed(true),
};

// indexOf sorts some of each lane's steps. Steps that share a lane may overlap in
// time, so reach is the furthest right end so far.
function indexOf(left, right, wanted) {
  const sorted = laneSteps.map(list => list.filter(wanted).sort((a, b) => left[a] - left[b]));
  const reach = sorted.map(list => {
    let furthest = 0;
    return Float64Array.from(list, i => furthest = Math.max(furthest, right[i]));
  });
  return {sorted, reach};
}

// Only one step of a layer is drawn in each pixel. In time, work has a layer above
// the steps that take none, so that a wait cannot stand in for the kernel behind it.
function layoutOf(left, right, size, maxScale) {
  const all = indexOf(left, right, () => true), layers = [all], lasts = i => right[i] > left[i];
  let path = null;
  if (left === steps.start) {
    layers.push(indexOf(left, right, lasts));
    path = indexOf(left, right, i => lasts(i) && critical.has(i));
  }
  return {left, right, size: Math.max(size, 1), maxScale, sorted: all.sorted, layers, path};
}

const FOLD = 120;

// folded returns a layout in which the stretch between two points is a narrow band.
function folded(layout, from, to) {
  const squeeze = at => at <= from ? at : at >= to ? at - (to - from) + FOLD : from + FOLD * (at - from) / (to - from);
  const holds = step => layout.left[step] > from && layout.right[step] < to;
  const hidden = laneSteps.reduce((sum, list) => sum + list.filter(holds).length, 0);
  const result = layoutOf(layout.left.map(squeeze), layout.right.map(squeeze), squeeze(layout.size), layout.maxScale);
  return {...result, fold: {from, to: from + FOLD, holds, hidden}};
}

// waitsBefore returns the waits that a stream passed just before a step. They order it too.
function waitsBefore(step) {
  const waits = [];
  for (let i = steps.previous[step]; i >= 0 && isPassedWait(i); i = steps.previous[i]) waits.unshift(i);
  return waits;
}

const isPassedWait = step => texts[steps.verb[step]] === 'wait' && texts[steps.tone[step]] === 'order';

// firstAtLeast returns the first index below n whose value is at least the given one, or n.
function firstAtLeast(n, valueAt, least) {
  let lo = 0, hi = n;
  while (lo < hi) {
    const mid = (lo + hi) >> 1;
    if (valueAt(mid) < least) lo = mid + 1; else hi = mid;
  }
  return lo;
}

function duration(ns) {
  const [size, unit] = [[1e9, 's'], [1e6, 'ms'], [1e3, 'µs']].find(([size]) => ns >= size) ?? [1, 'ns'];
  return ns ? `${+(ns / size).toFixed(9)} ${unit}` : '0';
}
