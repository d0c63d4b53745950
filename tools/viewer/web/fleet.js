
/** From this radius on the screen, a robot shows its name. */
const FACE_PIXELS = 13;

/** What is drawn of one robot. The live view and the replay each move it in their own way. */
class Robot {
  constructor(id) {
    this.id = id;
    this.name = '';
    this.radius = 0.35;
    this.present = false;
    this.state = 'idle';
    this.x = this.y = this.heading = this.speed = NaN;
    this.waitsFor = null;  // Another Robot.
    // The route ahead is places[next] up to places[horizon], and the authority ends before places[granted].
    this.places = [];
    this.row = this.next = this.granted = this.horizon = 0;
  }

  /** The one that it waits for, and so on to the cause. */
  chain() {
    const seen = new Set([this]);
    for (let robot = this.waitsFor; robot && !seen.has(robot); robot = robot.waitsFor) seen.add(robot);
    return [...seen].slice(1);
  }
}

/**
 * Draws one picture of the robots. Each kind of shape is many small paths: without a graphics card, one large path
 * costs as much as the area that it spans.
 */
class FleetPainter {
  constructor(context, view, floor) {
    Object.assign(this, {context, view, floor});
    context.lineCap = context.lineJoin = 'round';
  }

  paint({robots, blocked, layers, selected, selectedRoute}) {
    const {view} = this;
    const near = robots.filter(robot => robot.present && view.shows(view.x(robot.x), view.y(robot.y), 32 * view.scale));
    if (layers.routes) this.paintRoutes(near);
    if (layers.authority) this.paintAuthorities(near);
    for (const place of blocked) this.paintBlocked(place);
    if (selected?.present) this.paintRouteOf(selected, selectedRoute);
    if (layers.waits) for (const robot of near) this.paintWait(robot, false);
    if (selected?.present) for (const robot of [selected, ...selected.chain()]) this.paintWait(robot, true);
    for (const robot of near) if (isAlarm(robot.state)) this.paintRing(robot, COLOURS.alarm);
    for (const robot of near) this.paintBody(robot);
    if (!selected?.present) return;
    this.paintRing(selected, '#fff');
    if (this.sizeOf(selected) < FACE_PIXELS) this.paintTag(selected, '#fff', COLOURS.stage);
  }

  sizeOf(robot) {
    return Math.max(1.8, robot.radius * this.view.scale);
  }

  /** Starts a path from the robot through places[from] up to places[end]. */
  trace(robot, places, from, end) {
    const {context, view, floor: {x, y}} = this;
    context.beginPath();
    context.moveTo(view.x(robot.x), view.y(robot.y));
    for (let k = from; k < end; ++k) {
      const place = places[k];
      const straight = k > from && k + 1 < end && x[place] - x[places[k - 1]] === x[places[k + 1]] - x[place] &&
          y[place] - y[places[k - 1]] === y[places[k + 1]] - y[place];
      if (!straight) context.lineTo(view.x(x[place]), view.y(y[place]));
    }
  }

  paintRoutes(robots) {
    this.context.strokeStyle = '#38c6f440';
    this.context.lineWidth = this.view.scale > 30 ? 2 : 1 / window.devicePixelRatio;
    for (const robot of robots) {
      if (robot.horizon <= robot.next) continue;
      this.trace(robot, robot.places, robot.next, robot.horizon);
      this.context.stroke();
    }
  }

  paintAuthorities(robots) {
    const {context} = this;
    context.globalAlpha = 0.24;
    for (const robot of robots) {
      if (robot.granted <= robot.next) continue;
      context.strokeStyle = colourOf(robot.state);
      context.lineWidth = 2 * this.sizeOf(robot);
      this.trace(robot, robot.places, robot.next, robot.granted);
      context.stroke();
    }
    context.globalAlpha = 1;
  }

  paintBlocked(place) {
    const {context, view, floor} = this;
    const x = view.x(floor.x[place]), y = view.y(floor.y[place]), half = Math.max(4, floor.unit * view.scale / 2);
    context.fillStyle = '#ff8a4c40';
    context.fillRect(x - half, y - half, 2 * half, 2 * half);
    context.strokeStyle = colourOf('blocked');
    context.lineWidth = Math.max(1.5, half / 6);
    context.beginPath();
    for (const side of [-half / 2, half / 2]) {
      context.moveTo(x - half / 2, y - side);
      context.lineTo(x + half / 2, y + side);
    }
    context.stroke();
  }

  paintRouteOf(robot, {places, from}) {
    const {context, view, floor} = this;
    if (from >= places.length) return;
    context.strokeStyle = '#ffffffc8';
    context.lineWidth = 2;
    this.trace(robot, places, from, places.length);
    context.stroke();
    const goal = places[places.length - 1];
    context.fillStyle = COLOURS.stage;
    context.beginPath();
    addDisc(context, view.x(floor.x[goal]), view.y(floor.y[goal]), clamp(this.sizeOf(robot) * 0.8, 4, 10));
    context.fill();
    context.stroke();
  }

