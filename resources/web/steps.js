
// Shows one step at a time: first as it is before its action, and then after.
//
// `root` is a lesson's element, fresh in the page. `listener.turned(index, phase)` hears of every
// turn, and `listener.ended()` of a press on the last button. The caller makes the first turn with
// `turnTo(index, "before" or "after")`, and calls `close()` before it takes `root` away. The address,
// and what the guesses and the explanation hold, are the caller's.
function showSteps(root, listener) {
  const boards = boardsIn(root), closing = new AbortController(), { signal } = closing;
  const steps = all(root, ".step"), pips = all(root, ".pips a");
  const [back, retry, solve, forward] = all(root, ".turning button");
  const everyPane = root.querySelector(".every input");
  let index = 0, phase = "after";
  let marks = null;  // in a challenge, a bit for each of the reader's own marks, once they try it

  function turnTo(to, wanted, near) {
    const turned = to !== index, step = steps[to], board = boards[to];
    const acted = !turned && phase === "before" && wanted === "after";
    const focused = document.activeElement;
    for (const definition of all(root, ":popover-open")) definition.hidePopover();
    if (turned) {  // a step out of view is as it should be on paper
      boards[index].everyPane = false;
      boards[index].arrange("after");
      marks = null;
    }
    index = to;
    phase = wanted in board.plans ? wanted : "after";
    board.everyPane = everyPane.checked;
    board.arrange(attempt() in board.plans ? attempt() : phase, near);
    steps.forEach((each) => each.classList.toggle("current", each === step));
    step.dataset.phase = phase;
    pips.forEach((pip, at) => {
      pip.classList.toggle("passed", at <= index);
      pip.setAttribute("aria-current", at === index ? "step" : "false");
    });
    const guide = step.querySelector(".guide"), result = step.querySelector(".result");
    forward.textContent = step.dataset[phase];
    back.disabled = index === 0 && (phase === "before" || !board.plans.before);
    retry.hidden = !(canBeTried() && phase === "after" && result?.matches(".surprise"));
    solve.hidden = retry.hidden && !(canBeTried() && phase === "before");
    root.querySelector("[role=status]").textContent = ((acted && result) || guide).innerText;
    listener.turned(index, phase);
    if (marks !== null) unfold(board);
    window.scrollTo(0, 0);
    fit(step);
    if (acted && result) reveal(result.querySelector("p") ?? result, guide);
    // The keyboard goes on from the step's words when what it was on has gone.
    const lost = !focused.isConnected || focused.disabled || !focused.getClientRects().length;
    if (lost && focused !== document.body) guide.focus({ preventScroll: true });
  }

  const attempt = () => `${phase}-${marks}`;
  const canBeTried = () => "before-0" in boards[index].plans;

  function unfold(board) {
    for (const fold of all(board.element, "details:has(.offers)")) fold.open = true;
  }

  const moves = {
    act() {
      forward.focus({ preventScroll: true });
      turnTo(index, "after");
    },
    forward(click) {
      if (click && phase === "before") marks ??= 0;  // a clicker gets the lesson's own solution
      if (phase === "before") return turnTo(index, "after");
      if (index + 1 === steps.length) return click && listener.ended();
      turnTo(index + 1, "before");
      // Tab leads from the words to what the step asks for, and Enter can't skip it.
      const asks = canBeTried() || steps[index].querySelector("fieldset, textarea");
      if (asks && click?.detail === 0) steps[index].querySelector(".guide").focus();
    },
    back() {
      if (phase === "after" && boards[index].plans.before) turnTo(index, "before");
      else if (index > 0) turnTo(index - 1, "after");
    },
    retry: () => turnTo(index, "before"),
    solve() {
      marks = null;
      forward.focus({ preventScroll: true });
      turnTo(index, "after");
    },
    mark({ target }) {
      const board = boards[index], top = target.getBoundingClientRect().top;
      marks ^= 1 << target.dataset.mark;
      board.arrange(attempt());
      unfold(board);
      // The stack is drawn afresh, and the button stays as near to the finger as it can.
      const button = board.element.querySelector(`[data-mark="${target.dataset.mark}"]`);
      button.closest(".rows").scrollTop += button.getBoundingClientRect().top - top;
      button.focus();
    },
  };

  root.addEventListener("click", (event) => {
    const pip = pips.indexOf(event.target);
    if (pip >= 0) {
      event.preventDefault();
      turnTo(pip, "before");
    }
    // The second half of a double click would skip what the first has just shown.
    if (event.detail !== 2) moves[event.target.dataset.does]?.(event);
  });

  // A clicker sends the page keys or the arrows. A text keeps the arrows, and so does a slider or
  // a token that Tab has reached, but not one that was pointed at. Up and down choose a guess.
  const keys = { ArrowRight: "forward", PageDown: "forward", ArrowLeft: "back", PageUp: "back" };
  const nudges = { "[": -1, "]": 1 }, stepped = "[type=range], [data-token]";
  let pointed = false;
  root.addEventListener("pointerdown", (event) => (pointed = !!event.target.closest(stepped)));
  document.addEventListener("keydown", (event) => {
    const { key, target } = event, board = boards[index], typing = target.matches("textarea");
    if (key === "Tab") pointed = false;
    if (key in nudges && !typing && !event.metaKey && board.plan.stops[board.at + nudges[key]]) {
      board.show(board.at + nudges[key]);
      letGo(board);
    }
    const kept = key.startsWith("Arrow") && (typing || (!pointed && target.matches(stepped)));
    const chord = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
    if (!(key in keys) || kept || chord) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat) moves[keys[key]]();
  }, { signal, capture: true });

  // Letting go of the slider at a cut that does what the step asks is as good as its button.
  const letGo = (board) => board.stop.solves && turnTo(index, "after", board.stop.at);
  for (const board of boards) {
    for (const end of ["pointerup", "touchend", "keyup"]) {
      board.slider.addEventListener(end, () => board === boards[index] && letGo(board));
    }
  }

  window.addEventListener("resize", () => fit(steps[index]), { signal });
  const additions = new MutationObserver(() => fit(steps[index]));  // such as the caller's warning
  for (const guide of all(root, ".guide")) additions.observe(guide, { childList: true });

  everyPane.addEventListener("change", () => {
    boards[index].everyPane = everyPane.checked;
    boards[index].show();
    fit(steps[index]);
  });

  window.addEventListener("beforeprint", () => {
    const board = boards[index], was = [phase, board.stop.at];
    for (const definition of all(root, ":popover-open")) definition.hidePopover();
    board.everyPane = false;
    board.arrange("after");
    window.addEventListener("afterprint", () => turnTo(index, ...was), { once: true, signal });
  }, { signal });

  return { turnTo, close: () => closing.abort() };
}
