const context = document.createElement("canvas").getContext("2d");

const contains = ({ polygon }, { x, y }) =>
  context.isPointInPath(new Path2D(`M${polygon.join(" ")}Z`), x, y);

export const lineAt = (frame, point) => frame.lines.find((line) => contains(line, point));

export const coincide = (a, b) => contains(a, middleOf(b)) && contains(b, middleOf(a));

// A clockwise polygon with each side moved outwards by `margin`.
export function widened(polygon, margin) {
  const normals = polygon.map(([x, y], index) => {
    const [nextX, nextY] = polygon[(index + 1) % polygon.length];
    const length = Math.hypot(nextX - x, nextY - y) || 1;
    return [(nextY - y) / length, (x - nextX) / length];
  });
  return polygon.map((point, index) => {
    const [before, after] = [normals.at(index - 1), normals[index]];
    const cosine = Math.max(before[0] * after[0] + before[1] * after[1], 0);
    return point.map(
      (value, axis) => value + (margin * (before[axis] + after[axis])) / (1 + cosine),
    );
  });
}

// A point on the middle of a line, even of a curved one.
export function middleOf({ polygon }) {
  const rungs = polygon.length / 2;
  const middle = [Math.floor((rungs - 1) / 2), Math.ceil((rungs - 1) / 2)];
  const points = middle.flatMap((rung) => [polygon[rung], polygon.at(-1 - rung)]);
  const [x, y] = [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / 4);
  return { x, y };
}
