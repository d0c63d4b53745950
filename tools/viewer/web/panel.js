
// The side panel. Its rows are rewritten and never replaced, so that a click or the focus survives an update.
const LONGEST_LIST = 8;

function element(tag, text = '', ...children) {
  const node = document.createElement(tag);
  node.textContent = text;
  node.append(...children);
  return node;
}

function setText(node, text) {
  if (node.textContent !== String(text)) node.textContent = text;
}

/** Gives `parent` one child for each item. */
function fill(parent, items, create, update) {
  while (parent.children.length > items.length) parent.lastChild.remove();
  while (parent.children.length < items.length) parent.append(create());
  items.forEach((item, index) => update(parent.children[index], item));
}

function fillRows(parent, tag, rows) {
  fill(parent, rows, () => element(tag, '', element('span'), element('span')), (node, {label, detail, colour, act}) => {
    node.className = 'row';
    node.style.setProperty('--colour', colour);
    node.onclick = act;
    setText(node.firstChild, label);
    setText(node.lastChild, detail);
  });
}

/** A section that is hidden while it has no rows. */
function showList(id, heading, rows) {
  const section = byId(id);
  section.hidden = rows.length === 0;
  setText(section.firstChild, heading);
  fillRows(section.lastChild, 'button', rows.slice(0, LONGEST_LIST));
}

function robotRow(scene, robot, detail = robot.state) {
  return {label: robot.name, detail, colour: colourOf(robot.state), act: () => scene.reveal(robot)};
}

/** `usual` states are listed even when no robot is in them, so that the panel does not jump. */
function showFleet(scene, usual) {
  const present = scene.robots.filter(robot => robot.present);
  const counts = new Map([...STATE_COLOURS.keys()].map(state => [state, 0]));
  for (const {state} of present) counts.set(state, (counts.get(state) ?? 0) + 1);
  const rows = [...counts].map(([state, count]) => ({label: state, detail: count, colour: colourOf(state)}));
  fillRows(byId('states'), 'div', rows.filter(row => row.detail > 0 || usual.includes(row.label)));
  fill(byId('shares'), rows.filter(row => row.detail > 0), () => element('i'), (node, {detail, colour}) => {
    node.style.setProperty('--colour', colour);
    node.style.flexGrow = detail;
  });
  const alarms = present.filter(robot => isAlarm(robot.state));
  showList('alarms', countOf(alarms.length, 'alarm'), alarms.map(robot => robotRow(scene, robot)));
}

/** Each figure is a label, a value and a unit. */
function showFigures(figures) {
  const create = () => element('div', '', element('span'), element('b'), element('small'));
  fill(byId('figures'), figures, create, (node, figure) => {
    node.classList.toggle('wide', String(figure[1]).includes('('));
    [...node.children].forEach((child, index) => setText(child, figure[index] ?? ''));
  });
}

/** `describe` gives the selected robot's chart, and its facts as labels and values. */
function showSelected(scene, describe) {
  const robot = scene.selected;
  byId('robot').hidden = !robot;
  showList('chain', 'Waits for', robot?.chain().map(leader => robotRow(scene, leader)) ?? []);
  if (!robot) return;
  const {chart, facts} = describe(robot);
  setText(byId('robot-name'), /^\d+$/.test(robot.name) ? `Robot ${robot.name}` : robot.name);
  setText(byId('robot-state'), robot.present ? robot.state : 'absent');
  byId('robot-state').style.setProperty('--colour', colourOf(robot.present ? robot.state : 'idle'));
  fill(byId('facts'), facts, () => element('div', '', element('dt'), element('dd')), (node, [label, value]) => {
    setText(node.firstChild, label);
    setText(node.lastChild, value);
  });
  drawSpeedChart(byId('chart'), chart);
}
