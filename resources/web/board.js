"use strict";
// Puts prepared views on show. It works nothing out: every word and figure is already in the page.

const all = (root, selector) => [...root.querySelectorAll(selector)];

const views = new Map();

function fill(holder, number) {
  if (holder.dataset.view === String(number)) return;
  holder.dataset.view = number;
  holder.replaceChildren(views.get(number).cloneNode(true));
}

class Board {
  constructor(element) {
    this.element = element;
    this.plans = JSON.parse(element.dataset.plans);
    this.slider = element.querySelector("input[type=range]");
    this.added = new Set();  // panes that the reader asked for
    this.everyPane = false;
    this.slider.addEventListener("input", () => this.slide());
    this.slider.addEventListener("pointerdown", () => (this.pointed = true));
    this.slider.addEventListener("keydown", () => (this.pointed = false));
    this.slider.addEventListener("pointerup", () => setTimeout(() => (this.pointed = false)));
    element.addEventListener("click", (event) => this.pick(event.target.closest("[data-token]")));
    element.addEventListener("keydown", (event) => this.stepToken(event));
    this.arrange("after");
  }

  get stop() {
    return this.plan.stops[this.at];
  }

  arrange(name, near) {
    this.plan = this.plans[name];
    this.added.clear();
    this.show(near === undefined ? this.plan.start : this.nearest(near));
  }

  nearest(place) {
    const distances = this.plan.stops.map((stop) => Math.abs(stop.at - place));
    return distances.indexOf(Math.min(...distances));
  }

  // A pointer goes to the nearest stop. A key or a screen reader moves one notch: to the next stop.
  slide() {
    const place = this.slider.valueAsNumber, moved = place - this.stop.at;
    const next = Math.min(Math.max(this.at + moved, 0), this.plan.stops.length - 1);
    // What stands above the handle follows it, and may change its height. The handle stays put.
    const top = this.slider.getBoundingClientRect().top;
    this.show(!this.pointed && Math.abs(moved) === 1 ? next : this.nearest(place));
    window.scrollBy({ top: this.slider.getBoundingClientRect().top - top, behavior: "instant" });
  }

  show(at = this.at) {
    this.at = at;
    const { plan, stop } = this;
    for (const pane of all(this.element, "[data-pane]")) {
      const name = pane.dataset.pane;
      const wanted = this.everyPane || plan.shown.includes(name) || this.added.has(name);
      const shown = wanted && name in stop.views;
      pane.classList.toggle("off", !shown);
      pane.classList.toggle("featured", name === plan.featured);
      pane.classList.toggle("lead", name === plan.leading.at(-1));
      pane.classList.toggle("beside", name === plan.leading.at(-2));
      if (shown) fill(pane.firstElementChild, stop.views[name]);
    }
    const guide = stop.guide ?? this.plans.after.stops[this.plans.after.start].guide ?? {};
    for (const [name, number] of Object.entries(guide)) {
      fill(this.element.parentNode.querySelector(`[data-guide=${name}]`), number);
    }
    this.element.classList.toggle("slides", plan.stops.length > 1);
    this.slider.value = stop.at;
    this.slider.setAttribute("aria-valuetext", stop.says);
  }

  // A token that is picked anywhere is picked everywhere.
  pick(chip) {
    if (!chip) return;
    this.added.add("next_token");
    this.show();
    const place = [...chip.parentNode.children].indexOf(chip);
    for (const other of all(this.element, "[data-token]")) {
      const picked = other.parentNode.children[place] === other;
      other.setAttribute("aria-pressed", picked);
      other.tabIndex = picked ? 0 : -1;
    }
    const pane = this.element.querySelector("[data-pane=next_token]");
    fill(pane.querySelector(".token-view"), Number(chip.dataset.token));
    for (const part of [pane, ...all(pane, ".bars, [aria-pressed=true]")]) {
      part.scrollIntoView({ block: "nearest", behavior: "instant" });
    }
  }

  stepToken(event) {
    const sides = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" };
    const side = sides[event.key];
    if (!side || !event.target.matches("[data-token]")) return;
    event.preventDefault();
    event.target[side]?.focus({ preventScroll: true });
    this.pick(event.target[side]);
  }
}

// Brings the boards under `root` to life. Those of an earlier root must have left the page.
function boardsIn(root) {
  views.clear();
  for (const holder of all(root, "[data-view]")) {
    const view = document.createDocumentFragment();
    view.append(...(holder.content ?? holder).cloneNode(true).childNodes);
    views.set(Number(holder.dataset.view), view);
  }
  return all(root, ".board").map((element) => new Board(element));
}

document.documentElement.classList.add("live");
