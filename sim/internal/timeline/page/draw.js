// Drawing. The work of a frame follows the size of the screen, but for one pass over the edges.

const MAX_ARROWS = 600, MONO = getComputedStyle(document.documentElement).getPropertyValue('--mono');
let pen, palette = {};

function colour(name) {
  return palette[name] ??= getComputedStyle(document.documentElement).getPropertyValue('--' + name);
}

function prepare(target) {
  const ratio = devicePixelRatio;
  target.width = target.clientWidth * ratio;
  target.height = target.clientHeight * ratio;
  pen = target.getContext('2d');
  pen.scale(ratio, ratio);
  pen.textBaseline = 'middle';
}

function fill(name, x, y, width, height) {
  pen.fillStyle = colour(name);
  pen.fillRect(x, y, width, height);
}

function write(text, x, y, room, name, font) {
  pen.font = font;
  pen.fillStyle = colour(name);
  const width = pen.measureText(text).width;
  if (width > room * 1.25) {
    const kept = Math.floor(text.length * room / width) - 1;
    if (kept < 2) return;
    text = text.slice(0, kept) + '…';
  }
  pen.fillText(text, x, y, room);
}

function draw() {
  prepare(canvas);
  const first = Math.floor(view.top / LANE), last = Math.min(Math.ceil((view.top + plotHeight()) / LANE), lanes.length);
  const shown = view.laneAt.slice(first, last);
  for (const lane of shown) {
    if (view.rowOf[lane] % 2) fill('stripe', 0, laneY(lane) - LANE / 2, canvas.clientWidth, LANE);
    fill('rule', 0, laneY(lane) - 0.5, canvas.clientWidth, 1);
  }
  drawEdges();
  const onScreen = (index, lane, visit) => eachVisible(index, lane, fromX(GUTTER), fromX(canvas.clientWidth), view.scale, visit);
  for (const lane of shown) {
    for (const layer of view.layout.layers) onScreen(layer, lane, drawStep);
    if (view.layout.path) onScreen(view.layout.path, lane, underline);
  }
  if (view.layout.fold) drawFold(view.layout.fold);
  if (view.finding >= 0) drawFinding(findings[view.finding]);
  if (view.selected >= 0) outline(boxOf(view.selected), 'ink', 3.5);
  if (view.stuck >= 0) outline(stuckBox(findings[view.finding], view.stuck), 'ink', 3.5);
  drawGutter(first, last);
  drawRuler();
  drawOverview();
  document.body.dataset.drawn = true;
}

// eachVisible visits a lane's steps between two points, but only one of those that start in the same pixel.
function eachVisible(index, lane, from, to, scale, visit) {
  const {left, right} = view.layout, list = index.sorted[lane], reach = index.reach[lane];
  let k = firstAtLeast(list.length, k => reach[k], from);
  while (k < list.length && left[list[k]] <= to) {
    const step = list[k], nextPixel = left[step] + 1 / scale;
    if (right[step] >= from) visit(step);
    k = Math.max(k + 1, firstAtLeast(list.length, k => reach[k], nextPixel));
  }
}

function shape({x, y, width}, grow = 0) {
  const from = Math.max(x, -20), to = Math.min(x + width, canvas.clientWidth + 20);
  pen.beginPath();
  if (to > from) pen.roundRect(from - grow, y - BOX / 2 - grow, to - from + 2 * grow, BOX + 2 * grow, 5 + grow);
}

function outline(box, name, grow) {
  shape(box, grow);
  pen.strokeStyle = colour(name);
  pen.lineWidth = 1.5;
  pen.stroke();
}

function drawBox(box, border, inside, verb, subject) {
  shape(box);
  pen.fillStyle = colour(inside);
  pen.fill();
  pen.strokeStyle = colour(border);
  pen.lineWidth = border === 'alarm' ? 2 : 1;
  pen.stroke();
  const x = Math.max(box.x, GUTTER) + 5, room = box.x + box.width - x - 4;
  if (room < 14) return;
  write(verb, x, box.y - (subject ? 7 : 0), room, subject ? 'faint' : 'ink', `11px ${MONO}`);
  write(subject, x, box.y + 8, room, 'ink', `600 11px ${MONO}`);
}

