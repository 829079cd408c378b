// The status bar item. Its text holds only counts and fixed words; what others wrote goes in the tooltip, as a plain string.
import * as vscode from "vscode";
import { inlineIcon } from "./icons";
import type { Level, Status } from "./protocol";
import type { Server } from "./server";
import { oneLine } from "./text";
import { viewId } from "./view";

const backgrounds: Partial<Record<Level, string>> = {
  warning: "statusBarItem.warningBackground",
  failed: "statusBarItem.errorBackground",
  broken: "statusBarItem.errorBackground",
};

export function createStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Shadowlens";
  const listener = server.onDidChange(() => {
    const { state, failure } = server;
    const { level, text, lines } = failure === undefined ? state.status : stopped(failure);
    const background = backgrounds[level];
    item.text = `${inlineIcon(level)} Shadowlens${text && `: ${text}`}`;
    item.tooltip = lines.map(oneLine).join("\n") || "Shadowlens has nothing to report";
    item.command = failure === undefined ? `${viewId}.focus` : "shadowlens.showOutput";
    item.backgroundColor = background === undefined ? undefined : new vscode.ThemeColor(background);
    item.show();
  });
  return vscode.Disposable.from(item, listener);
}

function stopped(failure: string): Status {
  return { level: "broken", text: "not running", lines: [failure] };
}
