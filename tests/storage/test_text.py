import pytest

from willviz.storage.text import Undecodable, decode, decode_chunks

WESTERN = ["café", "It’s fine", "naïve résumé", "perché è così", "½ cup", "£20", "à demain", "ñ"]
SAMPLES = [
    *(("cp1252", words) for words in WESTERN),
    ("cp1250", "Dzień dobry, jak się masz? Mieszkam w Łodzi"),
    ("cp1250", "Dobrý den, jmenuji se Jiří a bydlím v Brně"),
    ("mac-roman", "Grüße aus München, schön dich zu sehen"),
    ("cp1251", "Привет, как дела"),
    ("shift-jis", "こんにちは、元気ですか"),
    ("gbk", "你好，今天天气怎么样"),
]


@pytest.mark.parametrize(("encoding", "words"), SAMPLES)
@pytest.mark.parametrize("form", ["User: {}", "User: {}\nAssistant: Nice to meet you.\n"])
def test_short_files_read_as_they_were_written(encoding, words, form):
    text = form.format(words)
    for saved_as in (encoding, "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"):
        assert decode(text.encode(saved_as)) == text


@pytest.mark.parametrize(
    "text", ["", "a\0b", "\x1b[1mhi\x1b[0m", '<meta charset="windows-1252"> é', "BM é", "\ufffd"]
)
def test_utf8_stays_utf8_whatever_it_holds(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_at_the_end_of_a_chunk_after_much_ascii(encoding):
    data = "café au lait".encode(encoding)
    text = "".join(decode_chunks([b"x " * 200_000, b"x " * 200_000 + data[:4], data[4:]]))
    assert text == "x " * 400_000 + "café au lait"


def test_a_stray_nul_does_not_settle_the_encoding_against_utf8():
    chunks = [b"x " * 500 + b"\0", b"x " * 500, "é".encode()]
    assert "".join(decode_chunks(chunks)).endswith(" é")


def test_one_bad_byte_in_utf8_is_reported_with_its_line():
    with pytest.raises(Undecodable, match="line 3 is damaged"):
        decode("Où est\nle café, Zoë?\n".encode() + b"\xff!")
