'use strict';

// Colours, and the small helpers that every other file uses. Text from the fleet only ever goes into textContent or
// onto a canvas.
const COLOURS = {
  stage: '#090d14', floor: '#101724', solid: '#222d40', edge: '#3b4a65', lane: '#1e293c',
  text: '#e6ecf5', dim: '#93a1b7', accent: '#38c6f4', alarm: '#ff5468',
};
const FONT = getComputedStyle(document.body).fontFamily;

// In the order of the legend. Any other state is an alarm.
const STATE_COLOURS = new Map([
  ['driving', '#38c6f4'], ['slowed', '#a5e8c4'], ['waiting', '#ffc043'], ['routing', '#e9e27a'],
  ['blocked', '#ff8a4c'], ['dwelling', '#57d99a'], ['held', '#b69cff'], ['idle', '#7485a3'], ['parked', '#7485a3'],
]);
const isAlarm = state => !STATE_COLOURS.has(state);
const colourOf = state => STATE_COLOURS.get(state) ?? COLOURS.alarm;

const HEAT_STOPS = [[16, 23, 36], [56, 38, 112], [134, 46, 148], [214, 66, 132], [255, 138, 118]];
function heatColour(share) {
  const at = share * (HEAT_STOPS.length - 1);
  const low = Math.min(Math.floor(at), HEAT_STOPS.length - 2);
  return `rgb(${HEAT_STOPS[low].map((value, i) => Math.round(mix(value, HEAT_STOPS[low + 1][i], at - low)))})`;
}

const byId = id => document.getElementById(id);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const mix = (from, to, share) => from + (to - from) * share;
const shortestTurn = angle => angle - 2 * Math.PI * Math.round(angle / (2 * Math.PI));
const countOf = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

function clockText(seconds) {
  const tenths = Math.floor(seconds * 10);
  const twoDigits = value => String(Math.floor(value) % 60).padStart(2, '0');
  const minutes = tenths < 36000 ? Math.floor(tenths / 600) : `${Math.floor(tenths / 36000)}:${twoDigits(tenths / 600)}`;
  return `${minutes}:${twoDigits(tenths / 10)}.${tenths % 10}`;
}

/** The largest of 1, 2 or 5 times a power of ten that is not above `value`. */
function roundStep(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([5, 2].find(factor => factor * power <= value) ?? 1);
}

/** Clears `canvas` at the screen's resolution, and returns its context in CSS pixels. */
function freshContext(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  const ratio = window.devicePixelRatio;
  if (canvas.width !== Math.round(width * ratio)) canvas.width = Math.round(width * ratio);
  if (canvas.height !== Math.round(height * ratio)) canvas.height = Math.round(height * ratio);
  const context = canvas.getContext('2d');
  context.setTransform(ratio, 0, 0, ratio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

/** Adds a circle to the current path. */
function addDisc(context, x, y, radius) {
  context.moveTo(x + radius, y);
  context.arc(x, y, radius, 0, 2 * Math.PI);
}
