"""Decides which files need doing, and publishes each result with its report."""

import errno
import json
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ....model_server.errors import PoiseError
from ..version import version
from .chain import Chain
from .job import Job, Result
from .output_folder import OutputFolder, publish
from .reports import DONE, FAILED, Report, digest, read_report
from .sources import Sources

DISK_IS_FULL = (errno.ENOSPC, errno.EDQUOT)


@dataclass
class Entry:
    """One input. It is to be done unless it has a refusal or is up to date."""

    name: Path
    report: Report
    earlier: Report | None = None
    refusal: str = ""
    is_up_to_date: bool = False
    may_report: bool = False


class Ledger:
    def __init__(self, sources: Sources, chain: Chain, reading: dict[str, Any], *, redo: bool, overwrite: bool) -> None:
        self.sources, self.folder, self.chain, self.reading = sources, OutputFolder(sources.output), chain, reading
        self._redo, self._overwrite, self._version = redo, overwrite, version()
        recipe = {name: value for name, value in reading.items() if value is not None}
        recipe["chain"] = chain.described({path: digest(path) for path in chain.files})
        recipe["one_clip"] = chain.one_clip
        self._recipe = json.loads(json.dumps(recipe))  # as it will be read back

    def entries(self) -> Iterator[Entry]:
        for name, why in self.sources.unreadable.items():
            yield Entry(name, Report(name.as_posix(), ""), refusal=why)
        outputs = {name: name.with_suffix(self.chain.suffix_for(name)) for name in self.sources.names}
        claims = defaultdict(list)
        for name, output in outputs.items():
            claims[_on_any_system(output)].append(name)
        for name, output in outputs.items():
            entry = Entry(name, Report(name.as_posix(), output.as_posix(), poise=self._version, recipe=self._recipe))
            try:
                self._examine(entry, [other for other in claims[_on_any_system(output)] if other != name])
            except PoiseError as error:
                entry.refusal = str(error)
            yield entry

    def job(self, entry: Entry, timeout: float) -> Job:
        output = self.folder.root / entry.report.output
        prefix = self.folder.partial_prefix(output.parent)
        return Job(self.sources.folder / entry.name, output, prefix, self.chain, self.reading, timeout)

    def settle(self, entry: Entry, result: Result) -> Report:
        """Publish the result. It raises only if no other file could be written either."""
        report = replace(
            entry.report,
            steps=result.steps,
            seconds=round(result.seconds, 3),
            finished=datetime.now(UTC).isoformat(timespec="seconds"),
            machine=result.machine,
            earlier_outputs=self._still_there(entry.earlier),
        )
        error = result.error
        if result.partial:
            try:
                return self._publish(entry, replace(report, status=DONE, summary=result.summary), result.partial)
            except PoiseError as refusal:
                error = str(refusal)
            except OSError as failure:
                error = f'Cannot write "{failure.filename2 or failure.filename or report.output}": {failure.strerror}.'
        if full := next((code for code in DISK_IS_FULL if os.strerror(code) in error), None):
            raise PoiseError(f'Cannot write to "{self.folder.root}": {os.strerror(full)}. Make room.')
        report = replace(report, status=FAILED, error=error, failed_step=result.step, log=result.log.splitlines())
        if entry.may_report:
            try:
                self.folder.write(self.folder.report_of(entry.name), report.encoded())
            except OSError as failure:
                report.error += f" Its report cannot be written: {failure.strerror}."
        return report

    def _publish(self, entry: Entry, report: Report, partial: Path) -> Report:
        self._require_replaceable(entry)  # again, as someone may have saved it since the batch began
        report.output_sha256 = digest(partial)
        # The report goes first. Should the batch die between the two, it does not match, and the file is done again.
        self.folder.write(self.folder.report_of(entry.name), report.encoded())
        publish(partial, self.folder.root / report.output)
        return report

    def _examine(self, entry: Entry, rivals: list[Path]) -> None:
        report, path = entry.report, self.folder.report_of(entry.name)
        self._require_apart(path)
        entry.earlier = earlier = read_report(path)
        entry.may_report = True
        self._require_apart(self.folder.root / report.output)
        if rivals:
            raise PoiseError(
                f'"{rivals[0]}" would also become "{report.output}". Rename one, or pick one with --match.'
            )
        if self.chain.leaves_layer and not report.output.endswith(".blend"):
            raise PoiseError("Only a .blend can hold a layer. End with export blend, or leave out --layer.")
        report.input_sha256 = digest(self.sources.folder / entry.name)
        if earlier and earlier.status == DONE and not self._redo and _asked(earlier) == _asked(report):
            present = self._present(report.output)
            is_edited = present and not earlier.wrote(report.output, present)
            entry.is_up_to_date = bool(present == earlier.output_sha256 or (is_edited and not self._overwrite))
        if not entry.is_up_to_date:
            self._require_replaceable(entry)

    def _require_apart(self, path: Path) -> None:
        if self.sources.would_touch(path):
            raise PoiseError(f'"{path}" lies among the inputs, and Poise never changes those. Choose another output.')

    def _require_replaceable(self, entry: Entry) -> None:
        output = entry.report.output
        if os.path.isdir(path := self.folder.root / output):
            raise PoiseError(f'"{path}" is a folder. Move it away.')
        present = None if self._overwrite else self._present(output)
        if present and not (entry.earlier and entry.earlier.wrote(output, present)):
            raise PoiseError(f'"{path}" was edited, or is not from this input. Move it away, or give --overwrite.')

    def _present(self, output: str) -> str | None:
        """The digest of the file that has this name now."""
        return digest(path) if os.path.isfile(path := self.folder.root / output) else None

    def _still_there(self, earlier: Report | None) -> dict[str, str]:
        if earlier is None:
            return {}
        try:
            present = {output: self._present(output) for output in (*earlier.earlier_outputs, earlier.output)}
        except PoiseError:
            return earlier.earlier_outputs
        return {output: sha256 for output, sha256 in present.items() if sha256 and earlier.wrote(output, sha256)}


def _asked(report: Report) -> tuple[Any, ...]:
    return report.input_sha256, report.recipe, report.output


def _on_any_system(path: Path) -> str:
    """Windows and macOS take names that differ in case or in composition for one."""
    return unicodedata.normalize("NFC", path.as_posix()).casefold()
