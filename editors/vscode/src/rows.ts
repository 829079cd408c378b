// Turns the server's state into the rows of the view. A row's label, description and tooltip are plain strings to VS Code.
import path from "node:path";
import * as vscode from "vscode";
import type { Location } from "vscode-languageclient/node";
import type { Failure, Finding, Gap, Proposal, ProposedFile, Run, RunCommand, State, Target } from "./protocol";
import { oneLine, withoutSign } from "./text";

const icons = {
  error: ["error", "problemsErrorIcon.foreground"],
  warning: ["warning", "problemsWarningIcon.foreground"],
  info: ["info", "problemsInfoIcon.foreground"],
  passed: ["pass", "testing.iconPassed"],
  failed: ["error", "testing.iconFailed"],
  running: ["loading~spin"],
  pending: ["circle-large-outline"],
  skipped: ["debug-step-over"],
  unchecked: ["question"],
  created: ["diff-added"],
  modified: ["edit"],
  renamed: ["diff-renamed"],
  deleted: ["diff-removed"],
  untouched: ["file"],
} as const;

export class Row extends vscode.TreeItem {
  constructor(
    label: string,
    icon: keyof typeof icons,
    /** What the row's buttons act on. */
    readonly target: Target,
    properties: Partial<vscode.TreeItem>,
    readonly children: Row[] = [],
  ) {
    super(oneLine(label), children.length > 0 ? vscode.TreeItemCollapsibleState.Expanded : vscode.TreeItemCollapsibleState.None);
    const [name, color] = icons[icon];
    this.iconPath = new vscode.ThemeIcon(name, color && new vscode.ThemeColor(color));
    Object.assign(this, { tooltip: label }, properties);
  }
}

/** Lists the newest first. A proposal's runs stand under it. */
export function rows({ checks, proposals, runs }: State): Row[] {
  const runsOf = (proposalId: string | null) => runs.filter((run) => run.proposalId === proposalId).toReversed().map(runRow);
  return [
    ...checks.map(({ id, author, message }) => new Row(`Checking a patch by ${author}`, "running", {}, { id, description: oneLine(message) })),
    ...proposals.toReversed().map((proposal) => proposalRow(proposal, runsOf(proposal.id))),
    ...runsOf(null),
  ];
}

/** Puts the files that the patch changes before those that it only affects. */
export function inOrder(files: ProposedFile[]): ProposedFile[] {
  return files.toSorted((a, b) => Number(a.status === "untouched") - Number(b.status === "untouched"));
}

export function fileRole({ status }: ProposedFile): string {
  return status === "untouched" ? "affected, though not in the patch" : `${status} by the patch`;
}

/** Tells a patch that passes unseen from one that was checked. */
export function isUnchecked({ nothingChecked, counts }: Proposal): boolean {
  return nothingChecked ?? counts.filesChecked === 0;
}

function proposalRow(proposal: Proposal, runs: Row[]): Row {
  const { id, title, root, decision, files, notChecked = [] } = proposal;
  const icon = decision === "revise_patch" ? "failed" : isUnchecked(proposal) ? "unchecked" : "passed";
  const properties = { id, contextValue: "proposal", tooltip: `${title}\n${root}` };
  const children = [...inOrder(files).map((file) => fileRow(id, file)), ...notChecked.map(gapRow), ...runs];
  return new Row(withoutSign(title), icon, { proposalId: id }, properties, children);
}

function gapRow({ path, reason }: Gap): Row {
  return new Row(`Not checked: ${path === null ? reason : `${path} (${reason})`}`, "unchecked", {}, {});
}

function fileRow(proposalId: string, file: ProposedFile): Row {
  const target = { proposalId, path: file.path };
  const preview = { title: "Preview", command: "shadowlens.preview", arguments: [target] };
  const properties = { id: `${proposalId}/${file.status}/${file.path}`, description: fileRole(file), tooltip: file.path, command: preview };
  const findings = file.findings.map((finding) => findingRow(finding, preview));
  return new Row(path.posix.basename(file.path), file.status, target, properties, findings);
}

function findingRow({ message, severity, source, code, location }: Finding, preview: vscode.Command): Row {
  const description = location ? `line ${location.range.start.line + 1}` : undefined;
  return new Row(message, severity, {}, { description, tooltip: `${message}\n${source} ${code}`, command: location ? goTo(location) : preview });
}

function runRow(run: Run): Row {
  const properties = {
    id: `run/${run.id}/${run.commands.length}`,
    description: run.outdated ? "files have changed since" : undefined,
    tooltip: `${run.title}\n${run.root}`,
    contextValue: run.commands.some(({ log }) => log) ? "logged" : undefined,
  };
  return new Row(withoutSign(run.title), runIcon(run), { runId: run.id }, properties, run.commands.map((command, i) => commandRow(run, command, i)));
}

/** The server's title starts with "?" for a pass that shows nothing, as when no test reaches the patch. */
function runIcon({ title, status, nothingNew }: Run): keyof typeof icons {
  if (title.startsWith("?")) return "unchecked";
  return nothingNew ? "warning" : status;
}

function commandRow(run: Run, { text, status, ending, log }: RunCommand, index: number): Row {
  const failures = run.failures.filter((failure) => failure.log === log && status === "failed").map((failure) => failureRow(run, failure));
  // The status is in the id because a row that VS Code knew without children would stay collapsed.
  const id = `run/${run.id}/${index}/${status}`;
  return new Row(text, status, {}, { id, description: status === "failed" && ending ? ending : status, command: showLog(run, log) }, failures);
}

function failureRow(run: Run, { test, message, path, log, location }: Failure): Row {
  const label = [test, message].filter(Boolean).join(": ");
  return new Row(label, "failed", {}, { description: oneLine(path ?? ""), command: location ? goTo(location) : showLog(run, log) });
}

function showLog(run: Run, log: string | null): vscode.Command | undefined {
  return log === null ? undefined : { title: "Show log", command: "shadowlens.showLog", arguments: [{ runId: run.id, log }] };
}

function goTo({ uri, range: { start } }: Location): vscode.Command {
  const selection = new vscode.Range(start.line, start.character, start.line, start.character);
  return { title: "Open", command: "vscode.open", arguments: [vscode.Uri.parse(uri), { selection }] };
}
