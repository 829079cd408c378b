// Turns the server's state into the rows of the view. A row's label, description and tooltip are plain strings to VS Code.
import * as vscode from "vscode";
import type { Location } from "vscode-languageclient/node";
import { type Icon, themeIcon } from "./icons";
import { fileLabel, fileRole, inOrder, origin } from "./names";
import type { Applied, Change, Check, Ended, Failure, Finding, Gap, ListedFile, Problem, Proposal, Run, RunCommand, State, Suppression, Target, Turn } from "./protocol";
import { oneLine, wrap } from "./text";

/** About as many characters as a child row shows in a side bar of the default width. */
const rowWidth = 34;

interface RowOptions extends Pick<vscode.TreeItem, "id" | "contextValue" | "command"> {
  description?: string;
  tooltip?: string;
  target?: Target;
  children?: Row[];
}

export class Row extends vscode.TreeItem {
  /** What the row's buttons act on. */
  readonly target: Target;
  readonly children: Row[];

  constructor(label: string, icon: Icon | undefined, { target = {}, children = [], description, ...properties }: RowOptions = {}) {
    super(oneLine(label), children.length > 0 ? vscode.TreeItemCollapsibleState.Expanded : vscode.TreeItemCollapsibleState.None);
    this.target = target;
    this.children = children;
    this.iconPath = icon && themeIcon(icon);
    this.description = description && oneLine(description);
    Object.assign(this, { tooltip: [label, description].filter(Boolean).join("\n") }, properties);
    // A row that VS Code knew without children would stay collapsed.
    if (this.id !== undefined && children.length === 0) this.id += "/leaf";
  }
}

/** Lists the newest of each kind first. A proposal's runs stand under it. */
export function rows({ problems, checks, turns, proposals, applied, ended, runs }: State): Row[] {
  const runsOf = (proposalId: string | null) => runs.filter((run) => run.proposalId === proposalId).toReversed().map(runRow);
  return [
    ...problems.map(problemRow),
    ...turns.toReversed().map(turnRow),
    ...proposals.toReversed().map((proposal) => proposalRow(proposal, runsOf(proposal.id))),
    ...applied.toReversed().map(appliedRow),
    ...ended.toReversed().map(endedRow),
    ...runsOf(null),
    ...checks.map(checkRow), // last, since they come and go with each edit and would shift the others
  ];
}

/** Stands in for the empty view's steps, which any other row hides. */
export function getStartedRow(): Row {
  return new Row("Get started", "remedy", { description: "no agent is connected", command: { title: "Get started", command: "shadowlens.getStarted" } });
}

function problemRow(problem: Problem): Row {
  const { root, folder, level, message, remedy } = problem;
  const tooltip = `${message}\n${remedy}\n${root}`;
  const command = remedyCommand(problem);
  const action = command ? [new Row(command.title, "remedy", { command })] : [];
  // That remedy is a shell command, and a newcomer has no shadowlens on PATH yet.
  const advice = problem.action === "installTools" ? [] : paragraph(remedy);
  const children = [...paragraph(message), ...advice, ...action];
  return new Row(`${level === "broken" ? "Cannot check" : "Cannot fully check"} ${folder}`, level, { tooltip, children });
}

function remedyCommand({ action, uri, remedy }: Problem): vscode.Command | undefined {
  if (action === "installTools") return { title: "Install the checkers", command: "shadowlens.installTools" };
  if (remedy.includes("`shadowlens trust`")) return { title: "Trust the project…", command: "shadowlens.trustProject" };
  return uri ? { title: "Open the file", command: "vscode.open", arguments: [vscode.Uri.parse(uri)] } : undefined;
}

/** A row cannot wrap, so a sentence that must be read to its end gets several. */
function paragraph(text: string): Row[] {
  return wrap(text, rowWidth).map((line) => new Row(line, undefined, { tooltip: text }));
}

function checkRow(check: Check): Row {
  return new Row("Checking", "running", { id: `check/${check.id}`, description: `${origin("patch", check)}: ${check.message}` });
}

function turnRow(turn: Turn): Row {
  return changeRow("turn", turn, { turnId: turn.id }, turn.tests.map((failure) => failureRow(failure)));
}

function proposalRow(proposal: Proposal, runs: Row[]): Row {
  return changeRow("patch", proposal, { proposalId: proposal.id }, runs);
}

