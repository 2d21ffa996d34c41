"""The names of objects: each is right, and each loads."""

import html
import re
from pathlib import Path

import pytest

from gpulife import GpulifeError, Pattern, census, load
from gpulife.patterns import library, names
from tests import oracle

LEXICON = Path("/usr/share/golly/Help/Lexicon")


def test_each_name_loads_the_object_that_a_census_calls_by_it():
    assert len(names.by_apgcode()) >= 150
    for code, name in names.by_apgcode().items():
        (entry,) = found = census(load(name))
        assert (entry.apgcode, entry.name, entry.count, found.loose_cells) == (code, name, 1, 0)


def test_no_two_names_are_alike():
    assert len({names.bare(name) for name in names.all_names()}) == len(names.all_names())


@pytest.mark.parametrize("family", ["still lifes", "oscillators", "spaceships"])
def test_a_built_in_object_has_its_usual_name(family):
    for name in library.families()[family]:
        assert census(load(name))[0].name == library.usual_name(name)


@pytest.mark.skipif(not LEXICON.is_dir(), reason="needs the Life Lexicon, from the golly package")
def test_the_names_agree_with_the_life_lexicon():
    text = "".join(page.read_text("latin-1") for page in sorted(LEXICON.glob("lex_?.htm")))
    checked = 0
    for entry in text.split("<p><a name=")[1:]:
        name = html.unescape(re.search("<b>(.*?)</b>", entry, re.DOTALL)[1])
        picture = re.search(r'lexpatt:">([.O\n]+)</a>', entry)
        # The Lexicon draws a queen bee shuttle with an eater in place of one block.
        if picture and names.apgcode_of(name) and name != "queen bee shuttle":
            (found,) = census(Pattern.from_numpy(oracle.drawn(picture[1])))
            assert found.apgcode == names.apgcode_of(name), name
            checked += 1
    assert checked >= 160


def test_names_are_forgiving():
    assert load("Long Boat") == load("long-boat") == load("long_boat") == load("xs7_25ac")
    assert load("Kok's galaxy") == load("koks-galaxy") == load("galaxy")
    assert load("bi-loaf").name == "half-bakery"
    with pytest.raises(GpulifeError, match="Did you mean long boat"):
        load("long baot")


def test_a_file_wins_over_any_name_but_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("snake", "eater 1", "block"):
        Path(name).write_text("3o!")
    Path("hat").mkdir()
    assert load("snake") == load("eater 1") == load("block") == load("blinker")
    assert load("hat").population == 9
