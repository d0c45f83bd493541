// Keeps the replay, the signals and the controls on one timeline.

const the = (id) => document.getElementById(id);
const OPTIONS = { responsive: true, displayModeBar: false };
const MARGIN = { l: 128, r: 8, t: 2, b: 2 };
let replay, tick = 0, playing = false, orbiting = false, drawn = null;

function chart(id, { data, layout, least_width }) {
  if (least_width) the(id).style.minWidth = `${least_width}px`;
  const legend = { orientation: "h", y: 1, yanchor: "bottom" };
  the(id).style.height = `${layout.height}px`;
  return Plotly.react(id, data, { margin: { l: 50, r: 10, t: 30, b: 45 }, legend, ...layout }, OPTIONS);
}

function drawSignals() {
  for (const old of the("signals").querySelectorAll("div.js-plotly-plot")) Plotly.purge(old);
  the("signals").replaceChildren();
  for (const { title, names, rows, stride } of replay.signals) {
    const [heading, plot] = ["h3", "div"].map((tag) => the("signals").appendChild(document.createElement(tag)));
    const height = 4 + names.length * (names.length > 12 ? 12 : 18), dx = stride * replay.tick;
    heading.textContent = title;
    plot.style.height = `${height}px`;
    const trace = {
      type: "heatmap", z: rows, x0: dx / 2, dx, zmin: 0, zmax: 100, ygap: 1, showscale: false,
      colorscale: [[0, "#f1f5fa"], [1, "#123f78"]], hovertemplate: "%{x:.2f} s: %{z}% of its range<extra></extra>",
    };
    const yaxis = {
      tickvals: names.map((_, at) => at), ticktext: names, range: [names.length - 0.5, -0.5],
      ticks: "", fixedrange: true, showgrid: false, zeroline: false, tickfont: { size: 10 },
    };
    const xaxis = { visible: false, fixedrange: true, range: [0, replay.ticks * replay.tick] };
    Plotly.newPlot(plot, [trace], { height, margin: MARGIN, xaxis, yaxis }, OPTIONS);
    plot.on("plotly_click", ({ points }) => seek(points[0].x / replay.tick));
  }
}

function seek(to) {
  tick = Math.max(0, Math.min(to, replay.ticks - 1));
  the("time").value = Math.floor(tick);
  the("clock").textContent = `${(Math.floor(tick) * replay.tick).toFixed(2)} s`;
  const share = (Math.floor(tick) + 0.5) / replay.ticks;
  the("cursor").style.left = `calc(${MARGIN.l}px + (100% - ${MARGIN.l + MARGIN.r}px) * ${share})`;
  const { scene } = replay;
  if (!scene || orbiting) return; // drawing would end the drag
  const frame = Math.min(Math.floor(tick / scene.stride), scene.poses.length - 1), marks = the("marks").checked;
  if (drawn === `${frame} ${marks}`) return;
  drawn = `${frame} ${marks}`;
  const traces = scenePoints(scene, frame, marks);
  Plotly.restyle("replay", Object.fromEntries(["x", "y", "z"].map((key) => [key, traces.map((each) => each[key])])));
}

async function choose() {
  replay = DATA.replays[the("who").selectedIndex];
  the("time").max = Math.max(0, replay.ticks - 1);
  the("replay").hidden = !replay.scene;
  the("marks").parentElement.hidden = !replay.scene;
  the("outcome").textContent = replay.fault ? `This episode had a fault: ${replay.fault}.`
    : replay.score === null ? "This is the start of a longer episode."
    : `This episode scored ${Number(replay.score.toPrecision(3))}.`;
  if (replay.scene) {
    const { data, layout } = sceneFigure(replay.scene, the("marks").checked);
    await Plotly.react("replay", data, layout, { ...OPTIONS, scrollZoom: true });
    the("outcome").append(" Drag the scene to orbit it. Darker signals are higher.");
  }
  drawn = null;
  drawSignals();
  await chart("graph", replay.graph);
  seek(0);
}

function play(on) {
  playing = on && {};
  the("play").textContent = on ? "Pause" : "Play";
  const mine = playing;
  let then = performance.now();
  const advance = (now) => {
    if (playing !== mine || !playing) return;
    seek(tick >= replay.ticks - 1 ? 0 : tick + Math.max(0, now - then) / 1000 / replay.tick);
    then = now;
    requestAnimationFrame(advance);
  };
  requestAnimationFrame(advance);
}

(async () => {
  for (const id of ["fitness", "archive"]) if (DATA[id]) await chart(id, DATA[id]);
  if (DATA.replays.length) {
    await choose();
    the("who").onchange = choose;
    the("play").onclick = () => play(!playing);
    the("marks").onchange = () => seek(tick);
    the("time").oninput = () => { play(false); seek(Number(the("time").value)); };
    the("replay").addEventListener("pointerdown", () => { orbiting = true; }, true);
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(() => { orbiting = false; }, 50));
  }
  document.body.dataset.ready = "yes";
})();
