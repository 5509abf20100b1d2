"""Regular expressions from users. RE2 matches in linear time, so none can stall a stream."""

from collections.abc import Callable

import re2

from linetrail.errors import OptionError

MAX_PATTERN_LENGTH = 1000
MAX_PATTERN_MEMORY = 1 << 20  # bytes


def compile_pattern(pattern: str) -> Callable[[str], str | None]:
    """A function that gives the pattern's first match in a text, or None."""
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise OptionError(f"a pattern can be at most {MAX_PATTERN_LENGTH} characters long")
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = MAX_PATTERN_MEMORY
    try:
        compiled = re2.compile(pattern, options)
    except (re2.error, UnicodeError) as error:
        reason = error.args[0].decode() if isinstance(error.args[0], bytes) else error
        raise OptionError(f"the pattern {pattern!r} is not valid RE2: {reason}") from None
    return lambda text: match.group() if (match := compiled.search(text)) else None
