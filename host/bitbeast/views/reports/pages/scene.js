// Shows any moment of a scene on a canvas, from a view that only the reader changes.

const [TRAIL, TRAIL_AHEAD] = ["#1c6fd1", "#b5cbe6"];
const between = (low, value, high) => Math.max(low, Math.min(value, high));
const mixed = (a, b, share) => a.map((value, at) => value + share * (b[at] - value));

function mixedPose(a, b, share) {
  const alike = a[3] * b[3] + a[4] * b[4] + a[5] * b[5] + a[6] * b[6] < 0 ? -1 : 1;
  const pose = mixed(a, b.map((value, at) => (at < 3 ? value : alike * value)), share);
  const length = Math.hypot(...pose.slice(3));
  return pose.map((value, at) => (at < 3 ? value : value / length));
}

// An octahedron about each end, and all that lies between them.
function rod(from, to, radius) {
  const tips = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, 0, 0], [0, -1, 0], [0, 0, -1]], faces = [];
  const points = [from, to].flatMap((end) => tips.flatMap((tip) => end.map((v, at) => v + radius * tip[at])));
  for (const x of [0, 3]) for (const y of [1, 4]) for (const z of [2, 5]) {
    faces.push(x, y, z, x + 6, y + 6, z + 6);
    for (const [a, b] of [[x, y], [y, z], [z, x]]) faces.push(a, b, b + 6, a, b + 6, a + 6);
  }
  return { points, faces };
}

// A ribbon on the ground, with six corners of faces for each step of part 0.
function ribbon(poses, half) {
  const points = [], faces = [];
  for (let at = 1; at < poses.length; at++) {
    const [[x0, y0], [x1, y1]] = [poses[at - 1][0], poses[at][0]], n = points.length / 3;
    const way = Math.atan2(y1 - y0, x1 - x0), [c, s] = [half * Math.cos(way), half * Math.sin(way)];
    points.push(x0 - c - s, y0 - s + c, 0, x0 - c + s, y0 - s - c, 0, x1 + s, y1 - c, 0, x1 - s, y1 + c, 0);
    faces.push(n, n + 1, n + 2, n, n + 2, n + 3);
  }
  return { points, faces };
}

// `yaw` and `pitch` are null while the scene's own apply. Stages may share one view.
const freshView = () => ({ yaw: null, pitch: null, zoom: 1 });

