"""One safety guard, and how to take it out of a source file."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Guard:
    name: str
    file: str
    text: str  # must occur once; any white space matches any other, so that formatting does not matter
    replacement: str
    test: str  # in tests/e2e; it must fail without the guard

    def taken_out_of(self, source):
        pattern = r"\s+".join(map(re.escape, self.text.split()))
        changed, count = re.subn(pattern, lambda _: self.replacement, source)
        if count != 1:
            raise LookupError(f"{self.file} has '{self.name}' {count} times: update tests/guards/table.py")
        return changed
