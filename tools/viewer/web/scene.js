
/** Maps metres to the pixels of the stage. */
class View {
  width = 0;
  height = 0;
  scale = 1;
  centreX = 0;
  centreY = 0;

  x(metres) { return (metres - this.centreX) * this.scale + this.width / 2; }
  y(metres) { return (metres - this.centreY) * this.scale + this.height / 2; }
  shows(x, y, margin) { return x > -margin && y > -margin && x < this.width + margin && y < this.height + margin; }

  scaleToFit(floor) {
    return Math.max(1e-9, Math.min((this.width - 32) / (floor.right - floor.left),
                                   (this.height - 88) / (floor.bottom - floor.top), 90 / floor.unit));
  }
}

/** The stage: a floor that is drawn again only when the view changes, the robots over it, and the pointer. */
class Scene {
  view = new View();
  floor = null;
  robots = [];
  blocked = [];
  heat = [];
  layers = {};
  selected = null;
  selectedRoute = {places: [], from: 0};
  fitted = true;
  floorIsStale = true;
  /** The view in which the floor was last drawn, and how long that took. */
  drawn = {costMs: 0};
  settling = 0;
  /** Set this whenever a robot has changed. */
  isStale = true;

  constructor() {
    const stage = byId('robots');
    new ResizeObserver(([{contentRect}]) => {
      Object.assign(this.view, {width: contentRect.width, height: contentRect.height});
      this.floorIsStale = true;
    }).observe(stage);
    this.listenToPointer(stage);
    byId('fit').onclick = () => this.fitted = this.floorIsStale = true;
    byId('zoom-in').onclick = () => this.zoom(1.6);
    byId('zoom-out').onclick = () => this.zoom(1 / 1.6);
    byId('close').onclick = () => this.select(null);
    byId('find').onchange = ({target}) => this.find(target);
    addEventListener('keydown', event => event.key === 'Escape' && this.select(null));
  }

  setFloor(floor) {
    Object.assign(this, {floor, robots: [], fitted: true, floorIsStale: true});
    this.select(null);
  }

  addLayer(key, label, shown) {
    const button = element('button', label);
    const show = value => {
      this.layers[key] = value;
      this.floorIsStale = true;
      button.setAttribute('aria-pressed', value);
    };
    button.onclick = () => show(!this.layers[key]);
    show(shown);
    byId('layers').append(button);
  }

  select(robot) {
    this.selected = robot;
    this.selectedRoute = {places: [], from: 0};
    this.isStale = true;
  }

  /** Selects the robot, and brings it into view. */
  reveal(robot) {
    this.select(robot);
    if (robot.present && !this.view.shows(this.view.x(robot.x), this.view.y(robot.y), -20)) this.centre(robot.x, robot.y);
  }

  centre(x, y, leastScale = 0) {
    Object.assign(this.view, {centreX: x, centreY: y, scale: Math.max(this.view.scale, leastScale)});
    this.fitted = false;
    this.slideFloor();
  }

  /** A floor that is slow to draw is only shifted and stretched, until the view comes to rest. */
  slideFloor() {
    const {view, drawn} = this;
    const shift = [(drawn.centreX - view.centreX) * view.scale, (drawn.centreY - view.centreY) * view.scale];
    byId('floor').style.transform = `translate(${shift[0]}px, ${shift[1]}px) scale(${view.scale / drawn.scale})`;
    this.isStale = true;
    this.floorIsStale ||= drawn.costMs < 4;
    clearTimeout(this.settling);
    this.settling = setTimeout(() => this.floorIsStale = true, 120);
  }

  find(input) {
    const wanted = input.value.trim();
    const robot = wanted && (this.robots.find(({name, present}) => present && name === wanted) ??
                             this.robots.find(({name}) => name === wanted) ??
                             this.robots.find(({name}) => name.toLowerCase().includes(wanted.toLowerCase())));
    input.classList.toggle('unknown', robot === undefined);
    if (robot) this.reveal(robot);
  }

  /** What is under the point (x, y) stays there. */
  zoom(factor, x = this.view.width / 2, y = this.view.height / 2) {
    const {view, floor} = this;
    if (!floor) return;
    const scale = clamp(view.scale * factor, view.scaleToFit(floor) / 2, 300 / floor.unit);
    const shift = 1 / view.scale - 1 / scale;
    view.scale = scale;
    this.centre(view.centreX + (x - view.width / 2) * shift, view.centreY + (y - view.height / 2) * shift);
  }

  robotAt(x, y) {
    const {view} = this;
    let nearest = null;
    let least = 8;
    for (const robot of this.robots) {
      const gap = Math.hypot(view.x(robot.x) - x, view.y(robot.y) - y) - robot.radius * view.scale;
      if (robot.present && gap < least) [nearest, least] = [robot, gap];
    }
    return nearest;
  }

  listenToPointer(stage) {
    const {view} = this;
    const tip = byId('tip');
    let press = null;
    stage.onpointerdown = ({pointerId, offsetX: x, offsetY: y}) => {
      stage.setPointerCapture(pointerId);
      // The robot is taken now, as it may have driven on by the time that the button comes up.
      press = {x, y, centreX: view.centreX, centreY: view.centreY, robot: this.robotAt(x, y), dragged: false};
    };
    stage.onpointermove = ({offsetX: x, offsetY: y}) => {
      if (press && Math.hypot(x - press.x, y - press.y) > 4) press.dragged = true;
      if (press?.dragged) this.centre(press.centreX - (x - press.x) / view.scale, press.centreY - (y - press.y) / view.scale);
      const robot = press ? null : this.robotAt(x, y);
      stage.style.cursor = robot ? 'pointer' : press ? 'grabbing' : 'grab';
      tip.hidden = !robot;
      if (!robot) return;
      tip.textContent = `${robot.name} · ${robot.state}`;
      Object.assign(tip.style, {left: `${Math.min(x + 14, view.width - tip.offsetWidth)}px`, top: `${y + 14}px`});
    };
    stage.onpointerup = () => {
      if (press && !press.dragged) this.select(press.robot);
      press = null;
    };
    stage.onpointercancel = () => press = null;
    stage.onpointerleave = () => tip.hidden = true;
    stage.addEventListener('wheel', event => {
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -120, 120) / 400), event.offsetX, event.offsetY);
    }, {passive: false});
  }

  draw() {
    const {view, floor} = this;
    if (!floor || view.width === 0 || !(this.isStale || this.floorIsStale)) return;
    if (this.floorIsStale) this.drawFloor();
    new FleetPainter(freshContext(byId('robots'), view.width, view.height), view, floor).paint(this);
    this.isStale = this.floorIsStale = false;
  }

  drawFloor() {
    const {view, floor} = this;
    if (this.fitted) {
      view.scale = view.scaleToFit(floor);
      view.centreX = (floor.left + floor.right) / 2;
      view.centreY = (floor.top + floor.bottom) / 2 + 14 / view.scale;  // Clear of the scale and the buttons.
    }
    const heat = this.layers.heat ? this.heat : [];
    const began = performance.now();
    floor.draw(freshContext(byId('floor'), view.width, view.height), view, heat);
    this.drawn = {...view, costMs: performance.now() - began};
    byId('floor').style.transform = '';
    const metres = roundStep(110 / view.scale);
    byId('scale').firstChild.style.width = `${metres * view.scale}px`;
    byId('scale').lastChild.textContent = `${Number(metres.toPrecision(1))} m`;
    byId('heat-key').hidden = heat.length === 0;
  }
}
