"""Protobuf's wire format, for the programs that make workloads."""

from typing import Iterator

VARINT, BYTES = 0, 2
FIXED_SIZES = {1: 8, 5: 4}


def varint(value: int) -> bytes:
    groups = [value >> shift & 0x7F for shift in range(0, max(value.bit_length(), 1), 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def number(field: int, value: int) -> bytes:
    return varint(field << 3 | VARINT) + varint(value)


def message(field: int, *parts: bytes) -> bytes:
    body = b"".join(parts)
    return varint(field << 3 | BYTES) + varint(len(body)) + body


def split_varint(data: memoryview) -> tuple[int, memoryview]:
    """The number at the front, and what follows it."""
    size = next(place for place, byte in enumerate(data) if byte < 0x80) + 1
    return sum((data[place] & 0x7F) << 7 * place for place in range(size)), data[size:]


def fields(data: memoryview) -> Iterator[tuple[int, memoryview, memoryview]]:
    """Each field's number, the bytes of its value, and all of its bytes."""
    while data:
        tag, rest = split_varint(data)
        if tag & 7 == BYTES:
            size, rest = split_varint(rest)
        elif tag & 7 == VARINT:
            size = len(rest) - len(split_varint(rest)[1])
        else:
            size = FIXED_SIZES[tag & 7]
        end = len(data) - len(rest) + size
        yield tag >> 3, rest[:size], data[:end]
        data = data[end:]
