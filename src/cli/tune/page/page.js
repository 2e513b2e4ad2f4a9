// The tuning page. What the server says goes into it as text alone, never as markup.

/**
 * @typedef {{name: string, group: string, help: string, hint: string, value: ?string,
 *   number: ?number, need: ?string, isSet: boolean, isFile: boolean, isSwitch: boolean,
 *   choices: string[]}} Setting
 * @typedef {{name: string, value: number, min: number, max: number, step: number,
 *   isSwitch: boolean, isInactive: boolean, items: [number, string][]}} Control
 * @typedef {{revision: number, input: string, save: ?string, settings: Setting[],
 *   controls: Control[], classes: {name: string, range: string}[], palette: number[]}} State
 * @typedef {{low: number, high: number, counts: number[]}} Histogram
 * @typedef {{serial: number, number: number, format: string, width: number, height: number,
 *   rate: number, milliseconds: number, drops: number, kept: number, truncated: boolean,
 *   bound: ?number, picture: string, mask: string, blobCount: number,
 *   blobs: {box: number[], class: number, id: number}[],
 *   histograms: Record<string, Histogram>}} Frame
 * @typedef {{x: number, y: number}} Point
 */

const REST_MS = 50; // After each frame, so that a change finds the board and the browser free.
const IDLE_MS = 20;
const FIGURES_MS = 300; // For the histograms, and the values under a cursor that keeps still.
const RETRY_MS = 1000;
const PATIENCE_MS = 8000;
const CLICK_REACH = 2; // A click samples this many pixels to each side.
const ADVICE = {
  new: "Click or drag on a thing in the picture to make a class of its colour.",
  widen: "Click or drag on parts that the chosen class misses.",
  narrow: "Click or drag on what the chosen class should not keep.",
  roi: "Drag a rectangle to keep only what lies in it. A click clears it.",
};

/** @type {State} */
let state = { revision: -1, input: "", save: null, settings: [], controls: [], classes: [], palette: [] };
/** @type {?{frame: Frame, picture: HTMLImageElement, mask: HTMLImageElement}} */
let shown = null;
/** The pointer or the keyboard's cursor, and the other corner of its rectangle.
 * @type {?Point} */
let cursor = null;
/** @type {?Point} */
let anchor = null;
let chosenClass = 0;
let changesPending = 0;
let wake = () => {}; // Ends the wait before the next frame is asked for.
let isProbing = false;

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const canvas = /** @type {HTMLCanvasElement} */ (byId("picture"));
const penOf = (/** @type {HTMLCanvasElement} */ on) => /** @type {CanvasRenderingContext2D} */ (on.getContext("2d"));
const tint = (/** @type {number} */ n) => "#" + state.palette[n & 7].toString(16).padStart(6, "0");
const setting = (/** @type {string} */ name) => state.settings.filter((each) => each.name === name)[0];
const radio = (/** @type {string} */ group, /** @type {string} */ which) =>
  /** @type {HTMLInputElement} */ (byId(group).querySelector(which));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 */
function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/** A screen reader repeats whatever is written anew.
 * @param {string} id @param {string} text */
function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** @param {string} method @param {string} path @param {Record<string, string>} query */
async function ask(method, path, query = {}) {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), PATIENCE_MS);
  try {
    const reply = await fetch(`${path}?${new URLSearchParams(query)}`, { method, signal: patience.signal });
    return [414, 431].includes(reply.status) ? { error: "that is too long" } : await reply.json();
  } catch (cause) {
    return { error: "the server does not answer", isLost: true };
  } finally {
    clearTimeout(timer);
  }
}

/** Shows the new state, or the reason in `refusal`.
 * @param {string} path @param {Record<string, string>} query @param {Element} refusal */
async function change(path, query, refusal) {
  changesPending++;
  const reply = await ask("POST", path, query);
  changesPending--;
  wake();
  refusal.textContent = reply.error ? `Not changed: ${reply.error}` : "";
  showState(reply.error ? state : reply);
  return !reply.error;
}

// Settings, controls and classes

/** Each field's way to show a new state, by its id.
 * @type {Map<string, (item: any) => void>} */
const fields = new Map();

/**
 * A labelled input that sends its value, and shows why one is refused.
 * @param {Element} parent @param {string} id @param {string} name
 * @param {string[][]} options Each a value and its words.
 * @param {string} type @param {(value: string, refusal: Element) => Promise<boolean>} request
 */
