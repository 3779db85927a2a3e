import { streamAnswer } from "./answers.js";
import { fetchPage, updateFrame, updateMessages } from "./transcript.js";

const POLL = 1500;
const form = document.querySelector("#composer");
const messages = document.querySelector("#messages");
const { message, session } = form.elements;
const send = form.querySelector("button");
const page = document.documentElement;
const scrollToEnd = () => scrollTo(0, page.scrollHeight);

// Follows the answer down the page, unless the reader has scrolled away.
function keepAtEnd(change) {
  const atEnd = page.scrollHeight - scrollY - innerHeight < 120;
  change();
  if (atEnd) scrollToEnd();
}

// An answer that began before the page did is looked for until it is there.
let polling;
async function refresh() {
  clearTimeout(polling);
  const stored = await fetchPage();
  if (stored) updateFrame(stored);
  if (send.disabled) return;
  if (stored) keepAtEnd(() => updateMessages(stored));
  if (messages.querySelector("[data-pending]")) polling = setTimeout(refresh, POLL);
}

// With no `shown`, the question is on the page already.
async function say(fields, shown) {
  const exchange = document.querySelector("#exchange").content.cloneNode(true);
  const [question, reply] = exchange.children;
  if (shown) question.querySelector(".verbatim").textContent = shown;
  else question.remove();
  messages.querySelector(".empty")?.remove();
  messages.append(exchange);
  send.disabled = true;
  scrollToEnd();

  function onLine(line) {
    if (!line.address) return;
    session.value = line.session;
    history.replaceState(null, "", line.address);
    if (!line.session) messages.replaceChildren(reply);
    if (!line.question) return;
    question.dataset.message = line.question;
    reply.dataset.message = `re-${line.question}`;
    refresh();
  }

  const box = reply.querySelector("[data-answer]");
  const last = await streamAnswer(form.action, { ...fields, session: session.value }, box, { update: keepAtEnd, onLine });
  reply.toggleAttribute("data-finished", "done" in last);
  send.disabled = false;
  message.focus({ preventScroll: true });
  refresh();
  return last;
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = message.value;
  if (send.disabled || !text.trim()) return;
  message.value = "";
  if ((await say({ message: text }, text)).unsent) message.value ||= text;
});

messages.addEventListener("click", async ({ target }) => {
  const { command, retry } = target.dataset;
  if (send.disabled) return;
  if (retry) {
    target.closest(".message").remove();
    await say({ retry });
  } else if (command) {
    const last = await say({ message: `/memory ${command}` }, target.textContent);
    if (!last.unsent) target.parentElement.remove();
  }
});

message.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});

if (session.value) document.fonts.ready.then(scrollToEnd);
if (messages.querySelector("[data-pending]")) polling = setTimeout(refresh, POLL);
