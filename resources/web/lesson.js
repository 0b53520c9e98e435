
const lesson = showSteps(document.querySelector(".lesson"), {
  turned(index) {
    history.replaceState(null, "", `${location.href.split("#")[0]}#step-${index + 1}`);
  },
  ended: () => lesson.turnTo(0, "before"),
});

function followAddress() {
  const index = all(document, ".step").findIndex((step) => `#${step.id}` === location.hash);
  lesson.turnTo(Math.max(0, index), "before");
}
window.addEventListener("hashchange", followAddress);
followAddress();