function drawStep(step) {
  const box = boxOf(step), [tone, call] = texts[steps.tone[step]].split(' '), alarm = blamed.has(step);
  if (view.related && !view.related[step] && !alarm) pen.globalAlpha = 0.35;
  if (box.width < 7) {
    fill(alarm ? 'alarm' : tone, Math.floor(box.x), box.y - BOX / 2, Math.max(box.width - 1, 2), BOX);
  } else {
    const inside = alarm ? 'alarm-fill' : call ? 'page' : tone + '-fill';
    drawBox(box, alarm ? 'alarm' : tone, inside, texts[steps.verb[step]], texts[steps.subject[step]]);
  }
  pen.globalAlpha = 1;
}

function underline(step) {
  const box = boxOf(step), x = Math.max(Math.floor(box.x), 0);
  fill('ink', x, box.y + BOX / 2 + 5, Math.min(box.x + box.width, canvas.clientWidth) - x, 2);
}

function drawFold({from, to, hidden}) {
  const x = toX(from), width = toX(to) - x, font = '11px system-ui, sans-serif';
  fill('panel', x, RULER, width, plotHeight());
  for (const edge of [x, x + width]) fill('other', edge, RULER, 1, plotHeight());
  write(`${hidden.toLocaleString('en')} more steps`, x + 6, RULER + 12, width - 12, 'faint', font);
  write('click to show', x + 6, RULER + 26, width - 12, 'accent', font);
}

function head(x, y, angle) {
  pen.setLineDash([]);
  pen.beginPath();
  pen.moveTo(x, y);
  for (const side of [-0.45, 0.45]) pen.lineTo(x - 8 * Math.cos(angle + side), y - 8 * Math.sin(angle + side));
  pen.fillStyle = pen.strokeStyle;
  pen.fill();
}

// route starts a path from one box to another that runs between the lanes, and returns its end.
function route(a, b, fromShare, toShare, track = 0) {
  const far = x => clamp(x, -1e4, 1e4);
  const down = Math.sign(b.y - a.y), leave = down || -1, enter = -down || -1;
  const x0 = far(a.x + a.width - Math.min(a.width, 90) * (1 - fromShare)), x1 = far(b.x + Math.min(b.width, 90) * toShare);
  const y0 = a.y + leave * BOX / 2, y1 = b.y + enter * BOX / 2;
  const channel = b.y + enter * (LANE / 2 + 1) + 4 * track, bend = Math.min(10, Math.abs(x1 - x0) / 2);
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.arcTo(x0, channel, x1, channel, bend);
  pen.arcTo(x1, channel, x1, y1, bend);
  pen.lineTo(x1, y1);
  const from = Math.max(Math.min(x0, x1), GUTTER), to = Math.min(Math.max(x0, x1), canvas.clientWidth);
  return {x: x1, y: y1, angle: -enter * Math.PI / 2, label: Math.min((from + to) / 2, from + 56), channel};
}

