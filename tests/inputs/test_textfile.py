import gzip
import re

import pytest

from focuscrawl.errors import FocusCrawlError
from focuscrawl.inputs.textfile import MEGABYTE, read_text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("label,text\n1,Café à São Paulo\n", "cp1252"),
        ("1,Vögel\n", "cp1252"),
        ("1,Τα πουλιά της Ελλάδας φωλιάζουν την άνοιξη στα βουνά και στις λίμνες\n", "cp1253"),
        ("1,Птицы вьют гнёзда весной, а осенью улетают на юг в тёплые страны\n", "cp1251"),
        ("1,Kuşlar ilkbaharda ağaçlara yuva yapar, kışın sıcak ülkelere göç eder\n", "cp1254"),
        ("1,鳥は春になると木の上に巣を作り、秋には南の国へ渡っていきます。\n", "cp932"),
        ("1,πουλιά\n", "utf-16"),
        ("1,<meta charset=latin1><p>πουλιά\n", "utf-8"),
    ],
)
def test_charsets(tmp_path, text, encoding):
    (tmp_path / "f").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "f") == text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", b"PK\x03\x04...", "Save it as CSV"),
        ("a.png", b"\x89PNG\0\0\0\r", "not a text file"),
        ("no-bom.txt", "1,πουλιά\n".encode("utf-16-be"), "Save it as UTF-8"),
        ("utf-32.txt", "1,πουλιά\n".encode("utf-32"), "Save it as UTF-8"),
        ("a.gz", b"not packed", "Cannot read"),
        ("big.txt", b"a" * (MEGABYTE + 1), "over the limit of 1 MB"),
        ("bomb.gz", gzip.compress(b"a" * 3 * MEGABYTE), "over the limit of 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_or_is_too_big_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(FocusCrawlError, match=message):
        read_text(tmp_path / name, MEGABYTE)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1253"])
@pytest.mark.parametrize("shift", [0, 1, 2])
def test_line_ends_and_letters_may_straddle_blocks(tmp_path, encoding, shift):
    text = "a" * (MEGABYTE - 3 + shift) + "\r\r\nΤα πουλιά φωλιάζουν\r\n" * 50_000 + "\r"
    (tmp_path / "f").write_bytes(text.encode(encoding))
    is_same = read_text(tmp_path / "f") == re.sub("\r{0,2}\n|\r", "\n", text)
    assert is_same
