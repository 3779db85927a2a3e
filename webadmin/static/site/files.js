// Uploads, by choosing or by dropping. A file goes in pieces, each well under the request limit.

import { UNREACHABLE, csrf, parseError, showToast } from "./site.js";

const PIECE = 8 * 2 ** 20;
const form = document.querySelector("[data-upload]");
let queue = Promise.resolve();
let unsent = 0;

async function post(body) {
  for (;;) {
    const response = await fetch(form.action, { method: "POST", body, headers: { ...csrf, "HX-Request": "true" } });
    if (response.status !== 429) return response;
    await new Promise((resume) => setTimeout(resume, 1000 * (response.headers.get("Retry-After") ?? 5)));
  }
}

async function send(file, fields, bar) {
  const id = crypto.getRandomValues(new Uint32Array(2)).join("");
  for (let offset = 0; ; offset += PIECE) {
    const more = offset + PIECE < file.size;
    const body = new FormData();
    for (const field of [...fields, ["upload", id], ["offset", offset], ["more", more ? "yes" : ""]]) body.append(...field);
    body.append("file", file.slice(offset, offset + PIECE), file.name);
    const response = await post(body);
    if (!response.ok) return { message: `${file.name}: ${parseError(await response.text())}`, state: "failed" };
    if (!more) return response.json();
    bar.value = (offset + PIECE) / file.size;
  }
}

function add(files) {
  const fields = [...new FormData(form)];
  if (!unsent) document.querySelector("#sending").replaceChildren();
  for (const file of files) {
    const line = Object.assign(document.createElement("p"), { className: "notice good" });
    const bar = Object.assign(document.createElement("progress"), { ariaLabel: "Uploading" });
    line.append(bar, file.name);
    document.querySelector("#sending").append(line);
    unsent += 1;
    queue = queue.then(async () => {
      const lost = { message: `${file.name} was not sent. If it is a folder, zip it first. Otherwise: ${UNREACHABLE}`, state: "failed" };
      const { message, state } = await send(file, fields, bar).catch(() => lost);
      line.textContent = message;
      line.className = `notice ${state === "failed" ? "bad" : "good"}`;
      if (state === "running") {
        line.remove(); // Its row in the list says how it goes on.
        showToast(message);
      }
      unsent -= 1;
      htmx.trigger("#listed", "arrived");
    });
  }
}

if (form) {
  const chooser = form.querySelector("[type=file]");
  chooser.addEventListener("change", () => {
    add([...chooser.files]);
    chooser.value = "";
  });
  // Anywhere on the page counts: a near miss would otherwise open the file in its place.
  for (const name of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(name, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("over", name === "dragover");
      if (name === "drop") add([...event.dataTransfer.files]);
    });
  }
  addEventListener("beforeunload", (event) => unsent && event.preventDefault());
}
