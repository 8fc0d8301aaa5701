// The plain player of an embedded film. Its picture and its sound may be apart, and each is one file or many parts.

(() => {
  const SECONDS_AHEAD = 30;
  const video = document.querySelector("video");
  const audio = document.querySelector("audio");
  const film = JSON.parse(video.getAttribute("data-film"));

  const fail = () => (document.querySelector("[role=alert]").hidden = false);
  const next = (target, ...types) =>
    new Promise((resolve) => {
      const listening = new AbortController();
      const end = () => resolve(listening.abort());
      for (const type of types) target.addEventListener(type, end, { signal: listening.signal });
    });

  // With a Range header, the service worker hands a file on without rewriting it.
  async function download(url, [first, last] = [0, ""]) {
    const response = await fetch(url, { headers: { Range: `bytes=${first}-${last}` } });
    if (!response.ok) throw new Error(`${url} is not in the archive`);
    const bytes = await response.arrayBuffer();
    return response.status === 200 && last ? bytes.slice(first, last + 1) : bytes;
  }

  async function bytesOf(part) {
    const bytes = await download(part.url, part.range);
    if (!part.key) return bytes;
    const key = await crypto.subtle.importKey("raw", await download(part.key), "AES-CBC", false, ["decrypt"]);
    const iv = Uint8Array.from(part.iv.match(/../g), (pair) => parseInt(pair, 16));
    return crypto.subtle.decrypt({ name: "AES-CBC", iv }, key, bytes);
  }

  // Platforms often leave the codecs unstated, so they are read from a track's first bytes.
  function typeOf(bytes, track) {
    const start = new Uint8Array(bytes.slice(0, 8192));
    const text = String.fromCharCode(...start);
    const named = (codecs) => Object.keys(codecs).filter((mark) => text.includes(mark)).map((mark) => codecs[mark]);
    if (text.startsWith("ID3") || start[0] === 0xff) return "audio/aac";
    if (start[0] === 0x47) {
      const codecs = [track.vcodec !== "none" && "avc1.4d401f", track.acodec !== "none" && "mp4a.40.2"];
      return `video/mp2t; codecs="${codecs.filter(Boolean)}"`;
    }
    const [vp9, av1] = ["vp09.00.10.08", "av01.0.04M.08"];
    if (start[0] === 0x1a) {
      return `video/webm; codecs="${named({ V_VP8: "vp8", V_VP9: vp9, V_AV1: av1, A_OPUS: "opus", A_VORBIS: "vorbis" })}"`;
    }
    const codecs = { avcC: "avc1.4d401f", hvcC: "hvc1.1.6.L93.B0", vpcC: vp9, av1C: av1, mp4a: "mp4a.40.2", dOps: "opus" };
    return `video/mp4; codecs="${named(codecs)}"`;
  }

  // Returns a track's header, if it has one, and its other parts with the time at which each starts.
  function timeline({ fragments }) {
    const header = fragments.length > 1 && !fragments[0].duration ? fragments[0] : null;
    const parts = fragments.slice(header ? 1 : 0);
    let seconds = 0;
    for (const part of parts) {
      part.start = seconds;
      seconds += part.duration || (film.duration || 0) / parts.length;
    }
    return { header, parts, seconds };
  }

  async function change(buffer, action) {
    action();
    await next(buffer, "updateend");
  }

  async function append({ buffer }, part) {
    const bytes = await bytesOf(part);
    if (buffer.mode === "sequence") buffer.timestampOffset = part.start; // bare sound carries no times
    await change(buffer, () => buffer.appendBuffer(bytes));
  }

  // Keeps a track's buffer filled from the present moment on.
  async function feed(element, track, onEnd) {
    const { buffer, parts } = track;
    let index = 0;
    let hasSought = element.currentTime > 0;
    element.addEventListener("seeking", () => (hasSought = true));
    while (!element.error) {
      const now = element.currentTime;
      if (hasSought) {
        hasSought = false;
        track.hasEnded = false;
        index = Math.max(0, parts.findLastIndex((part) => part.start <= now) - 1); // stated times are rough
        await change(buffer, () => buffer.remove(0, Infinity));
        buffer.abort();
      } else if (index < parts.length && parts[index].start < now + SECONDS_AHEAD) {
        await append(track, parts[index++]);
      } else {
        track.hasEnded = index === parts.length;
        onEnd();
        await next(element, "timeupdate", "seeking");
      }
    }
  }

  async function stream(element, formats) {
    const source = new (self.MediaSource ?? self.ManagedMediaSource)();
    element.disableRemotePlayback = true;
    element.src = URL.createObjectURL(source);
    await next(source, "sourceopen");
    const tracks = formats.map(timeline);
    const starts = await Promise.all(tracks.map(({ header, parts }) => bytesOf(header ?? parts[0])));
    source.duration = Math.max(...tracks.map((track) => track.seconds)) || Infinity;
    tracks.forEach((track, number) => (track.buffer = source.addSourceBuffer(typeOf(starts[number], formats[number]))));
    // A stream's own clock need not start at 0, and only its first part tells.
    await Promise.all(
      tracks.map(async (track, number) => {
        if (track.header) await change(track.buffer, () => track.buffer.appendBuffer(starts[number]));
        await append(track, track.parts[0]);
      }),
    );
    const timed = tracks.filter(({ buffer }) => buffer.mode === "segments" && buffer.buffered.length);
    const origin = Math.min(...timed.map(({ buffer }) => buffer.buffered.start(0)));
    for (const { buffer } of origin > 0.1 ? timed : []) {
      await change(buffer, () => buffer.remove(0, Infinity));
      buffer.abort();
      buffer.timestampOffset = -origin;
    }
    const end = () => source.readyState === "open" && tracks.every((track) => track.hasEnded) && source.endOfStream();
    await Promise.all(tracks.map((track) => feed(element, track, end)));
  }

  function play(element, formats) {
    element.addEventListener("error", fail);
    if (formats[0].fragments) stream(element, formats).catch(fail);
    else element.src = formats[0].url;
  }

  // The sound follows the picture. A video element without sound of its own offers no volume.
  function accompany() {
    const follow = () => {
      const isRunning = !video.paused && !video.seeking && video.readyState > 2;
      const slack = isRunning ? 0.25 : 0.05;
      if (!audio.seeking && Math.abs(audio.currentTime - video.currentTime) > slack) audio.currentTime = video.currentTime;
      Object.assign(audio, { playbackRate: video.playbackRate, volume: video.volume, muted: video.muted });
      if (!isRunning) audio.pause();
      else if (audio.paused && !audio.ended) audio.play().catch(() => {}); // a pause may overtake it
    };
    for (const type of ["playing", "pause", "waiting", "seeking", "seeked", "timeupdate", "ratechange", "volumechange"]) {
      video.addEventListener(type, follow);
    }
    const volume = document.querySelector("input");
    volume.parentElement.hidden = false;
    volume.addEventListener("input", () => (video.volume = volume.value));
  }

  async function addSubtitles([language, [format]]) {
    const read = async (part) => new TextDecoder().decode(await bytesOf(part));
    const texts = format.data ? [format.data] : await Promise.all((format.fragments ?? [format]).map(read));
    // SubRip differs from WebVTT in its header and its decimal comma.
    const cues = texts.map((text) => text.replace(/^WEBVTT.*(\r?\n.+)*/, "").replace(/(:\d\d),(\d{3})/g, "$1.$2"));
    const track = Object.assign(document.createElement("track"), { srclang: language, label: format.name || language });
    track.src = URL.createObjectURL(new Blob([["WEBVTT", ...cues].join("\n\n")], { type: "text/vtt" }));
    video.append(track);
  }

  const [picture, sound] = film.formats;
  if (!sound || (picture.fragments && sound.fragments)) {
    play(video, film.formats);
  } else {
    play(video, [picture]);
    play(audio, [sound]);
    accompany();
  }
  Promise.allSettled(Object.entries(film.subtitles ?? {}).map(addSubtitles));
})();
