// What every page does: toasts, dialogs, shortcuts, and htmx's errors.

export const UNREACHABLE = "Rosemary could not be reached. Check your connection and try again.";
export const csrf = { "X-CSRFToken": document.body.dataset.csrf };
const POLL_TIMEOUT = 20000;
const $ = (selector) => document.querySelector(selector);
const on = (name, listener) => document.addEventListener(name, listener);

export function showToast(text, bad = false) {
  const note = Object.assign(document.createElement("p"), { className: "toast", textContent: text });
  note.classList.toggle("bad", bad);
  $("#toasts").replaceChildren(note);
}

export function parseError(body) {
  try {
    return JSON.parse(body).message ?? UNREACHABLE;
  } catch {
    return UNREACHABLE;
  }
}

export function useStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

on("animationend", ({ target }) => target.matches(".toast") && target.remove());
on("htmx:configRequest", ({ detail }) => Object.assign(detail.headers, csrf));
on("htmx:configRequest", ({ target, detail }) => target.matches("[data-poll]") && (detail.timeout = POLL_TIMEOUT));
for (const name of ["htmx:sendError", "htmx:timeout", "htmx:responseError"]) {
  on(name, ({ target, detail }) => {
    const text = parseError(detail.xhr.responseText); // A proxy's own error page counts as no answer.
    if (target.matches("[data-poll]") && text === UNREACHABLE) $("#unreachable").hidden = false;
    else showError(target, text);
  });
}
on("htmx:beforeOnLoad", ({ detail }) => detail.xhr.status < 400 && $("#unreachable")?.toggleAttribute("hidden", true));

// In the form, if it has a place for that, so that the error stays beside what was typed.
const findProblem = (source) => source.matches("[data-poll]") ? null : source.closest("form")?.querySelector("[data-problem]");
function showError(source, text) {
  const problem = findProblem(source);
  if (problem) {
    Object.assign(problem, { textContent: text, hidden: false }).scrollIntoView({ block: "nearest" });
  } else {
    $("dialog[open]")?.close(); // It would cover the toast.
    showToast(text, true);
  }
}
on("htmx:beforeSend", ({ target }) => findProblem(target)?.toggleAttribute("hidden", true));

// A refresh must not take the focus from under someone, or run for a tab that nobody sees.
const polled = new WeakMap();
on("htmx:beforeRequest", (event) => {
  const { target } = event;
  const busy = document.hidden || target.contains(document.activeElement) || $("dialog[open]");
  if (target.matches("[data-poll]") && busy) event.preventDefault();
});
on("htmx:beforeSwap", ({ detail, target }) => {
  const { xhr } = detail;
  if (xhr.status === 409 && xhr.getResponseHeader("Content-Type").startsWith("text/html")) {
    Object.assign(detail, { shouldSwap: true, isError: false });
  }
  if (target.matches("[data-poll]")) {
    detail.shouldSwap &&= polled.get(target) !== xhr.responseText;
    polled.set(target, xhr.responseText);
  }
});

// A second press is dropped while the first is on its way. An editor's may hold newer text.
const isRepeat = ({ elt, verb, triggeringEvent }) =>
  verb === "post" && ["submit", "click"].includes(triggeringEvent?.type) && elt.matches(".htmx-request:not([data-editor])");
const SUBMIT_GAP = 2000; // For a form without htmx, which can't tell when its answer has come.
const submitted = new WeakMap();
on("submit", (event) => {
  const { target, timeStamp } = event;
  if (event.defaultPrevented || target.method !== "post") return;
  if (timeStamp - submitted.get(target) < SUBMIT_GAP) event.preventDefault();
  else submitted.set(target, timeStamp);
});

on("htmx:confirm", (event) => {
  if (isRepeat(event.detail)) return event.preventDefault();
  if (!event.detail.question) return;
  event.preventDefault();
  const dialog = $("#confirm");
  dialog.querySelector("p").textContent = event.detail.question;
  dialog.returnValue = "";
  dialog.onclose = () => dialog.returnValue && event.detail.issueRequest(true);
  dialog.showModal();
  const preview = event.detail.elt.dataset.preview;
  if (preview) addPreview(dialog, preview);
});

