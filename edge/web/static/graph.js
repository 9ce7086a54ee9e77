// The last minute's activity. An event fires where it reaches the trigger level, which is 1.

const SPAN_S = 60;
const AXIS_PX = 18;
const GUTTER_PX = 54;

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
  const x = (time) => width - ((width - GUTTER_PX) * (points.at(-1)[0] - time)) / SPAN_S;

  context.fillStyle = colour("line");
  context.fillRect(GUTTER_PX, floor, width, 1);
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
  for (let dash = GUTTER_PX; dash < width; dash += 8) context.fillRect(dash, y(1), 4, 1);
  context.font = `12px ${style.fontFamily}`;
  context.fillText("Trigger", 0, y(1) + 4);
  context.fillStyle = colour("soft");
  context.fillText("Activity", 0, floor);
  context.fillText("1 min ago", GUTTER_PX, height - 3);
  context.textAlign = "right";
  context.fillText("now", width, height - 3);
}
