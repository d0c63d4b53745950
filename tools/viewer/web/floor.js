
/** The places, and how they are drawn. Here y grows downwards, as a grid's rows do, so a metric layout is mirrored. */
class Floor {
  constructor(data) {
    this.data = data;
    this.ySign = data.grid ? 1 : -1;
    this.x = [];
    this.y = [];
    if (data.grid) this.layCells(data.grid); else this.layLanes(data);
    this.stations = new Map(data.stations.map(station => [station.place, station.name]));
    const extent = values => [values.reduce((a, b) => Math.min(a, b), values[0] ?? 0) - 1.5 * this.unit,
                              values.reduce((a, b) => Math.max(a, b), values[0] ?? 0) + 1.5 * this.unit];
    [this.left, this.right] = extent(this.x);
    [this.top, this.bottom] = extent(this.y);
  }

  layCells({cell, x, y, runs}) {
    this.unit = cell;
    for (let i = 0; i < runs.length; i += 3) {
      for (let column = runs[i + 1]; column < runs[i + 1] + runs[i + 2]; ++column) {
        this.x.push(x + column * cell);
        this.y.push(y + runs[i] * cell);
      }
    }
  }

  layLanes({positions, lanes}) {
    this.x = positions.map(position => position[0]);
    this.y = positions.map(position => -position[1]);
    const lengths = Float64Array.from(lanes, ([from, to]) => this.distance(from, to)).sort();
    this.unit = Math.min(1, 0.6 * lengths[lengths.length >> 1] || 1);
  }

  distance(from, to) {
    return Math.hypot(this.x[to] - this.x[from], this.y[to] - this.y[from]);
  }

  nameOf(place) {
    const {grid, names} = this.data;
    const index = metres => Math.round(metres / grid.cell);
    return this.stations.get(place) ?? names[place] ??
        (grid ? `${index(this.x[place] - grid.x)},${index(this.y[place] - grid.y)}` :
                `(${this.x[place].toFixed(1)}, ${(-this.y[place]).toFixed(1)})`);
  }

  /** `heat` lists places, each with its share of the hottest and its colour. */
  draw(context, view, heat) {
    if (this.data.grid) this.drawCells(context, view, heat); else this.drawLanes(context, view, heat);
  }

  drawCells(context, view, heat) {
    const {cell, x, y, runs} = this.data.grid;
    // Edges fall on whole pixels, so that neighbours meet without a seam.
    const pixel = 1 / window.devicePixelRatio;
    const snap = value => Math.round(value / pixel) * pixel;
    const fillCells = (centreX, centreY, count, margin) => {
      const left = snap(view.x(centreX - cell / 2)), right = snap(view.x(centreX + (count - 0.5) * cell));
      const top = snap(view.y(centreY - cell / 2)), bottom = snap(view.y(centreY + cell / 2));
      if (bottom < 0 || top > view.height || right < 0 || left > view.width) return;
      context.fillRect(left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin);
    };
    const fillRuns = (colour, margin) => {
      context.fillStyle = colour;
      for (let i = 0; i < runs.length; i += 3) fillCells(x + runs[i + 1] * cell, y + runs[i] * cell, runs[i + 2], margin);
    };
    const size = cell * view.scale;
    context.fillStyle = COLOURS.solid;
    context.beginPath();
    context.roundRect(view.x(this.left), view.y(this.top), (this.right - this.left) * view.scale,
                      (this.bottom - this.top) * view.scale, size / 2);
    context.fill();
    if (size >= 4) fillRuns(COLOURS.edge, pixel);
    fillRuns(COLOURS.floor, 0);
    let ink = null;
    for (const {place, colour} of heat) {
      if (colour !== ink) context.fillStyle = ink = colour;
      fillCells(this.x[place], this.y[place], 1, 0);
    }
    if (size < 9) return;
    context.fillStyle = '#93a1b730';
    const dot = snap(clamp(size / 14, 1, 3));
    for (let place = 0; place < this.x.length; ++place) {
      const left = view.x(this.x[place]) - dot / 2, top = view.y(this.y[place]) - dot / 2;
      if (view.shows(left, top, 0)) context.fillRect(snap(left), snap(top), dot, dot);
    }
  }