// Says how much will go. Without it, the question still stands.
async function addPreview(dialog, url) {
  const question = dialog.querySelector("p").firstChild;
  const response = await fetch(url).catch(() => null);
  if (response?.ok) question.textContent += ` ${(await response.json()).text}`;
}

on("htmx:load", ({ target }) => target.matches("[data-modal]") && target.showModal());

const getDeviceZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

function offerZone(form) {
  const zone = getDeviceZone();
  const declined = useStorage((kept) => kept.getItem("declinedZone"));
  if (!zone || zone === declined || /^(Etc\/)?(UTC|GMT|Unknown)$/.test(zone)) return;
  form.elements.zone.value = zone;
  form.querySelector("b").textContent = zone.replaceAll("_", " ");
  form.hidden = false;
}
document.querySelectorAll("[data-zone-offer]").forEach(offerZone);

const clicks = {
  opens: (button) => document.getElementById(button.dataset.opens).showModal(),
  closes: (button) => button.closest("dialog").close(),
  toggles: (button) => {
    button.ariaExpanded = document.getElementById(button.dataset.toggles).classList.toggle("open");
  },
  themeSwitch: () => {
    const { dataset } = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    dataset.theme = (dataset.theme || system) === "dark" ? "light" : "dark";
    useStorage((kept) => kept.setItem("theme", dataset.theme));
  },
  ownZone: (button) => {
    button.form.elements.timezone.value = getDeviceZone();
  },
  declinesZone: (button) => {
    button.form.hidden = true;
    useStorage((kept) => kept.setItem("declinedZone", getDeviceZone()));
  },
  copy: async (button) => {
    const code = button.previousElementSibling;
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      showToast("Copied.");
    } catch {
      showToast("It is selected: copy it with your keyboard."); // Plain HTTP has no clipboard.
    }
  },
};
on("click", ({ target }) => {
  const button = target.closest("button");
  for (const name in button?.dataset) clicks[name]?.(button);
});

on("change", ({ target }) => {
  if (!target.matches("[data-provider]")) return;
  const { address, example, keyLocked } = target.selectedOptions[0].dataset;
  const fields = target.form.elements;
  fields.address.value = address;
  fields.address.placeholder = target.value === "azure" ? "https://NAME.openai.azure.com" : "";
  fields.model.placeholder = example;
  fields.key.disabled = keyLocked !== undefined;
});

on("input", ({ target }) => target.closest("[data-editor]")?.toggleAttribute("data-unsaved", true));
const listTyped = (form) => JSON.stringify([...form.querySelectorAll("input:not([type=hidden]), textarea[name]")].map((field) => field.value));
let saving = "";
on("htmx:beforeSend", ({ target }) => target.matches("[data-editor]") && (saving = listTyped(target)));
on("saved", ({ target }) => {
  target.toggleAttribute("data-unsaved", listTyped(target) !== saving);
  showToast("Saved.");
});
addEventListener("beforeunload", (event) => $("[data-unsaved]") && event.preventDefault());

let previousKey = "";
on("keydown", (event) => {
  const { key, target } = event;
  if (key === "s" && (event.ctrlKey || event.metaKey) && $("[data-editor]")) {
    event.preventDefault();
    $("[data-editor]").requestSubmit();
  }
  const typing = target.matches("input, textarea, select");
  if (typing && key === "Escape") target.blur();
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !$(".shell")) return;
  if (key === "/") {
    event.preventDefault();
    const box = $("[data-search]");
    box ? box.focus() : location.assign("/search/");
  }
  if (key === "?" && !$("dialog[open]")) $("#shortcuts").showModal();
  if (previousKey === "g") $(`[data-key="${CSS.escape(key)}"]`)?.click();
  previousKey = key;
});

// Whoever signs in next must not see what was searched for.
if ($("[name=password][autocomplete=current-password]")) useStorage((kept) => kept.removeItem("queries"));
$("[data-reveal]")?.scrollIntoView({ block: "center" });
$("[data-reveal]")?.focus({ preventScroll: true });
