import pytest

from field_test.text import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_each_promised_encoding_gives_the_same_text(encoding):
    assert decode("Ça – va\r\nzélé\r".encode(encoding)) == "Ça – va\nzélé\n"


def test_one_stray_byte_does_not_spoil_the_rest_of_a_utf_8_file():
    assert decode("zélé ".encode() + b"\xff") == "zélé \ufffd"
