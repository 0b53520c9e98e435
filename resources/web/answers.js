
// A student's work in a store, and the file that it makes, which willviz/lessons/answers reads.
function studentsWork(plan, store) {
  const NO_GUESS = -1;
  const textAt = (key) => (typeof store.get(key) === "string" ? store.get(key) : "");

  // A guess is open until its answer has been shown, and then closed for good.
  function placeIn(lesson) {
    const stored = store.get(lesson.key);
    const [step, done, closed, open] = Array.isArray(stored) ? stored : [];
    const known = Number.isInteger(step) && step >= 0 && step < lesson.steps;
    const current = (guesses) => Object.fromEntries(lesson.questions
      .filter(({ key, choices }) => guesses?.[key] === NO_GUESS || choices[guesses?.[key]])
      .map(({ key }) => [key, guesses[key]]));
    return { step: known ? step : 0, done: !!done, closed: current(closed), open: current(open) };
  }

  function change(lesson, make) {
    const place = placeIn(lesson);
    make(place);
    const { step, done, closed, open } = place;
    const any = step || done || Object.keys({ ...closed, ...open }).length;
    store.set(lesson.key, any ? [step, Number(done), closed, open] : undefined);
  }

  function guessAt(lesson, { key }) {
    const { closed, open } = placeIn(lesson), choice = closed[key] ?? open[key] ?? NO_GUESS;
    return { closed: key in closed, choice: choice === NO_GUESS ? undefined : choice };
  }

  function answersTo(lesson) {
    const guesses = lesson.questions.flatMap((asked) => {
      const { closed, choice } = guessAt(lesson, asked), { question, choices } = asked;
      if (!closed && choice === undefined) return [];
      const answer = closed ? asked.answer : null, guess = choice === undefined ? null : choice + 1;
      return [{ step: asked.index + 1, question, choices, answer, guess }];
    });
    const text = work.explanation(lesson);
    const explanation = text ? { question: lesson.ask, text } : null;
    return { ...lesson.named, done: placeIn(lesson).done, guesses, explanation };
  }

  const work = {
    placeIn, guessAt,
    explanation: (lesson) => textAt(`${lesson.key}.`),
    explain: (lesson, text) => store.set(`${lesson.key}.`, text || undefined),
    name: () => textAt("name") || (store.name ?? ""),
    sign: (name) => store.set("name", name || undefined),
    begun: (lesson) => store.get(lesson.key) !== undefined || work.explanation(lesson) !== "",
    answers: () => plan.lessons.filter(work.begun).map(answersTo),

    guess(lesson, { key }, choice) {
      change(lesson, ({ closed, open }) => {
        if (!(key in closed)) open[key] = choice;
      });
    },

    reach(lesson, index, phase) {
      change(lesson, (place) => {
        place.step = index;
        if (phase !== "after") return;
        place.done ||= index + 1 === lesson.steps;
        for (const { key } of lesson.questions.filter((asked) => asked.index === index)) {
          place.closed[key] ??= place.open[key] ?? NO_GUESS;
          delete place.open[key];
        }
      });
    },

    clear() {
      const keys = plan.lessons.flatMap(({ key }) => [key, `${key}.`]);
      for (const key of [...keys, "name", "sheet"]) store.set(key, undefined);
    },

    // The sheet's number lets the teacher count a student who saved twice as one.
    file() {
      const drawn = [...crypto.getRandomValues(new Uint8Array(8))];
      const sheet = textAt("sheet") || drawn.map((n) => n.toString(16).padStart(2, "0")).join("");
      store.set("sheet", sheet);
      const about = { sheet, student: work.name().trim(), saved: new Date().toISOString() };
      return `${JSON.stringify({ ...plan.file, ...about, lessons: work.answers() }, null, 2)}\n`;
    },
  };
  return work;
}
