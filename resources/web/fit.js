
// Fits a step to the screen, by what only a script can measure. The styles do the rest.

const TYPE_SIZES = [15, 14, 13, 12];
// The ticks and the small print may be a scroll away. These may not.
const ESSENTIAL = "[data-guide=text] > p, .aside.until, fieldset, textarea, .result > :is(h3, p)";
// In a stack that is too long for its pane, the first of these that it has is brought into view.
const TELLING = [
  ".offers", ".heated.w1000", ".line.chosen", ".line.user:has(.id)", ".line.gone",
  ".line.whole.system", ".written",
];

const scrolls = (box) =>
  box.scrollHeight > box.clientHeight + 1 && getComputedStyle(box).overflowY === "auto";

// Not scrollIntoView, which would also move the site around an iframe.
function reveal(element, scroller) {
  const inner = element.getBoundingClientRect(), outer = scroller.getBoundingClientRect();
  const toItsEnd = Math.max(0, inner.bottom - outer.bottom + 3);
  scroller.scrollTop += Math.min(inner.top - outer.top - 3, toItsEnd);
}

// The words take the largest type in which they fit. If none does, they take room from the panes.
function fitWords(guide) {
  const last = guide.matches(".last *"), parts = all(guide, last ? "*" : ESSENTIAL);
  const feet = () => parts.map((part) => part.getBoundingClientRect().bottom);
  const needed = () => Math.max(...feet()) - guide.getBoundingClientRect().top + 7;
  guide.style.removeProperty("--needed");
  guide.scrollTop = 0;
  for (const size of last ? TYPE_SIZES.slice(0, 1) : TYPE_SIZES) {
    guide.style.setProperty("--type", `${size}px`);
    if (needed() <= guide.offsetHeight + 1) break;
  }
  guide.style.setProperty("--needed", `${needed()}px`);
}

// A pane whose rows are cut off gets its neighbour's spare width, and then the panes close up.
function fitPanes(board) {
  const cutOff = (selector) => all(board, selector).some(scrolls);
  const stack = board.querySelector("[data-pane=stack]"), { classList } = board;
  classList.remove("wide-chat", "wide-stack", "tight");
  const [chatIsCut, stackIsCut] = ["chat", "stack"].map((name) => cutOff(`[data-pane=${name}] .rows`));
  if (stack.querySelector(".offers") || (stackIsCut && !chatIsCut)) classList.add("wide-stack");
  else if (chatIsCut && !stackIsCut && !stack.matches(".featured")) classList.add("wide-chat");
  if (cutOff(".pane, .rows")) classList.add("tight");
  board.style.setProperty("--taken", `${board.querySelector(".lead")?.offsetHeight ?? 0}px`);
}

function fit(step) {
  const board = step.querySelector(".board");
  for (const scroller of [board, ...all(board, ".pane")]) scroller.scrollTop = 0;
  fitWords(step.querySelector(".guide"));
  fitPanes(board);
  const rows = board.querySelector("[data-pane=stack].featured .rows");
  const telling = TELLING.flatMap((kind) => (rows ? all(rows, kind) : []));
  const row = telling.find((each) => !each.matches("details:not([open]) > :not(summary)"));
  if (row) reveal(row, rows);
  const token = board.querySelector("[data-pane=next_token] [aria-pressed=true]");
  if (token) reveal(token, token.parentNode);
  // Not every browser lets the keyboard reach a box that scrolls.
  for (const box of all(step, ".guide, .board, .pane, .draft p, .draft + .meaning")) {
    if (scrolls(box)) box.tabIndex = 0;
    else if (box.matches(".guide")) box.tabIndex = -1;
    else box.removeAttribute("tabindex");
  }
}