function addField(parent, id, name, options, type, request) {
  const box = add(parent, "div", { className: "field" });
  add(box, "label", { htmlFor: id, textContent: name });
  const input = /** @type {HTMLInputElement} */ (options.length ? add(box, "select") : add(box, "input", { type }));
  const refusal = add(box, "p", { className: "refusal", id: id + "-refusal" });
  let inForce = "";
  const show = (/** @type {string} */ value) => {
    // What is being typed, or has been refused, stays until the value in force changes.
    if (value === inForce && input.type === "text" && input.value) return;
    if (value !== inForce) refusal.textContent = "";
    input.removeAttribute("aria-invalid");
    input.value = inForce = value;
    input.checked = value === "1";
  };
  const send = async (/** @type {string} */ value) => {
    const isTaken = await request(value, refusal);
    if (isTaken || input.type !== "text") input.value = "";
    if (!input.value) show(inForce);
    input.setAttribute("aria-invalid", String(!isTaken));
  };
  for (const [value, textContent] of options) add(input, "option", { value, textContent });
  Object.assign(input, { id, autocomplete: "off", autocapitalize: "off", spellcheck: false });
  input.setAttribute("aria-describedby", refusal.id);
  refusal.setAttribute("role", "alert");
  input.onchange = () => send(input.type === "checkbox" ? String(Number(input.checked)) : input.value.trim());
  return { box, input, show, send };
}

/** @param {Setting} first */
function addSetting({ name, group, help, hint, choices, isSwitch, isFile }) {
  if (!byId("group-" + group)) {
    const details = add(byId("settings"), "details", { id: "group-" + group, open: ["rule", "blobs"].includes(group) });
    add(details, "summary", { textContent: group });
  }
  const { box, input, show, send } = addField(
    byId("group-" + group), "setting-" + name, name, choices.map((each) => [each, each]), isSwitch ? "checkbox" : "text",
    (value, refusal) => change("set", { [name]: isSwitch && value ? String(value === "1") : value }, refusal));
  const reset = add(box, "button", { className: "reset", textContent: "↺", title: `Reset ${name}`, disabled: isFile });
  const need = add(box, "p", { className: "help" });
  add(box, "p", { className: "about", id: input.id + "-about", textContent: help + "." });
  input.setAttribute("aria-describedby", `${input.id}-refusal ${input.id}-about`);
  input.after(reset);
  reset.setAttribute("aria-label", reset.title);
  reset.onclick = () => send("");
  Object.assign(input, { placeholder: isFile ? "By flag only" : hint, disabled: isFile });
  fields.set(input.id, (/** @type {Setting} */ now) => {
    show(isSwitch ? String(now.number) : choices.length ? choices[Number(now.number)] : now.isSet ? String(now.value) : "");
    box.classList.toggle("set", now.isSet);
    need.textContent = now.need ? `No effect without ${now.need}.` : "";
  });
}

/** @param {Control} first */
function addControl({ name, items, isSwitch, min, max, step }) {
  const { box, input, show, send } = addField(
    byId("camera"), "control-" + name, name.replace(/_/g, " "), items.map((item) => item.map(String)),
    isSwitch ? "checkbox" : "text", (value, refusal) => change("control", { name, value }, refusal));
  const slider = add(box, "input", { type: "range", min: `${min}`, max: `${max}`, step: `${step}` });
  slider.hidden = isSwitch || items.length > 0;
  slider.setAttribute("aria-label", name);
  slider.oninput = () => (input.value = slider.value);
  slider.onchange = () => send(slider.value);
  fields.set(input.id, (/** @type {Control} */ now) => {
    show((slider.value = String(now.value)));
    input.disabled = slider.disabled = now.isInactive;
  });
}

/** @param {number} index */
function addClass(index) {
  const line = add(byId("classes"), "div", { className: "class" });
  const choice = add(line, "input", { type: "radio", name: "class", title: `Choose class ${index + 1}` });
  const name = add(line, "input", { type: "text", placeholder: `class ${index + 1}`, title: "Name" });
  const range = add(line, "input", { type: "text", className: "range", title: "Hue/saturation/value" });
  const remove = add(line, "button", { className: "reset", textContent: "✕", title: `Remove class ${index + 1}` });
  const send = (/** @type {State["classes"]} */ replacement) => {
    const classes = [...state.classes.slice(0, index), ...replacement, ...state.classes.slice(index + 1)];
    const text = classes.map((each) => (each.name ? each.name + "=" : "") + each.range).join(",");
    change("set", { classes: text }, byId("refusal"));
  };
  line.style.setProperty("--tint", tint(index + 1));
  remove.setAttribute("aria-label", remove.title);
  choice.onchange = () => (chosenClass = index);
  name.onchange = range.onchange = () => send([{ name: name.value.trim(), range: range.value.trim() }]);
  remove.onclick = () => send([]);
}

