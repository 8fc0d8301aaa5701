// The replay host's service worker: wabac.js, behind guards of our own.

// The same as CONTAINED in access/replay/responses.py. wabac.js's own policy would let WebSockets out.
const policy = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'; object-src 'none'";

function contained(response) {
  if (!response.status || response.headers.get("Content-Security-Policy") === policy) return response;
  const headers = new Headers(response.headers);
  headers.set("Content-Security-Policy", policy);
  return new Response(response.body, { status: response.status, statusText: response.statusText, headers });
}

// ENVELOPE in access/replay/headers.py holds the archived headers that a page or a script may act on.
function withArchivedHeaders(response, purpose) {
  const envelope = response.headers.get("X-Gleanery-Headers");
  if (!envelope) return response;
  const headers = new Headers(response.headers);
  for (const name of ["X-Gleanery-Headers", "Link"]) headers.delete(name);
  for (const [name, value] of Object.entries(JSON.parse(envelope))) {
    if (purpose === "data" || (purpose === "page" && ["refresh", "last-modified"].includes(name))) headers.set(name, value);
  }
  return new Response(response.body, { status: response.status, statusText: response.statusText, headers });
}

async function withMends(response) {
  return new Response(`${await response.text()}\n;(${mendModules})();(${mendWombat})();(${mendPdfs})();`, response);
}

// An address that escaped rewriting, such as "http:/film.mpd", is taken as its page would have taken it.
async function fromArchive({ clientId, request }) {
  const page = await clients.get(clientId);
  const [, timestamp, original] = page?.url.slice(registration.scope.length).match(/^(\d*)[a-z]+_\/(https?:.+)/) ?? [];
  if (!original) return fetch(request);
  const { pathname, search } = new URL(request.url);
  return Response.redirect(`${registration.scope}${timestamp}mp_/${new URL(original).origin}${pathname}${search}`, 307);
}

// A reader who opens a feed gets its list. IS_FEED in access/replay/raw.py names the header.
async function orFeedList(response, timestamp, original) {
  if (!response.headers.has("X-Gleanery-Feed")) return response;
  response.body?.cancel().catch(() => {});
  const list = await fetch(`${registration.scope}static/feed/${timestamp}/1/${original}`);
  return new Response(list.body, list);
}

addEventListener("fetch", (event) => {
  const { destination, headers, method, mode, url } = event.request;
  const [, timestamp, modifier, original] = url.slice(registration.scope.length).match(/^(\d*)([a-z]+_)\/(.+)/) ?? [];
  noteForRepair(event.request, timestamp, modifier, original);
  // Outside the frame, or not rewritten, an archived page could send the browser to the live web.
  // The server answers these instead: with the frame, or with a copy in which nothing runs.
  if (destination === "document" || (mode === "navigate" && modifier === "id_")) return event.stopImmediatePropagation();
  if (mode !== "navigate" && url.startsWith(`${location.origin}/`) && !url.startsWith(registration.scope)) {
    event.stopImmediatePropagation();
    return event.respondWith(fromArchive(event));
  }
  // The server must know what a file is for, to read it as the browser would have.
  const purpose = mode === "navigate" ? "page" : destination || "data";
  const told = { "x-gleanery-destination": purpose };
  // A part of a film needs no rewriting, and wabac.js misstates the whole's length for a part that starts at 0.
  if (headers.has("Range") && method === "GET" && mode !== "navigate" && /^(https?:)?\/\//.test(original)) {
    event.stopImmediatePropagation();
    const part = fetch(`${registration.scope}${timestamp}id_/${original}`, { headers: { ...told, Range: headers.get("Range") } });
    return event.respondWith(part.then((response) => withArchivedHeaders(response, purpose)));
  }
  // wabac.js passes on the headers that it finds here.
  Object.defineProperty(event.request, "headers", { value: new Headers({ ...Object.fromEntries(headers), ...told }) });
  const respondWith = event.respondWith.bind(event);
  const isWombat = url === `${registration.scope}static/wombat.js`;
  const forReader = (response) => (mode === "navigate" ? orFeedList(response, timestamp, original) : response);
  const finished = (response) => (isWombat ? withMends(response) : contained(withArchivedHeaders(response, purpose)));
  event.respondWith = (answer) => respondWith(Promise.resolve(answer).then(forReader).then(finished));
});

importScripts("static/repair.js", "static/modules.js", "static/pdfs.js", "static/wombat-mends.js", "static/wabac.js");