function drawEdges() {
  const {left, right} = view.layout, from = fromX(GUTTER), to = fromX(canvas.clientWidth);
  const inView = step => right[step] >= from && left[step] <= to && !view.layout.fold?.holds(step);
  const chosen = edge => edge.from === view.selected || edge.to === view.selected;
  let shown = edges.filter(edge => inView(edge.from) || inView(edge.to) || chosen(edge));
  if (view.mode !== 'time') shown = shown.filter(edge => edge.kind !== 'held');
  if (shown.length > MAX_ARROWS / 6) shown = shown.filter(edge => edge.kind !== 'issue' || chosen(edge));
  if (shown.length > MAX_ARROWS) shown = shown.filter(chosen).slice(0, MAX_ARROWS);
  let routed = 0; // arrows between the same lanes take turns on three tracks
  const weight = edge => 2 * chosen(edge) + (edge.kind !== 'issue');
  for (const edge of shown.sort((a, b) => weight(a) - weight(b))) {
    const minor = edge.kind === 'issue' || edge.kind === 'held';
    pen.globalAlpha = minor && !chosen(edge) ? 0.5 : 1;
    pen.strokeStyle = colour(!minor ? 'order' : chosen(edge) ? 'faint' : 'other');
    pen.lineWidth = minor ? 1 : 1.75;
    pen.setLineDash(edge.kind === 'held' ? [2, 3] : []);
    const a = boxOf(edge.from), b = boxOf(edge.to);
    const end = minor ? sweep(a, b) : route(a, b, 0.75, 0.3, ++routed % 3 - 1);
    pen.stroke();
    head(end.x, end.y, end.angle);
  }
  pen.globalAlpha = 1;
}

// sweep is like route, but one curve, so that many side by side stay apart.
function sweep(a, b) {
  const down = Math.sign(b.y - a.y);
  if (!down) return route(a, b, 0.5, 0.15);
  const x0 = clamp(a.x + a.width - Math.min(a.width, 90) / 2, -1e4, 1e4), x1 = clamp(b.x + Math.min(b.width / 8, 8), -1e4, 1e4);
  const y0 = a.y + down * BOX / 2, y1 = b.y - down * BOX / 2;
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.bezierCurveTo(x0, y0 + (y1 - y0) * 0.7, x1, y1 - (y1 - y0) * 0.7, x1, y1);
  return {x: x1, y: y1, angle: down * Math.PI / 2};
}

function tag(text, x, y) {
  pen.font = '600 11px system-ui, sans-serif';
  const width = pen.measureText(text).width + 14;
  pen.beginPath();
  pen.roundRect(x - width / 2, y - 8, width, 16, 8);
  pen.fillStyle = colour('alarm');
  pen.fill();
  write(text, x - width / 2 + 7, y + 0.5, width, 'page', pen.font);
}

function drawFinding(finding) {
  if (finding.stuck.length) return drawCycle(finding);
  const boxes = finding.steps.toSorted((a, b) => a - b).map(boxOf);
  finding.steps.forEach(drawStep);
  if (boxes.length === 2) {
    pen.strokeStyle = colour('alarm');
    pen.lineWidth = 2;
    pen.setLineDash([5, 3]);
    const end = route(boxes[0], boxes[1], 0.5, 0.6);
    pen.stroke();
    pen.setLineDash([]);
    tag(finding.kind, end.label, end.channel);
  } else {
    for (const box of boxes) tag(finding.kind, box.x + box.width / 2, box.y - BOX / 2 - 8);
  }
}

function drawCycle(finding) {
  const boxes = finding.stuck.map((_, n) => stuckBox(finding, n));
  boxes.forEach((box, n) => {
    drawBox(box, 'alarm', 'alarm-fill', 'stuck in', finding.stuck[n].verb);
    const next = boxes[(n + 1) % boxes.length];
    if (next === box || next === boxes[0] && !finding.cycle) return;
    // Arrows down bow out to the left and arrows up to the right, so the cycle reads as a ring.
    const side = next.y > box.y ? -1 : 1, edge = b => b.x + (side > 0 ? b.width : 0);
    const bow = side * Math.min(30 + Math.abs(next.y - box.y) / 6, 70);
    pen.strokeStyle = colour('alarm');
    pen.lineWidth = 2;
    pen.beginPath();
    pen.moveTo(edge(box), box.y - 6 * side);
    pen.bezierCurveTo(edge(box) + bow, box.y - 6 * side, edge(next) + bow, next.y + 6 * side, edge(next), next.y + 6 * side);
    pen.stroke();
    head(edge(next), next.y + 6 * side, side > 0 ? Math.PI : 0);
  });
  const top = boxes.reduce((a, b) => b.y < a.y ? b : a);
  tag(finding.kind, top.x + top.width / 2, top.y - BOX / 2 - 6);
}

