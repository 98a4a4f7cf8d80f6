"""The Results of a manuscript. Every claim is a sentence of the `verdicts` table."""

from dentflow.report.findings import later_findings, plain_result
from dentflow.report.study import StudyReport

# Whatever their answer. Other comparisons can be dozens, and stay in their table.
_ALWAYS_QUOTED = ("radiomics_adds", "beats_plain", "beats_reader")


def results_paragraphs(report: StudyReport) -> dict[str, str]:
    """One for each protocol, the headline's first."""
    results = report.results
    verdicts = results.table("verdicts").query("question != 'named_in_advance'")
    findings = [plain_result(results), *report.first_findings(), *later_findings(results)]
    remarks = [line for line in findings if not any(s in line for s in verdicts["sentence"])]
    paragraphs: dict[str, list[str]] = {results.protocol: [findings[0], *remarks]}
    for protocol, rows in verdicts.groupby("protocol", sort=False):
        lines, unquoted = paragraphs.setdefault(protocol, []), []
        for verdict in rows.to_dict("records"):
            # A finding may add a caveat to the verdict that it quotes.
            finding = next((line for line in findings if verdict["sentence"] in line), None)
            if verdict["question"] == "below_chance" and verdict["answer"] != "yes":
                continue
            if finding or not verdict["family"] or verdict["question"] in _ALWAYS_QUOTED:
                lines.append(finding or verdict["sentence"])
            else:
                unquoted.append(verdict)
        if len(unquoted) > 1:
            clear = sum(verdict["answer"] != "unclear" for verdict in unquoted) or "none"
            lines.append(f"Of {len(unquoted)} further comparisons, {clear} had a clear answer.")
        else:
            lines += [verdict["sentence"] for verdict in unquoted]
    return {name: " ".join(dict.fromkeys(lines)) for name, lines in paragraphs.items() if lines}