function showTools() {
  const isGrey = shown !== null && !shown.frame.histograms.hue;
  radio("tool", "[value=new]").disabled = isGrey;
  radio("tool", "[value=widen]").disabled = radio("tool", "[value=narrow]").disabled = isGrey || !state.classes.length;
  if (radio("tool", ":checked").disabled) radio("tool", ":enabled").checked = true;
  const advice = ADVICE[/** @type {keyof ADVICE} */ (radio("tool", ":checked").value)];
  say("advice", (isGrey ? "This input has no colours, so set min or max below. " : "") + advice);
}

/** @param {State} next */
function showState(next) {
  if (next.revision < state.revision) return;
  state = next;
  say("input", state.input);
  /** @template {{name: string}} Item @param {string} prefix @param {Item[]} items @param {(item: Item) => void} make */
  const showFields = (prefix, items, make) => items.forEach((item) => {
    if (!fields.has(prefix + item.name)) make(item);
    /** @type {Function} */ (fields.get(prefix + item.name))(item);
  });
  showFields("setting-", state.settings, addSetting);
  showFields("control-", state.controls, addControl);
  if (state.controls.length) byId("camera").hidden = false;

  const lines = byId("classes").children;
  while (lines.length > state.classes.length) lines[lines.length - 1].remove();
  while (lines.length < state.classes.length) addClass(lines.length);
  chosenClass = Math.max(Math.min(chosenClass, lines.length - 1), 0);
  state.classes.forEach((each, index) => {
    const [choice, name, range] = Array.from(lines[index].querySelectorAll("input"));
    choice.checked = index === chosenClass;
    // What is being typed stays until the value in force changes.
    if (name.defaultValue !== each.name) name.value = name.defaultValue = each.name;
    if (range.defaultValue !== each.range) range.value = range.defaultValue = each.range;
  });
  showTools();
}

// The picture

/** The low and high ends of what is kept, on one of the histograms.
 * @param {string} axis @param {Frame} frame */
function boundsOf(axis, frame) {
  if (axis === "signal") {
    const low = frame.bound === null ? setting("min").number : frame.bound, high = setting("max").number;
    return low === null && high === null ? [] : [low === null ? -Infinity : low, high === null ? Infinity : high];
  }
  const colours = state.classes[chosenClass];
  const text = colours ? colours.range.split("/")[["hue", "saturation", "value"].indexOf(axis)]
    : axis !== "value" && setting(axis).value;
  return text ? text.split(":").map(Number) : [];
}

/** @param {string} axis @param {Histogram} histogram @param {number[]} bounds */
function drawHistogram(axis, { low, high, counts }, [from, to]) {
  const figure = byId("histogram-" + axis) || add(byId("histograms"), "figure", { id: "histogram-" + axis });
  const caption = figure.querySelector("figcaption") || add(figure, "figcaption");
  const plot = figure.querySelector("canvas") || add(figure, "canvas", { width: counts.length * 2, height: 112 });
  const pen = penOf(plot), tallest = Math.log1p(Math.max(...counts, 1)), bin = (high - low) / counts.length;
  const ends = from === undefined ? "" : `${+from.toPrecision(5)} to ${+to.toPrecision(5)}`;
  caption.textContent = `${axis[0].toUpperCase()}${axis.slice(1)} ${ends.replace(/Infinity/g, "∞")}`;
  plot.title = `From ${low} to ${high}. Heights are logarithmic.`;
  figure.hidden = false;
  pen.clearRect(0, 0, plot.width, plot.height);
  counts.forEach((count, i) => {
    const isAbove = low + (i + 1) * bin > from, isBelow = low + i * bin <= to;
    const isKept = from === undefined || (from > to ? isAbove || isBelow : isAbove && isBelow);
    pen.fillStyle = axis === "hue" ? `hsl(${i * 2}, 80%, 60%)` : "#5ee0b5";
    pen.globalAlpha = isKept ? 1 : 0.25;
    pen.fillRect(i * 2, plot.height, 2, -3 - (Math.log1p(count) / tallest) * (plot.height - 3));
  });
  pen.globalAlpha = 1;
  pen.fillStyle = "#fff";
  for (const end of [from, to]) pen.fillRect(((end - low) / bin) * 2, 0, 2, plot.height);
}

function drawHistograms() {
  if (!shown) return;
  const { frame } = shown;
  for (const figure of Array.from(byId("histograms").querySelectorAll("figure"))) figure.hidden = true;
  for (const [axis, histogram] of Object.entries(frame.histograms)) drawHistogram(axis, histogram, boundsOf(axis, frame));
}