function changeRow(kind: "patch" | "turn", change: Change, target: Target, tests: Row[]): Row {
  const id = `${kind}/${change.id}`;
  const children = [
    ...inOrder(change.files).map((file) => fileRow(id, target, file)),
    ...change.suppressions.map((suppression) => suppressionRow(target, suppression)),
    ...tests,
    ...change.notChecked.map(gapRow),
  ];
  const tooltip = `${change.title}\n${change.root}`;
  // Further good news has its own rows, and would push the folder and the author out of sight.
  const label = change.level === "passed" ? change.outcome.replace(/, .*/, "") : change.outcome;
  return new Row(label, change.level, { id, target, children, tooltip, description: origin(kind, change), contextValue: kind });
}

function appliedRow(applied: Applied): Row {
  const { id, title, outcome, level, root, unsaved, reverted } = applied;
  return new Row(outcome, level === "idle" ? "applied" : level, {
    id: `applied/${id}`,
    description: origin("patch", applied),
    tooltip: `${title}\n${root}`,
    contextValue: reverted ? "ended" : "applied",
    target: { proposalId: id },
    children: unsaved.map((path) => new Row(path, "modified", { description: "not saved", command: open(root, path) })),
  });
}

function endedRow(ended: Ended): Row {
  const { id, reason } = ended;
  const description = origin("patch", ended);
  return new Row("Ended", "ended", { id: `ended/${id}`, description, contextValue: "ended", target: { proposalId: id }, children: paragraph(reason) });
}

function gapRow({ path, reason }: Gap): Row {
  return new Row(`Not checked: ${path ?? reason}`, "unchecked", { description: path === null ? undefined : reason });
}

function suppressionRow(target: Target, { path, text, location }: Suppression): Row {
  const tooltip = `A new suppression in ${path}: ${text}`;
  return new Row(text, "suppression", { description: path, tooltip, command: location ? goTo(location) : preview(target, path) });
}

function fileRow(parentId: string, target: Target, file: ListedFile): Row {
  const command = preview(target, file.path);
  return new Row(fileLabel(file), file.status, {
    id: `${parentId}/${file.status}/${file.path}`,
    description: fileRole(file),
    tooltip: `${file.path}\n${fileRole(file)}`,
    command,
    children: file.findings.map((finding) => findingRow(finding, command)),
  });
}

function findingRow({ message, severity, blocking = severity !== "info", source, code, location }: Finding, orElse: vscode.Command): Row {
  return new Row(message, blocking ? "failed" : "advice", {
    description: location ? `line ${location.range.start.line + 1}` : undefined,
    tooltip: `${message}\n${source} ${code}${blocking ? "" : "\nThis is advice, and blocks nothing."}`,
    command: location ? goTo(location) : orElse,
  });
}

function runRow(run: Run): Row {
  return new Row(run.outcome, run.level, {
    id: `run/${run.id}`,
    description: `verify in ${run.folder}`,
    tooltip: `${run.title}\n${run.root}${run.outdated ? "\nFiles have changed since." : ""}`,
    contextValue: run.commands.some(({ log }) => log) ? "logged" : undefined,
    target: { runId: run.id },
    children: run.commands.map((command, index) => commandRow(run, command, index)),
  });
}

function commandRow(run: Run, { text, status, ending, log }: RunCommand, index: number): Row {
  const command = log === null ? undefined : { title: "Show log", command: "shadowlens.showLog", arguments: [{ runId: run.id, log }] };
  const failures = status === "failed" ? run.failures.filter((failure) => failure.log === log) : [];
  return new Row(text, status, {
    id: `run/${run.id}/${index}`,
    description: status === "failed" && ending ? ending : status,
    command,
    children: failures.map((failure) => failureRow(failure, command)),
  });
}

function failureRow({ test, message, path, location }: Failure, orElse?: vscode.Command): Row {
  const label = [test, message].filter(Boolean).join(": ");
  return new Row(label, test === null ? "failed" : "test", { description: path ?? undefined, command: location ? goTo(location) : orElse });
}

function preview(target: Target, path: string): vscode.Command {
  return { title: "Preview", command: "shadowlens.preview", arguments: [{ ...target, path }] };
}

function open(root: string, path: string): vscode.Command {
  return { title: "Open", command: "vscode.open", arguments: [vscode.Uri.joinPath(vscode.Uri.file(root), path)] };
}

function goTo({ uri, range: { start } }: Location): vscode.Command {
  const selection = new vscode.Range(start.line, start.character, start.line, start.character);
  return { title: "Open", command: "vscode.open", arguments: [vscode.Uri.parse(uri), { selection }] };
}
