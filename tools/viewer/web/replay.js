
// A report's page: the replay, the map of the waiting, and the summary.
const PANEL_PERIOD_MS = 100;

const run = JSON.parse(byId('run').textContent);
const scene = new Scene();
scene.setFloor(new Floor(run.floor));
const recording = new Recording(run.robots, scene.floor);
scene.robots = recording.robots;

const slider = byId('time');
let time = recording.start;
let playing = false;
let panelIsStale = true;

function seek(to) {
  time = slider.value = clamp(to, recording.start, recording.end);
  recording.moveTo(time);
  scene.isStale = true;
}

function play(on) {
  playing = on;
  if (on && time >= recording.end) seek(recording.start);
  byId('play').setAttribute('aria-label', on ? 'Pause' : 'Play');
}

/** A stall that never ends outranks any wait that does, however little of it the trace covers. */
function showWaiting() {
  const places = [...recording.waiting]
      .map(([place, seconds]) => ({place, seconds, isEndless: recording.stalledPlaces.has(place)}))
      .filter(({seconds, isEndless}) => seconds >= 0.05 || isEndless)
      .sort((a, b) => b.isEndless - a.isEndless || b.seconds - a.seconds);
  if (places.length === 0) return;
  const most = places.reduce((longest, {seconds}) => Math.max(longest, seconds), 0.1);
  const shareOf = ({seconds, isEndless}) => isEndless ? 1 : Math.sqrt(seconds / most);
  scene.heat = places.map(entry => ({place: entry.place, share: shareOf(entry), colour: heatColour(shareOf(entry))}));
  scene.heat.reverse();  // The hottest are drawn last.
  const stops = Array.from({length: 21}, (_, index) => heatColour(shareOf({seconds: most * index / 20})));
  byId('heat-key').children[1].style.background = `linear-gradient(90deg, ${stops})`;
  byId('heat-most').textContent = `${most.toFixed(most < 10 ? 1 : 0)} s${places[0].isEndless ? ', or endless' : ''}`;
  const {floor} = scene;
  showList('queues', 'Where the waiting happens', places.slice(0, LONGEST_LIST).map(entry => ({
    label: floor.nameOf(entry.place),
    detail: `${entry.seconds.toFixed(1)} s${entry.isEndless ? ', never ends' : ''}`,
    colour: heatColour(Math.max(0.3, shareOf(entry))),
    act: () => scene.centre(floor.x[entry.place], floor.y[entry.place], 32 / floor.unit),
  })));
}

function describe(robot) {
  const {track, places, lost} = robot;
  const chart = {
    now: time,
    topSpeed: track.topSpeed,
    planned: at => robot.freeSpeedAt(at),
    actual: at => track.speedAt(Math.min(at, track.arrive[track.last])),
  };
  if (places.length === 0) return {chart, facts: []};
  const lostBy = moment =>
      lost.reduce((sum, seconds, row) => sum + clamp(moment - robot.getWorkStart(row), 0, seconds), 0);
  const endLabel = robot.unfinished ? 'stops short at' : robot.endState === 'resting' ? 'arrives at' : 'last arrival';
  const facts = [
    ['speed', robot.present ? `${robot.speed.toFixed(2)} m/s` : '–'],
    ['route', `${scene.floor.nameOf(places[0])} → ${scene.floor.nameOf(places[track.last])}`],
    [endLabel, clockText(track.arrive[track.last])],
    ['waited', `${lostBy(time).toFixed(1)} of ${lostBy(Infinity).toFixed(1)} s`],
  ];
  if (robot.endState === 'removed') facts.push(['removed at', clockText(robot.removalTime)]);
  return {chart, facts};
}

let drawnAt = 0;
let panelAt = -Infinity;
function animate(now) {
  requestAnimationFrame(animate);
  if (playing) seek(time + Math.min(now - drawnAt, 250) / 1000 * byId('rate').value);
  if (playing && time >= recording.end) play(false);
  drawnAt = now;
  if (scene.selected) scene.selectedRoute = {places: scene.selected.places, from: scene.selected.next};
  panelIsStale ||= scene.isStale;
  scene.draw();
  if (!panelIsStale || now - panelAt < PANEL_PERIOD_MS) return;
  [panelIsStale, panelAt] = [false, now];
  setText(byId('clock'), `${clockText(time)} / ${clockText(recording.end)}`);
  showFleet(scene, ['driving', 'slowed', 'waiting', 'parked']);
  showSelected(scene, describe);
}

document.title = `${run.title} · Hakofleet`;
byId('subject').textContent = `report · ${run.title}`;
byId('planned-key').textContent = 'alone on the floor';
byId('note').textContent = [
  run.isWhole || run.hasWorkStates ? '' : 'This trace does not say when robots had work, so rest counts as waiting.',
  run.hasPlan ? '' : "Made without --plan, so the robots' names, types and goals are unknown.",
].join(' ').trim();
byId('note').hidden = !byId('note').textContent;
byId('player').hidden = false;
Object.assign(slider, {min: recording.start, max: recording.end, oninput: () => seek(slider.valueAsNumber)});
byId('play').onclick = () => play(!playing);
addEventListener('keydown', event => {
  if (event.target !== document.body && event.target !== slider) return;
  const step = {ArrowLeft: -1, ArrowRight: 1}[event.key];
  if (step) seek(time + step); else if (event.key === ' ') play(!playing); else return;
  event.preventDefault();
});
scene.addLayer('heat', 'Waiting map', true);
scene.addLayer('routes', 'Routes', false);
scene.addLayer('authority', 'Held space', true);
scene.addLayer('waits', 'Who waits for whom', true);
showFigures(run.figures);
showWaiting();
new Timeline(byId('timeline').firstChild, recording);
seek(recording.start);
requestAnimationFrame(animate);
