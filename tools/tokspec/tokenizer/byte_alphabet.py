"""The byte-level alphabet: a visible character for each of the 256 bytes."""

import codecs
import re
from collections.abc import Container, Iterator

_VISIBLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_INVISIBLE = [byte for byte in range(0x100) if byte not in _VISIBLE]

BYTE_TO_CHAR = {byte: chr(byte) for byte in _VISIBLE} | {
    byte: chr(0x100 + index) for index, byte in enumerate(_INVISIBLE)
}
CHAR_TO_BYTE = {char: byte for byte, char in BYTE_TO_CHAR.items()}
_CODE_POINT_TO_BYTE = {ord(char): byte for char, byte in CHAR_TO_BYTE.items()}
UTF8_BYTES = (*range(0xC0), *range(0xC2, 0xF5))  # the other 13 never occur in UTF-8
BYTE_TOKEN = re.compile("<0x[0-9A-Fa-f+][0-9A-Fa-f]>")  # quirk: "+A" is read as a number too


def to_byte_level(text: str) -> str:
    """Return the UTF-8 bytes of `text` as characters of the byte-level alphabet."""
    return "".join(BYTE_TO_CHAR[byte] for byte in text.encode())


def from_byte_level(token: str) -> bytes:
    """Return the bytes of `token`, or its UTF-8 if it has a character outside the alphabet."""
    try:
        return codecs.charmap_encode(token, "strict", _CODE_POINT_TO_BYTE)[0]
    except UnicodeEncodeError:
        return token.encode()


def find_missing_bytes(vocab: Container[str]) -> list[int]:
    """Return the valid UTF-8 bytes that have no character in the byte-level `vocab`."""
    return [byte for byte in UTF8_BYTES if BYTE_TO_CHAR[byte] not in vocab]


def format_byte_token(byte: int) -> str:
    """Return the byte fallback token for `byte`, such as `<0x41>`."""
    return f"<0x{byte:02X}>"


def iter_characters_with_byte(byte: int) -> Iterator[str]:
    """Yield characters whose UTF-8 contains `byte`, which must be in `UTF8_BYTES`."""
    if byte < 0x80:
        yield chr(byte)
        return
    if byte < 0xC0:
        encodings = [(0xC3, byte), (0xD0, byte), (0xE4, 0xB8, byte), (0xF0, 0x9F, 0x98, byte)]
        encodings.append((0xF4, 0x8F, 0xBF, byte))
    else:
        tail = (0xA4,) * ((byte >= 0xE0) + (byte >= 0xF0))
        encodings = [(byte, second, *tail) for second in (0xB0, 0x9F, 0x80)]
    yield from filter(None, (bytes(encoding).decode(errors="ignore") for encoding in encodings))
