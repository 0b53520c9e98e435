
// Shows one step at a time: first as it is before its action, and then after.
//
// `root` is a lesson's element, fresh in the page. `listener.turned(index, phase)` hears of every
// turn, and `listener.ended()` of a press on the last button. The caller makes the first turn with
// `turnTo(index, "before" or "after")`, and calls `close()` before it takes `root` away. The address,
// and what the guesses and the explanation hold, are the caller's.
function showSteps(root, listener) {
  const boards = boardsIn(root), closing = new AbortController(), { signal } = closing;
  const steps = all(root, ".step"), pips = all(root, ".pips a");
  const [back, forward] = all(root, ".turning button");
  const everyPane = root.querySelector(".every input");
  let index = 0, phase = "after";

  function turnTo(to, wanted, near) {
    const turned = to !== index, step = steps[to], board = boards[to];
    const acted = !turned && phase === "before" && wanted === "after";
    if (turned) {  // a step out of view is as it should be on paper
      boards[index].everyPane = false;
      boards[index].arrange("after");
    }
    index = to;
    phase = wanted in board.plans ? wanted : "after";
    board.everyPane = everyPane.checked;
    board.arrange(phase, near);
    steps.forEach((each) => each.classList.toggle("current", each === step));
    step.dataset.phase = phase;
    pips.forEach((pip, at) => {
      pip.classList.toggle("passed", at <= index);
      pip.setAttribute("aria-current", at === index ? "step" : "false");
    });
    forward.textContent = step.dataset[phase];
    back.disabled = index === 0 && (phase === "before" || !board.plans.before);
    const result = phase === "after" && step.querySelector(".result");
    const guide = step.querySelector(".guide"), news = acted && result;
    root.querySelector("[role=status]").textContent = (news || guide).innerText;
    // Not scrollIntoView, which would also move the site around an iframe.
    guide.scrollTop = news ? news.offsetTop - 60 : 0;
    if (news) window.scrollBy(0, news.getBoundingClientRect().top - 70);
    else if (turned) window.scrollTo({ top: 0, behavior: "instant" });
    listener.turned(index, phase);
  }

  const moves = {
    act: () => turnTo(index, "after"),
    forward() {
      if (phase === "before") turnTo(index, "after");
      else if (index + 1 < steps.length) turnTo(index + 1, "before");
      else listener.ended();
    },
    back() {
      if (phase === "after" && boards[index].plans.before) turnTo(index, "before");
      else if (index > 0) turnTo(index - 1, "after");
    },
  };

  root.addEventListener("click", (event) => {
    const pip = pips.indexOf(event.target);
    if (pip >= 0) {
      event.preventDefault();
      turnTo(pip, "before");
    }
    const does = event.target.dataset.does;
    if (does === "act") forward.focus({ preventScroll: true });
    moves[does]?.();
  });

  const keys = { ArrowRight: "forward", PageDown: "forward", ArrowLeft: "back", PageUp: "back" };
  document.addEventListener("keydown", (event) => {
    const move = keys[event.key], ownKeys = "textarea, [type=range], [type=radio]";
    const taken = event.defaultPrevented || event.target.matches(ownKeys);
    if (!move || taken || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (move === "back" || phase === "before" || index + 1 < steps.length) moves[move]();
  }, { signal });

  // Letting go of the slider at a cut that does what the step asks is as good as its button.
  for (const board of boards) {
    const letGo = () => board.stop.solves && turnTo(index, "after", board.stop.at);
    for (const end of ["pointerup", "touchend", "keyup"]) board.slider.addEventListener(end, letGo);
  }

  everyPane.addEventListener("change", () => {
    boards[index].everyPane = everyPane.checked;
    boards[index].show();
  });

  window.addEventListener("beforeprint", () => {
    const board = boards[index], was = [phase, board.stop.at];
    board.everyPane = false;
    board.arrange("after");
    window.addEventListener("afterprint", () => turnTo(index, ...was), { once: true, signal });
  }, { signal });

  return { turnTo, close: () => closing.abort() };
}
