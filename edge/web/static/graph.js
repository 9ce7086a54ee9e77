// The last minute's activity. An event fires where it reaches the trigger level, which is 1.

const SPAN_S = 60;
const AXIS_PX = 18;

// Linear up to the trigger and squeezed above it, so both a near miss and a peak can be read.
const share = (activity) => 0.6 * (activity <= 1 ? activity : 1 + 0.6 * (1 - 1 / activity));

export function drawGraph(canvas, points) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  const floor = height - AXIS_PX;
  const y = (activity) => floor * (1 - share(activity));
  const x = (time) => width * (1 - (points.at(-1)[0] - time) / SPAN_S);

  context.fillStyle = colour("line");
  context.fillRect(0, floor, width, 1);
  if (points.length) {
    const ink = context.createLinearGradient(0, y(1) + 1, 0, y(1));
    ink.addColorStop(0, colour("accent"));
    ink.addColorStop(1, colour("alarm"));
    Object.assign(context, { fillStyle: ink, strokeStyle: ink, lineWidth: 1.5, lineJoin: "round" });
    for (const [time, activity] of points) context.lineTo(x(time), y(activity));
    context.stroke();
    context.lineTo(width, floor);
    context.lineTo(x(points[0][0]), floor);
    context.globalAlpha = 0.22;
    context.fill();
    context.globalAlpha = 1;
  }

  context.fillStyle = colour("alarm");
  for (let dash = 0; dash < width; dash += 8) context.fillRect(dash, y(1), 4, 1);
  context.font = `12px ${style.fontFamily}`;
  context.fillText("Trigger level", 0, y(1) - 6);
  context.fillStyle = colour("soft");
  for (const [text, align, at] of [["1 min ago", "left", 0], ["Activity", "center", 0.5], ["now", "right", 1]]) {
    context.textAlign = align;
    context.fillText(text, at * width, height - 3);
  }
}
