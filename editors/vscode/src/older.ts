// The shadowlens on PATH can be older than the extension. This fills in what its state lacks.
import path from "node:path";
import { emptyState, type Level, levels, type State, type Status, type Verdict } from "./protocol";
import { plural } from "./text";

const levelOfSign: Record<string, Level> = { "✓": "passed", "…": "running", "⚠": "warning", "✗": "failed" };

export function complete(sent: State): State {
  const proposals = sent.proposals.map((proposal) => ({ ...{ suppressions: [], notChecked: [] }, ...fromTitle(proposal), ...proposal }));
  const runs = sent.runs.map((run) => ({ ...fromTitle(run), ...run }));
  const checks = sent.checks.map((check) => ({ ...{ folder: path.basename(check.root) }, ...check }));
  return { ...{ ...emptyState, status: statusOf([...proposals, ...runs]) }, ...sent, proposals, runs, checks };
}

function fromTitle({ title, root }: { title: string; root: string }): { level: Level; outcome: string; folder: string } {
  return { level: levelOfSign[title.charAt(0)] ?? "unchecked", outcome: title.replace(/^[✓✗⚠?…] /u, ""), folder: path.basename(root) };
}

function statusOf(verdicts: Verdict[]): Status {
  const worst = levels.findLast((level) => verdicts.some((verdict) => verdict.level === level));
  if (!worst) return emptyState.status;
  return { level: worst, text: plural(verdicts.length, "result"), lines: verdicts.map(({ title }) => title) };
}
