// Goes through a lesson with Page Down, and lists what a reader needs but can't see, such as
// "4 before: .handle". It judges by what is drawn, and knows nothing of how the page is laid out.
(onSlides) => {
  const all = (root, selector) => [...root.querySelectorAll(selector)];
  const drawn = (root, selector) => all(root, selector).filter((each) => each.checkVisibility());
  const box = (element) => element.getBoundingClientRect();

  // The height of it that isn't cut off by the screen, by a box that scrolls or by the buttons.
  function seen(element) {
    let { top, bottom, left, right } = box(element);
    if (left < -1 || right > innerWidth + 1) return 0;
    const bar = document.querySelector(".turning");
    const under = !bar.contains(element) && left < box(bar).right && right > box(bar).left;
    [top, bottom] = [Math.max(top, 0), Math.min(bottom, under ? box(bar).top : innerHeight)];
    for (let each = element.parentElement; each !== document.body; each = each.parentElement) {
      if (getComputedStyle(each).overflowY === "visible") continue;
      [top, bottom] = [Math.max(top, box(each).top), Math.min(bottom, box(each).bottom)];
    }
    return bottom - top;
  }

  // For each selector, how many pixels of a tall one are enough.
  const WHOLE = Infinity;
  const WORDS = { "h2, [data-guide=text] > p, label, textarea, .outcome, .result > :is(h3, p)": WHOLE };
  const TOKEN = { "[aria-pressed=true], .bars li": WHOLE };
  const POINTED_AT = {
    chat: { ".answer.own": 60 },
    stack: { ".rows > div": 100 },
    budget: { ".legend, .plot, .track, .handle": WHOLE },
    next_token: TOKEN,
    cache: { ".cells": WHOLE },
    memory: { ".entries": 48 },
    compaction: { ".summary": 48 },
    why: { ".verdict": WHOLE },
  };

  const faults = [];
  for (let last = ""; ; ) {
    const step = document.querySelector(".step.current"), phase = step.dataset.phase;
    const place = `${step.id.replace("step-", "")} ${phase}`;
    if (place === last) return [...new Set(faults)];
    last = place;
    const fault = (what) => faults.push(`${place}: ${what}`);
    const need = (root, wanted) => Object.entries(wanted).forEach(([selector, enough]) => {
      for (const each of drawn(root, selector)) {
        if (seen(each) < Math.min(box(each).height, enough) - 1.5) {
          fault(`${root.dataset.pane ?? ""} ${each.className || each.localName}`.trim());
        }
      }
    });
    const pane = (name) => step.querySelector(`[data-pane=${name}]`);

    need(step.querySelector(".guide"), WORDS);
    need(document.querySelector(".turning"), { button: WHOLE });
    const [draft] = drawn(step, ".draft p"), [featured] = drawn(step, ".featured");
    if (draft && phase === "before") need(pane("chat"), { ".draft p": 48 });
    else if (featured) need(featured, POINTED_AT[featured.dataset.pane]);
    const { before } = JSON.parse(step.querySelector(".board").dataset.plans);
    if (before?.stops.some((stop) => stop.solves)) {
      need(pane("budget"), POINTED_AT.budget);
      need(pane("chat"), POINTED_AT.chat);
    }

    for (const plot of drawn(step, ".plot")) {
      const above = box(drawn(plot.parentNode, ".legend")[0]).bottom;
      const parts = drawn(plot, ".growth i, .growth span, .here b, .cliff");
      if (box(plot).height < 20) fault("the plot is flat");
      if (parts.some((each) => box(each).top < above - 3)) fault("the plot is drawn over words");
    }
    if (document.documentElement.scrollWidth > innerWidth) fault("the page is too wide");
    for (const each of drawn(step, ".guide, .pane, .rows")) {
      const spills = getComputedStyle(each).overflowY === "visible"
        && each.scrollHeight > each.clientHeight + 1;
      if (spills || each.scrollWidth > each.clientWidth + 1) {
        fault(`${each.dataset.pane ?? each.className} overflows`);
      }
    }

    // A room can't scroll a slide.
    for (const each of onSlides ? drawn(step, ".guide, .board, .pane, .rows, .chips") : []) {
      const cut = each.scrollHeight - each.clientHeight, name = each.closest(".pane")?.dataset.pane;
      if (cut > 2 && !step.matches(".last")) fault(`${name ?? each.className} is clipped by ${cut}`);
    }

    // The longest guess makes the longest outcome.
    drawn(step, ".guide label").sort((a, b) => b.innerText.length - a.innerText.length)[0]?.click();
    const token = drawn(step, "[data-token]").at(-1);
    if (token) {
      token.scrollIntoView({ block: "nearest" });
      token.click();
      const known = faults.length;
      need(pane("next_token"), TOKEN);
      if (faults.splice(known).length) fault("a picked token and its alternatives");
    }
    const key = { key: "PageDown", bubbles: true, cancelable: true };
    document.body.dispatchEvent(new KeyboardEvent("keydown", key));
  }
}