  drawLanes(context, view, heat) {
    const width = Math.max(1.5, 0.7 * this.unit * view.scale);
    this.drawGraticule(context, view);
    context.lineCap = context.lineJoin = 'round';
    for (const [colour, extra] of [[COLOURS.edge, 2], [COLOURS.lane, 0]]) {
      context.strokeStyle = colour;
      context.lineWidth = width + extra;
      this.eachLaneInView(view, width, (x0, y0, x1, y1) => {
        context.beginPath();
        context.moveTo(x0, y0);
        context.lineTo(x1, y1);
        context.stroke();
      });
    }
    for (const {place, share, colour} of heat) {
      const x = view.x(this.x[place]), y = view.y(this.y[place]), radius = width * (0.8 + share);
      if (!view.shows(x, y, radius)) continue;
      const glow = context.createRadialGradient(x, y, 0, x, y, radius);
      glow.addColorStop(0.35, colour);
      glow.addColorStop(1, heatColour(share / 2).replace(')', ',0)'));
      context.fillStyle = glow;
      context.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
    }
    if (width >= 6) this.drawArrows(context, view, width);
    this.drawPlaces(context, view, width);
  }

  eachLaneInView(view, margin, visit) {
    for (const [from, to, oneWay] of this.data.lanes) {
      const x0 = view.x(this.x[from]), y0 = view.y(this.y[from]), x1 = view.x(this.x[to]), y1 = view.y(this.y[to]);
      if (view.shows((x0 + x1) / 2, (y0 + y1) / 2, margin + Math.hypot(x1 - x0, y1 - y0))) visit(x0, y0, x1, y1, oneWay);
    }
  }

  drawGraticule(context, view) {
    const step = roundStep(90 / view.scale) * view.scale;
    context.fillStyle = '#93a1b710';
    for (let x = view.x(0) % step; x < view.width; x += step) context.fillRect(Math.round(x), 0, 1, view.height);
    for (let y = view.y(0) % step; y < view.height; y += step) context.fillRect(0, Math.round(y), view.width, 1);
  }

  drawArrows(context, view, width) {
    const size = Math.min(width * 0.22, 7);
    context.strokeStyle = '#566887';
    context.lineWidth = clamp(width / 14, 1, 2);
    context.beginPath();
    this.eachLaneInView(view, width, (x0, y0, x1, y1, oneWay) => {
      if (!oneWay) return;
      const length = Math.hypot(x1 - x0, y1 - y0), dx = (x1 - x0) / length * size, dy = (y1 - y0) / length * size;
      const x = (x0 + x1 + dx) / 2, y = (y0 + y1 + dy) / 2;
      context.moveTo(x - dx - dy, y - dy + dx);
      context.lineTo(x, y);
      context.lineTo(x - dx + dy, y - dy - dx);
    });
    context.stroke();
  }

  drawPlaces(context, view, width) {
    const dot = clamp(width / 9, 1, 4);
    context.font = `11px ${FONT}`;
    context.textAlign = 'left';
    for (let place = 0; place < this.x.length; ++place) {
      const x = view.x(this.x[place]), y = view.y(this.y[place]), station = this.stations.get(place);
      if (!view.shows(x, y, 100)) continue;
      context.fillStyle = context.strokeStyle = station ? '#57d99a' : '#7485a3';
      context.beginPath();
      addDisc(context, x, y, dot);
      context.fill();
      if (station) {
        context.lineWidth = 1.5;
        context.beginPath();
        context.roundRect(x - 0.7 * width, y - 0.7 * width, 1.4 * width, 1.4 * width, width / 4);
        context.stroke();
      }
      const label = station ?? this.data.names[place];
      if (label && width >= (station ? 6 : 16)) context.fillText(label, x + 0.7 * width + 5, y + 0.7 * width + 9, 160);
    }
  }
}
