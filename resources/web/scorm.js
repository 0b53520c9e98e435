
// A store in a SCORM 1.2 learning system, which is also told where the student is and whether the
// course is complete. Returns undefined if no system opened the page.
function learningSystemStore(course, browser, troubles) {
  const ROOM = 4096, VERSION = 1, PAUSE = 1000;  // of cmi.suspend_data; its format; ms to a commit
  const api = apiAbove(window) ?? apiAbove(openerOfTop());
  if (String(api?.LMSInitialize("")) !== "true") return undefined;

  const read = (name) => String(api.LMSGetValue(`cmi.${name}`) ?? "");
  const began = Date.now(), unsent = new Map(), values = resumed();
  const student = read("core.student_id");
  let timer, finished = false;

  function apiAbove(frame) {
    for (; frame; frame = frame.parent === frame ? null : frame.parent) {
      try {
        if (frame.API) return frame.API;
      } catch {
        // A frame of another site can't be asked, but one above it may be ours.
      }
    }
  }

  function openerOfTop() {
    return window.opener ?? window.top.opener;
  }

  function resumed() {
    try {
      const [version, stored] = JSON.parse(read("suspend_data"));
      return version === VERSION ? { ...stored } : {};
    } catch {
      return {};
    }
  }

  function write(name, value) {
    unsent.set(name, value);
    timer ??= setTimeout(commit, PAUSE);
  }

  function commit() {
    timer = clearTimeout(timer);
    if (finished || !unsent.size) return;
    const replies = [...unsent].map(([name, value]) => api.LMSSetValue(`cmi.${name}`, value));
    const taken = [...replies, api.LMSCommit("")].every((reply) => String(reply) === "true");
    if (taken) unsent.clear();
    troubles("refused", !taken);
  }

  // A text that doesn't fit stays in this browser. The system keeps the time at which it was
  // typed, so that an older text in another browser is never taken for it.
  const spare = (key) => `${course}:${student}:${key}`;
  const bytes = (value) => new TextEncoder().encode(JSON.stringify(value)).length;
  const overflowing = () => Object.keys(values).filter((key) => typeof values[key] === "number");

  function get(key) {
    if (typeof values[key] !== "number") return values[key];
    const kept = browser.get(spare(key));
    return kept?.at >= values[key] ? kept.text : undefined;
  }

  function set(key, value) {
    if (typeof values[key] === "number") browser.set(spare(key), undefined);
    if (value === undefined) delete values[key];
    else values[key] = value;
    const texts = Object.keys(values).filter((each) => typeof values[each] === "string");
    texts.sort((one, other) => bytes(values[one]) - bytes(values[other]));
    while (texts.length && bytes([VERSION, values]) > ROOM) {  // some systems count bytes
      const longest = texts.pop(), at = Math.floor(Date.now() / 1000);
      browser.set(spare(longest), { at, text: values[longest] });
      values[longest] = at;
    }
    write("suspend_data", JSON.stringify([VERSION, values]));
    probe();
  }

  function probe() {
    const here = overflowing().map((key) => get(key) !== undefined);
    troubles("full", here.includes(true));
    troubles("elsewhere", here.includes(false));
  }

  function finish() {
    if (finished) return;
    const seconds = Math.round((Date.now() - began) / 1000);
    const parts = [Math.min(seconds / 3600, 9999), (seconds / 60) % 60, seconds % 60];
    write("core.session_time", parts.map((n) => String(Math.floor(n)).padStart(2, "0")).join(":"));
    commit();
    finished = true;
    api.LMSFinish("");
  }

  // A course that was once complete stays so, even if the student starts again.
  let complete = ["completed", "passed"].includes(read("core.lesson_status"));
  if (!complete) write("core.lesson_status", "incomplete");
  write("core.exit", "suspend");
  commit();
  // Some systems close their own session as the page begins to go, and a phone may never say.
  window.addEventListener("beforeunload", commit);
  document.addEventListener("visibilitychange", commit);
  window.addEventListener("pagehide", finish);
  window.addEventListener("pageshow", (event) => event.persisted && location.reload());

  return {
    get, set, probe,
    name: read("core.student_name"),
    bookmark: read("core.lesson_location"),
    report(bookmark, done) {
      write("core.lesson_location", bookmark);
      if (!done || complete) return;
      complete = true;
      write("core.lesson_status", "completed");
      commit();
    },
  };
}
