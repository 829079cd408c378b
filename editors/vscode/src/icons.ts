// The icon and colour of each level, and of each kind of row.
import * as vscode from "vscode";

const icons = {
  idle: ["eye"],
  passed: ["pass", "testing.iconPassed"],
  running: ["loading~spin"],
  unchecked: ["question"],
  warning: ["warning", "problemsWarningIcon.foreground"],
  failed: ["error", "problemsErrorIcon.foreground"],
  broken: ["circle-slash", "problemsErrorIcon.foreground"],
  advice: ["lightbulb", "problemsInfoIcon.foreground"],
  suppression: ["mute", "problemsWarningIcon.foreground"],
  test: ["beaker", "testing.iconFailed"],
  pending: ["circle-large-outline"],
  skipped: ["debug-step-over"],
  created: ["diff-added"],
  modified: ["edit"],
  renamed: ["diff-renamed"],
  deleted: ["diff-removed"],
  untouched: ["file"],
  applied: ["git-commit"],
  ended: ["history"],
  remedy: ["tools"],
} as const;

export type Icon = keyof typeof icons;

export function themeIcon(icon: Icon): vscode.ThemeIcon {
  const [name, color] = icons[icon];
  return new vscode.ThemeIcon(name, color && new vscode.ThemeColor(color));
}

/** For the status bar and quick picks, which take an icon as part of their text. */
export function inlineIcon(icon: Icon): string {
  return `$(${icons[icon][0]})`;
}
