// Text reaches the page only through `textContent` and `append`, so it is never read as markup.
const byId = id => document.getElementById(id);
const copy = id => byId(id).content.firstElementChild.cloneNode(true);
const [chat, prompt] = [byId("chat"), byId("prompt")];
const base = location.pathname.replace(/\/$/, "");

/** For each call's key: its element, its arguments so far, and whether it has its result. */
const calls = new Map();
/** The response that is arriving. */
let turn = null;

const inTurn = selector => (turn ??= chat.appendChild(copy("turn"))).querySelector(selector);
const inCall = (key, selector) => calls.get(key).element.querySelector(selector);
const addLine = (className, textContent) =>
  chat.append(Object.assign(document.createElement("p"), { className, textContent }));

/** Applies one change to `holder.arguments`. A key such as `__proto__` stays a plain key. */
function apply(holder, { path, value, append }) {
  const keys = ["arguments", ...path];
  const last = keys.pop();
  const parent = keys.reduce((inner, key) => inner[key], holder);
  const next = append === undefined ? value : parent[last] + append;
  Object.defineProperty(parent, last, { value: next, enumerable: true, writable: true, configurable: true });
}

function setStatus(key, text, isError = false) {
  inCall(key, "form")?.remove();
  inCall(key, "progress").hidden = true;
  Object.assign(inCall(key, ".status"), { textContent: text, className: isError ? "status error" : "status" });
}

function dropArrivingTurn() {
  calls.forEach((call, key) => turn?.contains(call.element) && calls.delete(key));
  turn?.remove();
  turn = null;
}

const FAILURES = { denied: "Denied", invalid_arguments: "Refused", not_run: "Not run", timed_out: "Timed out", interrupted: "Interrupted" };

const show = {
  prompt({ text }) {
    turn = null;
    // A new message closes the calls that had not run.
    calls.forEach((call, key) => call.isDone || show.call_finished({ key, outcome: { kind: "not_run", text: "A new message came first." } }));
    addLine("prompt", text);
  },
  text: ({ text }) => text && inTurn(".text").append(text),
  reasoning: ({ text }) => inTurn(".note").append(text),
  usage: () => (turn = null),
  retry() {
    dropArrivingTurn();
    addLine("note", "The answer broke off, so the desk asked again.");
  },
  call_started({ key, name }) {
    calls.set(key, { element: inTurn(".calls").appendChild(copy("call")), arguments: {}, isDone: false });
    inCall(key, "strong").textContent = name;
  },
  call_arguments({ key, changes }) {
    const call = calls.get(key);
    changes.forEach(change => apply(call, change));
    const shown = value => (typeof value === "string" ? value : JSON.stringify(value));
    inCall(key, "code").textContent = Object.entries(call.arguments).map(([name, value]) => `${name}: ${shown(value)}`).join(", ");
  },
  call_decided: ({ key }) => setStatus(key, "Answered."),
  call_running({ key }) {
    setStatus(key, "");
    inCall(key, "progress").hidden = false;
  },
  call_progress({ key, progress: { done, total, message } }) {
    if (total) Object.assign(inCall(key, "progress"), { max: total, value: done });
    inCall(key, ".status").textContent = message;
  },
  call_output: ({ key, text }) => inCall(key, "pre").append(text),
  call_needs_approval(call) {
    const doubts = (call.reasons ?? []).filter(reason => reason.kind === "ungrounded");
    setStatus(call.key, [call.preview, ...doubts.map(({ value, origin }) => `“${value}” ${origin}.`)].join(" "));
    calls.get(call.key).element.append(approvalForm(call));
  },
  call_finished({ key, outcome: { kind, text } }) {
    calls.get(key).isDone = true;
    setStatus(key, kind === "success" ? text : `${FAILURES[kind] ?? "Failed"}: ${text}`, kind !== "success");
  },
  run_stopped: dropArrivingTurn,
  run_failed: () => addLine("error", "The desk could not answer. Press Continue to try again."),
};

