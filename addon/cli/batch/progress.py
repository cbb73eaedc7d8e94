"""A batch's lines on the terminal: one for each file, and the totals."""

import time
from contextlib import suppress

from ..chatter import printable
from .reports import DONE, Report


def say(line: str) -> None:
    with suppress(OSError):  # a closed terminal or pipe does not stop the work
        print(printable(line), flush=True)


class Progress:
    def __init__(self, total: int, up_to_date: int) -> None:
        self.total, self.up_to_date = total, up_to_date
        self.done = 0
        self.failed: list[str] = []
        self._began = time.monotonic()

    @property
    def left(self) -> int:
        return self.total - self.done - len(self.failed)

    def count(self, report: Report) -> None:
        if report.status == DONE:
            self.done += 1
            notes = "".join(f"\n    {step['tool']}: {note}" for step in report.steps for note in step["notes"])
            text = f"done   {report.input} -> {report.output} ({report.seconds:.1f} s{self._forecast()}){notes}"
        else:
            self.failed.append(report.input)
            text = f"FAILED {report.input}{f', in {report.failed_step}' if report.failed_step else ''}: {report.error}"
        say(f"[{self.total - self.left:>{len(str(self.total))}}/{self.total}] {text}")

    def totals(self) -> str:
        others = {"up to date": self.up_to_date, "failed": len(self.failed), "left": self.left}
        return ", ".join([f"{self.done} done", *(f"{count} {label}" for label, count in others.items() if count)])

    def _forecast(self) -> str:
        minutes = (time.monotonic() - self._began) / self.done * self.left / 60
        return f"; about {minutes:.0f} min left" if minutes >= 1 and self.done > 2 else ""
