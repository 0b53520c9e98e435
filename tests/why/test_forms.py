import pytest
from hypothesis import given
from hypothesis import strategies as st

from willviz.why.facts import without
from willviz.why.forms import forms


@pytest.mark.parametrize(
    ("fact", "text", "copies"),
    [
        ("3", "Three kids, 3 cats, 33 hens, twenty three ants", ["Three", "3"]),
        ("three", "You have 3.", ["3"]),
        ("forty-two", "42, or forty two", ["42", "forty two"]),
        ("250 euros", "two hundred and fifty euro", ["two hundred and fifty euro"]),
        ("1500", "1,500 or one thousand five hundred", ["1,500", "one thousand five hundred"]),
        ("500", "1,500 or 500.25", []),
        ("20", "twenty, three", ["twenty"]),
        ("3rd", "the third of May", ["third"]),
        ("2", "Wait a second: the rent is due.", []),
        ("3", "tres, trois, drei, ٣, ３", ["tres", "trois", "drei", "٣", "３"]),
        ("23", "dreiundzwanzig", ["dreiundzwanzig"]),
        ("11", "I went there once.", []),
        ("1", "un chat, eine Katze", []),
        ("3", "你有三个孩子，十三只猫。", ["三"]),
        ("三百零五", "房间305号", ["305"]),
        ("2", "两只猫", ["两"]),
        ("12000", "一万二千", ["一万二千"]),
        ("4417", "四四一七", ["四四一七"]),
        ("peanuts", "a peanut allergy", ["peanut"]),
        ("swimming", "You like to swim.", ["swim"]),
        ("strawberry", "Strawberries!", ["Strawberries"]),
        ("gato", "dos gatos", ["gatos"]),
        ("Katze", "zwei Katzen", ["Katzen"]),
        ("Москва", "Вы живёте в Москве.", ["Москве"]),
        ("Jose", "José's", ["José"]),
        ("Maria", "Mario, Marie, Mary", []),
        ("Daniel", "Daniela", []),
        ("Ann", "Anna, Anne", []),
        ("pasta", "in the past", []),
        ("東京", "東京に住んでいます", ["東京"]),
        ("서울", "서울에 살아요", ["서울"]),
        ("กรุงเทพ", "ฉันอยู่ที่กรุงเทพค่ะ", ["กรุงเทพ"]),
        ("Lyon", "Lyon-based", ["Lyon"]),
        ("C++", "C, and C++", ["C++"]),
        ("11", "Tienes once primos.", ["once"]),
        ("flores", "Es una flor.", ["flor"]),
        ("pera", "Sí, pero no es eso.", []),
        ("周三", "会议在周三十点。", ["周三"]),
        ("New York", "new, York", []),
    ],
)
def test_a_fact_is_found_in_its_other_forms_and_no_further(fact, text, copies):
    assert [text[start:stop] for start, stop in forms(text, fact)] == copies


@given(st.text("one tw3三十.,-é\n", max_size=30), st.text("one 3三.", min_size=1, max_size=4))
def test_no_form_survives_being_taken_out(text, fact):
    assert not forms(without(text, fact, False, forms), fact)
