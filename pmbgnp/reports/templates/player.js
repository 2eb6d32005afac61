// Plays the trials that player.py packs. Lengths are in metres, with y up.
(async () => {
  const part = (id) => document.getElementById(id);
  const all = (selector) => [...document.querySelectorAll(`#player ${selector}`)];
  const set = (id, values) => Object.entries(values).forEach((it) => part(id).setAttribute(...it));
  const isPressed = (id) => part(id).getAttribute("aria-pressed") === "true";
  const CONTACT = 2; // a step's kind

  const bytes = Uint8Array.from(atob(part("player").dataset.trials), (it) => it.charCodeAt(0));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const { radius, sensors, ground, trials } = await new Response(unpacked).json();
  const rules = all("#rules li"), buttons = all("#trials button"), driven = all(".driven");
  let trial, x, y, heading, times, layers, step = 0, last = 0, lit = [], playing = null;

  function summed(changes) {
    let total = 0;
    return changes.map((change) => (total += change) / 1e4);
  }

  // Gives a function that draws an element's path up to a step, from each step's piece of it.
  function layer(element, piece) {
    let text = "";
    const ends = x.map((_, at) => (text += piece(at)).length);
    return (at) => element.setAttribute("d", text.slice(0, ends[at]));
  }

  function rayAt(at, [left, up, bearing, idle], index) {
    const millimetres = trial.rays[index][at], length = millimetres === null ? idle : millimetres / 1e3;
    const tip = [left + length * Math.cos(bearing), up + length * Math.sin(bearing)];
    return { sees: millimetres !== null, tip, line: `M${left} ${up}L${tip}` };
  }

  // Without a map, dots show what the sensors saw.
  function dotsAt(at) {
    const cos = Math.cos(heading[at]), sin = Math.sin(heading[at]);
    const tips = sensors.map((...it) => rayAt(at, ...it)).filter((it) => it.sees).map((it) => it.tip);
    const places = tips.map(([a, b]) => [x[at] + a * cos - b * sin, y[at] + a * sin + b * cos]);
    return places.map((place) => `M${place.map((it) => it.toFixed(4))}h0`).join("");
  }

  function open(index) {
    trial = trials[index];
    [x, y, heading] = trial.pose.map(summed);
    times = summed(trial.times);
    last = x.length - 1;
    const [left, bottom, side] = trial.square, [toldX, toldY] = trial.believed.map(summed);
    const line = (xs, ys) => (at) => `${at ? "L" : "M"}${xs[at]} ${ys[at]}`;
    const ofKind = (kind) => (at) => {
      if (!at || trial.kinds[at] !== kind) return "";
      const goesOn = at > 1 && trial.kinds[at - 1] === kind;
      return `${goesOn ? "" : `M${x[at - 1]} ${y[at - 1]}`}L${x[at]} ${y[at]}`;
    };
    const edge = trial.square_side;
    const squares = new Map(trial.covered.map(([at, ...it]) => [at, `M${it}h${edge}v${edge}h${-edge}z`]));
    layers = [
      ...driven.map((element, kind) => layer(element, ofKind(kind))),
      layer(part("covered"), (at) => squares.get(at) ?? ""),
      layer(part("believed"), toldX ? line(toldX, toldY) : () => ""),
      layer(part("sensed"), trial.mapped ? () => "" : dotsAt),
    ];
    layer(part("ahead"), line(x, y))(last);
    const href = `data:image/png;base64,${trial.picture}`;
    set("floor", { href, x: left, y: -bottom - side, width: side, height: side });
    set("goal", trial.goal ? { cx: trial.goal[0], cy: trial.goal[1], display: "" } : { display: "none" });
    set("scrub", { max: last });
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", at === index));
    part("caption").textContent = `${trial.name[0].toUpperCase()}${trial.name.slice(1)}: ${trial.outcome}.`;
    part("touch").hidden = !trial.kinds.includes(CONTACT);
    part("inputs").replaceChildren(...trial.inputs.map(([name]) => {
      const [row, term, value] = ["div", "dt", "dd"].map((tag) => document.createElement(tag));
      term.textContent = name;
      row.append(term, value);
      return row;
    }));
    go(0);
  }

  function drawMap() {
    const close = isPressed("close"), [side, bar, words] = trial.views[+close];
    const [left, bottom] = close ? [x[step] - side / 2, y[step] - side / 2] : trial.square;
    set("map", { viewBox: `${left} ${-bottom - side} ${side} ${side}` });
    part("scale").style.width = `${(100 * bar) / side}%`;
    part("scale").textContent = words;
    layers.forEach((draw) => draw(step));
    const degrees = (heading[step] * 180) / Math.PI, rays = sensors.map((...it) => rayAt(step, ...it));
    set("robot", { transform: `translate(${x[step]} ${y[step]}) rotate(${degrees})` });
    for (const [id, sees] of [["rays", true], ["blind", false]])
      set(id, { d: rays.filter((ray) => ray.sees === sees).map((ray) => ray.line).join("") });
    part("body").style.fill = trial.kinds[step] === CONTACT ? driven[CONTACT].getAttribute("stroke") : "#fffb";
  }

  // Lights the rules that fire, and gives the words of the one that moves.
  function lightRules() {
    lit.forEach((rule) => (rule.classList.remove("passed"), rule.removeAttribute("aria-current")));
    lit = (trial.fired[step] ?? []).map((number) => rules[number]);
    lit.forEach((rule) => rule.classList.add("passed"));
    const mover = lit.at(-1), list = part("rules");
    if (!mover) return "";
    mover.setAttribute("aria-current", "step");
    const lowest = mover.offsetTop + mover.offsetHeight - list.clientHeight;
    list.scrollTop = Math.min(mover.offsetTop, Math.max(list.scrollTop, lowest));
    return mover.lastChild.textContent;
  }

  function show(wanted) {
    step = Math.max(0, Math.min(last, wanted));
    drawMap();
    const rule = lightRules(), [left, right] = trial.speeds.map((each) => each[step] ?? null);
    const reward = trial.rewards[step] ?? null, place = `Step ${step} of ${last}`;
    const facts = [
      trial.kinds[step] === CONTACT && "touching a wall",
      left !== null && `wheels ${left}, ${right}`,
      reward !== null && `reward ${reward}`,
      step === last && "the end",
    ].filter(Boolean).join("; ");
    part("moment").textContent = `${place}, at ${times[step].toFixed(1)} s${facts && ": "}${facts}`;
    all("#inputs dd").forEach((cell, at) => {
      const [, unit, values] = trial.inputs[at], value = values[step] ?? null;
      const angle = `${Math.abs(value)}° ${value < 0 ? "right" : "left"}`;
      cell.textContent = value === null ? "–" : unit === "°" ? angle : `${value}${unit}`;
    });
    part("scrub").value = step;
    if (playing) return; // a screen reader could not keep up
    set("scrub", { "aria-valuetext": place });
    part("spoken").textContent = [place, rule, facts].filter(Boolean).join(". ");
  }

  function go(wanted) {
    cancelAnimationFrame(playing);
    playing = null;
    part("play").textContent = "Play";
    show(wanted);
  }

  function playOrPause() {
    if (playing) return go(step);
    if (step === last) show(0);
    let clock = times[step], before = null;
    const tick = (now) => {
      clock += (part("pace").value * Math.min(now - (before ?? now), 250)) / 1e3;
      before = now;
      let next = step;
      while (next < last && times[next + 1] <= clock) next++;
      if (next === last) return go(last);
      playing = requestAnimationFrame(tick);
      if (next > step) show(next);
    };
    part("play").textContent = "Pause";
    playing = requestAnimationFrame(tick);
  }

  function nextTouch() {
    const begins = (at) => trial.kinds[at] === CONTACT && trial.kinds[at - 1] !== CONTACT;
    const touches = [...x.keys()].filter(begins);
    go(touches.find((at) => at > step) ?? touches[0]);
  }

  buttons.forEach((button, index) => (button.onclick = () => open(index)));
  part("play").onclick = playOrPause;
  part("back").onclick = () => go(step - 1);
  part("forward").onclick = () => go(step + 1);
  part("touch").onclick = nextTouch;
  part("close").onclick = () => (set("close", { "aria-pressed": !isPressed("close") }), drawMap());
  part("scrub").oninput = () => go(+part("scrub").value);
  part("scrub").onkeydown = (event) => {
    if (event.key === " ") event.preventDefault(), playOrPause();
  };
  set("body", { r: radius });
  set("nose", { d: `M0 0H${radius}` });
  set("ground", { d: ground.map((place) => `M${place}h0`).join("") });
  open(0);
  set("player", { "aria-busy": false });
})();
