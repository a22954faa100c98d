// The video follows the cursor, the cursor follows the video, and a track's events can be played.
import { $, api, el } from "/web/helpers.js";
import { axis, on, recordingAt, reveal, rowOf, set, state, timeText } from "./state.js";
import { createWindow } from "./windows.js";

// Played from its very end, a video starts again.
const LAST_MOMENT = 0.02;
const video = el("video", { controls: true, preload: "auto" });
const status = el("p", { class: "muted clip" });
const panel = createWindow("video", { right: "20px", bottom: "60px", width: "380px" }, stop);
panel.body.append(video, status);

let recording = null;
let playlist = null;
const axisTime = () => video.currentTime - state.videoOffset + axis.offsets[recording];

function stop() {
  playlist = null;
  video.pause();
}

/** The stretch of the axis that the video of a recording shows. Null if it cannot be played. */
async function load(place) {
  if (place !== recording) {
    recording = place;
    video.src = `/api/videos/${place}`;
  }
  if (!video.readyState && !video.error) {
    await new Promise((done) => ["loadedmetadata", "error"].forEach((name) => video.addEventListener(name, done, { once: true })));
  }
  const start = axis.offsets[place] - state.videoOffset;
  return video.error || place !== recording ? null : [start, start + video.duration];
}

async function seek(time) {
  const place = recordingAt(time);
  const hasVideo = state.videos.includes(place);
  const shown = hasVideo && (await load(place));
  if (shown === null) return;
  video.hidden = !shown || time < shown[0] || time >= shown[1];
  status.textContent = !hasVideo ? `${axis.names[place]} has no video.`
    : !video.hidden ? axis.names[place]
    : time < shown[0] ? `The video starts at ${timeText(shown[0])}.` : `The video ends at ${timeText(shown[1])}.`;
  if (video.hidden) video.pause();
  else video.currentTime = time - shown[0];
}

/** Play the track's events from `number` on, leaving out those that the video does not reach. */
async function play(key, number = 0, played = 0, after = -1) {
  const asked = (playlist = { key, played });
  video.pause();
  const event = await api(`/api/rows/${key}/playable?number=${number}&after=${after}`);
  if (playlist !== asked) return;
  panel.open("Video");
  if (event.number === undefined) {
    const left = event.count > played ? ` The video does not reach ${event.count - played} more.` : "";
    status.textContent = `Played ${played} event${played === 1 ? "" : "s"} of ${rowOf(key).id}.${left}`;
    return stop();
  }
  const place = recordingAt(event.start);
  const shown = await load(place);
  if (playlist !== asked) return;
  if (!shown) return stop();
  const skipTo = (time) => play(key, event.number + 1, played, Math.min(time, axis.offsets[place] + axis.lengths[place]));
  if (event.end <= shown[0]) return skipTo(shown[0]);
  if (event.start >= shown[1] - LAST_MOMENT) return skipTo(Infinity);
  video.hidden = false;
  video.currentTime = Math.max(event.start - shown[0], 0);
  reveal(event.start, event.end);
  status.textContent = `Event ${event.number + 1} of ${event.count} in ${rowOf(key).id}`;
  Object.assign(playlist, { number: event.number, end: event.end });
  video.play().catch(() => {}); // a later seek or pause interrupts it, and `error` reports the rest
}

function follow() {
  if (video.hidden || recording === null) return;
  const time = axisTime();
  if (playlist?.end !== undefined && (time >= playlist.end || video.ended)) {
    return play(playlist.key, playlist.number + 1, playlist.played + 1);
  }
  const within = time >= axis.offsets[recording] && time <= axis.offsets[recording] + axis.lengths[recording];
  if (!within) return;
  set("cursor", { tolerance: 0.1, ...state.cursor, time });
  if (!video.paused) reveal(time);
}

let frame = 0;
function followEachFrame() {
  cancelAnimationFrame(frame);
  if (video.paused) return;
  follow();
  frame = requestAnimationFrame(followEachFrame);
}

function open() {
  panel.open("Video");
  seek(state.cursor?.time ?? axis.offsets[state.videos[0]] + Math.max(-state.videoOffset, 0));
}

if (state.videos.length) {
  Object.assign($("#video"), { hidden: false, onclick: open });
  video.addEventListener("playing", followEachFrame);
  video.addEventListener("ended", follow);
  video.addEventListener("seeked", follow); // scrubbing moves the cursor
  video.addEventListener("error", () => (status.textContent = "This browser cannot play the file. Convert it to MP4 (H.264) or WebM."));
  on("play", (key) => play(key));
  on("clicked", (time) => {
    playlist = null;
    if (panel.isOpen) seek(time);
  });
  open();
}