/** X, Y, W and H of the rectangle in hand.
 * @param {Frame} frame @param {Point} at */
function selection({ width, height }, at) {
  const from = anchor || at, reach = from.x === at.x && from.y === at.y ? CLICK_REACH : 0;
  const [left, top] = [Math.min(from.x, at.x), Math.min(from.y, at.y)].map((end) => Math.max(end - reach, 0));
  const right = Math.min(Math.max(from.x, at.x) + reach, width - 1);
  const bottom = Math.min(Math.max(from.y, at.y) + reach, height - 1);
  return [left, top, right - left + 1, bottom - top + 1];
}

/** How many of the screen's pixels a pixel of the frame takes.
 * @param {Frame} frame */
const zoomOf = ({ width, height }) => Math.min(canvas.clientWidth / width, canvas.clientHeight / height);

function draw() {
  showTools();
  if (!shown) return;
  const { frame, picture, mask } = shown, layers = radio("layers", ":checked").value, pen = penOf(canvas);
  // A small frame is enlarged, so that the lines on it stay fine.
  const scale = (picture.width / frame.width) * Math.ceil(1000 / Math.max(picture.width, picture.height));
  const size = { width: Math.round(frame.width * scale), height: Math.round(frame.height * scale) };
  if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
  const dot = 1 / zoomOf(frame);
  const outline = (/** @type {number[]} */ [x, y, width, height], /** @type {string} */ colour) => {
    pen.strokeStyle = colour;
    pen.strokeRect(x, y, width, height);
  };
  pen.setTransform(scale, 0, 0, scale, 0, 0);
  pen.setLineDash([]);
  Object.assign(pen, { imageSmoothingEnabled: false, lineWidth: 1.5 * dot, font: `600 ${12 * dot}px sans-serif` });
  if (layers !== "mask") pen.drawImage(picture, 0, 0, frame.width, frame.height);
  else pen.clearRect(0, 0, frame.width, frame.height);
  // With no rule yet, the overlay would be one solid colour.
  const hasRule = state.settings.some((each) => each.isSet && each.group === "rule" && each.name !== "roi");
  if (layers === "mask" || (layers === "both" && hasRule)) {
    pen.globalAlpha = layers === "both" ? 0.7 : 1;
    pen.drawImage(mask, 0, 0, frame.width, frame.height);
    pen.globalAlpha = 1;
  }
  for (const { box: [left, top, right, bottom], class: number, id } of layers === "both" && hasRule ? frame.blobs : []) {
    const colour = tint(number || 4), label = [(state.classes[number - 1] || {}).name, id && `#${id}`].filter(Boolean).join(" ");
    outline([left - 3 * dot, top - 3 * dot, right - left + 1 + 6 * dot, bottom - top + 1 + 6 * dot], colour);
    pen.fillStyle = colour;
    pen.fillText(label, left - 3 * dot, Math.max(top - 8 * dot, 12 * dot));
  }
  if (cursor) outline(selection(frame, cursor), "#fff");
  pen.setLineDash([6 * dot, 4 * dot]);
  if (setting("roi").value) outline(String(setting("roi").value).split(",").map(Number), "#fff");

  say("shape", `${frame.width}×${frame.height} ${frame.format} · frame ${frame.number}`);
  say("kept", `${+((100 * frame.kept) / frame.width / frame.height).toPrecision(3)}%`);
  say("blobs", String(frame.blobCount));
  say("time", frame.milliseconds.toFixed(1));
  say("drops", String(frame.drops));
}

async function probe() {
  const at = cursor;
  if (!at) return say("pixel", "");
  if (isProbing) return;
  isProbing = true;
  const values = await ask("GET", "pixel", { x: `${at.x}`, y: `${at.y}` });
  isProbing = false;
  if (!values.error) say("pixel", Object.entries({ ...at, ...values }).map((pair) => pair.join(" ")).join("  "));
  if (cursor !== at) probe();
}

/** @param {?Point} to */
function moveCursor(to) {
  const within = (/** @type {number} */ at, /** @type {number} */ size) => Math.min(Math.max(Math.floor(at), 0), size - 1);
  cursor = to && shown && { x: within(to.x, shown.frame.width), y: within(to.y, shown.frame.height) };
  draw();
  probe();
}

/** @param {PointerEvent} event */
function followPointer({ offsetX, offsetY }) {
  if (!shown) return;
  const { width, height } = shown.frame, zoom = zoomOf(shown.frame);
  moveCursor({ x: (offsetX - canvas.clientWidth / 2) / zoom + width / 2, y: (offsetY - canvas.clientHeight / 2) / zoom + height / 2 });
}

