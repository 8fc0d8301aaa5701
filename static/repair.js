// A part of the service worker. While Repair is on, it waits for what the crawler is fetching: access/replay/repairs.py.
// It decides nothing, since archived scripts can make the same requests themselves.

const REPAIR_TIMESTAMP = /^\d{14}0\d{15}$/;
const PATIENCE_MS = 270_000; // a browser ends a worker's event after five minutes
const MAX_NOTED = 2000;

const noted = new Map(); // by address, what only the page's own request shows
const withoutScheme = (url) => url.replace(/^(https?:)?\/\//, "");

function kindOf({ destination, mode }, modifier) {
  if (mode === "navigate") return ["if_", "fr_", "oe_"].includes(modifier) ? "frame" : "page";
  return destination ? "file" : "data";
}

function noteForRepair(request, timestamp, modifier, original) {
  if (!REPAIR_TIMESTAMP.test(timestamp)) return;
  if (noted.size >= MAX_NOTED) noted.delete(noted.keys().next().value);
  const referrer = request.referrer.match(/_\/(https?:.+)/)?.[1];
  const told = { kind: kindOf(request, modifier), headers: Object.fromEntries(request.headers) };
  noted.set(withoutScheme(original.split("#")[0]), { referrer, told });
}

const fetchOnce = self.fetch.bind(self);

self.fetch = async (address, options) => {
  const [, timestamp, original] = (typeof address === "string" && address.match(/\/web\/(\d+)[a-z]+_\/([^#]+)/)) || [];
  if (!REPAIR_TIMESTAMP.test(timestamp)) return fetchOnce(address, options);
  const headers = new Headers(options?.headers);
  const { referrer, told } = noted.get(withoutScheme(original)) ?? {};
  if (told) headers.set("X-Repair-Request", encodeURIComponent(JSON.stringify(told)));
  if (referrer) headers.set("X-Proxy-Referer", referrer);
  const began = Date.now();
  for (let pause = 200; ; pause = Math.min(pause * 1.25, 2000)) {
    const response = await fetchOnce(address, { ...options, headers });
    if (!response.headers.has("X-Repair-Coming") || Date.now() - began > PATIENCE_MS) return response;
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
};
