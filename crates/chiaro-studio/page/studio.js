// Shader text only ever reaches the page through textContent.

const WATCH_INTERVAL = 400;
const element = (id) => document.getElementById(id);

const state = {
  target: null,
  pipeline: null, // [{ name, on }], once it is known
  rearranged: false, // whether the pipeline is sent, or the server's own is used
  ir: null, // edited text that stands in for the source
  step: null, // null is the last
  file: 0,
  place: null, // the linked source line, as "FILE:LINE"
};
let view = null;
let stamp = null;
let requests = 0;

function make(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function refresh({ keepTimes = false } = {}) {
  const request = ++requests;
  const passes = state.rearranged ? state.pipeline.filter((pass) => pass.on).map((pass) => pass.name) : null;
  const wanted = { target: state.target, passes, ir: state.ir, step: state.step };
  try {
    const response = await fetch("view", { method: "POST", body: JSON.stringify(wanted) });
    if (!response.ok) throw new Error(await response.text());
    const fresh = await response.json();
    if (request !== requests) return;
    if (keepTimes && fresh.steps.length === view.steps.length) fresh.steps = view.steps;
    view = fresh;
    stamp = view.stamp;
    show();
  } catch (error) {
    element("messages").textContent = error.message;
  }
}

function show() {
  if (!state.rearranged) {
    const ran = (name) => view.steps.length === 0 || view.steps.some((step) => step.name === name);
    state.pipeline = view.passes.map(({ name }) => ({ name, on: ran(name) }));
  }
  document.title = `${view.title} – chiaro studio`;
  element("target").value = view.target;
  element("messages").textContent = view.messages;
  element("ir-title").textContent = view.steps.length ? `IR after ${view.steps[view.step].name}` : "IR";
  element("output-title").textContent = view.bytes ? `Output, ${view.bytes.toLocaleString("en")} bytes` : "No output";
  element("previous").disabled = view.step === 0;
  element("next").disabled = view.step >= view.steps.length - 1;
  element("edit").disabled = view.steps.length === 0 && state.ir === null;
  element("file").replaceChildren(...view.files.map((file, number) => new Option(file.name, number)));
  showSteps();
  showSource(state.file < view.files.length ? state.file : 0);
  showIr();
  showLines("output", view.output);
}

// The pipeline as rows: the input, each pass that can be switched, and those that the target needed after them.
function showSteps() {
  let step = 1;
  const rows = [{ name: view.steps[0]?.name ?? "front end", step: 0 }];
  state.pipeline.forEach((pass, place) => rows.push({ name: pass.name, pass, place, step: pass.on ? step++ : null }));
  for (; step < view.steps.length; step++) rows.push({ name: `+ ${view.steps[step].name}`, step });
  const most = (key) => Math.max(1, ...view.steps.map((step) => step[key]));
  const scales = { instructions: most("instructions"), microseconds: most("microseconds") };
  const focused = document.activeElement?.ariaLabel;
  element("steps").replaceChildren(...rows.map((row) => stepRow(row, scales)));
  [...element("steps").querySelectorAll("[aria-label]")].find((control) => control.ariaLabel === focused)?.focus();
}

function stepRow({ name, pass, place, step }, scales) {
  const facts = view.steps[step];
  const row = make("li", { className: facts ? "" : "off", ariaCurrent: step === view.step ? "step" : null });
  const title = name.startsWith("+") ? "Added, because the target needs it" : view.passes.find((known) => known.name === name)?.about;
  const rearrange = (change) => () => {
    change();
    state.rearranged = true;
    refresh();
  };
  if (pass) {
    const onchange = rearrange(() => (pass.on = !pass.on));
    row.append(make("input", { type: "checkbox", checked: pass.on, ariaLabel: `Run ${name}`, onchange }));
  }
  row.append(
    make("button", { className: "name", title: title ?? "", ariaLabel: `Show ${name}`, disabled: !facts, onclick: () => goTo(step) }, name),
    make("span", { className: "count" }, facts?.instructions ?? ""),
    make("span", { className: "time" }, facts ? `${(facts.microseconds / 1000).toFixed(2)} ms` : ""),
  );
  for (const [distance, arrow, way] of pass ? [[-1, "↑", "earlier"], [1, "↓", "later"]] : []) {
    const onclick = rearrange(() => state.pipeline.splice(place + distance, 0, ...state.pipeline.splice(place, 1)));
    const disabled = !state.pipeline[place + distance];
    row.append(make("button", { className: "move", ariaLabel: `Move ${name} ${way}`, disabled, onclick }, arrow));
  }
  for (const [key, kind] of [["instructions", "count"], ["microseconds", "time"]]) {
    const bar = row.appendChild(make("div", { className: `bar ${kind}` }));
    bar.style.width = `${(100 * (facts?.[key] ?? 0)) / scales[key]}%`;
  }
  return row;
}

function goTo(step) {
  if (!view?.steps[step]) return;
  state.step = step;
  refresh({ keepTimes: true });
}

function showSource(file) {
  element("file").value = state.file = file;
  showLines("source", (view.files[file]?.lines ?? []).map((text, line) => [text, line + 1, `${file}:${line}`]));
}

function showIr() {
  const kept = view.ir.filter(([, mark]) => mark !== "-").map(([text, , place]) => [text, "", place]);
  showLines("ir", element("changes").checked ? view.ir : kept);
}

function showLines(pane, lines) {
  const all = document.createDocumentFragment();
  for (const [text, mark, place] of lines) {
    const line = all.appendChild(make("div", { textContent: text }));
    line.dataset.mark = mark;
    if (place) line.dataset.place = place;
    line.classList.toggle("linked", place !== null && place === state.place);
  }
  element(pane).replaceChildren(all);
}

// Marks everything that comes from one source line, and brings it into view in the other panes.
function link(place, clicked) {
  state.place = place;
  const file = Number(place.split(":")[0]);
  if (file !== state.file) showSource(file);
  for (const pane of document.querySelectorAll(".code")) {
    for (const line of pane.children) line.classList.toggle("linked", line.dataset.place === place);
    const first = pane.querySelector(".linked");
    if (first && pane !== clicked) pane.scrollTop += first.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 3;
  }
}

function setEditing(editing) {
  element("editor").hidden = element("resume").hidden = !editing;
  element("ir").hidden = editing;
  element("edit").textContent = editing ? "Cancel" : "Edit";
}

for (const pane of document.querySelectorAll(".code")) {
  pane.onclick = ({ target }) => target.dataset.place && link(target.dataset.place, pane);
}
element("previous").onclick = () => goTo(view.step - 1);
element("next").onclick = () => goTo(view.step + 1);
element("changes").onchange = showIr;
element("file").onchange = ({ target }) => showSource(Number(target.value));
element("target").onchange = ({ target }) => {
  state.target = target.value;
  refresh();
};
element("reset").onclick = () => {
  Object.assign(state, { rearranged: false, ir: null, step: null, place: null });
  setEditing(false);
  refresh();
};
element("edit").onclick = () => {
  const shown = view.ir.filter(([, mark]) => mark !== "-").map(([text]) => text);
  element("editor").value = shown.length ? shown.join("\n") : state.ir;
  setEditing(element("editor").hidden);
};
element("resume").onclick = () => {
  // The passes up to the one that is shown have run.
  state.pipeline.filter((pass) => pass.on).slice(0, view.step).forEach((pass) => (pass.on = false));
  Object.assign(state, { rearranged: true, ir: element("editor").value, target: view.target, step: 0, place: null });
  setEditing(false);
  refresh();
};
document.onkeydown = (event) => {
  const distance = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (distance && view && !event.target.matches("textarea, select, .code")) goTo(view.step + distance);
};

async function watch() {
  try {
    const now = await (await fetch("stamp")).json();
    if (now !== stamp) {
      stamp = now;
      await refresh();
    }
  } catch {
    stamp = null;
    element("messages").textContent = "chiaro studio has stopped.";
  }
  setTimeout(watch, WATCH_INTERVAL);
}

await watch();
