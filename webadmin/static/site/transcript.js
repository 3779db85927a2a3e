// Keeps the chat page in step with what is stored: its title, its list and its messages.
// Commands, and the notes and buttons under an answer, are not stored, and stay until a reload.

const messages = document.querySelector("#messages");
const mapMessages = (root) => new Map([...root.querySelectorAll("[data-message]")].map((each) => [each.dataset.message, each]));

// Resolves to the page as it now is, or to null if that can't be told.
export async function fetchPage() {
  const address = location.href;
  try {
    const response = await fetch(address, { headers: { Accept: "text/html" } });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    // A session that is gone comes as a page with no messages.
    return address === location.href && (response.ok || response.status === 404) ? page : null;
  } catch {
    return null;
  }
}

export function updateFrame(page) {
  document.querySelector(".talk h1").textContent = page.querySelector(".talk h1")?.textContent ?? "Chat";
  const [shown, fresh] = [document, page].map((root) => root.querySelector("nav.recent"));
  if (fresh) shown.replaceWith(fresh);
  else shown.hidden = true;
}

export function updateMessages(page) {
  const shown = mapMessages(messages);
  const stored = mapMessages(page);
  for (const [key, message] of shown) if (!stored.has(key)) message.remove();
  let previous;
  for (const [key, fresh] of stored) {
    if (shown.has(key)) previous = merge(shown.get(key), fresh);
    else {
      previous ? previous.after(fresh) : messages.prepend(fresh);
      previous = fresh;
    }
  }
  htmx.process(messages);
}

// Returns whichever is now on the page. What is unchanged stays, with its focus and selection.
function merge(shown, fresh) {
  const html = fresh.outerHTML;
  if (shown.storedAs === html) return shown;
  if ("finished" in shown.dataset && !("removed" in fresh.dataset)) {
    shown.querySelector(".byline").replaceWith(fresh.querySelector(".byline"));
    shown.querySelector("[data-failure]")?.remove();
    shown.querySelector(".grow").append(...fresh.querySelectorAll("[data-failure]"));
    return Object.assign(shown, { storedAs: html });
  }
  if (shown.outerHTML === html) return shown;
  shown.replaceWith(fresh);
  return Object.assign(fresh, { storedAs: html });
}