function useSelection() {
  if (!shown || !cursor) return;
  const tool = radio("tool", ":checked").value, area = selection(shown.frame, cursor).join(",");
  const isClick = !anchor || (anchor.x === cursor.x && anchor.y === cursor.y);
  const query = { area, class: tool === "new" ? "" : `${chosenClass}`, background: tool === "narrow" ? "1" : "0" };
  if (tool === "new") chosenClass = state.classes.length;
  anchor = null;
  if (tool === "roi") change("set", { roi: isClick ? "" : area }, byId("refusal"));
  else change("pick", query, byId("refusal"));
}

canvas.onpointermove = followPointer;
canvas.onpointerdown = (/** @type {PointerEvent} */ event) => {
  if (event.button !== 0) return;
  canvas.setPointerCapture(event.pointerId);
  followPointer(event);
  anchor = cursor;
};
canvas.onpointerup = () => anchor && useSelection();
canvas.onpointerleave = canvas.onpointercancel = canvas.onblur = () => moveCursor((anchor = null));
canvas.onkeydown = (/** @type {KeyboardEvent} */ event) => {
  const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (event.key === "Enter") useSelection();
  if (event.key === "Escape") moveCursor((anchor = null));
  if (!way || !shown) return;
  const from = cursor || { x: shown.frame.width >> 1, y: shown.frame.height >> 1 };
  const stride = event.ctrlKey ? 1 : Math.ceil(shown.frame.width / 100);
  event.preventDefault();
  anchor = event.shiftKey ? anchor || from : null;
  moveCursor({ x: from.x + way[0] * stride, y: from.y + way[1] * stride });
};
byId("tool").onchange = byId("layers").onchange = window.onresize = draw;
byId("pause").onclick = () => ask("POST", "play", { action: byId("pause").textContent === "Pause" ? "pause" : "play" });
byId("step").onclick = () => ask("POST", "play", { action: "step" });

byId("save").onclick = async () => {
  const { error, preset, launch, replay } = await ask("POST", "save");
  say("outcome", error ? `Not saved: ${error}` : state.save ? `Saved ${state.save}` : "Copy this preset, or start tune with --save FILE");
  say("lines", "");
  for (const [title, text] of [["The preset", preset], ["In a pipeline", launch], ["With replay", replay]]) {
    if (!text) continue;
    add(byId("lines"), "p", { className: "help", textContent: title });
    add(byId("lines"), "pre", { textContent: text });
  }
  /** @type {HTMLDialogElement} */ (byId("saved")).showModal();
};

/** @param {string} source */
async function load(source) {
  const image = Object.assign(new Image(), { src: source });
  await image.decode();
  return image;
}

/** Shows the next frame, if there is one, and returns how long to wait after it. */
async function follow() {
  const { error, isLost, revision, playing, failure, frame } = await ask("GET", "frame", { after: `${shown ? shown.frame.serial : 0}` });
  const isOutdated = () => changesPending || revision < state.revision;
  if (isOutdated()) return 0;
  if (revision > state.revision || (frame && !shown)) showState({ ...state, ...(await ask("GET", "state")) });
  if (frame && state.settings.length) {
    const [picture, mask] = await Promise.all([load(frame.picture), load(frame.mask)]);
    if (isOutdated()) return 0;
    shown = { frame, picture, mask };
    draw();
  }
  document.body.classList.toggle("lost", Boolean(isLost));
  say("status", isLost ? "offline" : shown && playing ? playing : "waiting");
  say("alarm", isLost ? "The server is lost. Trying again; if tune was started anew, open its new address."
    : error || failure || (shown && shown.frame.truncated ? "Not everything fits: raise capacity or max-blobs." : ""));
  say("rate", shown && shown.frame.rate && ["playing", "live"].includes(playing) ? shown.frame.rate.toFixed(1) : "–");
  say("pause", playing === "paused" ? "Play" : "Pause");
  byId("pause").hidden = byId("step").hidden = playing !== "playing" && playing !== "paused";
  return error ? RETRY_MS : frame ? REST_MS : IDLE_MS;
}

for (const task of [drawHistograms, probe]) setInterval(task, FIGURES_MS);
(async () => {
  for (;;) {
    // The frame keeps still under a drag, so that the pick is of what was seen. And a frame
    // asked for during a change would only keep the server from the one that shows it.
    const rest = anchor || changesPending || document.hidden ? IDLE_MS : await follow().catch(() => RETRY_MS);
    await new Promise((done) => setTimeout((wake = () => done(null)), rest));
  }
})();
