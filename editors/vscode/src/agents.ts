// Asks which agent to connect, and where.
import * as vscode from "vscode";
import { chooseFolder } from "./choose";

/** The clients that `shadowlens init` knows, by name. */
const titles = {
  claude: "Claude Code",
  codex: "Codex",
  copilot: "Copilot CLI",
  cursor: "Cursor",
  gemini: "Gemini CLI",
  opencode: "opencode",
  vscode: "VS Code's own agent",
};

export async function chooseAgent(connected: string[]): Promise<{ name: string; label: string } | undefined> {
  const items = Object.entries(titles).map(([name, label]) => ({ name, label, description: connected.includes(name) ? "connected" : undefined }));
  return vscode.window.showQuickPick(items, { placeHolder: "Which agent do you use?" });
}

/** Gives the flags of `init`. */
export async function chooseScope(): Promise<string[] | undefined> {
  const project = { label: "In this project", detail: "Adds to the agent's files in the project, which you can commit for your colleagues" };
  const user = { label: "In all my projects", detail: "Adds to your own settings of the agent" };
  const chosen = await vscode.window.showQuickPick([project, user], { placeHolder: "Where should it use shadowlens?" });
  if (chosen !== project) return chosen && ["--user"];
  const folder = await chooseFolder();
  return folder && ["--root", folder.root];
}
