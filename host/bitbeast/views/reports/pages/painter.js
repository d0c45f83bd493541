// Draws flat-shaded triangles over chequered ground with WebGL. It knows nothing of episodes.

const [LIT, PLAIN, GROUND, SHADOW] = [0, 1, 2, 3];
const UNMOVED = [0, 0, 0, 0, 0, 0, 1];
const SLOPE = Math.tan(20 * Math.PI / 180); // of half of the field of view in framing.py

const SHARED = `#version 300 es
precision highp float;
precision highp int;
uniform int style;
uniform vec3 eye;
`;
const VERTEX = `${SHARED}
in vec3 point;
uniform vec3 at;
uniform vec4 turn, lens;
uniform mat3 axes;
out vec3 sight;
void main() {
  vec3 world = at + point + 2. * cross(turn.xyz, cross(turn.xyz, point) + turn.w * point);
  if (style == ${SHADOW}) world.z = 0.;
  sight = world - eye;
  vec3 seen = sight * axes;
  float depth = (seen.z * (lens.w + lens.z) - 2. * lens.w * lens.z) / (lens.w - lens.z);
  gl_Position = vec4(seen.xy * lens.xy, depth, seen.z);
}`;
const FRAGMENT = `${SHARED}
in vec3 sight;
uniform vec3 colour;
uniform float tile, horizon;
out vec4 pixel;
void main() {
  vec3 shade = colour, normal = normalize(cross(dFdx(sight), dFdy(sight)));
  if (style == ${LIT}) shade *= .68 + .4 * dot(normal, normalize(vec3(-.3, -.5, 1.)));
  if (style == ${GROUND}) {
    vec2 tiles = (sight.xy + eye.xy) / tile;
    vec2 side = clamp((abs(fract(tiles / 2. + .25) - .5) - .25) * 4. / fwidth(tiles), -1., 1.);
    shade *= 1. + .03 * side.x * side.y;
  }
  float haze = style == ${PLAIN} ? 0. : smoothstep(horizon / 3., horizon, length(sight));
  pixel = vec4(mix(shade, vec3(.957, .961, .949), haze), 1.);
}`;

const rgb = (colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16) / 255);

class Painter {
  constructor(gl) {
    this.gl = gl;
    this.buffers = new WeakMap();
    const program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    gl.enableVertexAttribArray(0);
    gl.enable(gl.DEPTH_TEST);
    const names = "style eye at turn lens axes colour tile horizon".split(" ");
    this.uniform = Object.fromEntries(names.map((name) => [name, gl.getUniformLocation(program, name)]));
  }

  // Clears to the ground, as seen from `distance` away, at angles in degrees.
  begin({ focus, distance, yaw, pitch }, reach, tile) {
    const { gl, uniform } = this, { width, height } = gl.canvas;
    const [s, c, rise, run] = [yaw, pitch].flatMap((a) => [Math.sin(a * Math.PI / 180), Math.cos(a * Math.PI / 180)]);
    const ahead = [-s * run, c * run, -rise], horizon = 5 * Math.max(distance, 2 * reach);
    const narrow = Math.min(width, height) / SLOPE;
    gl.viewport(0, 0, width, height);
    gl.clearColor(...rgb("#f4f5f2"), 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniform3fv(uniform.eye, focus.map((value, at) => value - distance * ahead[at]));
    gl.uniformMatrix3fv(uniform.axes, false, [c, s, 0, -s * rise, c * rise, run, ...ahead]);
    gl.uniform4f(uniform.lens, narrow / width, narrow / height, distance / 20, horizon);
    gl.uniform1f(uniform.tile, tile);
    gl.uniform1f(uniform.horizon, horizon);
    if (this.ground?.reach !== reach) {
      const points = [-1, -1, 0, 1, -1, 0, 1, 1, 0, -1, 1, 0].map((side) => side * 300 * reach);
      this.ground = { reach, points, faces: [0, 1, 2, 0, 2, 3] };
    }
    this.flat(() => this.draw(this.ground, "#e4e7e1", [focus[0], focus[1], 0, 0, 0, 0, 1], GROUND));
  }

  // What lies on the ground is drawn in order, since its depths are all equal.
  flat(paint) {
    this.gl.depthFunc(this.gl.ALWAYS);
    paint();
    this.gl.depthFunc(this.gl.LEQUAL);
  }

  // A mesh has flat lists of `points` and `faces`. Only the first `count` of those need be drawn.
  draw(mesh, colour, pose = UNMOVED, style = LIT, count = mesh.faces.length) {
    const { gl, uniform } = this, fresh = !this.buffers.has(mesh);
    if (fresh) this.buffers.set(mesh, [gl.createBuffer(), gl.createBuffer()]);
    const [points, faces] = this.buffers.get(mesh);
    gl.bindBuffer(gl.ARRAY_BUFFER, points);
    gl.bindBuffer(gl.ELEMENT_ARRAY_BUFFER, faces);
    if (fresh) {
      gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(mesh.points), gl.STATIC_DRAW);
      gl.bufferData(gl.ELEMENT_ARRAY_BUFFER, new Uint32Array(mesh.faces), gl.STATIC_DRAW);
    }
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
    gl.uniform1i(uniform.style, style);
    gl.uniform3fv(uniform.colour, rgb(colour));
    gl.uniform3fv(uniform.at, pose.slice(0, 3));
    gl.uniform4fv(uniform.turn, pose.slice(3));
    gl.drawElements(gl.TRIANGLES, count, gl.UNSIGNED_INT, 0);
  }
}
