"""Loading a language, and keeping the catalogs in step with the source."""

from queue import SimpleQueue

import pytest
from babel.messages import Catalog

from tests.pseudo_language import catalogs
from willviz.core import amounts, units
from willviz.core.language import ENGLISH, all_of, figure, sentences, speaking, tr, tr_count
from willviz.storage import paths
from willviz.storage.languages import compiling, shelf
from willviz.worker.jobs import Job

HEADER = 'msgid ""\nmsgstr ""\n"Plural-Forms: nplurals=2; plural=(n > 1);\\n"\n\n'
GOOD = 'msgid "Send {count:,}"\nmsgstr "Envoyer {count:,} à côté"\n\n'


def own(text, code="fr", encoding="utf-8"):
    paths.languages().mkdir(parents=True, exist_ok=True)
    (paths.languages() / f"{code}.po").write_bytes(text.encode(encoding))
    return shelf.load(code)


@pytest.mark.parametrize(
    ("wanted", "system", "code", "thousands"),
    [
        ("", ["es-ES"], "es", "2.048"),
        ("", ["es_MX.UTF-8"], "es", "2,048"),
        ("", ["de-DE", "zh-Hans-CN"], "zh", "2,048"),
        ("", ["zh-Hans-HK"], "zh", "2,048"),
        ("", ["zh_TW"], "en", "2,048"),
        ("", ["en-GB", "es"], "en", "2,048"),
        ("", ["C"], "en", "2,048"),
        ("es", ["en-US"], "es", "2.048"),
        ("es", ["en-US", "es-MX"], "es", "2,048"),
        ("en", ["es-ES"], "en", "2,048"),
        ("gone", ["es-ES"], "es", "2.048"),
    ],
)
def test_the_choice_comes_before_the_system_whose_region_writes_the_numbers(
    wanted, system, code, thousands, tmp_path, monkeypatch
):
    for shipped in ("es", "zh"):
        (tmp_path / f"{shipped}.po").write_text(HEADER)
    monkeypatch.setattr(shelf, "_folders", lambda: (tmp_path, paths.languages()))
    with speaking(language := shelf.choose(wanted, system)):
        assert (language.code, figure(2048)) == (code, thousands)


def test_numbers_are_the_languages_and_a_users_text_is_left_alone():
    with speaking(own(HEADER, "es")):
        assert units.percent(0.0123) == "1,2\N{NO-BREAK SPACE}%"
        assert units.odds(1 / 4.4e9).endswith("4,4 mil millones")
        assert tr("{n:,.1f}: {text}", n=1234.5, text="1,5. {n}") == "1.234,5: 1,5. {n}"
    assert (units.percent(0.0123), amounts.tokens(2048)) == ("1.2%", "2,048 tokens")
    assert (all_of("abc"), sentences("A.", "", "B.")) == ("a, b and c", "A. B.")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_catalog_reads_the_same_however_it_was_saved(encoding):
    with speaking(own((HEADER + GOOD).replace("\n", "\r\n"), encoding=encoding)):
        assert tr("Send {count:,}", count=3) == "Envoyer 3 à côté"
        assert tr("Not there") == "Not there"


def test_the_catalogs_own_rule_chooses_the_plural():
    entry = 'msgid "{count} cat"\nmsgid_plural "{count} cats"\n'
    with speaking(own(f'{HEADER}{entry}msgstr[0] "{{count}} chat"\nmsgstr[1] "{{count}} chats"\n')):
        said = [tr_count("{count} cat", "{count} cats", n) for n in (0, 1, 2)]
    assert said == ["0 chat", "1 chat", "2 chats"]


