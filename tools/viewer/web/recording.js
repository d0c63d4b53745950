
/** A robot of a report: what it did, and what it would have done alone on the same route. */
class RecordedRobot extends Robot {
  constructor(id, data, floor) {
    super(id);
    const WIDTH = 7;
    const column = () => new Float64Array(data.rows.length / WIDTH);
    const place = new Uint32Array(data.rows.length / WIDTH);
    const own = {place, arrive: column(), depart: column(), speed: column()};
    const free = {place, arrive: column(), speed: column()};
    this.lost = column();
    for (let row = 0, at = 0, clock = 0, freeClock = 0; row < place.length; ++row) {
      place[row] = data.rows[at++];
      own.arrive[row] = (clock += data.rows[at++]) / 1000;
      own.depart[row] = (clock += data.rows[at++]) / 1000;
      own.speed[row] = data.rows[at++] / 100;
      free.speed[row] = data.rows[at++] / 100;
      free.arrive[row] = freeClock / 1000;
      freeClock += data.rows[at++];
      this.lost[row] = data.rows[at++] / 1000;
    }
    this.name = data.name;
    this.radius = data.radius;
    this.unfinished = data.unfinished;
    this.endState = data.endState;
    this.endTime = data.endTime;
    this.removalTime = data.endState === 'removed' ? data.endTime : Infinity;
    this.rest = column();
    for (const [row, seconds] of data.rests) this.rest[row] = seconds;
    this.places = place;
    this.track = new Track(floor, own, data.topSpeed, data.heading === null ? null : data.heading * floor.ySign);
    this.freeTrack = new Track(floor, {...free, depart: free.arrive}, data.topSpeed);
  }

  moveTo(time) {
    const {track} = this;
    this.waitsFor = null;
    this.present = time >= track.arrive[0] && time < this.removalTime;
    if (!this.present) return;
    const {row} = track.sample(time, this);
    this.next = row + 1;
    this.granted = row < track.last && time >= track.depart[row] ? row + 2 : 0;
    this.horizon = Math.min(row + 16, this.places.length);
    this.state = this.getState(row, time);
  }

  /** A trace tells only how long a rest was. It is put first in its row, unless the robot's rows end at rest. */
  getWorkStart(row) {
    const endsAtRest = row === this.track.last && this.endState !== 'working';
    return this.track.arrive[row] + (endsAtRest ? 0 : this.rest[row]);
  }

  getState(row, time) {
    const {track, lost} = this;
    const workStart = this.getWorkStart(row);
    if (time < workStart) return 'parked';
    if (row === track.last) {
      if (this.unfinished) return 'unfinished';
      if (this.endState === 'working') return lost[row] > 0 ? 'waiting' : 'driving';
      return time < workStart + lost[row] || (lost[row] > 0 && this.rest[row] === 0) ? 'waiting' : 'parked';
    }
    if (this.speed < 0.1 && lost[row] > 0.3) return 'waiting';
    return lost[row] > 0.25 * (track.arrive[row + 1] - workStart) ? 'slowed' : 'driving';
  }

  /** What its speed would have been, alone, at the point of the route where it is at `time`. */
  freeSpeedAt(time) {
    const {track, freeTrack} = this;
    const row = track.rowAt(time);
    if (!(time >= track.arrive[0]) || row === track.last) return NaN;
    const share = Math.max(0, time - track.depart[row]) / (track.arrive[row + 1] - track.depart[row]);
    return freeTrack.speedAt(mix(freeTrack.arrive[row], freeTrack.arrive[row + 1], share));
  }
}

/** The whole run of a report. */
class Recording {
  start = Infinity;
  end = 0;
  /** Seconds lost, by place. */
  waiting = new Map();
  /** The places of the stalls that never end. */
  stalledPlaces = new Set();
  /** For each place, the robots that came there. */
  visitors = new Map();

  constructor(robots, floor) {
    this.robots = robots.map((data, id) => new RecordedRobot(id, data, floor));
    for (const robot of this.robots.filter(({places}) => places.length > 0)) {
      const {arrive, last} = robot.track;
      this.start = Math.min(this.start, arrive[0]);
      this.end = Math.max(this.end, arrive[last], robot.endTime);
      if (robot.unfinished) this.stalledPlaces.add(robot.places[last]);
      robot.places.forEach((place, row) => {
        if (robot.lost[row] > 0 || this.stalledPlaces.has(place)) {
          this.waiting.set(place, (this.waiting.get(place) ?? 0) + robot.lost[row]);
        }
        if (!this.visitors.has(place)) this.visitors.set(place, []);
        this.visitors.get(place).push(robot.id, row);
      });
    }
  }

  moveTo(time) {
    for (const robot of this.robots) {
      robot.moveTo(time);
      if (robot.present && robot.state === 'waiting') robot.waitsFor = this.leaderOf(robot, time);
    }
  }

  /** A trace has no reasons. This is the robot that passes just before it, on a place that it needs next. */
  leaderOf(robot, time) {
    const LOOK_AHEAD = 4;
    if (robot.askedAt !== robot.row) {
      const count = Math.min(LOOK_AHEAD, robot.track.last - robot.row);
      robot.ahead = Array.from({length: count}, (_, k) => this.visitBefore(robot, robot.row + 1 + k));
      robot.askedAt = robot.row;
    }
    return robot.ahead.find(visit => visit.leader !== robot && visit.left > time)?.leader ?? null;
  }

  visitBefore(robot, row) {
    const visits = this.visitors.get(robot.places[row]);
    let latest = {leader: null, arrived: -Infinity, left: -Infinity};
    for (let i = 0; i < visits.length; i += 2) {
      const leader = this.robots[visits[i]];
      const arrived = leader.track.arrive[visits[i + 1]];
      if (arrived >= robot.track.arrive[row] || arrived <= latest.arrived) continue;
      latest = {leader, arrived, left: leader.track.arrive[visits[i + 1] + 1] ?? leader.removalTime};
    }
    return latest;
  }
}
