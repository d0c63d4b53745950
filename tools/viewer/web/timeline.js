
/** Behind the slider: how many robots wait, are slowed and drive over the run. */
class Timeline {
  static STATES = ['waiting', 'slowed', 'driving'];
  static SAMPLES = 200;

  constructor(canvas, recording) {
    this.total = recording.robots.length;
    this.samples = Array.from({length: Timeline.SAMPLES + 1}, (_, index) => {
      const time = mix(recording.start, recording.end, index / Timeline.SAMPLES);
      const stacked = Timeline.STATES.map(() => 0);
      for (const robot of recording.robots) {
        robot.moveTo(time);
        const state = robot.state === 'unfinished' ? 'waiting' : robot.state;
        const level = robot.present ? Timeline.STATES.indexOf(state) : -1;
        for (let above = level; above >= 0 && above < stacked.length; ++above) ++stacked[above];
      }
      return stacked;
    });
    new ResizeObserver(() => this.draw(canvas)).observe(canvas);
  }

  draw(canvas) {
    const context = freshContext(canvas);
    const {clientWidth: width, clientHeight: height} = canvas;
    context.fillStyle = COLOURS.stage;
    context.fillRect(0, 0, width, height);
    for (let level = Timeline.STATES.length - 1; level >= 0; --level) {
      context.beginPath();
      context.moveTo(0, height);
      this.samples.forEach((stacked, index) => {
        context.lineTo(index / Timeline.SAMPLES * width, height * (1 - stacked[level] / this.total));
      });
      context.lineTo(width, height);
      const state = Timeline.STATES[level];
      context.fillStyle = colourOf(state) + (state === 'driving' ? '58' : state === 'slowed' ? 'a0' : 'ff');
      context.fill();
    }
  }
}
