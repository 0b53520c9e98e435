
// A store has `get(key)` and `set(key, value)` for JSON values, where undefined is no value.
// `troubles` is told, by the name of a sentence, of whatever keeps it from keeping them.

// Nothing is remembered here that the browser holds, so that two tabs never undo each other.
function browserStore(troubles) {
  const prefix = "willviz-1:", refused = new Map();

  function get(key) {
    if (refused.has(key)) return refused.get(key);
    try {
      return JSON.parse(localStorage.getItem(prefix + key)) ?? undefined;
    } catch {
      return undefined;
    }
  }

  function set(key, value) {
    try {
      if (value === undefined) localStorage.removeItem(prefix + key);
      else localStorage.setItem(prefix + key, JSON.stringify(value));
      refused.delete(key);
    } catch {
      refused.set(key, value);
    }
    troubles("blocked", refused.size > 0);
  }

  // The student is told before the first answer, and not after it.
  function probe() {
    set("probe", true);
    if (!refused.size) set("probe", undefined);
  }

  return { get, set, probe };
}