  paintBody(robot) {
    const {context, view} = this;
    const x = view.x(robot.x), y = view.y(robot.y), size = this.sizeOf(robot);
    if (!view.shows(x, y, size)) return;
    context.fillStyle = colourOf(robot.state);
    context.beginPath();
    context.arc(x, y, size, 0, 2 * Math.PI);
    context.fill();
    if (size >= FACE_PIXELS) this.paintFace(robot, x, y, size);
    else if (size >= 4) this.paintDart(robot, x, y, size * 0.62);
  }

  /** Close up there is room for the name, with the heading on the rim. */
  paintFace(robot, x, y, size) {
    const {context} = this;
    const inner = size - clamp(size / 8, 2, 3.5);
    context.fillStyle = '#090d14d8';
    context.beginPath();
    context.arc(x, y, inner, robot.heading + 0.5, robot.heading - 0.5);
    context.lineTo(x + Math.cos(robot.heading) * inner * 0.88, y + Math.sin(robot.heading) * inner * 0.88);
    context.fill();
    context.fillStyle = colourOf(robot.state);
    context.beginPath();
    for (const [turn, reach] of [[-0.42, size - 1], [0, size + Math.min(size / 4, 7)], [0.42, size - 1]]) {
      context.lineTo(x + Math.cos(robot.heading + turn) * reach, y + Math.sin(robot.heading + turn) * reach);
    }
    context.fill();
    context.font = `600 ${size < 20 ? 10 : 13}px ${FONT}`;
    context.textAlign = 'center';
    context.fillStyle = COLOURS.text;
    if (context.measureText(robot.name).width > 2 * inner - 2) this.paintTag(robot, '#090d14c0', COLOURS.text);
    else context.fillText(robot.name, x, y + (size < 20 ? 3.5 : 4.5));
  }

  paintDart(robot, x, y, nose) {
    const {context} = this;
    const dx = Math.cos(robot.heading) * nose, dy = Math.sin(robot.heading) * nose;
    context.fillStyle = COLOURS.stage;
    context.beginPath();
    context.moveTo(x + dx, y + dy);
    context.lineTo(x - 0.65 * dx - 0.72 * dy, y - 0.65 * dy + 0.72 * dx);
    context.lineTo(x - 0.25 * dx, y - 0.25 * dy);
    context.lineTo(x - 0.65 * dx + 0.72 * dy, y - 0.65 * dy - 0.72 * dx);
    context.fill();
  }

  /** A bowed arrow, so that it stays clear of the robots between the two. */
  paintWait(robot, stressed) {
    const {context, view} = this;
    const leader = robot.waitsFor;
    if (!leader?.present) return;
    const x0 = view.x(robot.x), y0 = view.y(robot.y), x1 = view.x(leader.x), y1 = view.y(leader.y);
    const length = Math.hypot(x1 - x0, y1 - y0);
    if (length < 7) return;
    const bow = Math.min(0.7, (this.sizeOf(robot) * 2 + 10) / length);
    const bowX = (x0 + x1) / 2 + (y1 - y0) * bow, bowY = (y0 + y1) / 2 - (x1 - x0) * bow;
    const leaving = Math.atan2(bowY - y0, bowX - x0), coming = Math.atan2(y1 - bowY, x1 - bowX);
    const tipX = x1 - Math.cos(coming) * this.sizeOf(leader), tipY = y1 - Math.sin(coming) * this.sizeOf(leader);
    // Long arrows are fainter, or they would hide the floor.
    context.globalAlpha = stressed ? 1 : clamp(60 / length, 0.35, 1);
    context.fillStyle = context.strokeStyle = colourOf('waiting');
    context.lineWidth = stressed ? 1.8 : clamp(this.sizeOf(robot) / 6, 0.8, 1.5);
    context.beginPath();
    context.moveTo(x0 + Math.cos(leaving) * this.sizeOf(robot), y0 + Math.sin(leaving) * this.sizeOf(robot));
    context.quadraticCurveTo(bowX, bowY, tipX, tipY);
    context.stroke();
    const head = 2 + 3 * context.lineWidth;
    context.beginPath();
    context.moveTo(tipX, tipY);
    for (const side of [-0.5, 0.5]) {
      context.lineTo(tipX - Math.cos(coming + side) * head, tipY - Math.sin(coming + side) * head);
    }
    context.fill();
    context.globalAlpha = 1;
  }

  paintRing(robot, colour) {
    const {context, view} = this;
    context.strokeStyle = colour;
    for (const [gap, width, alpha] of [[3, 1.5, 1], [7, 6, 0.22]]) {
      context.lineWidth = width;
      context.globalAlpha = alpha;
      context.beginPath();
      addDisc(context, view.x(robot.x), view.y(robot.y), this.sizeOf(robot) + gap);
      context.stroke();
    }
    context.globalAlpha = 1;
  }

  paintTag(robot, paper, ink) {
    const {context, view} = this;
    const x = view.x(robot.x), y = view.y(robot.y) - this.sizeOf(robot) - 19;
    if (!view.shows(x, y, 80)) return;
    context.font = `600 11px ${FONT}`;
    context.textAlign = 'center';
    const width = Math.min(context.measureText(robot.name).width, 160);
    context.fillStyle = paper;
    context.beginPath();
    context.roundRect(x - width / 2 - 5, y - 8, width + 10, 16, 5);
    context.fill();
    context.fillStyle = ink;
    context.fillText(robot.name, x, y + 4, width);
  }
}