@pytest.mark.parametrize(
    ("translation", "fault"),
    [
        ("Tour {numéro}", "the English has no {numéro}"),
        ("Tour {number.__class__}", "the English has no {number.__class__}"),
        ("Tour {number:s}", "the English has no {number:s}"),
        ("Tour", "the translation lacks {number}"),
        ("Tour {number} {", "a brace"),
        ("Tour {{number}}", "a brace"),
    ],
)
def test_a_broken_entry_is_named_and_the_rest_is_used(translation, fault):
    for _ in range(2):  # each launch says so
        language = own(f'{HEADER}{GOOD}msgid "Turn {{number}}"\nmsgstr "{translation}"\n')
        [said] = language.faults
        assert "fr.po, line 8: “Turn {number}”" in said and fault in said
    with speaking(language):
        assert tr("Turn {number}", number=2) == "Turn 2"
        assert tr("Send {count:,}", count=3).startswith("Envoyer")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (HEADER + GOOD + "Envoyer\n", "line 8"),
        (HEADER.replace("(n > 1)", "n") + GOOD, "Plural-Forms"),
        (HEADER.replace("(n > 1)", "n / 0") + GOOD, "fr.po wasn't used"),
        (HEADER.replace("(n > 1)", "open") + GOOD, "fr.po wasn't used"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_leaves_english(text, fault):
    with speaking(language := own(text)):
        assert tr("Send {count:,}", count=3) == "Send 3"
    assert fault in language.faults[0]


def test_a_catalog_is_parsed_once_and_again_when_it_changes_or_its_copy_is_damaged(monkeypatch):
    parsed, read = [], compiling.read
    monkeypatch.setattr(compiling, "read", lambda path: parsed.append(path) or read(path))
    own(HEADER + GOOD)
    shelf.load("fr")
    assert len(parsed) == 1
    own(HEADER + GOOD.replace("Envoyer", "Poster"))
    [kept] = paths.languages().glob("compiled/*")
    kept.write_bytes(kept.read_bytes()[:30])
    with speaking(shelf.load("fr")):
        assert tr("Send {count:,}", count=3).startswith("Poster")
    assert len(parsed) == 3


def test_a_users_file_corrects_a_shipped_one_entry_by_entry(tmp_path, monkeypatch):
    (tmp_path / "fr.po").write_text(f'{HEADER}{GOOD}msgid "Stop"\nmsgstr "Halte"\n', "utf-8")
    monkeypatch.setattr(shelf, "_folders", lambda: (tmp_path, paths.languages()))
    with speaking(own('msgid "Stop"\nmsgstr "Arrêter"\n')):
        assert (tr("Stop"), tr("Send {count:,}", count=1)[:7]) == ("Arrêter", "Envoyer")


def send_three(emit):
    return tr("Send {count:,}", count=3)


@pytest.mark.parametrize("on_thread", [False, True])
def test_a_job_speaks_the_language_in_which_it_was_started(on_thread):
    tasks, results = SimpleQueue(), []
    for language in (own(HEADER + GOOD), ENGLISH):
        job = Job(tasks.put)
        with speaking(language):
            job.start(send_three, done=results.append, failed=results.append, on_thread=on_thread)
        while job.running:
            tasks.get(timeout=120)()
    assert results == ["Envoyer 3 à côté", "Send 3"]


def test_the_check_finds_a_stale_catalog_and_a_mismatched_placeholder(tmp_path):
    wanted = Catalog(fuzzy=False)
    wanted.add("Turn {number}")
    catalogs.update(tmp_path, wanted, ["fr"])
    assert list(catalogs.problems(tmp_path, wanted)) == []

    french = tmp_path / "fr.po"
    french.write_text(french.read_text().replace('}"\nmsgstr ""', '}"\nmsgstr "Tour {n}"'))
    [problem] = catalogs.problems(tmp_path, wanted)
    assert "“Turn {number}”: the English has no {n}" in problem

    wanted.add("New words")
    stale = [each for each in catalogs.problems(tmp_path, wanted) if "is stale" in each]
    assert len(stale) == 2 and all("“New words”" in each for each in stale)


@pytest.mark.parametrize(("code", "three_turns"), [("es", "3 turnos"), ("zh", "3 轮")])
def test_a_shipped_language_is_whole_and_says_that_a_model_translated_it(code, three_turns):
    catalog = compiling.read(catalogs.FOLDER / f"{code}.po")
    assert [m.id for m in catalog if m.id and not compiling.is_translated(m)] == []
    assert catalog.last_translator == "A language model"
    with speaking(language := shelf.load(code)):
        assert (language.faults, amounts.turns(3)) == ((), three_turns)
