// The replay host's service worker: wabac.js, behind guards of our own.

// The same as CONTAINED in access/replay/responses.py. wabac.js's own policy would let WebSockets out.
const policy = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'; object-src 'none'";

function contained(response) {
  if (!response.status || response.headers.get("Content-Security-Policy") === policy) return response;
  const headers = new Headers(response.headers);
  headers.set("Content-Security-Policy", policy);
  return new Response(response.body, { status: response.status, statusText: response.statusText, headers });
}

async function withMends(response) {
  return new Response(`${await response.text()}\n;(${mendModules})();(${mendWombat})();`, response);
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
  // A part of a film needs no rewriting, and wabac.js misstates the whole's length for a part that starts at 0.
  if (headers.has("Range") && method === "GET" && mode !== "navigate" && /^(https?:)?\/\//.test(original)) {
    event.stopImmediatePropagation();
    return event.respondWith(fetch(`${registration.scope}${timestamp}id_/${original}`, { headers: { Range: headers.get("Range") } }));
  }
  const respondWith = event.respondWith.bind(event);
  const isWombat = url === `${registration.scope}static/wombat.js`;
  const forReader = (response) => (mode === "navigate" ? orFeedList(response, timestamp, original) : response);
  event.respondWith = (answer) => respondWith(Promise.resolve(answer).then(forReader).then(isWombat ? withMends : contained));
});

importScripts("static/repair.js", "static/modules.js", "static/wombat-mends.js", "static/wabac.js");
