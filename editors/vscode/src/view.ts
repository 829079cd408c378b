// The side bar's list of proposals and runs.
import * as vscode from "vscode";
import { type Row, rows } from "./rows";
import type { Server } from "./server";
import { plural } from "./text";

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
      const value = server.state.proposals.length;
      view.badge = { value, tooltip: plural(value, "proposal") };
      void vscode.commands.executeCommand("setContext", "shadowlens.failed", server.failure !== undefined);
    }),
  );
}