function approvalForm(call) {
  const form = copy("approval");
  const problem = form.querySelector(".error");
  for (const control of form.elements) control.id = `${control.name}-${call.key}`;
  // What was typed outlasts a new card, a reload and a restart of the server.
  form.cents.value = sessionStorage.getItem(call.key) ?? call.arguments.cents;
  form.cents.oninput = () => sessionStorage.setItem(call.key, form.cents.value);
  problem.textContent = call.edit_error;
  // The second click of a double click could land on a card that nobody has read.
  form.addEventListener("click", event => event.detail > 1 && event.target.matches("button") && (event.preventDefault(), event.stopPropagation()), true);
  form.deny.onclick = () => post(`deny/${call.card}`, null, "Your answer");
  form.onsubmit = event => {
    event.preventDefault();
    if (!form.checkValidity()) return void (problem.textContent = "Enter a whole number of cents, from 1 to 1,000,000.");
    post(`approve/${call.card}`, { ...call.arguments, cents: form.cents.valueAsNumber }, "Your approval");
  };
  return form;
}

let seen = { edition: "", count: 0 };
let isRunning = false;
/** The notice is about a run that goes on, and ends with it. */
let isNoticeUntilIdle = false;

function draw({ edition, redraw, events, running, can_resume }) {
  const page = document.documentElement;
  const wasAtEnd = page.scrollHeight - page.scrollTop - page.clientHeight < 40;
  const [focused, top] = [document.activeElement.id, page.scrollTop];
  if (redraw) {
    chat.replaceChildren();
    calls.clear();
    turn = null;
  }
  events.forEach(event => show[event.type]?.(event));
  seen = { edition, count: (redraw ? 0 : seen.count) + events.length };
  isRunning = running;
  if (!running) {
    calls.forEach((call, key) => call.isDone || inCall(key, "form") || setStatus(key, "Not finished. Press Continue to go on."));
    if (isNoticeUntilIdle) setNotice("");
  }
  chat.querySelectorAll("button").forEach(button => (button.disabled = running));
  byId("send").disabled = running;
  byId("stop").hidden = !running;
  byId("resume").hidden = running || !can_resume;
  // The keyboard's place must not be lost with a control that has gone.
  const control = byId(focused);
  if (focused) (control && !control.disabled && !control.hidden ? control : prompt).focus({ preventScroll: true });
  if (events.length > 0) page.scrollTop = wasAtEnd ? page.scrollHeight : top;
}

/** Ends the pause before the next poll. */
let wake = () => {};

async function poll() {
  for (;;) {
    const update = await fetch(`${base}/events?${new URLSearchParams(seen)}`, { cache: "no-store" })
      .then(response => (response.ok ? response.json() : null))
      .catch(() => null);
    byId("connection").textContent = update ? "" : "The desk cannot be reached. Trying again…";
    if (update) draw(update);
    await new Promise(resolve => setTimeout((wake = resolve), update && isRunning ? 100 : 1000));
  }
}

function setNotice(text, untilIdle = false) {
  byId("notice").textContent = text;
  isNoticeUntilIdle = untilIdle;
}

/** Says whether the desk took it. If not, the notice says why, of `what`. */
async function post(route, value, what) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(value) };
  const response = await fetch(`${base}/${route}`, request).catch(() => null);
  const refusal = response?.ok ? null : await response?.json().catch(() => null);
  if (response?.ok) setNotice("");
  else setNotice(`${what} was not sent. ${refusal?.text ?? "Please try again."}`, refusal?.until_idle);
  wake();
  return response?.ok;
}

byId("stop").onclick = () => post("stop", null, "Stop");
byId("resume").onclick = () => post("resume", null, "Continue");
byId("ask").onsubmit = async event => {
  event.preventDefault();
  const text = prompt.value;
  prompt.value = "";
  if (!(await post("chat", text, "Your message"))) prompt.value = [text, prompt.value].filter(Boolean).join(" ");
};
poll();