class Stage {
  constructor(canvas, view, changed) {
    Object.assign(this, { canvas, view, changed, scene: null, tick: 0, options: {} });
    new ResizeObserver(() => this.draw()).observe(canvas);
    let last = null;
    canvas.addEventListener("pointerdown", (event) => {
      if (!this.scene?.shapes || !event.isPrimary || event.button) return;
      last = event;
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (last?.pointerId !== event.pointerId) return;
      const [right, down] = [event.clientX - last.clientX, event.clientY - last.clientY];
      last = event;
      if (event.pointerType !== "touch") this.turn(-0.4 * right, 0.4 * down);
      else if (Math.abs(right) > Math.abs(down)) this.turn(-0.4 * right, 0);
    });
    canvas.addEventListener("lostpointercapture", () => { last = null; });
    canvas.addEventListener("wheel", (event) => {
      if (!this.scene?.shapes || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.zoom(Math.exp(-between(-25, event.deltaY, 25) / 100));
    }, { passive: false });
    canvas.addEventListener("keydown", (event) => {
      const by = { ArrowLeft: [10, 0], ArrowRight: [-10, 0], ArrowUp: [0, -5], ArrowDown: [0, 5] }[event.key];
      if (!by || !this.scene?.shapes || event.altKey) return;
      event.preventDefault();
      this.turn(...by);
    });
    canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    canvas.addEventListener("webglcontextrestored", () => { this.painter = null; this.draw(); });
  }

  turn(yaw, pitch) {
    if (!this.camera || !(yaw || pitch)) return;
    this.view.yaw = (this.view.yaw ?? this.camera.yaw) + yaw;
    this.view.pitch = between(3, (this.view.pitch ?? this.camera.pitch) + pitch, 90);
    this.changed();
  }

  zoom(factor) {
    this.view.zoom = between(0.15, this.view.zoom * factor, 10);
    this.changed();
  }

  show(scene, tick, options = {}) {
    Object.assign(this, { scene, tick, options });
    this.canvas.hidden = !scene;
    this.canvas.className = scene?.pictures ? "pictured" : "solid";
    this.draw();
  }

  draw() {
    if (this.scene?.pictures) this.drawPicture();
    else if (this.scene && this.canvas.clientWidth) this.drawShapes();
  }

  drawPicture() {
    const { canvas, scene: { pictures, stride } } = this;
    const source = pictures[Math.min(Math.floor(this.tick / stride), pictures.length - 1)];
    if (source === this.wanted) return;
    this.wanted = source;
    const image = new Image(), number = this.asked = (this.asked ?? 0) + 1;
    image.onload = () => {
      if (number < this.loaded) return; // a later one has overtaken it
      this.loaded = number;
      if (canvas.width !== image.width || canvas.height !== image.height) [canvas.width, canvas.height] = [image.width, image.height];
      canvas.getContext("2d").drawImage(image, 0, 0);
    };
    image.src = source;
  }

  prepare() {
    const { canvas } = this, density = Math.min(devicePixelRatio, 2);
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * density));
    if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
    if (this.painter) return true;
    const gl = canvas.getContext("webgl2", { preserveDrawingBuffer: true, alpha: false });
    if (gl) return Boolean(this.painter = new Painter(gl));
    const pen = canvas.getContext("2d");
    pen.clearRect(0, 0, width, height);
    pen.font = `${14 * density}px system-ui`;
    pen.fillText("This browser has no WebGL 2 for the scene.", 10, height / 2);
    return false;
  }

  drawShapes() {
    if (!this.prepare()) return;
    const { scene, painter, view, options: { marks, tints } } = this, { reach, shapes } = scene;
    const place = Math.min(this.tick / scene.stride, scene.poses.length - 1), frame = Math.floor(place);
    const next = Math.ceil(place), share = place - frame;
    const poses = scene.poses[frame].map((pose, part) => mixedPose(pose, scene.poses[next][part], part === scene.beacon ? 0 : share));
    const [x, y, z, distance, yaw] = mixed(scene.stands[frame], scene.stands[next], share);
    this.camera = { focus: [x, y, z], distance: distance / view.zoom, yaw: view.yaw ?? yaw, pitch: view.pitch ?? scene.pitch };
    scene.made ??= {
      trail: scene.trail && ribbon(scene.poses, reach / 120),
      dot: rod([0, 0, 0], [0, 0, 0], reach / 35),
      axes: scene.hinges.map(([, ...ends]) => rod(...[-1, 1].map((way) => [0, 1, 2].map((at) => ends[at] + way * ends[at + 3])), reach / 150)),
    };
    const { trail, dot, axes } = scene.made;
    painter.begin(this.camera, reach, scene.tile);
    for (const { mesh, colour, underfoot } of shapes) if (underfoot) painter.draw(DATA.meshes[mesh], colour);
    painter.flat(() => {
      for (const { mesh, part } of shapes) if (part !== null) painter.draw(DATA.meshes[mesh], "#b7bcb5", poses[part], SHADOW);
      if (trail) painter.draw(trail, TRAIL_AHEAD, UNMOVED, SHADOW);
      if (trail) painter.draw(trail, TRAIL, UNMOVED, SHADOW, 6 * frame);
    });
    for (const { mesh, part, colour, tint } of shapes.filter((shape) => !shape.underfoot)) {
      painter.draw(DATA.meshes[mesh], tints ? tint : colour, poses[part], part !== null && part === scene.beacon ? PLAIN : LIT);
    }
    if (!marks) return;
    scene.hinges.forEach(([part], at) => painter.draw(axes[at], "#111111", poses[part], PLAIN));
    for (const point of scene.contacts[frame]) painter.draw(dot, "#e0009c", [...point, 0, 0, 0, 1], PLAIN);
  }
}
