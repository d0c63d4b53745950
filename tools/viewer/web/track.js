
/**
 * How far a robot has come after `elapsed` of a drive of which only the ends are known. It ramps to a cruising speed,
 * holds that and ramps to the exit speed, which is exact for constant acceleration and from rest to rest.
 */
function alongDrive(length, duration, entry, exit, topSpeed, elapsed, out) {
  const ends = (entry + exit) / 2;
  const mean = length / duration;
  const cruise = clamp(2 * mean - ends, 0, Math.max(topSpeed, mean, entry, exit));
  const ramp = clamp(cruise === ends ? duration : (cruise * duration - length) / (cruise - ends), 1e-9, duration / 2);
  const rising = Math.min(elapsed, ramp);
  const falling = Math.max(0, elapsed - (duration - ramp));
  const change = ((cruise - entry) * rising + (exit - cruise) * falling) / ramp;
  const covered = entry * elapsed + (cruise - entry) * rising * (elapsed - rising / 2) / ramp +
      (exit - cruise) * falling * falling / (2 * ramp);
  out.speed = entry + change;
  return clamp(covered / length, 0, 1);
}

/** One robot's waypoints with their times, and its motion between them. */
class Track {
  /** `rows` has the arrays place, arrive, depart and speed. `heading` is the one at the first row, or null. */
  constructor(floor, rows, topSpeed, heading = null) {
    this.floor = floor;
    this.place = rows.place;
    this.arrive = rows.arrive;
    this.depart = rows.depart;
    this.speed = rows.speed;
    this.last = rows.place.length - 1;
    this.topSpeed = topSpeed;
    this.heading = heading ?? (this.last > 0 ? this.bearing(0) : 0);
  }

  bearing(row) {
    const {x, y} = this.floor;
    return Math.atan2(y[this.place[row + 1]] - y[this.place[row]], x[this.place[row + 1]] - x[this.place[row]]);
  }

  /** The last row reached by `time`, or the first. */
  rowAt(time) {
    let low = 0;
    for (let high = this.last; low < high;) {
      const middle = (low + high + 1) >> 1;
      if (this.arrive[middle] <= time) low = middle; else high = middle - 1;
    }
    return low;
  }

  /** Sets x, y, heading, speed and row of `out`. */
  sample(time, out) {
    const TURN_SECONDS = 0.7;
    const {x, y} = this.floor;
    const row = out.row = this.rowAt(time);
    const from = this.place[row];
    out.x = x[from];
    out.y = y[from];
    out.speed = 0;
    if (row < this.last && time >= this.depart[row]) {
      const to = this.place[row + 1];
      const share = alongDrive(Math.hypot(x[to] - out.x, y[to] - out.y), this.arrive[row + 1] - this.depart[row],
                               this.speed[row], this.speed[row + 1], this.topSpeed, time - this.depart[row], out);
      out.x = mix(out.x, x[to], share || 0);
      out.y = mix(out.y, y[to], share || 0);
      out.heading = this.bearing(row);
      return out;
    }
    out.heading = row > 0 ? this.bearing(row - 1) : this.heading;
    if (row < this.last && time > this.arrive[row]) {
      const turned = (time - this.arrive[row]) / Math.min(TURN_SECONDS, this.depart[row] - this.arrive[row]);
      out.heading += shortestTurn(this.bearing(row) - out.heading) * Math.min(turned, 1);
    }
    return out;
  }

  /** NaN outside the track, and in a break, which is a place that stands twice. */
  speedAt(time) {
    if (!(time >= this.arrive[0] && time <= this.depart[this.last])) return NaN;
    const {row, speed} = this.sample(time, {});
    return this.place[row] === this.place[row + 1] ? NaN : speed;
  }
}
