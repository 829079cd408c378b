// The side bar's list of set-up problems, turns, proposals and runs.
import * as vscode from "vscode";
import type { State } from "./protocol";
import { type Row, rows } from "./rows";
import type { Server } from "./server";

export const viewId = "shadowlens.patches";

export function createView(server: Server, onShown: () => void): vscode.Disposable {
  const view = vscode.window.createTreeView<Row>(viewId, {
    treeDataProvider: {
      onDidChangeTreeData: server.onDidChange,
      getChildren: (row) => row?.children ?? rows(server.state),
      getTreeItem: (row) => row,
    },
  });
  if (view.visible) onShown();
  return vscode.Disposable.from(
    view,
    view.onDidChangeVisibility(({ visible }) => {
      if (visible) onShown();
    }),
    server.onDidChange(() => {
      view.badge = badge(server.state);
      void vscode.commands.executeCommand("setContext", "shadowlens.failed", server.failure !== undefined);
    }),
  );
}

/** Counts what is in the worst state, unless that needs no attention. */
function badge({ status, problems, turns, proposals, runs }: State): vscode.ViewBadge {
  const tooltip = status.text;
  if (["idle", "passed", "running"].includes(status.level)) return { value: 0, tooltip };
  const worst = [...turns, ...proposals, ...runs].filter(({ level }) => level === status.level);
  return { value: Math.max(problems.length + worst.length, 1), tooltip };
}
