// Points are [x, y], as fractions of the view from its top left.

export const clamp = (value, low = 0, high = 1) => Math.min(Math.max(value, low), high);

export const rectangle = ([x0, y0], [x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];

export function bounds(points) {
  const [xs, ys] = [0, 1].map((axis) => points.map((point) => point[axis]));
  return [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
}

export function size(points) {
  const [left, top, right, bottom] = bounds(points);
  return (right - left) * (bottom - top);
}

export function middles(points) {
  return points.map(([x, y], index) => {
    const [nextX, nextY] = points[(index + 1) % points.length];
    return [(x + nextX) / 2, (y + nextY) / 2];
  });
}

export function contains(points, [x, y]) {
  const crossings = points.filter(([x0, y0], index) => {
    const [x1, y1] = points[(index + 1) % points.length];
    return y0 > y !== y1 > y && x < x0 + ((x1 - x0) * (y - y0)) / (y1 - y0);
  });
  return crossings.length % 2 === 1;
}

/** The shape stops at the view's edge, and keeps its form. */
export function shifted(points, dx, dy) {
  const [left, top, right, bottom] = bounds(points);
  const [byX, byY] = [clamp(dx, -left, 1 - right), clamp(dy, -top, 1 - bottom)];
  return points.map(([x, y]) => [clamp(x + byX), clamp(y + byY)]);
}
