// The replay host's service worker: wabac.js, behind two guards of our own.

// The same as CONTAINED in access/replay/policies.py. wabac.js's own policy would let WebSockets out.
const policy = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'; object-src 'none'";

function contained(response) {
  if (!response.status || response.headers.get("Content-Security-Policy") === policy) return response;
  const headers = new Headers(response.headers);
  headers.set("Content-Security-Policy", policy);
  return new Response(response.body, { status: response.status, statusText: response.statusText, headers });
}

addEventListener("fetch", (event) => {
  const { destination, mode, url } = event.request;
  // Outside the frame, or not rewritten, an archived page could send the browser to the live web.
  // The server answers these instead: with the frame, or with a copy in which nothing runs.
  const isRaw = /^\d*id_/.test(url.slice(registration.scope.length));
  if (destination === "document" || (mode === "navigate" && isRaw)) return event.stopImmediatePropagation();
  const respondWith = event.respondWith.bind(event);
  event.respondWith = (answer) => respondWith(Promise.resolve(answer).then(contained));
});

importScripts("static/wabac.js");
