
// Shows the index, one lesson or the student's answers, as the address says.
(() => {
  const plan = JSON.parse(document.getElementById("course").dataset.plan), { lessons } = plan;
  const index = document.querySelector("main.index"), mine = document.querySelector("main.mine");
  const warning = document.querySelector(".afresh"), nameBox = mine.querySelector("input");
  const shelved = all(document, ".shelved");
  shelved.forEach((holder) => holder.remove());
  const troubles = new Set();
  let open;  // the lesson in view, with its element and its steps

  const say = (name, values) => plan.words[name].replace(/\{(\w+)\}/g, (_, key) => values[key]);

  function paragraph(style, name) {
    const made = document.createElement("p");
    made.className = style;
    made.textContent = say(name);
    return made;
  }

  // In a lesson it is said on the step in view, and on the last, where the student types.
  function showTroubles() {
    for (const guide of open ? all(open.root, ".current .guide, .last .guide") : []) {
      if (!troubles.size || guide.querySelector(".troubles")) continue;
      const holder = document.createElement("div");
      holder.className = "troubles";
      holder.setAttribute("role", "alert");
      guide.prepend(holder);
    }
    for (const holder of all(document, ".troubles")) {
      holder.replaceChildren(...[...troubles].map((name) => paragraph("unkept", name)));
    }
  }

  function noteTrouble(name, isSo) {
    if (troubles.has(name) === isSo) return;
    troubles[isSo ? "add" : "delete"](name);
    showTroubles();
  }

  const browser = browserStore(noteTrouble);
  const system = plan.reports && learningSystemStore(plan.key, browser, noteTrouble);
  const store = system || browser, work = studentsWork(plan, store);
  noteTrouble("unconnected", plan.reports && !system);
  store.probe();

  const isDone = (lesson) => work.placeIn(lesson).done;

  function report() {
    if (system) system.report(open?.lesson.key ?? "", lessons.every(isDone));
  }

  function howFar(lesson) {
    const { step, done } = work.placeIn(lesson);
    if (done) return say("done");
    return work.begun(lesson) ? say("step", { step: step + 1, steps: lesson.steps }) : "";
  }

  function drawIndex() {
    const left = lessons.filter((lesson) => !isDone(lesson)), resume = index.querySelector(".resume");
    all(index, "li").forEach((entry, at) => {
      entry.querySelector(".far").textContent = howFar(lessons[at]);
      entry.classList.toggle("done", isDone(lessons[at]));
    });
    index.querySelector("progress").value = lessons.length - left.length;
    resume.hidden = !left.length;
    resume.textContent = say(lessons.some(work.begun) ? "goOn" : "start");
    if (left.length) resume.setAttribute("href", `#${(left.find(work.begun) ?? left[0]).address}`);
  }

  function drawAnswers() {
    const made = work.answers().flatMap((each) => each.guesses);
    const guesses = made.filter((each) => each.guess && each.answer);  // an open one isn't wrong
    const right = guesses.filter((each) => each.guess === each.answer).length;
    mine.querySelector(".score").textContent = say("score", { right, guesses: guesses.length });
    mine.querySelector(".signed").textContent = nameBox.value = work.name();
    all(mine, "section").forEach((section, at) => {
      const lesson = lessons[at], written = section.querySelector(".written");
      section.hidden = !work.begun(lesson);
      section.querySelector(".far").textContent = howFar(lesson);
      all(section, ".guessed").forEach((line, n) => {
        const asked = lesson.questions[n], { closed, choice } = work.guessAt(lesson, asked);
        const outcome = asked[closed ? "closed" : "open"][choice];
        line.textContent = outcome ?? say(closed ? "passed" : "notYet");
        line.classList.toggle("lacking", !outcome);
      });
      written.textContent = work.explanation(lesson) || say("unwritten");
      written.classList.toggle("lacking", !work.explanation(lesson));
    });
  }

  const choicesOf = (asked) => all(open.root, `[name=guess-${asked.index}]`);

  function drawGuesses() {
    for (const asked of open.lesson.questions) {
      const { closed, choice } = work.guessAt(open.lesson, asked), radios = choicesOf(asked);
      radios.forEach((radio, at) => Object.assign(radio, { checked: at === choice, disabled: closed }));
      const question = radios[0].closest("fieldset"), remark = question.querySelector(".closed");
      if (!closed) remark?.remove();
      else if (!remark) question.querySelector("legend").after(paragraph("aside until closed", "closed"));
    }
  }

  function draw() {
    if (open) {
      drawGuesses();
      open.root.querySelector("textarea").value = work.explanation(open.lesson);
      return;
    }
    const done = lessons.filter(isDone).length;
    for (const line of all(document, ".sheet .progress")) {
      line.textContent = say("progress", { done, lessons: lessons.length });
    }
    if (index) drawIndex();
    drawAnswers();
  }

  function elementOf(lesson) {
    const holder = shelved[lessons.indexOf(lesson)], parsed = document.createElement("template");
    parsed.innerHTML = holder.firstElementChild ? holder.innerHTML : holder.textContent;
    return document.adoptNode(parsed.content.querySelector(".lesson"));
  }

  function openLesson(lesson) {
    const root = elementOf(lesson), text = root.querySelector("textarea");
    document.body.prepend(root);
    text.maxLength = plan.longest;
    text.addEventListener("input", () => work.explain(lesson, text.value));
    const steps = showSteps(root, {
      turned(at, phase) {
        setAddress("replaceState", `${index ? lesson.address : ""}step-${at + 1}`);
        work.reach(lesson, at, phase);
        drawGuesses();
        report();
      },
      ended: () => goTo(lessons[lessons.indexOf(lesson) + 1]?.address ?? "answers"),
    });
    open = { lesson, root, steps };
    for (const asked of lesson.questions) {
      choicesOf(asked).forEach((radio, choice) => {
        radio.addEventListener("change", () => work.guess(lesson, asked, choice));
      });
    }
  }

  function stepToResume(lesson) {
    const { step, done } = work.placeIn(lesson);
    return done && step + 1 === lesson.steps ? 0 : step;
  }

  let isFresh = false;  // the screen has changed since the last single click

  function show(address, takesFocus = true) {
    const named = index ? lessons.find((each) => address.startsWith(each.address)) : lessons[0];
    const lesson = address === "answers" ? undefined : named;
    const screen = address === "answers" ? mine : lesson ? undefined : index;
    const changed = !lesson || lesson !== open?.lesson;
    if (changed) {
      open?.steps.close();
      open?.root.remove();
      open = undefined;
      for (const each of all(document, ".sheet")) each.hidden = each !== screen;
      for (const line of all(document, ".news")) line.textContent = "";
      warning.close();
      if (lesson) openLesson(lesson);
      draw();
      window.scrollTo({ top: 0, behavior: "instant" });
    }
    if (lesson) {
      const step = Number(/(?:^|\/)step-(\d+)$/.exec(address)?.[1]) - 1;
      open.steps.turnTo(step >= 0 && step < lesson.steps ? step : stepToResume(lesson), "before");
    }
    showTroubles();
    report();
    if (changed && takesFocus) {
      const heading = (screen ?? open.root).querySelector("h1");
      heading.tabIndex = -1;
      heading.focus({ preventScroll: true });
      isFresh = true;
    }
  }

  function setAddress(how, address) {
    history[how](null, "", `${location.href.split("#")[0]}#${address}`);
  }

  function goTo(address) {
    setAddress("pushState", address);
    show(address);
  }

  const tell = (text) => all(document, ".news").forEach((line) => (line.textContent = text));

  const commands = {
    print: () => window.print(),
    ask: () => warning.showModal(),
    keep: () => warning.close(),
    clear() {
      work.clear();
      goTo("lessons");
      tell(say("cleared"));
    },
    save() {
      const name = work.name().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
      const link = document.createElement("a");
      link.download = `${[...[say("file"), ...name].join("-")].slice(0, 60).join("")}.json`;
      link.href = URL.createObjectURL(new Blob([work.file()], { type: "application/json" }));
      link.click();
      tell(say("saved", { file: link.download }));
    },
  };

  // The second half of a double click would press whatever the new screen has in that place.
  window.addEventListener("click", (event) => {
    if (event.detail < 2) isFresh = false;
    if (!isFresh) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });

  document.addEventListener("click", (event) => {
    commands[event.target.dataset.course]?.();
    const link = event.target.closest("[data-goes]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();  // in a frame with no address, the link would lead to the site around it
    goTo(link.getAttribute("href").slice(1));
  });

  nameBox.addEventListener("input", () => {
    work.sign(nameBox.value);
    mine.querySelector(".signed").textContent = nameBox.value;
  });

  // Another tab may have answered, or started again.
  window.addEventListener("storage", () => system || draw());
  window.addEventListener("pageshow", (event) => event.persisted && draw());
  window.addEventListener("hashchange", () => show(location.hash.slice(1)));
  history.scrollRestoration = "manual";  // a reload shows a step as it is before its action
  const bookmarked = system && lessons.find((lesson) => lesson.key === system.bookmark);
  show(location.hash.slice(1) || (bookmarked ? bookmarked.address : ""), false);
})();
