import pytest

from evenhand.errors import InputError
from evenhand.tables import ReadOptions, as_frame, open_table
from evenhand.tables.options import MAX_LINE_BYTES

CITIES = {
    "cp1250": ["Łódź", "Gdańsk", "Plzeň"],
    "cp1251": ["Москва", "Київ", "Казань"],
    "cp1253": ["Αθήνα", "Πάτρα", "Λάρισα"],
    "cp1252": ["Besançon", "São Paulo", "Logroño"],
}


def table_of(cities):
    return "city,hired\n" + "".join(f"{city},yes\n" for city in cities)


@pytest.mark.parametrize("encoding", CITIES)
def test_a_code_page_is_guessed_and_named(saved, encoding):
    table = open_table(saved(table_of(CITIES[encoding]), encoding=encoding))
    assert table.frame()["city"].tolist() == CITIES[encoding]
    (note,) = table.notes
    assert f"Windows-{encoding[2:]}" in note
    assert "--encoding" in note


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("city", ["Leeds", "½°§±", "£5", "東京", "Ã©", "+AOk-", "\x1b$Bé"])
def test_unicode_is_read_without_a_note(saved, encoding, city):
    table = open_table(saved(table_of([city, "York"]), encoding=encoding))
    assert (table.frame()["city"][0], table.notes) == (city, [])


@pytest.mark.parametrize("text", ["£5", "Zoë€", "x’s–"])
def test_a_few_western_characters_are_enough(saved, text):
    assert as_frame(saved(f"a,b\nx,y\nx,{text}\n", encoding="cp1252"))["b"][1] == text


@pytest.mark.parametrize("end", ["\n", "\r"])
@pytest.mark.parametrize("shift", [-1, 0, 500_000])
def test_utf8_is_recognised_from_one_late_letter(saved, end, shift):
    early = (table_of(["x" * 95] * 19_000) + "x" * 99).replace("\n", end)
    city = "x" * (MAX_LINE_BYTES - len(early) + shift) + "é"  # at -1, the letter lies in two chunks
    table = open_table(saved(f"{early}{city},no{end}York,no{end}"))
    assert table.frame()["city"].iloc[-2].endswith("xé")
    assert not table.notes


@pytest.mark.parametrize(("encoding", "city"), [("cp1255", "חיפה"), ("mac_roman", "Köln"), ("cp1250", "Ł")])
def test_a_stated_encoding_overrules_the_guess(saved, encoding, city):
    table = open_table(saved(table_of([city, "York"]), encoding=encoding), ReadOptions(encoding=encoding))
    assert (table.frame()["city"][0], table.notes) == (city, [])


def test_stated_utf8_may_have_a_byte_order_mark(saved):
    path = saved(table_of(["Köln"]), encoding="utf-8-sig")
    assert open_table(path, ReadOptions(encoding="UTF8")).columns == ["city", "hired"]


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (b"a,b\n1,2\n", "klingon", "no encoding 'klingon'"),
        (b"a,b\n1,2\n", "hex", "no encoding 'hex'"),
        (b"a,b\n1,2\n", "utf-16", "is not utf-16 text"),
        (table_of(["York", "Köln"]).encode("cp1252"), "utf-8", "line 3 is not utf-8 text"),
        (table_of(["Köln"]).encode() + "Köln,no\n".encode("cp1252"), None, "line 2 is not Windows-125"),
        (table_of(["Köln"] * 1_500).encode() + "Köln,no\n".encode("cp1252"), None, "line 1502 is not utf-8"),
        (table_of(["Łódź", "Омск"]).encode() + b"K\xf6ln,no\n", None, "line 2 is not"),
        (bytes(range(256)), None, "is not text"),
    ],
    ids=range(8),
)
def test_what_does_not_decode_names_the_option(saved, content, encoding, message):
    with pytest.raises(InputError, match=message) as caught:
        open_table(saved(content), ReadOptions(encoding=encoding))
    assert "--encoding" in caught.value.in_shell
    assert "encoding=" in str(caught.value)
