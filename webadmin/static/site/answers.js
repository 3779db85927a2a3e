// Shows an answer as it is written. The server renders and escapes all of the HTML.

import { UNREACHABLE, csrf, parseError } from "./site.js";

const BROKEN = "The connection broke before the answer was finished.";

async function* readLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const whole = (rest + read.value).split("\n");
    rest = whole.pop();
    yield* whole.map((line) => JSON.parse(line));
  }
}

// Resolves to the last line. `unsent` says that the message was not stored.
// `update` makes each change to the page, and `onLine` is given each line.
export async function streamAnswer(address, fields, box, { update = (change) => change(), onLine } = {}) {
  let failure = { text: UNREACHABLE, unsent: true };
  try {
    const body = new URLSearchParams(fields);
    const response = await fetch(address, { method: "POST", body, headers: { ...csrf, "HX-Request": "true" } });
    if (!response.ok) failure.text = parseError(await response.text());
    else {
      failure = { text: BROKEN };
      for await (const line of readLines(response)) {
        onLine?.(line);
        if (!("html" in line)) continue;
        update(() => {
          box.className = line.done ? "" : "prose";
          box.innerHTML = line.html;
        });
        if (line.done) return line;
      }
    }
  } catch {
    // `failure` says how far it got.
  } finally {
    box.ariaBusy = false;
  }
  box.querySelector(".thinking")?.remove();
  box.append(Object.assign(document.createElement("p"), { className: "notice bad", textContent: failure.text }));
  return failure;
}
