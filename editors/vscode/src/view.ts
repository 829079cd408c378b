// The side bar's list of set-up problems, turns, proposals and runs.
import * as vscode from "vscode";
import type { State } from "./protocol";
import { getStartedRow, type Row, rows } from "./rows";
import type { Server } from "./server";
import type { Steps } from "./steps";

export const viewId = "shadowlens.patches";

export function createView(server: Server, steps: Steps, onShown: () => void): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const topRows = () => {
    const listed = rows(server.state);
    return listed.length > 0 && steps.lacksAgent && !hasAgentsWork(server.state) ? [...listed, getStartedRow()] : listed;
  };
  const view = vscode.window.createTreeView<Row>(viewId, {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: (row) => row?.children ?? topRows(),
      getTreeItem: (row) => row,
    },
  });
  if (view.visible) onShown();
  return vscode.Disposable.from(
    view,
    changed,
    steps.onDidChange(() => changed.fire()),
    view.onDidChangeVisibility(({ visible }) => {
      if (visible) onShown();
    }),
    server.onDidChange(() => {
      changed.fire();
      view.badge = badge(server.state);
      void vscode.commands.executeCommand("setContext", "shadowlens.failed", server.failure !== undefined);
    }),
  );
}

/** An agent can also be connected in a way that `init` does not see, such as a plugin. */
function hasAgentsWork({ turns, proposals, checks, ended, applied }: State): boolean {
  return [...turns, ...proposals, ...checks, ...ended, ...applied].some(({ author }) => author !== "sample");
}

/** Counts what is in the worst state, unless that needs no attention. */
function badge({ status, problems, turns, proposals, applied, runs }: State): vscode.ViewBadge {
  const tooltip = status.text;
  if (["idle", "passed", "running"].includes(status.level)) return { value: 0, tooltip };
  const ownRuns = runs.filter(({ proposalId }) => proposalId === null);
  const worst = [...problems, ...turns, ...proposals, ...applied, ...ownRuns].filter(({ level }) => level === status.level);
  return { value: Math.max(worst.length, 1), tooltip };
}
