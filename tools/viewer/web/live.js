
// The live view. It asks for a frame a few times a second, and carries each robot along its estimated track between.
const PAUSE_MS = 200;
const LONGEST_GUESS_SECONDS = 1.5;
const SETTLING_SECONDS = 0.15;

const scene = new Scene();
let floorId = null;
let frame = null;
let clockOffset = -Infinity;  // Fleet time minus the page's.
let detail = null;            // Of the selected robot.

async function get(path) {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  const headers = token ? {Authorization: `Bearer ${encodeURIComponent(token)}`} : {};
  const response = await fetch(path, {headers, signal: AbortSignal.timeout(15000)}).catch(() => {
    throw new Error("the viewer does not answer; is 'hako-fleet view' still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function trackOf(numbers, topSpeed, heading) {
  if (!numbers?.length) return null;
  const column = index => numbers.filter((_, at) => at % 4 === index);
  const rows = {place: column(0), arrive: column(1), depart: column(2), speed: column(3)};
  return new Track(scene.floor, rows, topSpeed, heading);
}

/** A virtual clock has no pace to go by, so the picture then moves only with the frames. */
function fleetTime() {
  if (frame.clock !== 'wall') return frame.time_s;
  return clamp(performance.now() / 1000 + clockOffset, frame.time_s, frame.time_s + LONGEST_GUESS_SECONDS);
}

function adoptRobot(robot, data, now) {
  const {floor} = scene;
  const heading = (data.heading ?? 0) * floor.ySign;
  const [x, y] = data.position ? [data.position[0], data.position[1] * floor.ySign] :
                                 [floor.x[data.place], floor.y[data.place]];
  robot.name = data.name;
  robot.state = data.state;
  robot.radius = data.radius;
  robot.topSpeed = data.topSpeed ?? 2;
  robot.waitsFor = scene.robots[data.waitsFor] ?? null;
  robot.places = data.course ?? [];
  robot.granted = (data.granted ?? 0) + 1;
  robot.horizon = robot.places.length;
  robot.track = trackOf(data.track, robot.topSpeed, heading);
  robot.resting = {x, y, heading, speed: 0, row: 0};
  // A new report corrects the estimate. The robot glides to the right spot, unless that is far.
  const pose = robot.track?.sample(now, {}) ?? robot.resting;
  const glides = robot.present && Math.hypot(robot.x - pose.x, robot.y - pose.y) < 4 * floor.unit;
  robot.errorX = glides ? robot.x - pose.x : 0;
  robot.errorY = glides ? robot.y - pose.y : 0;
  robot.present = data.state !== 'removed' && Number.isFinite(pose.x);
}

function adoptFrame(next) {
  // The quickest reply tells the time best. The slow fall follows a clock that was paused.
  const offset = next.time_s - performance.now() / 1000;
  clockOffset = clockOffset - offset < 1 ? Math.max(offset, clockOffset - 0.005) : offset;
  frame = next;
  while (scene.robots.length < frame.robots.length) scene.robots.push(new Robot(scene.robots.length));
  scene.robots.length = frame.robots.length;
  const now = fleetTime();
  frame.robots.forEach((data, id) => adoptRobot(scene.robots[id], data, now));
  scene.blocked = frame.blocked_ids;
  scene.isStale = true;
}

function moveRobots(elapsed) {
  const now = fleetTime();
  const remaining = Math.exp(-elapsed / SETTLING_SECONDS);
  const scratch = {x: 0, y: 0, heading: 0, speed: 0, row: 0};
  for (const robot of scene.robots) {
    if (!robot.present) continue;
    const pose = robot.track?.sample(now, scratch) ?? robot.resting;
    const x = pose.x + (robot.errorX *= remaining), y = pose.y + (robot.errorY *= remaining);
    if (!(Math.abs(x - robot.x) + Math.abs(y - robot.y) + Math.abs(pose.heading - robot.heading) < 1e-4)) scene.isStale = true;
    robot.x = x;
    robot.y = y;
    robot.heading = pose.heading;
    robot.speed = pose.speed;
    robot.next = pose.row + 1;
  }
  const robot = scene.selected;
  if (robot && detail?.id === robot.id) {
    const from = detail.route.indexOf(robot.places[robot.next]);
    scene.selectedRoute = {places: detail.route, from: from >= 0 ? from : 1};
  }
}

function describe(robot) {
  const known = detail?.id === robot.id ? detail : {};
  const planned = trackOf(known.planned, robot.topSpeed);
  const actual = trackOf(known.actual, robot.topSpeed);
  const now = frame.time_s;
  // Without authority it cannot have moved since it reported. Otherwise the next report will tell.
  if (actual && robot.granted <= 1) actual.depart[actual.last] = now;
  const nameOf = place => Number.isInteger(place) ? scene.floor.nameOf(place) : '–';
  const age = known.place ? ` · ${Math.max(0, now - known.arrived_s).toFixed(1)} s ago` : '';
  const ahead = known.route && countOf(known.route.length - 1, 'waypoint');
  const facts = [
    ['last reported', nameOf(known.place_id) + age],
    ['destination', nameOf(known.destination_id)],
    ['authority', ahead ? `${known.authority - known.waypoint} of ${ahead}` : '–'],
  ];
  if (known.queued_goals) facts.push(['goals queued', known.queued_goals]);
  if (known.waits_at) facts.push(['needs', nameOf(known.waits_at_id)]);
  const speedOn = track => time => track?.speedAt(time) ?? NaN;
  return {facts, chart: {now, topSpeed: robot.topSpeed, planned: speedOn(planned), actual: speedOn(actual)}};
}

/** The robots at the heads of the queues, by how many wait behind each. */
function queueRows() {
  const behind = new Map();
  const heads = new Map();
  for (const robot of scene.robots) {
    const queue = [];
    let ahead = robot;
    // Each stands for itself at first, which ends the walk around a ring.
    for (; ahead.waitsFor && !heads.has(ahead); ahead = ahead.waitsFor) {
      queue.push(ahead);
      heads.set(ahead, ahead);
    }
    const head = heads.get(ahead) ?? ahead;
    for (const waiting of queue) heads.set(waiting, head);
    if (queue.length > 0) behind.set(head, (behind.get(head) ?? 0) + queue.length);
  }
  return [...behind].sort((a, b) => b[1] - a[1]).map(([head, count]) => robotRow(scene, head, `${count} behind it`));
}

function showPanel() {
  const milliseconds = ({count, p99_ms}) => count > 0 ? [p99_ms.toFixed(p99_ms < 10 ? 2 : 0), 'ms'] : ['–'];
  const robots = countOf(scene.robots.filter(robot => robot.present).length, 'robot');
  setText(byId('subject'), `live · ${robots} · ${clockText(frame.time_s)} on the ${frame.clock} clock`);
  showFleet(scene, ['driving', 'waiting', 'held', 'idle']);
  showSelected(scene, describe);
  showFigures([
    ['tasks done', frame.counters.tasks_done], ['replans', frame.counters.replans], ['reorders', frame.counters.reorders],
    ['places blocked', frame.blocked_ids.length], ['replan, p99', ...milliseconds(frame.replan_time)],
    ['latency, p99', ...milliseconds(frame.authority_latency)],
  ]);
  showList('queues', 'Who holds others up', queueRows());
}

function listFleetAlarms() {
  const lines = (frame.fleet_alarms ?? []).map(({kind, message}) => `The fleet is ${kind}: ${message}`);
  if (frame.storage_error) lines.push(`The journal cannot be written: ${frame.storage_error}`);
  return lines;
}

function showTrouble(text, isStale) {
  byId('banner').hidden = !text;
  setText(byId('banner'), text);
  document.querySelector('main').classList.toggle('stale', isStale);
}

async function poll() {
  try {
    const next = await get('frame');
    if (next.floor !== floorId) {
      scene.setFloor(new Floor(await get('floor')));
      floorId = next.floor;
    }
    if (!frame) {
      scene.addLayer('routes', 'Routes', next.robots.length <= 300);
      scene.addLayer('authority', 'Authorities', true);
      scene.addLayer('waits', 'Who waits for whom', true);
    }
    adoptFrame(next);
    detail = scene.selected?.present ? await get(`robots/${scene.selected.id}`).catch(() => null) : null;
    showPanel();
    showTrouble(listFleetAlarms().join('\n'), false);
  } catch (error) {
    showTrouble(`No live data: ${error.message}`, true);
  }
  // A page that nobody sees costs the fleet nothing.
  setTimeout(() => requestAnimationFrame(poll), PAUSE_MS);
}

let drawnAt = 0;
function animate(time) {
  requestAnimationFrame(animate);
  if (frame) moveRobots((time - drawnAt) / 1000);
  drawnAt = time;
  scene.draw();
}

byId('planned-key').textContent = 'planned';
poll();
requestAnimationFrame(animate);
