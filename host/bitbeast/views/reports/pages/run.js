// Keeps the scenes, the signals and the controls on one timeline.

const the = (id) => document.getElementById(id);
const view = freshView(), stages = {};
let replay, ticks = 1, tick = 0, playing = null, graphWidth = 0;

function seek(to) {
  tick = between(0, to, ticks - 1);
  const whole = Math.floor(tick), options = { marks: the("marks").checked, tints: the("tints").checked };
  the("time").value = whole;
  the("clock").textContent = `${(whole * replay.tick).toFixed(2)} s`;
  placeCursors(the("timeline"), (whole + 0.5) / ticks);
  stages.replay.show(replay.scene, tick, options);
  stages.teacher?.show(DATA.teacher.scene, tick, options);
  if (replay.cell) stages.cell.show(replay.scene, tick, options);
}

function play(on) {
  const mine = playing = on ? {} : null;
  the("play").textContent = on ? "Pause" : "Play";
  let then = performance.now();
  const advance = (now) => {
    if (playing !== mine) return;
    const seconds = between(0, (now - then) / 1000, 0.25); // a hidden page gets no frames
    seek(tick >= ticks - 1 ? 0 : tick + seconds / (replay.scene?.interval ?? replay.tick));
    then = now;
    requestAnimationFrame(advance);
  };
  if (on) requestAnimationFrame(advance);
}

function describeCell(number) {
  const square = DATA.archive.squares.find((each) => each.number === number), held = replay.cell === number;
  for (const button of the("archive").querySelectorAll("button")) button.ariaPressed = button.dataset.cell === number;
  the("cell").hidden = !square;
  if (!square) return;
  the("cell-number").textContent = `Cell ${number}`;
  the("cell-about").textContent = square.about;
  the("cell-advice").textContent = held ? "For its whole episode, on a page of its own:"
    : "This page holds only the fittest cells. To see this one:";
  the("cell-command").textContent = square.command;
  if (!held) stages.cell.show(null, 0);
}

// The address says which replay is shown, so that Back, a reload and a link all come to the same.
async function choose(index) {
  const chosen = replay = DATA.replays[index], { scene } = replay;
  delete document.body.dataset.ready;
  the("who").selectedIndex = index;
  if (index || location.hash) history.replaceState(null, "", `#${index}`);
  ticks = Math.max(1, replay.ticks, DATA.teacher?.ticks ?? 0);
  the("time").max = ticks - 1;
  the("outcome").textContent = replay.outcome;
  the("viewing").hidden = !scene?.shapes;
  the("tints").parentElement.hidden = !scene?.shapes?.some((shape) => shape.tint !== shape.colour);
  document.querySelector(".scenes").hidden = DATA.replays.every((each) => !each.scene && !each.fault);
  if (DATA.archive) describeCell(replay.cell);
  graphWidth = the("graph").clientWidth;
  drawGraph(the("graph"), replay.graph);
  const drawn = drawTimeline(the("timeline"), replay, ticks, seek);
  seek(0);
  await drawn;
  if (replay === chosen) document.body.dataset.ready = "yes";
}

function addressed() {
  const index = Number(location.hash.slice(1));
  return DATA.replays[index] ? index : 0;
}

function connect() {
  const again = () => seek(tick);
  for (const [name, id] of [["replay", "replay"], ["teacher", "teacher"], ["cell", "cell-scene"]]) {
    if (the(id)) stages[name] = new Stage(the(id), view, again);
  }
  the("who").onchange = () => choose(the("who").selectedIndex);
  the("play").onclick = () => play(!playing);
  the("time").oninput = () => { play(false); seek(Number(the("time").value)); };
  the("marks").onchange = the("tints").onchange = again;
  the("nearer").onclick = () => stages.replay.zoom(1.25);
  the("farther").onclick = () => stages.replay.zoom(0.8);
  the("reset").onclick = () => { Object.assign(view, freshView()); again(); };
  for (const button of document.querySelectorAll("#archive button")) {
    button.onclick = () => {
      const index = DATA.replays.findIndex((each) => each.cell === button.dataset.cell);
      if (index < 0) return describeCell(button.dataset.cell);
      // The signals above change in height, and the grid should stay under the pointer.
      const top = button.getBoundingClientRect().top;
      choose(index);
      scrollBy(0, button.getBoundingClientRect().top - top);
      play(!matchMedia("(prefers-reduced-motion)").matches);
    };
  }
  addEventListener("hashchange", () => choose(addressed()));
  new ResizeObserver(() => {
    if (graphWidth === the("graph").clientWidth) return;
    graphWidth = the("graph").clientWidth;
    requestAnimationFrame(() => drawGraph(the("graph"), replay.graph));
  }).observe(the("graph"));
}

(async () => {
  if (DATA.fitness) await chart(the("fitness"), DATA.fitness);
  if (!DATA.replays.length) document.body.dataset.ready = "yes";
  else {
    connect();
    await choose(addressed());
  }
})();
