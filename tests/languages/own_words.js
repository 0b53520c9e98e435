// Every text of the page that is in the page's own language, whether it is in view now or later.
() => {
  const found = [], own = document.documentElement.lang;
  const SPOKEN = ["aria-label", "aria-valuetext", "title", "placeholder"];
  function walk(node, lang) {
    if (node.nodeType === Node.TEXT_NODE && lang === own) found.push(node.data);
    if (node.nodeType === Node.ELEMENT_NODE) {
      if (node.matches("script, style, noscript, code, .fact")) return;
      lang = node.getAttribute("lang") ?? lang;
      found.push(...SPOKEN.map((name) => node.getAttribute(name) ?? ""));
      found.push(node.dataset.before ?? "", node.dataset.after ?? "");
      for (const plan of Object.values(JSON.parse(node.dataset.plans ?? "{}"))) {
        found.push(...plan.stops.map((stop) => stop.says));
      }
    }
    for (const child of (node.content instanceof Node ? node.content : node).childNodes) {
      walk(child, lang);
    }
  }
  walk(document.documentElement, own);
  return [...new Set(found)];
}
