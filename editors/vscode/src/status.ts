// The status bar item. Its text holds only counts and fixed words; what others wrote goes in the tooltip, as a plain string.
import * as vscode from "vscode";
import type { Proposal, Run, State } from "./protocol";
import { isUnchecked } from "./rows";
import type { Server } from "./server";
import { oneLine, plural } from "./text";
import { viewId } from "./view";

export function createStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Shadowlens";
  const listener = server.onDidChange(() => {
    const { state, failure } = server;
    if (failure === undefined) {
      const titles = [...state.proposals, ...state.runs].map(({ title }) => oneLine(title));
      const breaking = state.proposals.at(-1)?.decision === "revise_patch";
      item.text = summary(state);
      item.tooltip = titles.join("\n") || "No patch is proposed";
      item.command = `${viewId}.focus`;
      item.backgroundColor = breaking ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
    } else {
      item.text = "$(error) Shadowlens is not running";
      item.tooltip = oneLine(failure);
      item.command = "shadowlens.showOutput";
      item.backgroundColor = new vscode.ThemeColor("statusBarItem.errorBackground");
    }
    item.show();
  });
  return vscode.Disposable.from(item, listener);
}

function summary({ checks, proposals, runs }: State): string {
  if (checks.length > 0) return "$(eye) Checking a patch";
  const latest = proposals.at(-1);
  const own = runs.filter(({ proposalId, commands }) => proposalId === (latest?.id ?? null) && commands.length > 0);
  // A run of some tests stands beside the whole one, and never in its place.
  const shown = [own.findLast(({ affected }) => !affected), own.findLast(({ affected }) => affected)].map((run) => run && runPhrase(run));
  const parts = [latest && proposalPhrase(latest), ...shown, proposals.length > 1 && `${proposals.length - 1} more`];
  return `$(eye) ${parts.filter(Boolean).join(" · ") || "Shadowlens"}`;
}

function proposalPhrase(proposal: Proposal): string {
  if (proposal.decision === "apply_patch" && isUnchecked(proposal)) return "Proposed patch: not checked";
  const { errors, warnings } = proposal.counts;
  const found = [errors > 0 && plural(errors, "new error"), warnings > 0 && plural(warnings, "new warning")].filter(Boolean).join(", ");
  return `Proposed patch: ${found || "no new problems"}${proposal.notChecked?.length ? ", not all checked" : ""}`;
}

function runPhrase({ status, outdated, affected, nothingNew, tests }: Run): string {
  const selection = tests?.ran === 0 ? "no test ran" : "affected tests";
  const notes = [affected && selection, nothingNew && "no new failure", outdated && "outdated"].filter(Boolean).join(", ");
  return `Verify ${status}${notes && ` (${notes})`}`;
}
