
/** A robot's speed around `now`. `planned` and `actual` map a time to a speed, or to NaN where they have none. */
function drawSpeedChart(canvas, {now, topSpeed, planned, actual}) {
  const BEFORE = 20, AFTER = 10;
  const context = freshContext(canvas);
  const left = 22, right = canvas.clientWidth - 2, top = 16, bottom = canvas.clientHeight - 17;
  const xOf = offset => mix(left, right, (offset + BEFORE) / (BEFORE + AFTER));
  const yOf = speed => mix(bottom, top, Math.min(speed / topSpeed, 1.1));

  context.font = `10px ${FONT}`;
  context.textAlign = 'right';
  const step = roundStep(topSpeed / 2);
  for (let speed = 0; speed <= topSpeed * 1.001; speed += step) {
    context.fillStyle = '#93a1b724';
    context.fillRect(left, Math.round(yOf(speed)), right - left, 1);
    context.fillStyle = COLOURS.dim;
    context.fillText(Number(speed.toFixed(2)), left - 6, yOf(speed) + 3);
  }
  context.fillText('m/s', left - 3, 8);
  for (const [offset, label, align] of [[-BEFORE, `−${BEFORE} s`, 'left'], [0, 'now', 'center'], [AFTER, `+${AFTER} s`, 'right']]) {
    context.textAlign = align;
    context.fillText(label, xOf(offset), bottom + 14);
  }
  context.fillStyle = '#93a1b780';
  context.fillRect(Math.round(xOf(0)), top - 6, 1, bottom - top + 6);

  const curveOf = speedAt => {
    const line = new Path2D(), area = new Path2D();
    let joined = false;
    for (let x = left; x <= right; ++x) {
      const speed = speedAt(now + mix(-BEFORE, AFTER, (x - left) / (right - left)));
      if (speed >= 0) {
        line[joined ? 'lineTo' : 'moveTo'](x, yOf(speed));
        area.rect(x, yOf(speed), 1, bottom - yOf(speed));
      }
      joined = speed >= 0;
    }
    return {line, area};
  };
  const {line, area} = curveOf(actual);
  context.fillStyle = '#38c6f426';
  context.fill(area);
  context.lineJoin = 'round';
  context.strokeStyle = COLOURS.accent;
  context.lineWidth = 2;
  context.stroke(line);
  context.strokeStyle = COLOURS.text;
  context.lineWidth = 1;
  context.setLineDash([4, 3]);
  context.stroke(curveOf(planned).line);
  context.setLineDash([]);
}
