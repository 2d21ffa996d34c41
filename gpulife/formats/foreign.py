"""Files that people take for patterns, but that gpulife does not read. Each is refused by name."""

import re

from gpulife.errors import FileError, quoted
from gpulife.formats.source import Source
from gpulife.rules.notation import WHAT_RUNS

_PICTURES = {
    "PNG": rb"\x89PNG",
    "GIF": rb"GIF8[79]a",
    "JPEG": rb"\xff\xd8\xff",
    "BMP": rb"BM.{4}\0{4}",
    "TIFF": rb"II\*\0|MM\0\*",
    "WebP": rb"RIFF.{4}WEBP",
    "PBM": rb"P[14]\s+[#\d]",
    "PGM": rb"P[25]\s+[#\d]",
    "PPM": rb"P[36]\s+[#\d]",
}


def refuse_bytes(data: bytes, name: str) -> None:
    for kind, start in _PICTURES.items():
        if re.match(start, data[:100], re.DOTALL):
            raise FileError(
                f"{name} is a picture ({kind}), not a pattern file. If each pixel is a cell, "
                "Universe.from_numpy(pixels > 127) in Python makes a torus of its size. "
                "For dark cells on white, write < in place of >."
            )
    if data.startswith(b"PK\3\4"):
        raise FileError(f"{name} is a snapshot or an archive inside another. Unpack it first.")


def refuse_text(source: Source, first_line: str) -> None:
    """`first_line` is the first that is no comment. A comment may hold any character."""
    if "\0" in first_line[:1000]:
        raise FileError(
            f"{source.name} is not a pattern in UTF-8 text. If it is UTF-16, save it as UTF-8."
        )
    if re.match(r"(?i)<(!doctype|html)", first_line):
        raise FileError(f"{source.name} is a web page. Download the pattern file that it links to.")
    if re.match(r"\s*+#MCell", source.text):
        _refuse_mcell(source)


def _refuse_mcell(source: Source) -> None:
    """Another format would only help if gpulife runs the rule, so the rule is refused first."""
    game, rule, gollys_rule = (
        re.search(rf"#{field} +(\S.*)", source.text) for field in ("GAME", "RULE", "GOLLY")
    )
    family = game[1].strip() if game and not gollys_rule else "Life"
    if family not in ("Life", "Generations"):  # the two whose notation is Golly's too
        raise FileError(
            f"{source.name} is in MCell's format, and its rule is of the family {quoted(family)}. "
            f"{WHAT_RUNS}"
        )
    if rule := gollys_rule or rule:
        source.rule_from(rule[1].partition(":")[0], rule.start())
    raise FileError(f"{source.name} is in MCell's format. Save it as RLE in Golly.")
