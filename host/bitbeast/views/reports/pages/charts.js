// Plotly's charts. None can be dragged, so that a swipe over one scrolls the page.

const MARGIN = { l: 124, r: 12, t: 2, b: 36 };
const escaped = (text) => text.replace(/[&<>]/g, (mark) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[mark]);
const shortened = (text, most) => {
  const half = Math.floor(most / 2);
  return text.length > most ? `${text.slice(0, half - 1)}…${text.slice(-half)}` : text;
};

function chart(element, { data, layout }) {
  const legend = { orientation: "h", y: 1, yanchor: "bottom" };
  const whole = { margin: { l: 55, r: 10, t: 30, b: 45 }, legend, dragmode: false, ...layout };
  for (const axis of ["xaxis", "yaxis"]) whole[axis] = { ...layout[axis], fixedrange: true };
  element.style.height = `${layout.height}px`;
  return Plotly.newPlot(element, data, whole, { responsive: true, displayModeBar: false });
}

function trackFigure({ unit, ordered, done }, dx) {
  const line = (y, name, style) => ({ y, dx, name, mode: "lines", line: style, hovertemplate: `%{y:.3f} ${escaped(unit)}` });
  return {
    data: [line(ordered, "ordered", { color: "#1d2329", dash: "dot", width: 2 }), line(done, "did", { color: "#3380d9", width: 1.5 })],
    layout: { height: 160, hovermode: "x", showlegend: false, yaxis: { nticks: 5, tickfont: { size: 10 } } },
  };
}

function signalFigure({ names, colours, rows, stride }, tick) {
  const dx = stride * tick, labels = names.map(escaped);
  const swatch = (at) => (colours[at] ? ` <span style="color:${colours[at]}">■</span>` : " ");
  const trace = {
    type: "heatmap", z: rows, y: labels, x0: dx / 2, dx, zmin: 0, zmax: 100, ygap: 1, showscale: false,
    colorscale: [[0, "#f1f5fa"], [1, "#123f78"]], hovertemplate: "%{x:.2f} s: %{z}% of its range<extra></extra>",
  };
  const yaxis = {
    type: "category", tickvals: labels, ticktext: names.map((name, at) => escaped(shortened(name, 20)) + swatch(at)),
    range: [names.length - 0.5, -0.5], ticks: "", showgrid: false, zeroline: false, tickfont: { size: 10 },
  };
  return { data: [trace], layout: { height: MARGIN.t + MARGIN.b + names.length * (names.length > 12 ? 13 : 18), yaxis } };
}

// Fills `holder` with charts over one time axis. A click on one calls `seek` with its tick.
function drawTimeline(holder, replay, ticks, seek) {
  for (const old of holder.querySelectorAll(".js-plotly-plot")) Plotly.purge(old);
  holder.replaceChildren();
  const figures = [
    ...replay.tracks.map((track) => [track.name, `in ${track.unit}: its orders are dotted, and what it did is blue`, trackFigure(track, replay.tick)]),
    ...replay.signals.map((group) => [group.title, "darker is higher", signalFigure(group, replay.tick)]),
  ];
  const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
  return Promise.all(figures.map(([title, note, { data, layout }]) => {
    add(add(holder, "h3", { textContent: `${title} ` }), "small", { textContent: note });
    const timed = add(holder, "div", { className: "timed" }), plot = add(timed, "div");
    Object.assign(add(timed, "div", { className: "cursor" }).style, { top: 0, bottom: `${MARGIN.b}px` });
    timed.onclick = ({ clientX }) => {
      const { left, width } = timed.getBoundingClientRect();
      seek(ticks * (clientX - left - MARGIN.l) / (width - MARGIN.l - MARGIN.r));
    };
    const xaxis = {
      range: [0, ticks * replay.tick], title: { text: "time (s)", font: { size: 10 }, standoff: 2 },
      ticks: "outside", ticklen: 3, tickfont: { size: 10 }, tickangle: 0, zeroline: false,
    };
    return chart(plot, { data, layout: { ...layout, margin: { ...MARGIN, autoexpand: false }, xaxis } });
  }));
}

function placeCursors(holder, share) {
  for (const cursor of holder.querySelectorAll(".cursor")) {
    cursor.style.left = `calc(${MARGIN.l}px + (100% - ${MARGIN.l + MARGIN.r}px) * ${share})`;
  }
}
