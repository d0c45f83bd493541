// Turns one frame of a scene into plotly's 3-D traces. The focus is kept at the origin.

function placed(pose, [x, y, z]) {
  if (!pose) return [x, y, z];
  const [px, py, pz, i, j, k, w] = pose;
  const [a, b, c] = [2 * (j * z - k * y), 2 * (k * x - i * z), 2 * (i * y - j * x)];
  return [px + x + w * a + j * c - k * b, py + y + w * b + k * a - i * c, pz + z + w * c + i * b - j * a];
}

function columns(points, [x, y]) {
  return {
    x: points.map((p) => p && p[0] - x),
    y: points.map((p) => p && p[1] - y),
    z: points.map((p) => p && p[2]),
  };
}

function gridLines({ reach, tile }, [x, y]) {
  const lines = [];
  for (let n = Math.ceil((x - reach) / tile); n * tile < x + reach; n++)
    lines.push([n * tile, y - reach, 0], [n * tile, y + reach, 0], null);
  for (let n = Math.ceil((y - reach) / tile); n * tile < y + reach; n++)
    lines.push([x - reach, n * tile, 0], [x + reach, n * tile, 0], null);
  return lines;
}

// The points of each trace: shapes, their shadows, the ground, joint axes and contacts.
function scenePoints(scene, frame, marks) {
  const poses = scene.poses[frame];
  const corners = scene.shapes.flatMap((shape) => shape.points.map((p) => placed(poses[shape.part], p)));
  const axes = scene.hinges.flatMap(([part, x, y, z, i, j, k]) => [
    placed(poses[part], [x - i, y - j, z - k]), placed(poses[part], [x + i, y + j, z + k]), null,
  ]);
  const focus = scene.focus[frame];
  const shadows = corners.map(([x, y]) => [x, y, -scene.reach / 300]);
  return [corners, shadows, gridLines(scene, focus), marks ? axes : [], marks ? scene.contacts[frame] : []]
    .map((points) => columns(points, focus));
}

function sceneFigure(scene, marks) {
  const faces = { i: [], j: [], k: [] }, vertexcolor = [];
  for (const shape of scene.shapes) {
    for (const face of shape.faces) ["i", "j", "k"].forEach((key, at) => faces[key].push(vertexcolor.length + face[at]));
    vertexcolor.push(...shape.points.map(() => shape.colour));
  }
  const lighting = { ambient: 0.62, diffuse: 0.55, specular: 0.05, fresnel: 0, facenormalsepsilon: 0 };
  const styles = [
    { type: "mesh3d", ...faces, vertexcolor, lighting, flatshading: true, lightposition: { x: -3e4, y: 3e4, z: 1e5 } },
    { type: "mesh3d", ...faces, color: "#d3d7d0", lighting: { ambient: 1, diffuse: 0, specular: 0, fresnel: 0 } },
    { type: "scatter3d", mode: "lines", line: { color: "#b9bfb7", width: 2 } },
    { type: "scatter3d", mode: "lines", line: { color: "#111", width: 5 } },
    { type: "scatter3d", mode: "markers", marker: { color: "#e0009c", size: 4 } },
  ];
  const reach = 1.1 * scene.reach, middle = scene.focus[0][2];
  const axis = (at) => ({ visible: false, showspikes: false, range: [at - reach, at + reach] });
  const flat = !scene.follows && middle < scene.reach / 12;
  const eye = flat ? { x: 0, y: -0.58, z: 0.9 }
    : scene.follows ? { x: 0.26, y: -0.86, z: 0.37 } : { x: 0.25, y: -1.05, z: 0.35 };
  return {
    data: scenePoints(scene, 0, marks).map((points, at) => ({ ...styles[at], ...points, hoverinfo: "skip" })),
    layout: {
      scene: { xaxis: axis(0), yaxis: axis(0), zaxis: axis(middle), aspectmode: "cube", camera: { eye }, hovermode: false, dragmode: "turntable" },
      margin: { l: 0, r: 0, t: 0, b: 0 }, paper_bgcolor: "#f4f5f2", showlegend: false, uirevision: "kept",
    },
  };
}
