"""Small conversions to text. Light enough to import anywhere."""

_CONTROL_PICTURES = 0x2400  # Unicode's visible stand-ins for the C0 controls


def printable(text: str) -> str:
    """`text` with nothing in it that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(map(_visible, text.expandtabs(4)))


def _visible(character: str) -> str:
    if character.isprintable():
        return character
    code = ord(character)
    return chr(_CONTROL_PICTURES + code) if code < 0x20 else ascii(character)[1:-1]


def clock_time(t: float) -> str:
    minutes, milliseconds = divmod(round(max(t, 0) * 1000), 60_000)
    return f"{minutes:02}:{milliseconds / 1000:06.3f}"


def short_time(seconds: float) -> str:
    milliseconds = round(seconds * 1000, 1 if seconds < 0.01 else 0)
    return f"{seconds:.1f} s" if milliseconds >= 1000 else f"{milliseconds:g} ms"


def byte_size(count: float) -> str:
    for unit, size in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:.1f} {unit}"
    return f"{count:.0f} B"


def counted(count: int, noun: str) -> str:
    ending = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{ending}"
