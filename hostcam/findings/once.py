"""Each finding is reported once on a connection, for each thing that it is about."""

from hostcam.events import Finding
from hostcam.finding_codes import FindingCode


class Once(set[tuple[FindingCode, object]]):
    """The code and the subject of each finding so far."""

    def report(self, t: float, code: FindingCode, subject: object, text: str) -> list[Finding]:
        if (code, subject) in self:
            return []
        self.add((code, subject))
        return [Finding(t, code, text)]