function drawGutter(first, last) {
  fill('panel', 0, 0, GUTTER, canvas.clientHeight);
  fill('rule', GUTTER - 1, 0, 1, canvas.clientHeight);
  for (const lane of view.laneAt.slice(first, last)) {
    write(lanes[lane].title, 16, laneY(lane) - 8, GUTTER - 26, 'ink', '600 13px system-ui, sans-serif');
    write(lanes[lane].note, 16, laneY(lane) + 9, GUTTER - 26, 'faint', '11px system-ui, sans-serif');
  }
  const share = plotHeight() / (lanes.length * LANE);
  if (share < 1) fill('other', 2, RULER + Math.min(view.top * share, plotHeight() - 16), 3, Math.max(plotHeight() * share, 16));
}

function drawRuler() {
  const font = '11px system-ui, sans-serif', tick = (x, label) => {
    if (x < GUTTER || x > canvas.clientWidth - 8 * label.length) return;
    fill('other', x, RULER - 6, 1, 6);
    write(label, x + 3, RULER / 2, 100, 'faint', font);
  };
  fill('panel', 0, 0, canvas.clientWidth, RULER);
  fill('rule', 0, RULER - 1, canvas.clientWidth, 1);
  write(view.mode === 'time' ? 'virtual time' : view.mode === 'steps' ? 'step' : 'step of the top lane', 16, RULER / 2, GUTTER, 'faint', font);
  if (view.mode === 'time') {
    const least = Math.max(110 / view.scale, 1), power = 10 ** Math.floor(Math.log10(least));
    const pace = [1, 2, 5, 10].map(m => m * power).find(pace => pace >= least);
    for (let at = Math.ceil(view.origin / pace) * pace; toX(at) < canvas.clientWidth; at += pace) tick(toX(at), duration(at));
    return;
  }
  const {left} = view.layout, room = 24 + 8 * String(count).length;
  const list = laneSteps[view.laneAt[Math.round(view.top / LANE)]] ?? [];
  const [n, nth] = view.mode === 'steps' ? [count, k => k] : [list.length, k => list[k]];
  for (let x = GUTTER, k; (k = firstAtLeast(n, k => left[nth(k)], fromX(x))) < n && x < canvas.clientWidth; x += room) {
    tick(x = toX(left[nth(k)]), String(nth(k)));
  }
}

const overviewScale = () => (overview.clientWidth - GUTTER - 2 * MARGIN) / view.layout.size;

function drawOverview() {
  prepare(overview);
  const {left, right, size} = view.layout, scale = overviewScale(), x = at => GUTTER + MARGIN + at * scale;
  const rows = Math.min(lanes.length, 10), row = 20 / rows;
  fill('panel', 0, 0, overview.clientWidth, 30);
  write('whole run', 16, 14, GUTTER, 'faint', '11px system-ui, sans-serif');
  pen.globalAlpha = 0.6;
  for (let k = 0; k < rows; k++) {
    for (const layer of view.layout.layers) {
      eachVisible(layer, view.laneAt[Math.floor(k * lanes.length / rows)], 0, size, scale, step => {
        const width = Math.max((right[step] - left[step]) * scale, 1);
        fill(texts[steps.tone[step]].split(' ')[0], x(left[step]), 4 + k * row, width, Math.max(row - 2, 1));
      });
    }
  }
  pen.globalAlpha = 1;
  for (const step of blamed) fill('alarm', x((left[step] + right[step]) / 2) - 1, 2, 3, 24);
  if (stuckRoom) fill('alarm', x(size), 2, 3, 24);
  const from = x(Math.max(fromX(GUTTER), 0)), to = x(Math.min(fromX(canvas.clientWidth), size));
  pen.strokeStyle = colour('accent');
  pen.strokeRect(from - 2, 1.5, to - from + 4, 25);
}
